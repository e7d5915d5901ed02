"""An executor whose tasks run in worker processes, so that a crash or a hang costs one task."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from .worker_process import WorkerLostError, WorkerProcess, interpreter

_LINGER = 5.0  # seconds; a check is often followed by a clean, which can then skip the start-up


class _Spares:
    """Idle workers between two pools."""

    def __init__(self) -> None:
        self._workers: list[WorkerProcess] = []
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        atexit.register(self.close)

    def take(self) -> WorkerProcess | None:
        with self._lock:
            self._workers = [worker for worker in self._workers if worker.alive]
            return self._workers.pop() if self._workers else None

    def keep(self, workers: list[WorkerProcess]) -> None:
        with self._lock:
            self._workers += workers
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_LINGER, self.close)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        while worker := self.take():
            worker.close()


_SPARES = _Spares()


def start_a_worker() -> None:
    """Lets the first worker load its libraries while this process loads its own."""
    if python := interpreter():
        _SPARES.keep([WorkerProcess(python)])


class LocalPool(ThreadPoolExecutor):
    """Each thread drives one worker process."""

    def __init__(self, python: str, jobs: int) -> None:
        super().__init__(jobs)
        self._python = python
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._guard = threading.Lock()
        self._closed = False

    def submit_within(self, patience: float | None, work: Callable[[Any], Any], item: Any) -> Future[Any]:
        return self.submit(self._run, work, item, patience)

    def _run(self, work: Callable[[Any], Any], item: Any, patience: float | None) -> Any:
        with self._guard:
            if self._closed:
                raise WorkerLostError("was cancelled")
            worker = self._idle.pop() if self._idle else _SPARES.take() or WorkerProcess(self._python)
            self._busy.add(worker)
        try:
            return worker.run(work, item, patience)
        finally:
            with self._guard:
                self._busy.remove(worker)
                if worker.alive and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._guard:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        super().shutdown(wait, cancel_futures=True)
        _SPARES.keep(self._idle)
        self._idle = []
