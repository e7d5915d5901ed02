"""A worker process, from both ends. Tasks and results travel as pickles over its standard streams.

multiprocessing would re-import the caller's script, and cannot say which task killed a worker.
"""

from __future__ import annotations

import gc
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1")
# glibc would hand each slab's memory back to the system, and fault it in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(8 << 20), "MALLOC_TRIM_THRESHOLD_": str(24 << 20)}


class WorkerLostError(Exception):
    """The process died, or was ended for taking too long. The message says which."""


def interpreter() -> str | None:
    """Inside Slicer, sys.executable may be the application itself."""
    return sys.executable if Path(sys.executable).name.lower().startswith("python") else shutil.which("PythonSlicer")


class WorkerProcess:
    def __init__(self, python: str) -> None:
        self._process = subprocess.Popen(
            [python, "-c", _START, str(Path(__file__).parents[2]), *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**_KEEP_MEMORY, **os.environ, **_ONE_THREAD},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, work: Callable[[Any], Any], item: Any, patience: float | None) -> Any:
        assert self._process.stdin and self._process.stdout
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            self.kill()

        task = pickle.dumps((work, item))
        timer = threading.Timer(patience or threading.TIMEOUT_MAX, give_up)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(task, self._process.stdin)
            self._process.stdin.flush()
            succeeded, result = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            ended = f"did not finish in {patience:.0f} s" if overdue.is_set() else f"crashed ({self._cause()})"
            raise WorkerLostError(ended) from None
        finally:
            timer.cancel()
        if not succeeded:
            raise result
        return result

    def _cause(self) -> str:
        code = self._process.returncode
        with suppress(ValueError):
            return signal.Signals(-code).name
        return f"exit status {code}"

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # Private copies of the streams, so that a library that prints or reads cannot garble them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(incoming))
        finally:
            os._exit(0)  # the parent is gone: stop at once, even in mid-task

    threading.Thread(target=listen, daemon=True).start()
    gc.disable()  # the imports are quicker for it
    with suppress(ImportError):  # the first task meets it again, and reports it
        import_module("..measure.case", __package__)
    gc.enable()
    while True:
        try:
            work, item = pickle.loads(tasks.get())
            answer = pickle.dumps((True, work(item)))
        except Exception as error:
            error.__notes__ = [traceback.format_exc()]  # type: ignore[attr-defined, unused-ignore]
            answer = pickle.dumps((False, error))
        outgoing.write(answer)
        outgoing.flush()
