"""Statistics that a few wrong cases cannot bend."""

from __future__ import annotations

import warnings

import numpy as np

from ..model.grid import Array

FEWEST_CASES = 5
_MAD_TO_SIGMA = 1.4826


def middle(values: Array, axis: int = 0) -> Array:
    """The median of what is not NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.nanmedian(values, axis=axis)


def scatter(values: Array, least: float | Array) -> Array:
    """The standard deviation along the first axis, widened for small samples, which underestimate it."""
    present = np.isfinite(values).sum(axis=0)
    deviation = _MAD_TO_SIGMA * middle(np.abs(values - middle(values)))
    return np.where(present >= FEWEST_CASES, np.fmax(deviation * (1 + 4 / np.maximum(present, 1)), least), np.nan)


def scores(values: Array, least: float | Array) -> Array:
    """How many standard deviations each value lies from the median. NaN where there are too few to tell."""
    return (values - middle(values)) / scatter(values, least)
