"""A pool whose tasks run in worker processes, so that a crash or a hang costs one task."""

import atexit
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from .worker import Outcome, Worker, WorkerLostError, interpreter, timer

_LINGER = 5.0  # seconds; a check is often followed by a clean, which can then skip the start-up
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1")
# glibc would hand each slab's memory back to the system, and fault it in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(8 << 20), "MALLOC_TRIM_THRESHOLD_": str(24 << 20)}

_idle: list[Worker] = []  # shared by all pools; append and pop need no lock
_dismissal: threading.Timer | None = None


class LocalPool:
    """Each thread drives one worker process."""

    def __init__(self, python: str, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs)
        self._python = python
        self._busy: set[Worker] = set()
        self._guard = threading.Lock()
        self._closed = False

    def start(self, call: Callable[[], Any], patience: float | None) -> Future[Outcome]:
        return self._threads.submit(self._run, call, patience)

    def watch(self) -> None:
        """Unlike a cluster, it always has workers."""

    def outcome(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def _run(self, call: Callable[[], Any], patience: float | None) -> Outcome:
        with self._guard:
            if self._closed:
                return Outcome(error=WorkerLostError("was cancelled"))
            worker = _take_idle() or _new_worker(self._python)
            self._busy.add(worker)
        try:
            return worker.run(call, patience)
        finally:
            with self._guard:
                self._busy.remove(worker)
                if self._closed:
                    worker.stop()
                else:
                    _idle.append(worker)

    def close(self) -> None:
        global _dismissal
        with self._guard:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        if _dismissal:
            _dismissal.cancel()
        _dismissal = timer(_LINGER, _dismiss_idle)


def start_a_worker() -> None:
    """Lets the first worker load its libraries while this process loads its own."""
    if python := interpreter():
        _idle.append(_new_worker(python))


def _new_worker(python: str) -> Worker:
    return Worker(
        python, {**_KEEP_MEMORY, **os.environ, **_ONE_THREAD}, preload=("..measure.case", "..formats.reading")
    )


def _take_idle() -> Worker | None:
    with suppress(IndexError):
        while (worker := _idle.pop()).status is not None:
            worker.stop()
        return worker
    return None


@atexit.register
def _dismiss_idle() -> None:
    while worker := _take_idle():
        worker.stop(descendants=False)
