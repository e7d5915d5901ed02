"""Starts programs in the Python that trains, which need not have DatasetDoctor."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..processes.child import Child

_CHILD_SOURCE = Path(__file__).with_name("child")
CHILD_PACKAGE = "datasetdoctor_child"


def start_program(command: Sequence[str], log: Path, environment: Mapping[str, str]) -> Child:
    environment = {**environment, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    return Child(command, environment, log, cwd=log.parent, own_group=True)


def start_child(python: str, module: str, arguments: Sequence[str], log: Path, environment: Mapping[str, str]) -> Child:
    """Run a module of `child` from a copy beside the log."""
    copy = log.parent / CHILD_PACKAGE
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for source in _CHILD_SOURCE.glob("*.py"):
        shutil.copyfile(source, copy / source.name)
    search = os.pathsep.join(filter(None, (str(log.parent), environment.get("PYTHONPATH"))))
    return start_program(
        [python, "-m", f"{CHILD_PACKAGE}.{module}", *arguments],
        log,
        {**environment, "PYTHONPATH": search, "DATASETDOCTOR_PARENT": str(os.getpid())},
    )
