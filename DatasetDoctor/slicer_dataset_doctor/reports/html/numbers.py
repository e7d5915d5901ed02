"""Numbers as a reader wants them."""

from math import floor, log10


def rounded(value: float) -> str:
    """Three significant digits, but whole numbers in full."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on, at any scale, that is not smaller."""
    power = 10.0 ** floor(log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
