"""How long work reports on itself."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

_Result = TypeVar("_Result")

Progress = Callable[[str, int, int], None]  # what is being done, cases done, cases in all


class Step(NamedTuple):
    stage: str
    done: int = 0
    total: int = 0  # 0 where it is not known


# Long work in slices. It yields its progress, or None while it only waits; closing it cancels it.
Work = Generator[Step | None, None, _Result]


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""
