"""Where a picture lies in the patient."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from ....model.grid import Array, Grid, Point


class View(NamedTuple):
    """Radiological convention: the patient is seen from the feet, the front and the left."""

    name: str
    across: int  # the RAS axis that it cuts
    right: Point
    up: Point
    sides: str  # left, right, top, bottom


AXIAL = View("Axial", 2, (-1, 0, 0), (0, 1, 0), "RLAP")
CORONAL = View("Coronal", 1, (-1, 0, 0), (0, 0, 1), "RLSI")
SAGITTAL = View("Sagittal", 0, (0, -1, 0), (0, 0, 1), "APSI")
VIEWS = (AXIAL, CORONAL, SAGITTAL)

_THICK = 2  # slices this much thicker than their pixels show the plane of acquisition
_FINEST = 4


@dataclass(frozen=True, eq=False)
class Plane:
    """A square picture, parallel to the slices of a grid and turned so that the patient is upright."""

    view: View
    axis: int  # of the grid
    index: int  # the nearest slice, which the grid may not have
    size: int  # in pixels
    to_ras: Array  # 4x3, from (x, y, 1) with (0, 0) at the picture's top left corner

    @classmethod
    def through(cls, point: Point, view: View, grid: Grid, framed: Sequence[Grid], size: int, margin: float) -> Plane:
        axis = grid.ras_order()[view.across]
        normal = np.linalg.inv(grid.affine)[axis, :3]
        up = _perpendicular(view.up, normal)
        right = _perpendicular(_perpendicular(view.right, normal), up)
        basis = np.stack([right, -up], axis=1)
        extent = (np.vstack([_box(each) for each in framed]) - point) @ basis
        low, high = extent.min(axis=0), extent.max(axis=0)
        side = (high - low).max() / (1 - 2 * margin)
        to_ras = np.vstack([np.column_stack([basis * side / size, point + basis @ (low + high - side) / 2]), [0, 0, 1]])
        index = np.floor(np.linalg.solve(grid.affine, (*point, 1))[axis] + 0.5)
        return cls(view, axis, int(index), size, to_ras)

    @property
    def pixel(self) -> float:
        """In millimetres."""
        return float(np.linalg.norm(self.to_ras[:3, 0]))

    def to_voxels(self, grid: Grid) -> Array:
        """3x3, from (x, y, 1) to indices whose whole part is the voxel."""
        matrix = np.linalg.solve(grid.affine, self.to_ras)[:3]
        matrix[:, 2] += 0.5
        return matrix

    def positions(self, grid: Grid) -> Array:
        """The flat index of the voxel under each pixel, or -1."""
        centres = np.arange(self.size) + 0.5
        flat, inside = np.zeros((self.size, self.size), np.int64), np.ones((self.size, self.size), bool)
        for (along_x, along_y, start), length in zip(self.to_voxels(grid)[::-1], grid.shape[::-1]):
            indices = along_x * centres + (along_y * centres + start)[:, None]
            inside &= (indices >= 0) & (indices < length)
            flat = flat * length + indices.clip(0, length).astype(np.int64)
        return np.where(inside, flat, -1)

    def finer(self, grid: Grid) -> Plane:
        """The same picture with a whole multiple of the pixels, so that no voxel falls between two."""
        factor = min(_FINEST, ceil(self.pixel / min(grid.spacing)))
        return replace(self, size=self.size * factor, to_ras=self.to_ras / (factor, factor, 1))

    def project(self, points: Array | Point) -> Array:
        """The x and y of RAS points."""
        return (np.asarray(points) - self.to_ras[:3, 2]) @ self.to_ras[:3, :2] / self.pixel**2

    def outline(self, grid: Grid) -> Array:
        """The corners of a grid's shadow on the picture, in order."""
        from scipy.spatial import ConvexHull

        corners = self.project(_box(grid))
        return corners[ConvexHull(corners, qhull_options="QJ").vertices]


def main_view(grid: Grid) -> View:
    """Axial, unless the scan was plainly taken in another plane."""
    order = grid.ras_order()
    for view in VIEWS:
        axis = order[view.across]
        if grid.shape[axis] == 1 or grid.spacing[axis] >= _THICK * sorted(grid.spacing)[1]:
            return view
    return AXIAL


def _perpendicular(vector: Array | Point, other: Array) -> Array:
    rest = vector - other * np.dot(vector, other) / np.dot(other, other)
    return rest / np.linalg.norm(rest)


def _box(grid: Grid) -> Array:
    """The outer corners, in RAS."""
    return (grid.affine @ grid.outer_corners)[:3].T
