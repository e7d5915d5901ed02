"""Calls a function in Slicer's own Python, in a child process. Python threads starve inside Slicer."""

from __future__ import annotations

import json
import os
import pickle
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.progress import Step as Step
from slicer_dataset_doctor.model.progress import Work as Work

from . import child

_Result = TypeVar("_Result")


class JobFailedError(Exception):
    """The child met something that it has no message for."""

    def __init__(self, message: str, details: str) -> None:
        super().__init__(message)
        self.details = details


def in_child(function: Callable[..., _Result], *arguments: Any, **keywords: Any) -> Work[_Result]:
    """`function(*arguments, progress=..., **keywords)`. The function, its arguments and its result are pickled."""
    python = shutil.which("PythonSlicer")
    if python is None:
        raise DatasetDoctorError("Slicer's own Python, PythonSlicer, was not found. Start Slicer through its launcher.")
    # Only this user can write there, which is what makes pickle safe.
    with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / child.REQUEST).write_bytes(pickle.dumps((function, arguments, keywords)))
        (folder / child.PROGRESS).touch()
        with (folder / child.LOG).open("wb") as log:
            process = subprocess.Popen(
                [python, child.__file__, name, str(os.getpid())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        try:
            yield from _follow(process, folder / child.PROGRESS)
        finally:
            if process.poll() is None:
                child.end_descendants(process.pid)
                process.kill()
                process.wait()
        return _outcome(folder, process.returncode)


def _follow(process: subprocess.Popen[bytes], path: Path) -> Work[None]:
    with path.open(encoding="utf-8") as file:
        unfinished = ""
        while process.poll() is None:
            *lines, unfinished = (unfinished + file.read()).split("\n")
            yield Step(*json.loads(lines[-1])) if lines else None


def _outcome(folder: Path, status: int) -> Any:
    if status or not (folder / child.OUTCOME).exists():
        raise JobFailedError(
            f"The background process ended unexpectedly (status {status}), perhaps for lack of memory.",
            (folder / child.LOG).read_text(encoding="utf-8", errors="replace")[-4000:],
        )
    result, error, details = pickle.loads((folder / child.OUTCOME).read_bytes())
    if error is not None:
        raise JobFailedError(error, details) if details else DatasetDoctorError(error)
    return result
