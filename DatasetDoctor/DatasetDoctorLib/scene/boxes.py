"""Boxes of voxels, as Slicer keeps them."""

from collections.abc import Sequence

import numpy as np

from slicer_dataset_doctor.model.grid import Array, Grid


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
