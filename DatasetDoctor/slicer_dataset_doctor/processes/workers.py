"""Hands the work on cases to an executor: worker processes here, or a cluster."""

from __future__ import annotations

import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from ..model.errors import BugError, DatasetDoctorError
from .capacity import default_jobs
from .cluster import cluster_executor, run_on_worker
from .code_version import code_version
from .local_pool import LocalPool
from .worker import WorkerLostError, interpreter

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Submit = Callable[[Callable[[], Any], "float | None"], "Future[Any]"]

_STREAMING_BYTES = 200 << 20
_IN_FLIGHT = 256


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    scheduler: str | None = None
    in_this_thread: bool = False  # for volumes that exist only in this process's memory
    bytes_each: int = _STREAMING_BYTES

    def each(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[tuple[int, _Result]]:
        """Each item's index and result, as they come. An item whose worker dies gets a second try."""
        for index, result in self.attempt(work, items):
            if isinstance(result, WorkerLostError):
                [(_, result)] = self.attempt(work, [items[index]])
            if isinstance(result, WorkerLostError):
                raise DatasetDoctorError(f"A worker process {result}, twice. If memory is short, try --jobs 1.")
            yield index, result

    def attempt(
        self,
        work: Callable[[_Item], _Result],
        items: Sequence[_Item],
        patience: Callable[[_Item], float | None] = lambda item: None,
    ) -> Iterator[tuple[int, _Result | WorkerLostError]]:
        """Like `each`, but a worker that dies or outlasts its patience in seconds is the item's result."""
        python = interpreter()
        if self.in_this_thread or python is None or not items:
            yield from enumerate(map(work, items))
            return
        waiting = enumerate(items)
        running: dict[Future[Any], int] = {}
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        with self._executor(python) as submit:
            try:
                while True:
                    for index, item in islice(waiting, _IN_FLIGHT - len(running)):
                        future = submit(partial(work, item), patience(item))
                        running[future] = index
                        future.add_done_callback(finished.put)
                    if not running:
                        return
                    future = _next_of(finished)
                    yield running.pop(future), _outcome(future)
            finally:
                for future in running:
                    future.cancel()

    @contextmanager
    def _executor(self, python: str) -> Iterator[_Submit]:
        if self.scheduler:
            with cluster_executor(self.scheduler) as executor:
                yield lambda *task: executor.submit(run_on_worker, code_version(), *task)
        else:
            with LocalPool(python, self.jobs or default_jobs(self.bytes_each)) as pool:
                yield pool.start


def _next_of(finished: queue.SimpleQueue[Future[Any]]) -> Future[Any]:
    while True:
        try:
            return finished.get(timeout=0.2)  # on Windows, Ctrl-C cannot break an endless wait
        except queue.Empty:
            pass


def _outcome(future: Future[Any]) -> Any:
    error = future.exception()
    if error is None or (
        isinstance(error, DatasetDoctorError | OSError | ImportError) and not isinstance(error, BugError)
    ):
        return future.result()
    # Anything else, from a flaw in a reader to Dask giving up on a task, costs that task and not the run.
    return error if isinstance(error, WorkerLostError) else WorkerLostError(f"failed ({error!r:.200})")
