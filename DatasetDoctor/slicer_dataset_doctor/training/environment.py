"""Builds a separate environment with torch, MONAI and MONAI Label, for a user who has none."""

import shutil
import sys
from pathlib import Path

from ..model.errors import DatasetDoctorError, explained_system_errors
from ..model.progress import Progress
from ..tables.stored import write_json
from . import slicer_python
from .interpreter import READY_MARK, environment_for, own_python, python_in
from .process import start_program

ENVIRONMENT_VERSION = 1
# On Linux, PyPI's torch brings CUDA with it.
GIGABYTES = 9 if sys.platform == "linux" else 4
_TORCH = "torch torchvision".split()
_MONAI = """monai==1.6.2 pytorch-ignite itk nibabel pynrrd SimpleITK scipy scikit-image scikit-learn tensorboard tqdm
einops psutil pyyaml fastapi uvicorn pydantic-settings python-multipart httpx requests requests-toolbelt schedule
timeloop expiring_dict cachetools watchdog pyjwt passlib bcrypt google-auth girder-client shapely jsonschema
pydicom==2.4.4 dicomweb-client<0.60""".split()
# Without their own requirements, which add SAM 2, MLflow and a pydicom that MONAI Label cannot import.
_MONAI_LABEL = "--no-deps monailabel==0.8.5 pydicom-seg==0.4.1".split()
_PROOF = "import torch, torchvision, monai, monailabel.interfaces.app"


def consent_text(folder: Path) -> str:
    return (
        f"This downloads PyTorch, MONAI and MONAI Label, and takes up to {GIGABYTES} GB in {folder}. "
        "Nothing else on this computer is changed; delete that folder to remove it."
    )


@explained_system_errors()
def build_environment(folder: Path, progress: Progress) -> Path:
    """Returns its Python. Run again after a cancel, it goes on from what is there."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    log, python = folder / "set-up.log", str(python_in(folder))
    if not log.exists():
        if any(folder.iterdir()):
            raise DatasetDoctorError(f"{folder}: it holds something else. Choose a new or empty folder.")
        if shutil.disk_usage(folder).free < GIGABYTES * 10**9:
            raise DatasetDoctorError(f"{folder}: its disk has less than the {GIGABYTES} GB that are needed.")
    log.touch()
    (folder / READY_MARK).unlink(missing_ok=True)
    install = [python, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
    steps = {
        "Making the environment": _creation(folder),
        "Installing PyTorch": install + _TORCH,
        "Installing MONAI": install + _MONAI,
        "Installing MONAI Label": install + _MONAI_LABEL,
        "Trying it out": [python, "-c", _PROOF],
    }
    for done, (stage, command) in enumerate(steps.items()):
        step = start_program(command, log, environment_for(command[0]))
        try:
            while step.status is None:
                progress(stage, done, len(steps))
                step.pause()
        finally:
            step.stop()
        if step.status:
            raise DatasetDoctorError(f"{stage} failed: {step.last_line()} The log is {log}.")
    write_json(folder / READY_MARK, {"version": ENVIRONMENT_VERSION})
    return Path(python)


def _creation(folder: Path) -> list[str]:
    """The command after which the environment has pip."""
    if real := slicer_python.interpreter_beside(own_python()):
        slicer_python.lay_out(real, python_in(folder))
        return [str(python_in(folder)), "-m", "ensurepip"]
    return [own_python(), "-m", "venv", str(folder)]
