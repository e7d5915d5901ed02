"""The largest batch that fits, in few tries."""

from collections.abc import Callable


def largest_fitting(fits: Callable[[int], bool], most: int) -> int:
    """0 if not even one sample fits."""
    good, bad = 0, most + 1
    while bad - good > 1:
        size = min(max(1, 2 * good), most) if bad > most else (good + bad) // 2
        good, bad = (size, bad) if fits(size) else (good, size)
    return good
