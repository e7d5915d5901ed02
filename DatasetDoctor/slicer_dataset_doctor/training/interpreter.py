"""Which Python trains, and the environment that it starts in."""

import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from ..model.errors import DatasetDoctorError
from ..model.message import command, setting
from ..model.shell import pasted_path
from . import slicer_python

# Set by the panel for its worker: Slicer's launcher bends the environment to its own Python.
STARTUP_ENVIRONMENT = "DATASETDOCTOR_STARTUP_ENVIRONMENT"
READY_MARK = "datasetdoctor-environment.json"


def own_environment() -> Path:
    """Where "Set up training" builds."""
    return platformdirs.user_data_path("datasetdoctor", appauthor=False) / "training"


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def choose_interpreter(given: str | None, needs: str) -> str:
    """The one that was named, else this one if it has the package `needs`, else the one that was set up."""
    if given:
        path = pasted_path(given)
        candidates = [python_in(path), path / "python.exe"] if path.is_dir() else [given, path]
        found = next(filter(None, (shutil.which(str(candidate)) for candidate in candidates)), None)
        if found is None:
            raise DatasetDoctorError(setting("python") + f": {given} is not a program that can be run.")
        return str(Path(found).absolute())  # not resolved: a virtual environment is known by its link
    built = own_environment()
    if find_spec(needs) is None and (built / READY_MARK).is_file():
        return str(python_in(built))
    return own_python()


def can_train(needs: str) -> bool:
    """Whether a Python with the package `needs` would be found without being named."""
    return find_spec(needs) is not None or (own_environment() / READY_MARK).is_file()


def own_python() -> str:
    return (shutil.which("PythonSlicer") if "slicer" in sys.modules else None) or sys.executable


def environment_for(python: str) -> dict[str, str]:
    if python == own_python() or Path(python).stem == "PythonSlicer":
        return dict(os.environ)
    if made_by_slicer := slicer_python.environment_of(python, os.environ):
        return made_by_slicer
    return {name: value for name, value in _before_slicer().items() if name != "PYTHONHOME"}


def _before_slicer() -> dict[str, str]:
    if STARTUP_ENVIRONMENT in os.environ:
        return dict(json.loads(os.environ[STARTUP_ENVIRONMENT]))
    slicer = sys.modules.get("slicer")
    return dict(slicer.util.startupEnvironment() if slicer and hasattr(slicer, "app") else os.environ)


def lacks(python: str, missing: str, wanted: str) -> DatasetDoctorError:
    return DatasetDoctorError(
        f"{python} cannot train: {missing.rstrip('.')}. Name a Python that has {wanted} with "
        + setting("python")
        + ", or build one with "
        + command("set-up-training")
        + "."
    )
