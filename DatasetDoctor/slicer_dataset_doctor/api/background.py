"""Calls a function in a child process, which the caller polls. Python threads starve inside Slicer."""

import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from ..model.errors import BugError, DatasetDoctorError, explained_system_errors
from ..model.progress import Step, Work
from ..processes.worker import Callback, Outcome, Worker, WorkerLostError, interpreter, receive

_Result = TypeVar("_Result")


class Interim(NamedTuple):
    """As a keyword's value, it gives the function a way to send results early. `receive` runs in the caller."""

    receive: Callable[..., object]


class JobFailedError(Exception):
    """The child crashed, or met a bug."""

    def __init__(self, message: str, details: str) -> None:
        super().__init__(message)
        self.details = details


def in_child(function: Callable[..., _Result], *arguments: Any, **keywords: Any) -> Work[_Result]:
    """`function(*arguments, progress=..., **keywords)`. The function, its arguments and its result are pickled."""
    python = shutil.which("PythonSlicer") or interpreter()
    if python is None:
        raise DatasetDoctorError("Slicer's own Python, PythonSlicer, was not found. Start Slicer through its launcher.")
    interims = {name: keywords.pop(name) for name, value in list(keywords.items()) if isinstance(value, Interim)}
    # Only this user can write there, which is what makes pickle safe.
    with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as folder:
        call, answers = Path(folder, "call.pickle"), Path(folder, "answers.pickle")
        call.write_bytes(pickle.dumps(partial(function, *arguments, **keywords)))  # a full pipe would make us wait
        with answers.open("w+b") as file:
            worker = Worker(python, os.environ, Path(folder, "log.txt"), answers=answers)
            try:
                worker.send(partial(_call_stored, call), ["progress", *interims])
                result, error = yield from _follow(worker, file, interims)
            finally:
                worker.stop()
        if isinstance(error, WorkerLostError):
            raise JobFailedError(f"The background process {error}.", worker.output()[-4000:])
    if error:
        raise JobFailedError(str(error), error.details) if isinstance(error, BugError) else error
    return result


def _call_stored(call: Path, **callbacks: Any) -> Any:
    with explained_system_errors():
        return pickle.loads(call.read_bytes())(**callbacks)


def _follow(worker: Worker, file: IO[bytes], interims: Mapping[str, Interim]) -> Work[Outcome]:
    while True:
        ended, step = worker.status is not None, None
        for answer in _new_answers(file):
            if isinstance(answer, Outcome):
                return answer
            if answer.name in interims:
                interims[answer.name].receive(*answer.arguments)
            else:
                step = Step(*answer.arguments)
        if ended:
            return Outcome(error=WorkerLostError(f"ended unexpectedly ({worker.cause()}), perhaps for lack of memory"))
        yield step


def _new_answers(file: IO[bytes]) -> Iterator[Callback | Outcome]:
    start = file.tell()
    while answer := receive(file):
        start = file.tell()
        yield answer
    file.seek(start)  # the next may be half written
