"""A few thousand chosen voxels, picked up while an image streams by: a thumbnail, and what lies under a label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model.facts import THUMBNAIL_SIDE, Appearance
from ..model.grid import Array, Grid
from ..model.labels import SegmentKey
from ..model.runs import Runs
from ..model.volume import Slab

_POINTS = 12_000  # for all structures together
_POINTS_EACH = 600
_FEWEST_VOXELS = 20


class SegmentVoxels(NamedTuple):
    key: SegmentKey
    runs: Runs
    grid: Grid


class VoxelSampler:
    def __init__(self, grid: Grid, structures: Sequence[SegmentVoxels], wanted: Array) -> None:
        structures = [own for own in structures if own.runs.count >= _FEWEST_VOXELS] if grid.usable else []
        each = min(_POINTS_EACH, max(_FEWEST_VOXELS, _POINTS // max(1, len(structures))))
        to_image = {own: own.to_voxels_of(grid)[:3] for own in {structure.grid for structure in structures}}
        groups = [_thumbnail_positions(grid)]
        groups += [_positions(own.runs, to_image[own.grid], grid, each) for own in structures]
        self._keys = [own.key for own in structures]
        self._ends = np.cumsum([len(group) for group in groups])[:-1]
        self._count = sum(map(len, groups))
        positions = np.concatenate([*groups, wanted.ravel()])
        self._order = np.argsort(positions)
        self._positions = positions[self._order]
        self._values = np.full(len(positions), np.nan, np.float32)
        self._slice = grid.shape[0] * grid.shape[1]

    def add(self, slab: Slab) -> None:
        start = slab.first_slice * self._slice
        low, high = self._positions.searchsorted((start, start + slab.voxels.size))
        self._values[self._order[low:high]] = slab.voxels.reshape(-1)[self._positions[low:high] - start]

    @property
    def wanted_values(self) -> Array:
        values = self._values[self._count :]
        return np.where(np.isfinite(values), values, np.float32(np.nan))

    def results(self, sample: Array) -> tuple[bytes, tuple[Appearance, ...]]:
        """Intensities become ranks within the sorted sample, so that no scale or offset matters."""
        if not len(sample):
            return b"", ()
        own = self._values[: self._count]
        values, which = np.unique(own, return_inverse=True)  # few, and in order, so quick to search for
        ranks = ((sample.searchsorted(values) + sample.searchsorted(values, "right")) / (2 * len(sample)))[which]
        thumbnail, *groups = np.split(np.where(np.isfinite(own), ranks, np.nan), self._ends)
        appearances = (_fit(key, group) for key, group in zip(self._keys, groups))
        return np.round(np.nan_to_num(thumbnail) * 255).astype(np.uint8).tobytes(), tuple(filter(None, appearances))


def _thumbnail_positions(grid: Grid) -> Array:
    """In R, A, S order, and symmetric along each axis, so that a flipped copy gives the same voxels."""
    steps = []
    for size, stride in zip(grid.shape, (1, grid.shape[0], grid.shape[0] * grid.shape[1])):
        half = ((np.arange(THUMBNAIL_SIDE // 2) + 0.5) * size / THUMBNAIL_SIDE).astype(np.int64)
        steps.append(np.concatenate([half, size - 1 - half[::-1]]) * stride)
    if grid.usable:
        codes = grid.axis_codes
        steps = [steps[axis][:: 1 if codes[axis] in "RAS" else -1] for axis in grid.ras_order()]
    return (steps[0][:, None, None] + steps[1][:, None] + steps[2]).ravel()


def _positions(runs: Runs, to_image: Array, image: Grid, count: int) -> Array:
    """Three equal groups: voxels inside, and pairs on either side of the outline. Outside the image is -1."""
    ends = np.cumsum(runs.lengths, dtype=np.int64)
    count = min(count, int(ends[-1]))
    nth = ((np.arange(count) + 0.5) * (ends[-1] / count)).astype(np.int64)
    run = np.searchsorted(ends, nth, side="right")
    i, j, k = (index[run] for index in runs.first_voxels)
    lengths = runs.lengths[run]
    backwards = np.arange(count) % 2 == 0
    rim = np.where(backwards, i, i + lengths - 1)
    points = np.ones((4, 3, count))
    points[0] = i + nth - (ends[run] - lengths), rim, rim + np.where(backwards, -1, 1)
    points[1], points[2] = j, k
    voxels = np.rint(to_image @ points.reshape(4, -1))
    inside = ((voxels >= 0) & (voxels < np.array(image.shape)[:, None])).all(axis=0)
    return np.where(inside, voxels[0] + image.shape[0] * (voxels[1] + image.shape[1] * voxels[2]), -1).astype(np.int64)


def _fit(key: SegmentKey, ranks: Array) -> Appearance | None:
    inner, rim, beyond = ranks.reshape(3, -1)
    inner, steps = inner[np.isfinite(inner)], (rim - beyond)[np.isfinite(rim - beyond)]
    if min(len(inner), len(steps)) < _FEWEST_VOXELS // 2:
        return None
    return Appearance(key, float(inner.mean()), float(inner.std()), float(np.abs(steps).mean()))
