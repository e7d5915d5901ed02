"""A child that calls our functions, from both ends. Calls and answers travel as pickles.

multiprocessing would re-import the caller's script, and cannot say which task killed a worker.
"""

import gc
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..model.errors import BugError, DatasetDoctorError
from .child import Child, kill_tree


class WorkerLostError(Exception):
    """The process died, ran out of memory, or was ended for taking too long. The message says which."""


class Callback(NamedTuple):
    """The function has called back, through the keyword `name`."""

    name: str
    arguments: tuple[Any, ...]


class Outcome(NamedTuple):
    result: Any = None
    error: Exception | None = None


def interpreter() -> str | None:
    """Inside Slicer, sys.executable may be the application itself."""
    return sys.executable if Path(sys.executable).name.lower().startswith("python") else shutil.which("PythonSlicer")


def command_to_call(python: str, function: Callable[..., object], *literals: object) -> list[str]:
    """The child finds the packages that this process finds."""
    name = function.__name__
    start = f"import sys; sys.path[:] = sys.argv[1:]; from {function.__module__} import {name}; {name}(*{literals!a})"
    return [python, "-c", start, str(Path(__file__).parents[2]), *map(os.path.abspath, sys.path)]


def timer(seconds: float, then: Callable[[], None]) -> threading.Timer:
    """One that has started, and does not keep the process alive."""
    thread = threading.Timer(seconds, then)
    thread.daemon = True
    thread.start()
    return thread


class Worker(Child):
    """It answers over a pipe, or into the file `answers` for a parent that must not wait."""

    def __init__(
        self,
        python: str,
        environment: Mapping[str, str],
        log: Path = Path(os.devnull),
        *,
        answers: Path | None = None,
        preload: tuple[str, ...] = (),
    ) -> None:
        command = command_to_call(python, serve, answers and str(answers), preload)
        super().__init__(command, environment, log, stdin=subprocess.PIPE, stdout=None if answers else subprocess.PIPE)

    def send(self, call: Callable[..., Any], callbacks: Sequence[str] = ()) -> None:
        """`call` gets a function for each keyword in `callbacks`."""
        assert self._process.stdin
        request = pickle.dumps((call, callbacks))
        with suppress(OSError):  # it has died, which shows when it does not answer
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def run(self, call: Callable[[], Any], patience: float | None) -> Outcome:
        """Waits for it, for at most `patience` seconds."""
        assert self._process.stdout
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            self.kill()

        deadline = timer(patience or threading.TIMEOUT_MAX, give_up)
        try:
            self.send(call)
            outcome = receive(self._process.stdout)
        finally:
            deadline.cancel()
        if isinstance(outcome, Outcome):
            return outcome
        self.stop()
        ended = f"did not finish in {patience:.0f} s" if overdue.is_set() else f"crashed ({self.cause()})"
        return Outcome(error=WorkerLostError(ended))


def receive(answers: IO[bytes]) -> Callback | Outcome | None:
    """None where the answers end, or break off."""
    try:
        return pickle.load(answers)
    except (EOFError, OSError, pickle.UnpicklingError):
        return None


def serve(answers: str | None, preload: tuple[str, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # Private copies of the streams, so that a library that prints or reads cannot garble them.
    incoming, outgoing = open(os.dup(0), "rb"), open(answers or os.dup(1), "wb")  # noqa: PTH123, SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    def tell(answer: Callback | Outcome) -> None:
        outgoing.write(pickle.dumps(answer))
        outgoing.flush()

    def call_back(name: str, *arguments: Any) -> None:
        tell(Callback(name, arguments))

    gc.disable()  # the imports are quicker for it
    for module in preload:
        with suppress(Exception):  # the first call meets it again, and reports it
            import_module(module, __package__)
    gc.freeze()  # and no later collection need look at them
    gc.enable()
    while True:
        try:
            call, callbacks = pickle.loads(requests.get())
            tell(Outcome(call(**{name: partial(call_back, name) for name in callbacks})))
        except Exception as error:
            tell(Outcome(error=_for_the_parent(error)))


def _listen(incoming: IO[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe is also the lifeline: when it closes the parent is gone, and all stops, even in mid-call."""
    try:
        with suppress(EOFError):
            while True:
                requests.put(pickle.load(incoming))
        kill_tree(os.getpid())
    finally:
        os._exit(1)


def _for_the_parent(error: Exception) -> Exception:
    if isinstance(error, DatasetDoctorError | OSError):
        return error
    if isinstance(error, MemoryError):
        return WorkerLostError("ran out of memory")
    if isinstance(error, ImportError):
        return DatasetDoctorError(f"A worker process lacks a package ({error}). Install DatasetDoctor again.")
    return BugError.of(error)
