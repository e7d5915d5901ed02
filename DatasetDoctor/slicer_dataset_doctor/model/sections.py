"""A structure slice by slice, along any axis. Only the slice that is asked for becomes an array."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from .grid import Array, Grid, Index, as_index
from .labels import SegmentKey
from .regrid import regrid_runs
from .runs import Runs
from .slip import SKIPPED, Slip, SlipKind

Box = tuple[Index, Index]  # inclusive
LabelLayers = Mapping[str, tuple[Grid, Sequence[Runs]]]  # of each label file of a case

_SMALLEST_HOLE = 4  # voxels


def mask_in(runs: Runs, box: Box) -> Array:
    """The [k, j, i] voxels of a box."""
    (left, front, bottom), (right, back, top) = box
    area = runs.shape[0] * runs.shape[1]
    if bottom == top:
        runs = runs.where(np.arange(*runs.starts.searchsorted((bottom * area, (top + 1) * area))))
    i, j, k = runs.first_voxels
    first, stop = np.maximum(i, left), np.minimum(i + runs.lengths, right + 1)
    kept = np.flatnonzero((first < stop) & (j >= front) & (j <= back) & (k >= bottom) & (k <= top))
    shape = right - left + 1, back - front + 1, top - bottom + 1
    starts = ((k[kept] - bottom) * shape[1] + j[kept] - front) * shape[0] + first[kept] - left
    return Runs(shape, starts, stop[kept] - first[kept], np.ones(len(kept), bool)).dense()


def areas_along(runs: Runs, axis: int) -> Array:
    """The voxels on each slice."""
    index, size = runs.first_voxels[axis], runs.shape[axis]
    if axis:
        return np.bincount(index, runs.lengths, size)
    return (np.bincount(index, minlength=size + 1) - np.bincount(index + runs.lengths, minlength=size + 1)).cumsum()[
        :-1
    ]


def stretches(numbers: Iterable[int]) -> list[range]:
    """Rising numbers, as ranges of consecutive ones."""
    found: list[range] = []
    for number in map(int, numbers):
        first = found.pop().start if found and found[-1].stop == number else number
        found.append(range(first, number + 1))
    return found


class Sections:
    """Its slices are 2-D masks, all cut to the structure's box."""

    def __init__(self, key: SegmentKey, labels: LabelLayers, runs: Runs | None = None, box: Box | None = None) -> None:
        self.key, self._labels = key, labels
        self.grid, layers = labels[key[0]]
        self._layer = layers[key[1]]
        self.runs = self._layer.where(self._layer.values == key[2]) if runs is None else runs
        self.box = box or self.runs.box()

    def on(self, axis: int, number: int, runs: Runs | None = None) -> Array:
        """The structure, or else these runs."""
        low, high = (as_index((*corner[:axis], number, *corner[axis + 1 :])) for corner in self.box)
        return mask_in(self.runs if runs is None else runs, (low, high)).squeeze(2 - axis)

    def taken(self, axis: int, number: int) -> Array:
        """What this structure or a neighbour holds."""
        return np.any([self.on(axis, number, runs) for runs in self._neighbours], axis=0)

    @cached_property
    def _neighbours(self) -> list[Runs]:
        """Of all the case's labels. A layer that covers the structure, as a body's or a rival's does, is none."""
        layers = [
            regrid_runs(runs, grid, self.grid) if grid != self.grid else runs
            for grid, own in self._labels.values()
            if grid == self.grid or (grid.usable and self.grid.usable)
            for runs in own
            if len(runs) and runs is not self._layer
        ]
        some = self.runs.starts[:: 1 + len(self.runs) // 200]
        return [self._layer, *(runs for runs in layers if (runs.values_at(some) != 0).mean() < 0.5)]

    def enclosed(self, axis: int, number: int) -> Array:
        """The holes of one slice, whoever holds them."""
        drawn = self.on(axis, number)
        between = ~drawn
        for way in (0, 1):
            between &= np.maximum.accumulate(drawn, way) & np.flip(np.maximum.accumulate(np.flip(drawn, way), way), way)
        if between.sum() < _SMALLEST_HOLE:  # sound data then never waits for scipy's import
            return np.zeros_like(drawn)
        from scipy import ndimage

        regions = ndimage.label(np.pad(~drawn, 1, constant_values=True))[0]
        return regions[1:-1, 1:-1] > 1

    def holes(self, axis: int, slices: Iterable[int]) -> Runs:
        """The enclosed voxels that no structure holds. What lies within another's outline is that one's."""
        from scipy import ndimage

        masks = {}
        for number in slices:
            regions = ndimage.label(self.enclosed(axis, number) & ~self.taken(axis, number))[0]
            beside = regions[ndimage.binary_dilation(self.on(axis, number))]
            masks[number] = np.isin(regions, beside[beside > 0])
        return self._as_runs(axis, masks)

    def skipped(self, axis: int, slices: Iterable[int]) -> Runs:
        """The empty voxels of these slices that have the structure on both sides."""
        masks: dict[int, Array] = {}
        for gap in stretches(slices):
            both = self.on(axis, gap.start - 1) & self.on(axis, gap.stop)
            masks |= {number: both & ~self.taken(axis, number) for number in gap}
        return self._as_runs(axis, masks)

    def _as_runs(self, axis: int, masks: Mapping[int, Array]) -> Runs:
        shape, pieces = self.runs.shape, [self.runs.where(np.zeros(0, int))]
        for number, mask in masks.items():
            own = Runs.of(np.expand_dims(mask, 2 - axis))
            voxels = [index + low for index, low in zip(own.first_voxels, self.box[0])]
            voxels[axis] = np.full(len(own), number)
            starts = np.ravel_multi_index(voxels, shape, order="F")
            pieces.append(Runs(shape, starts, own.lengths, np.full(len(own), self.key[2], self.runs.values.dtype)))
        return Runs.merged(pieces)


def left_out(slip: Slip, labels: LabelLayers) -> Runs:
    """The voxels that a skipped slice or an outline leaves empty."""
    sections = Sections(slip.segment, labels)
    return (sections.skipped if slip.kind in SKIPPED else sections.holes)(slip.axis, slip.slices)


def unseen_slices(slip: Slip, label: Grid, image: Grid) -> list[tuple[int, int]]:
    """The axis and number of each slice of the image that a structure skips."""
    gaps = stretches(slip.slices)
    if slip.kind is SlipKind.SPARSE:  # it may as well go on for a step beyond its first and last drawing
        before, after = gaps[0].start - 1, gaps[-1].stop + 1
        gaps += [range(before - len(gaps[0]), before), range(after, after + len(gaps[-1]))]
    to_image = label.to_voxels_of(image)[:3]
    axis, centre = int(np.abs(to_image[:, slip.axis]).argmax()), np.array([*slip.voxel, 1.0])
    found: set[int] = set()
    for gap in gaps:
        ends = (
            to_image[axis] @ centre + to_image[axis, slip.axis] * (own - 0.5 - centre[slip.axis])
            for own in (gap.start, gap.stop)
        )
        low, high = np.clip(np.ceil(sorted(ends)), 0, image.shape[axis])
        found.update(range(int(low), int(high)))
    return [(axis, number) for number in sorted(found)]
