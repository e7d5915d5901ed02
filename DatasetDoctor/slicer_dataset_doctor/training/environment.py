"""Builds a separate environment with torch, MONAI and MONAI Label, for a user who has none."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..model.errors import DatasetDoctorError, explained_system_errors
from ..model.progress import Progress
from ..processes.child import Child
from ..tables.stored import write_json
from . import requirements, slicer_python
from .computer import this_computer
from .interpreter import READY_MARK, environment_for, own_python, python_in
from .process import start_program
from .torch_build import PYPI, TorchBuild, choose_build

ENVIRONMENT_VERSION = 1
_NATIVE_PYTHON = "cpython-3.12-macos-aarch64-none"
_PROOF = "import torch, torchvision, monai, fire, monailabel.interfaces.app"
_INSTALL = ("-m", "pip", "install", "--no-input", "--disable-pip-version-check")


class _Step(NamedTuple):
    stage: str
    command: list[str]
    instead: list[str] | None = None  # if that fails


def build_for_this_computer(source: str | None = None) -> TorchBuild:
    return choose_build(this_computer(), source)


def consent_text(folder: Path, build: TorchBuild) -> str:
    source = "PyPI" if build.source == PYPI else "download.pytorch.org" + " or else PyPI" * build.or_pypi
    return (
        f"This downloads PyTorch {build.description}\n\n"
        f"PyTorch comes from {source}, and MONAI and MONAI Label from PyPI. "
        + "A Python for Apple silicon is downloaded too, by uv. "
        * build.native_python
        + f"It all takes up to {build.gigabytes} GB in {folder}. "
        "Nothing else on this computer is changed; delete that folder to remove it."
    )


@explained_system_errors()
def build_environment(folder: Path, build: TorchBuild, progress: Progress) -> Path:
    """Returns its Python. Run again after a cancel, it goes on from what is there."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "set-up.log"
    if not log.exists():
        if any(folder.iterdir()):
            raise DatasetDoctorError(f"{folder}: it holds something else. Choose a new or empty folder.")
        if shutil.disk_usage(folder).free < build.gigabytes * 10**9:
            raise DatasetDoctorError(f"{folder}: its disk has less than the {build.gigabytes} GB that are needed.")
    log.touch()
    (folder / READY_MARK).unlink(missing_ok=True)
    steps = list(_steps(folder, build))
    for done, step in enumerate(steps):
        for command in filter(None, (step.command, step.instead)):
            child = _start(command, log)
            try:
                while child.status is None:
                    progress(step.stage, done, len(steps))
                    child.pause()
            finally:
                child.stop()
            if not child.status:
                break
        else:
            raise DatasetDoctorError(f"{step.stage} failed: {child.last_line()} The log is {log}.")
    write_json(folder / READY_MARK, {"version": ENVIRONMENT_VERSION})
    return python_in(folder)


def _steps(folder: Path, build: TorchBuild) -> Iterator[_Step]:
    python, making = str(python_in(folder)), "Making the environment"
    if build.native_python:
        yield _Step(making, [own_python(), *_INSTALL, "--upgrade", "--target", str(folder / "tools"), *requirements.UV])
        uv = str(folder / "tools/bin/uv")
        yield _Step(making, [uv, "venv", "--allow-existing", "--python", _NATIVE_PYTHON, str(folder)])
        yield _Step(making, [python, "-m", "ensurepip"])
    elif real := slicer_python.interpreter_beside(own_python()):
        slicer_python.lay_out(real, python_in(folder))
        yield _Step(making, [python, "-m", "ensurepip"])
    else:
        yield _Step(making, [own_python(), "-m", "venv", str(folder)])
    # An earlier build would count as good enough.
    yield _Step(making, [python, "-m", "pip", "uninstall", "--yes", "torch", "torchvision"])
    from_pypi = [python, *_INSTALL, *requirements.TORCH]
    if build.source == PYPI:
        yield _Step("Installing PyTorch", from_pypi)
    else:
        yield _Step("Installing PyTorch", [python, *_INSTALL, *requirements.UV])
        by_uv = [python, "-m", "uv", "pip", "install", "--python", python, "--torch-backend", build.source]
        yield _Step("Installing PyTorch", [*by_uv, *requirements.TORCH], from_pypi if build.or_pypi else None)
    yield _Step("Installing MONAI", [python, *_INSTALL, *requirements.MONAI])
    yield _Step("Installing MONAI Label", [python, *_INSTALL, "--no-deps", *requirements.MONAI_LABEL])
    yield _Step("Trying it out", [python, "-c", _PROOF])


def _start(command: list[str], log: Path) -> Child:
    for_uv = {"UV_PYTHON_INSTALL_DIR": str(log.with_name("python")), "UV_NO_CACHE": "1", "UV_SYSTEM_CERTS": "1"}
    return start_program(command, log, {**environment_for(command[0]), **for_uv})
