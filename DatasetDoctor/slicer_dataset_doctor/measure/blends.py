"""Settles the fractional values of a label: rounding errors, scaled classes, soft masks and interpolation."""

from itertools import product

import numpy as np

from ..model.facts import Fractions
from ..model.grid import Array
from ..model.runs import Runs

_FLOAT_NOISE = 1e-3
_NEAR_WHOLE = 0.1
_MOST_LEVELS = 255
_FLAT = 0.6  # of a level's voxels lie on no slope


def settle_fractions(runs: Runs) -> tuple[Runs, Fractions | None]:
    """Whole-numbered runs from finite float ones, and what had to change."""
    whole = np.round(runs.values)
    fractional = runs.where(runs.values != whole)
    spot = fractional.spot()
    if spot is None:
        return runs, None
    distinct = np.unique(runs.values)
    odd = distinct[distinct != np.round(distinct)]
    examples = tuple(float(odd[n]) for n in sorted({0, len(odd) // 2, len(odd) - 1}))
    if near_whole := _near_whole(distinct):
        return runs.with_values(whole), Fractions(spot, examples, near_whole, spot.count)
    if len(distinct) == 1:  # a scaled mask, which keeps every voxel
        kept = whole if whole[0] else np.sign(runs.values)
        return runs.with_values(kept), Fractions(spot, examples, False, spot.count)
    if _are_levels(runs, distinct):
        numbers = _class_numbers(distinct)
        levels = runs.with_values(
            (np.arange(len(distinct)) + 1.0 if numbers is None else numbers)[distinct.searchsorted(runs.values)]
        )
        scale = None if numbers is None else float(numbers[-1] / distinct[-1])
        return levels, Fractions(spot, examples, False, runs.count, levels=True, scale=scale)
    if distinct[0] > -0.5 and distinct[-1] < 1.5:  # a soft mask of one class
        return runs.with_values(np.floor(runs.values + 0.5)), Fractions(spot, examples, False, spot.count)
    if odd[0] < -_FLOAT_NOISE:
        return runs.with_values(np.zeros_like(whole)), Fractions(spot, examples, False, spot.count, rings=True)
    blended = runs.dense()
    settled = _nearest_real_class(blended)
    return Runs.of(settled), Fractions(spot, examples, False, int((settled != blended).sum()))


def _near_whole(distinct: Array) -> bool:
    whole = np.round(distinct)
    error = np.abs(distinct - whole).max()
    one_each = len(np.unique(whole)) == len(distinct) and whole.all()
    return bool((error < _FLOAT_NOISE and whole.any()) or (error < _NEAR_WHOLE and one_each))


def _are_levels(runs: Runs, distinct: Array) -> bool:
    """Whether the fractions fill regions of their own, as scaled classes do. Blends lie on the slopes between."""
    if len(distinct) > _MOST_LEVELS or distinct[0] < 0:
        return False
    ranks = runs.with_values(distinct.searchsorted(runs.values) + 1).dense(np.int16)
    low, high = runs.box()
    ranks = ranks[tuple(slice(max(0, low[axis] - 1), high[axis] + 2) for axis in (2, 1, 0))]
    drawn = ranks > 0
    flat = np.bincount(ranks[drawn], ~_on_a_slope(ranks)[drawn])[1:] / np.bincount(ranks[drawn])[1:]
    fractional = np.abs(distinct - np.round(distinct)) > _FLOAT_NOISE
    return bool(2 * np.count_nonzero(flat[fractional] > _FLAT) > np.count_nonzero(fractional))


def _class_numbers(levels: Array) -> Array | None:
    """The smallest whole numbers that one factor turns into these."""
    tried = np.arange(len(levels), _MOST_LEVELS + 1)[:, None] * (levels / levels[-1])
    whole = np.round(tried)
    fits = (np.abs(tried - whole) < _FLOAT_NOISE).all(axis=1) & (np.diff(whole, prepend=0) > 0).all(axis=1)
    return whole[fits.argmax()] if fits.any() else None


def _nearest_real_class(voxels: Array) -> Array:
    """Give each blended voxel a class that is really next to it. Rounding would invent a 2 between 1 and 3."""
    from scipy import ndimage

    whole = np.round(voxels)
    pure = np.abs(voxels - whole) < _FLOAT_NOISE
    pure &= np.isin(whole, [0, *np.unique(whole[pure & ~_on_a_slope(voxels)])])
    if not whole[pure].any():
        return whole
    blended = np.nonzero(~pure)
    wanted = voxels[blended]
    best = np.full(wanted.shape, np.inf, voxels.dtype)
    for step in product((-1, 0, 1), repeat=3):
        near = tuple(np.clip(index + by, 0, size - 1) for index, by, size in zip(blended, step, voxels.shape))
        offer = np.where(pure[near], whole[near], np.inf)
        best = np.where(np.abs(offer - wanted) < np.abs(best - wanted), offer, best)
    if (alone := np.isinf(best)).any():
        nearest = ndimage.distance_transform_edt(~pure, return_distances=False, return_indices=True)
        best[alone] = whole[tuple(index[blended][alone] for index in nearest)]
    whole[blended] = best
    return whole


def _on_a_slope(voxels: Array) -> Array:
    """Voxels that lie strictly between their two neighbours along some axis."""
    slope = np.zeros(voxels.shape, bool)
    for axis in range(3):
        step = np.sign(np.diff(np.moveaxis(voxels, axis, 0), axis=0)).astype(np.int8)
        np.moveaxis(slope, axis, 0)[1:-1] |= step[1:] * step[:-1] > 0
    return slope
