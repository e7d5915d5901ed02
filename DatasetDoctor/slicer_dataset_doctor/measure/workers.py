"""Spreads the work on cases over the processors."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None

    def each(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[tuple[int, _Result]]:
        """Each item's index and result, as they come. One job means this thread."""
        if self.jobs == 1:
            yield from enumerate(map(work, items))
            return
        executor = ThreadPoolExecutor(self.jobs or min(8, os.cpu_count() or 1))
        try:
            futures = {executor.submit(work, item): index for index, item in enumerate(items)}
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            executor.shutdown(cancel_futures=True)
