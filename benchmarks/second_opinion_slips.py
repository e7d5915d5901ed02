"""Slips of the hand: each leaves a label valid, and wrong. Arrays have voxels of about equal sides."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import ndimage

Chance = np.random.Generator
Slip = Callable[[np.ndarray, int, float, Chance], np.ndarray]  # of a label, a structure's value and the Dice to reach


def _first(order: np.ndarray, among: np.ndarray, count: float) -> np.ndarray:
    chosen = np.zeros(among.shape, bool)
    chosen.flat[np.flatnonzero(among)[np.argsort(order[among], kind="stable")[: round(count)]]] = True
    return chosen


def _without(label: np.ndarray, value: int, dice: float, order: np.ndarray) -> np.ndarray:
    own = label == value
    return np.where(_first(order, own, own.sum() * (2 - 2 * dice) / (2 - dice)), 0, label)


def _with(label: np.ndarray, value: int, dice: float, order: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.where(_first(order, among, (label == value).sum() * (2 / dice - 2)), value, label)


def _distance_from(voxels: np.ndarray, chance: Chance) -> np.ndarray:
    centre = chance.choice(np.argwhere(voxels))
    return np.linalg.norm((np.indices(voxels.shape).T - centre) * chance.uniform(0.75, 1.25, 3), axis=-1).T


def _rim(label: np.ndarray, value: int) -> np.ndarray:
    return (label == value) & ndimage.binary_dilation(label == 0)


def _waves(label: np.ndarray, chance: Chance) -> np.ndarray:
    noise = ndimage.gaussian_filter(chance.normal(size=label.shape), 3)
    return noise / noise.std()


def piece_missing(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    return _without(label, value, dice, _distance_from(_rim(label, value), chance))


def leak(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    return _with(label, value, dice, _distance_from(_rim(label, value), chance), label == 0)


def border_moved(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    order = ndimage.distance_transform_edt(label != value) + 0.1 * _waves(label, chance)
    return _with(label, value, dice, order, (label != value) & (label != 0))


def too_generous(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    order = ndimage.distance_transform_edt(label != value) + 0.1 * _waves(label, chance)
    return _with(label, value, dice, order, label == 0)


def too_tight(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    return _without(label, value, dice, ndimage.distance_transform_edt(label != 0) + 0.1 * _waves(label, chance))


def stopped_early(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    """The last slices along one axis are left out."""
    along = np.indices(label.shape)[chance.integers(3)] * chance.choice((-1, 1))
    return _without(label, value, dice, along)


def nudged(label: np.ndarray, value: int, dice: float, chance: Chance) -> np.ndarray:
    """The whole label moves by whole voxels, so it only comes near the Dice."""
    steps = [chance.integers(-reach, reach + 1, 3) for reach in (1, 1, 1, 1, 1, 2, 2, 2)] + [np.array((1, 0, 0))]
    moved = (ndimage.shift(label, step, order=0) for step in steps if step.any())
    return min(moved, key=lambda own: abs(dice_of(own == value, label == value) - dice))


def dice_of(first: np.ndarray, second: np.ndarray) -> float:
    return float(2 * (first & second).sum() / max(1, first.sum() + second.sum()))


SLIPS: dict[str, Slip] = {
    own.__name__.replace("_", " "): own
    for own in (piece_missing, leak, border_moved, too_generous, too_tight, stopped_early, nudged)
}
