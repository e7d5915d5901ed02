"""Chooses how fine and how large the networks can be in the time that is given.

It goes by nominal speeds and not by the clock, so that two runs choose the same. Only the steps follow the clock.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.grid import Array, Point, as_point
from ..training.child.opinion_job import STRIDE
from .subjects import Subject

MOST_STEPS = 50_000
_TRAINED, _JUDGED, _COMPARED = 1e6, 4e5, 1.2e6  # voxels in a second, on one core
_GPU_CORES = 6  # that it stands for; the patches are still cut on the CPU
_PASSES = 400  # over as many voxels as a case's structures span
_USUAL_VOXELS = 2_500_000
_SMALL = ([16, 32, 48], 56_000)  # the filters, and the voxels of a patch
_LARGE = ([32, 64, 96], 200_000)


@dataclass(frozen=True)
class Budget:
    spacing: Point  # along R, A, S
    patch: list[int]  # along k, j, i
    filters: list[int]
    comparing_seconds: float


def fold_count(cores: int, *, gpu: bool) -> int:
    """More folds leave each network more cases to learn from, and less time."""
    return 4 if gpu or cores >= 8 else 2


def fit_budget(subjects: Sequence[Subject], seconds: float, cores: int, *, gpu: bool) -> Budget:
    grids = [own.facts.images[0].grid for own in subjects]
    spacings = np.array([np.array(grid.spacing)[list(grid.ras_order())] for grid in grids])
    extents = spacings * [np.array(grid.shape)[list(grid.ras_order())] for grid in grids]
    usual_extent, spacing = np.median(extents, axis=0), np.median(spacings, axis=0)
    spanned = np.median([_spanned_volume(own) for own in subjects])
    # A scan far larger than the rest is not judged, and must not make them coarse.
    all_volume = np.minimum(extents.prod(axis=1), 4 * usual_extent.prod()).sum()
    trained = 0.6 * seconds * _TRAINED * (_GPU_CORES if gpu else cores**0.85) / fold_count(cores, gpu=gpu)
    least_voxel = max(
        _PASSES * spanned / trained,
        all_volume / (0.25 * seconds * _JUDGED * cores),
        usual_extent.prod() / _USUAL_VOXELS,
    )
    while spacing.prod() < least_voxel:  # the finest axes give way first
        spacing = np.maximum(spacing, spacing.min() * 1.1)
    ample = trained > max(2e9, 4 * _PASSES * spanned / spacing.prod())
    filters, room = _LARGE if gpu or ample else _SMALL
    patch = _patch(usual_extent / spacing, spacing, room)
    return Budget(as_point(spacing), patch[::-1], filters, all_volume / spacing.prod() / (_COMPARED * cores))


def _spanned_volume(subject: Subject) -> float:
    """Of the box around all its structures."""
    segments = subject.facts.segments()
    drawn = [
        (label.grid, own.body or own.box) for label, own in segments if subject.segment_numbers.get(own.key, 0) > 0
    ]
    corners = [grid.ras(corner) for grid, box in drawn for corner in box or ()]
    return float(np.prod(np.ptp(corners, axis=0) + max(drawn[0][0].spacing))) if corners else 0.0


def _patch(shape: Array, spacing: Array, room: int) -> list[int]:
    patch = [max(2, int(size / STRIDE + 0.3)) * STRIDE for size in shape]
    while math.prod(patch) > room:
        patch[max(range(3), key=lambda axis: (patch[axis] > 2 * STRIDE) * patch[axis] * spacing[axis])] -= STRIDE
    return patch
