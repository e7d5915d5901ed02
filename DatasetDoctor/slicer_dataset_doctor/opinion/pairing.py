"""Two opinions of one case on one grid, and the regions in which they differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np
from scipy import ndimage

from ..model.grid import Array, Grid, Index, as_index
from ..model.opinion import Difference
from ..model.volume import Source
from .subjects import Subject

Box = tuple[slice, ...]  # along k, j, i

_MARGIN = 3
_BLUR = 1.7  # voxels: a rim that is one voxel thick fades, and a lump stays
_CORE = 0.25  # of a region's peak


class UnjudgedError(Exception):
    """One case cannot be judged. The message says why, and names nothing."""


class Pairer(Protocol):
    """What a worker needs to lay the other opinion beside one case."""

    @property
    def subject(self) -> Subject: ...

    @property
    def key(self) -> str:
        """It changes whenever either opinion does."""

    def pair(self, source: Source) -> Pairing: ...


def box_of(mask: Array, margin: int = 0) -> Box:
    spans = (np.flatnonzero(mask.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1)))
    return tuple(slice(max(0, int(own[0]) - margin), int(own[-1]) + 1 + margin) for own in spans)


def part_of(grid: Grid, low: Sequence[int] | Array, shape: Sequence[int] | Array) -> Grid:
    """A box on the same lattice, which may reach beyond it. Both are along i, j, k."""
    affine = grid.affine
    affine[:3, 3] = grid.ras(low)
    return Grid.of(shape, affine)


def span_on(lattice: Grid, grid: Grid) -> tuple[Array, Array]:
    """The lowest index and the one past the highest, along i, j, k, of the lattice's voxels that the grid covers."""
    corners = (grid.to_voxels_of(lattice) @ grid.outer_corners)[:3]
    return np.floor(corners.min(axis=1) + 0.501).astype(int), np.floor(corners.max(axis=1) + 1.499).astype(int)


@dataclass(frozen=True)
class Pairing:
    """Each opinion is layers of structure numbers: more than one, where structures overlap."""

    grid: Grid
    drawn: list[Array]
    other: list[Array]
    conviction: Array | float  # with which the other opinion holds its own where they differ

    @cached_property
    def boxes(self) -> dict[int, Box]:
        """Around each structure that either has."""
        found: dict[int, list[Box]] = {}
        for layer in (*self.drawn, *self.other):
            for number, box in enumerate(ndimage.find_objects(layer), start=1):
                if box:
                    found.setdefault(number, []).append(box)
        return {
            number: tuple(
                slice(max(0, min(own.start for own in axis) - _MARGIN), max(own.stop for own in axis) + _MARGIN)
                for axis in zip(*found[number])
            )
            for number in sorted(found)
        }

    def outlines(self, number: int, box: Box | None = None) -> Outlines:
        box = box or self.boxes[number]
        drawn, other = ([layer[box] for layer in side] for side in (self.drawn, self.other))
        grid = part_of(self.grid, [own.start for own in box[::-1]], drawn[0].shape[::-1])
        masks = (reduce(np.logical_or, (layer == number for layer in side)) for side in (drawn, other))
        rest = (reduce(np.maximum, (layer * (layer != number) for layer in side)) for side in (drawn, other))
        conviction = self.conviction[box] if isinstance(self.conviction, np.ndarray) else self.conviction
        return Outlines(grid, next(masks), next(masks), next(rest), next(rest), conviction)


@dataclass(frozen=True)
class Region:
    """The worst lump of one kind of difference."""

    mask: Array
    voxel: Index  # its heart
    peak: float
    partner: int


@dataclass(frozen=True)
class Outlines:
    """One structure by both opinions, in a box around it."""

    grid: Grid
    drawn: Array
    other: Array
    drawn_besides: Array  # the number of any other structure at each voxel
    other_besides: Array
    conviction: Array | float

    @cached_property
    def differences(self) -> dict[Difference, Array]:
        missing, extra = self.other & ~self.drawn, self.drawn & ~self.other
        rivalled = self.drawn_besides != self.other_besides
        lost, taken = missing & rivalled & (self.drawn_besides > 0), extra & rivalled & (self.other_besides > 0)
        return dict(zip(Difference, (missing & ~lost, extra & ~taken, lost, taken)))

    def worst(self, difference: Difference) -> Region | None:
        mask = self.differences[difference]
        if not mask.any():
            return None
        box = box_of(mask)
        within = mask[box]
        conviction = self.conviction[box] if isinstance(self.conviction, np.ndarray) else np.float32(self.conviction)
        weight = (within * (conviction + np.float32(0.01))).astype(np.float32, copy=False)
        heat = ndimage.gaussian_filter(weight, _BLUR, mode="constant", truncate=2.5) * within
        heart = np.unravel_index((np.sqrt(heat) * weight).argmax(), heat.shape)
        peak, partner = float(heat.max()), 0
        if difference in (Difference.LOST, Difference.TAKEN):
            besides = (self.drawn_besides if difference is Difference.LOST else self.other_besides)[box]
            partner = int(besides[heart])
            within = within & (besides == partner)
        lumps, _ = ndimage.label(within & (heat >= _CORE * heat[heart]), np.ones((3, 3, 3)))
        region = np.zeros(mask.shape, bool)
        region[box] = ndimage.binary_dilation(lumps == lumps[heart], iterations=2, mask=within)
        return Region(region, as_index([own.start + at for own, at in zip(box, heart)][::-1]), peak, partner)
