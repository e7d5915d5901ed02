"""Statistics that a few wrong cases cannot bend."""

import numpy as np

from ..model.grid import Array

FEWEST_CASES = 5
MAD_TO_SIGMA = 1.4826


def middle(values: Array, axis: int = 0) -> Array:
    """The median of what is not NaN."""
    ordered = np.moveaxis(np.sort(np.asarray(values, float), axis=axis), axis, 0)  # np.nanmedian is far slower
    if not len(ordered):
        return np.full(ordered.shape[1:], np.nan)[()]
    present = (~np.isnan(ordered)).sum(axis=0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, at, 0)[0] for at in ((present - 1) // 2, present // 2))
    with np.errstate(invalid="ignore"):
        return lower / 2 + upper / 2


def scatter(values: Array, least: float | Array) -> Array:
    """The standard deviation along the first axis, widened for small samples, which underestimate it."""
    present = np.isfinite(values).sum(axis=0)
    deviation = MAD_TO_SIGMA * middle(np.abs(values - middle(values)))
    return np.where(present >= FEWEST_CASES, np.fmax(deviation * (1 + 4 / np.maximum(present, 1)), least), np.nan)


def scores(values: Array, least: float | Array) -> Array:
    """How many standard deviations each value lies from the median. NaN where there are too few to tell."""
    return (values - middle(values)) / scatter(values, least)
