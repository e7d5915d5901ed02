"""The training check: python -m <this package>.trial JOB.json"""

from __future__ import annotations

import gc
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .events import first_error, tell
from .job import Job
from .lifeline import end_with_parent

_READERS = {(".nii", ".nii.gz"): "nibabel", (".nrrd",): "nrrd", (".mha", ".mhd", ".nhdr"): "itk"}
# MONAI imports these wherever it finds them, for parts that are not used here.
_NOT_NEEDED = ("ignite", "matplotlib", "pandas", "skimage", "sklearn", "tensorboard", "torchvision")


def main() -> None:
    end_with_parent()
    warnings.simplefilter("ignore")
    job = Job.load(Path(sys.argv[1]))
    try:
        with _quick_imports():
            import monai
            import torch

            from . import batching, devices, stepping
    except Exception as error:  # a broken install fails in many ways
        tell("lacks", error=first_error(error).partition(": ")[2])
        return
    if missing := _missing_reader(job):
        tell("lacks", error=f"No module named '{missing}', which MONAI needs to read these files")
        return
    tell("proving")
    try:
        device, remark = devices.choose_device(job.device)
    except devices.DeviceError as error:
        tell("no-device", error=str(error))
        return
    versions = {"torch": str(torch.__version__), "monai": monai.__version__}
    tell("ready", device=str(device), name=devices.name_of(device), remark=remark, **versions)
    torch.manual_seed(0)
    try:
        if batches := batching.prepare_all(job):
            stepping.take_steps(batches, job, device)
    except Exception as error:
        tell("aborted", error=first_error(error))
        return
    tell("finished")


@contextmanager
def _quick_imports() -> Iterator[None]:
    hidden: dict[str, Any] = {name: None for name in _NOT_NEEDED if name not in sys.modules}
    sys.modules.update(hidden)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


def _missing_reader(job: Job) -> str | None:
    listed = [paths for item in job.items for paths in item.entry.values()]
    names = [name.lower() for paths in listed for name in ([paths] if isinstance(paths, str) else paths)]
    needed = (package for endings, package in _READERS.items() if any(name.endswith(endings) for name in names))
    return next((package for package in needed if not (find_spec(package) or find_spec("itk"))), None)


if __name__ == "__main__":
    main()
