"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, cases done, cases in all


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""
