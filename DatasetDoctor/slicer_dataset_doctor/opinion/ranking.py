"""Tells which differences stand out. Two opinions never agree wholly, so each is held against what is usual."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..analysis.robust import FEWEST_CASES, MAD_TO_SIGMA
from ..model.grid import Array
from ..model.opinion import Difference
from .comparing import Measures

CLEAR = 5.5  # standard deviations; they give a suspicion of 0.5
HINT = 0.49  # of its suspicion, for what cannot be a finding
_LEAST_DICE = 0.6  # below which, as a rule, the other opinion does not know the class
_FEWEST_IN_A_FOLD = 3
_FEWEST_VOXELS, _LEAST_SHARE = 10, 0.02  # that differ, for a finding
_LEAST_MISMATCH = 0.04


class Sign(Enum):
    """What gives a structure away."""

    MISMATCH, SURPLUS, GAIN, LEAK, HOLE, SHIFT = range(6)


# The scatter is taken to be at least a part of the class's usual mismatch, plus a constant.
_LEAST_SCATTER = np.array([(0.25, 0), (0.75, 0), (0.4, 0), (0, 0.25), (0, 0.25), *[(0, 0.1)] * 3])
_BY_CHANCE = np.array([0.7, 3.3, 1.6, 0, 0, 3, 3, 3])
_WEIGHTS = np.array([0.8, 1, 1, 1, 1, 0.8])  # these two have long tails in sound labels
_SIGNED = np.array([False, True, True, False, False, True, True, True])


class Standing(Enum):
    """Whether a class can be judged."""

    JUDGED = "judged"
    TOO_FEW = "too few"
    NOT_KNOWN = "not known"  # the opinions differ in most cases


@dataclass(frozen=True)
class Score:
    suspicion: float
    sign: Sign
    clear: bool
    standing: Standing


def _peers(measures: Mapping[str, Measures], folds: Mapping[str, int] | None) -> Iterator[tuple[Array, Array]]:
    """The cases of each network, and those that show its habits with this class."""
    drawn, fold = (
        np.array([own.drawn > 0 for own in measures.values()]),
        np.array([folds[id] if folds else 0 for id in measures]),
    )
    for own in (fold == number for number in np.unique(fold)):
        yield own, own & drawn if (own & drawn).sum() >= _FEWEST_IN_A_FOLD else drawn


def standings(measures: Mapping[str, Measures], folds: Mapping[str, int] | None) -> dict[str, Standing]:
    """Of one class, by case. `folds` says which network judged each; None is for labels from files."""
    dice, found = np.array([own.dice for own in measures.values()]), np.full(len(measures), Standing.TOO_FEW)
    if sum(own.drawn > 0 for own in measures.values()) >= FEWEST_CASES:
        for own, peers in _peers(measures, folds):
            found[own] = Standing.JUDGED if np.median(dice[peers]) >= _LEAST_DICE else Standing.NOT_KNOWN
    return dict(zip(measures, found))


def scores(
    measures: Mapping[str, Measures], folds: Mapping[str, int] | None, standing_of: Mapping[str, Standing]
) -> dict[str, Score]:
    ids, rows = list(measures), list(measures.values())
    drawn, standing = np.array([own.drawn > 0 for own in rows]), np.array([standing_of[id] for id in ids])
    # A sliver at the edge of a scan counts by the size that the structure has elsewhere.
    usual_size = np.median([own.drawn for own in rows if own.drawn] or [1])
    features = np.array([_features(own, usual_size) for own in rows])
    mismatch, residuals, usual_mismatch = features[:, 0], np.zeros_like(features), np.zeros(len(rows))
    for own, peers in _peers(measures, folds):
        centre = np.median(features[peers], axis=0) if peers.sum() >= _FEWEST_IN_A_FOLD else np.zeros(len(_SIGNED))
        residuals[own] = features[own] - centre * (folds is not None or ~_SIGNED)
        usual_mismatch[own] = max(centre[0], _LEAST_MISMATCH)
    peers = drawn & (standing == Standing.JUDGED)
    peers = peers if peers.any() else np.ones(len(rows), bool)
    scatter = MAD_TO_SIGMA * np.median(np.abs(residuals[peers]), axis=0) * (1 + 2 / peers.sum())
    scatter = np.maximum(scatter, np.outer(usual_mismatch, _LEAST_SCATTER[:, 0]) + _LEAST_SCATTER[:, 1])
    if folds is not None:  # by chance alone, a network misses a good part of a structure of few voxels
        scatter = np.maximum(scatter, _BY_CHANCE / np.sqrt(usual_size))
    # To agree better than is usual is no fault.
    away = np.where(_SIGNED, np.minimum(np.abs(residuals), 2 * np.abs(features)), residuals) / scatter
    away = np.column_stack([away[:, :5], np.linalg.norm(away[:, 5:], axis=1) - 0.7]) * _WEIGHTS
    return {
        id: _score(rows[n], away[n], mismatch[n], standing[n], of_networks=folds is not None)
        for n, id in enumerate(ids)
    }


def _features(own: Measures, usual_size: float) -> list[float]:
    both = max(own.drawn + own.other, usual_size)
    peaks = (own.lumps[kind].peak if kind in own.lumps else 0 for kind in (Difference.EXTRA, Difference.MISSING))
    shift = np.array(own.shift) * min(1, 2 * own.other / usual_size)
    return [own.differing / both, 2 * own.surplus / both, 2 * own.gain / both, *np.sqrt(list(peaks)), *shift]


def _score(own: Measures, away: Array, mismatch: float, standing: Standing, *, of_networks: bool) -> Score:
    deviations = max(0, away.max()) + mismatch
    suspicion, sign = float(deviations / (deviations + CLEAR)), Sign(int(away.argmax()))
    may_be_clear = standing is Standing.JUDGED
    if not (may_be_clear or of_networks):  # a person's label that shares under half needs no statistics
        suspicion, sign, may_be_clear = float(mismatch), Sign.MISMATCH, True
    if not (may_be_clear and mismatch >= _LEAST_SHARE and own.differing >= _FEWEST_VOXELS):
        suspicion *= HINT * min(1, own.differing / _FEWEST_VOXELS)
    return Score(suspicion, sign, suspicion >= 0.5, standing)
