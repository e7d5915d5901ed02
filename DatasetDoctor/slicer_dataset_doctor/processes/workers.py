"""Hands the work on cases to a pool: worker processes here, or a cluster."""

import queue
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from ..model.errors import BugError, DatasetDoctorError
from ..model.progress import Progress
from .capacity import default_jobs
from .cluster import Cluster, cluster_pool
from .local_pool import LocalPool
from .worker import Outcome, WorkerLostError, interpreter

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Task = tuple[Callable[[], Any], float | None]  # a call, and the seconds that it may take

_STREAMING_BYTES = 200 << 20
_IN_FLIGHT = 256


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    scheduler: str | None = None
    in_this_thread: bool = False  # for volumes that exist only in this process's memory
    bytes_each: int = _STREAMING_BYTES

    def each(
        self,
        work: Callable[[_Item], _Result],
        items: Sequence[_Item],
        case_of: Callable[[_Item], str],
        stage: str,
        progress: Progress,
    ) -> list[_Result]:
        """The results, in the items' order. An item whose worker dies gets a second try.

        A bug in `work` ends the run with a BugError, which names the item's case.
        """
        results: dict[int, _Result] = {}
        for index, result in self.attempt(work, items, case_of):
            if isinstance(result, WorkerLostError):
                [(_, result)] = self.attempt(work, [items[index]], case_of)
            if isinstance(result, WorkerLostError):
                raise DatasetDoctorError(f"A worker process {result}, twice. If memory is short, try --jobs 1.")
            results[index] = result
            progress(stage, len(results), len(items))
        return [results[index] for index in range(len(items))]

    def attempt(
        self,
        work: Callable[[_Item], _Result],
        items: Sequence[_Item],
        case_of: Callable[[_Item], str | None],
        patience: Callable[[_Item], float | None] = lambda item: None,
    ) -> Iterator[tuple[int, _Result | WorkerLostError]]:
        """Each index and result as they come. A worker that dies or outlasts its patience in seconds is the result."""
        python = interpreter()
        if self.in_this_thread or python is None or not items:
            yield from enumerate(map(work, items))
            return
        tasks = ((partial(work, item), patience(item)) for item in items)
        with closing(self._outcomes(python, tasks)) as outcomes:
            for index, (result, error) in outcomes:
                if error is None or isinstance(error, WorkerLostError):
                    yield index, error or result
                elif isinstance(error, BugError):
                    raise BugError(error.kind, error.details, case_of(items[index]))
                else:
                    raise error

    def _outcomes(self, python: str, tasks: Iterable[_Task]) -> Generator[tuple[int, Outcome], None, None]:
        waiting = enumerate(tasks)
        running: dict[Future[Outcome], int] = {}
        finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        with self._pool(python) as pool:
            while True:
                for index, task in islice(waiting, _IN_FLIGHT - len(running)):
                    future = pool.start(*task)
                    running[future] = index
                    future.add_done_callback(finished.put)
                if not running:
                    return
                try:
                    future = finished.get(timeout=0.5)  # on Windows, Ctrl-C cannot break an endless wait
                except queue.Empty:
                    pool.watch()
                else:
                    yield running.pop(future), pool.outcome(future)

    def _pool(self, python: str) -> AbstractContextManager[Cluster | LocalPool]:
        if self.scheduler:
            return cluster_pool(self.scheduler)
        return closing(LocalPool(python, self.jobs or default_jobs(self.bytes_each)))
