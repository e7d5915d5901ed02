"""A volume held in memory, as it passes between a node and the core."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.header import DeclaredSegment, Header
from slicer_dataset_doctor.model.volume import ArrayVolume, Source


@dataclass(frozen=True)
class Content:
    """The arrays may be views of a node's own memory: never write to them."""

    grid: Grid
    channels: list[Array]  # [k, j, i]; a segmentation's layers
    segments: tuple[DeclaredSegment, ...] = ()
    from_slicer: bool = False

    @classmethod
    def read(cls, source: Source, path: str, grid: Grid) -> Content:
        with source.open(path) as volume:
            header, channels = volume.header, volume.load()
        for segment in header.segments:
            if segment.value is None and segment.layer < len(channels):
                channels[segment.layer] = (channels[segment.layer] != 0).astype(np.uint8)
        segments = tuple(replace(own, value=1) if own.value is None else own for own in header.segments)
        return cls(grid, channels, segments, header.from_slicer)

    @property
    def header(self) -> Header:
        count, dtype = len(self.channels), self.channels[0].dtype.name
        axes = (count, *self.grid.shape) if count > 1 else self.grid.shape
        return Header(self.grid, dtype, axes, count, from_slicer=self.from_slicer, segments=self.segments)

    def open(self) -> ArrayVolume:
        return ArrayVolume(self.header, self.channels)

    def moved(self, matrix: Array) -> Content:
        return replace(self, grid=Grid.of(self.grid.shape, matrix @ self.grid.affine))

    def reversed_slices(self) -> Content:
        """The same voxels in the same places, with the other handedness."""
        turn = np.diag([1.0, 1, -1, 1])
        turn[2, 3] = self.grid.shape[2] - 1
        grid = Grid.of(self.grid.shape, self.grid.affine @ turn)
        return replace(self, grid=grid, channels=[voxels[::-1] for voxels in self.channels])


def left_handed(grid: Grid) -> bool:
    return grid.usable and bool(np.linalg.det(grid.affine) < 0)


def box_of(grid: Grid, low: Sequence[int] | Array, high: Sequence[int] | Array) -> Grid:
    """The voxels from `low` to `high`, inclusive, on the grid's lattice."""
    affine = grid.affine
    affine[:3, 3] = grid.ras(low)
    return Grid.of(np.subtract(high, low) + 1, affine)


def filled_box(voxels: Array) -> tuple[Array, Array] | None:
    """The lowest and the highest i, j, k that are not 0."""
    slices = np.flatnonzero([plane.any() for plane in voxels])
    if not len(slices):
        return None
    shadow: Array = np.asarray(voxels[slices[0] : slices[-1] + 1].any(axis=0))
    filled = (np.flatnonzero(shadow.any(axis=0)), np.flatnonzero(shadow.any(axis=1)), slices)
    return np.array([along[0] for along in filled]), np.array([along[-1] for along in filled])
