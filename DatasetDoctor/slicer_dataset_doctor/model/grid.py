"""Where voxels lie in the patient."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from math import hypot, prod
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Index = tuple[int, int, int]
Point = tuple[float, float, float]

FLOAT32_MAX = float(np.finfo(np.float32).max)  # beyond it, training sees inf
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def as_index(values: Any) -> Index:
    i, j, k = values
    return int(i), int(j), int(k)


def as_point(values: Any) -> Point:
    x, y, z = values
    return float(x), float(y), float(z)


@dataclass(frozen=True)
class Grid:
    """A box of voxels in the patient.

    Indices are (i, j, k) in the file's own axis order, i fastest; arrays are indexed [k, j, i].
    The affine takes a voxel's centre to RAS millimetres.
    """

    shape: Index
    rows: tuple[float, ...]  # the affine's first three rows

    @classmethod
    def of(cls, shape: Any, affine: Any) -> Grid:
        return cls(as_index(shape), tuple(float(x) + 0.0 for x in np.asarray(affine)[:3].ravel()))

    @property
    def affine(self) -> Array:
        return np.array((*self.rows, 0, 0, 0, 1), dtype=float).reshape(4, 4)

    @property
    def voxels(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    @property
    def spacing(self) -> Point:
        return as_point(hypot(*self.rows[axis::4]) for axis in range(3))

    @property
    def origin(self) -> Point:
        return as_point(self.rows[3::4])

    @property
    def direction(self) -> Array:
        return self.affine[:3, :3] / self.spacing

    @property
    def voxel_volume(self) -> float:
        a, b, c, _, d, e, f, _, g, h, i, _ = self.rows
        return abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))

    @property
    def usable(self) -> bool:
        """Whether the affine is finite and can be inverted."""
        if not all(abs(x) < 1e12 for x in self.rows) or min(self.spacing) < 1e-9:
            return False
        return self.voxel_volume > 1e-3 * prod(self.spacing)

    @property
    def corners(self) -> Array:
        """The eight corner voxels, as homogeneous columns."""
        return np.array([(*corner, 1) for corner in product(*((0, n - 1) for n in self.shape))], float).T

    @property
    def outer_corners(self) -> Array:
        """Like `corners`, but half a voxel further out, where the box ends."""
        return np.array([(*corner, 1) for corner in product(*((-0.5, n - 0.5) for n in self.shape))]).T

    @property
    def skew(self) -> float:
        """The largest cosine between two axes."""
        direction = self.direction
        return float(np.abs(direction.T @ direction - np.eye(3)).max())

    def ras(self, voxel: Any) -> Point:
        i, j, k = voxel
        rows = self.rows
        return as_point(rows[n] * i + rows[n + 1] * j + rows[n + 2] * k + rows[n + 3] for n in (0, 4, 8))

    def to_voxels_of(self, other: Grid) -> Array:
        """The affine from this grid's indices to the other's."""
        return np.linalg.solve(other.affine, self.affine)

    def displacement(self, other: Grid) -> float:
        """How far a corner voxel moves, in voxels, if this grid takes the other's affine."""
        corners = self.corners
        return float(np.abs(self.to_voxels_of(other) @ corners - corners).max())

    def straightened(self) -> Grid:
        """The nearest grid with right angles, the same spacing and the same centre."""
        affine = self.affine
        affine[:3, :3] = _nearest_orthogonal(self.direction) * self.spacing
        centre = (np.array(self.shape) - 1) / 2
        affine[:3, 3] = self.ras(centre) - affine[:3, :3] @ centre
        return Grid.of(self.shape, affine)

    def ras_order(self) -> Index:
        """The voxel axes that run along R, A and S, chosen as MONAI's Orientation chooses them."""
        strength = np.abs(_nearest_orthogonal(self.direction))
        order = [0, 0, 0]
        for axis in np.argsort(-strength.max(axis=0), kind="stable"):
            world = int(strength[:, axis].argmax())
            order[world] = int(axis)
            strength[world] = -1
        return as_index(order)

    @property
    def axis_codes(self) -> str:
        """The direction that each voxel axis points to, such as "LPS"."""
        codes = ["", "", ""]
        direction = _nearest_orthogonal(self.direction)
        for world, axis in enumerate(self.ras_order()):
            codes[axis] = ("RAS" if direction[world, axis] > 0 else "LPI")[world]
        return "".join(codes)

    def training_shape(self, spacing: Point | None) -> Index:
        """The shape after MONAI's Orientation("RAS") and, if a spacing is given, Spacing."""
        if spacing is None:
            return as_index(np.array(self.shape)[list(self.ras_order())])
        return self.resampled(spacing).shape

    def resampled(self, spacing: Point) -> Grid:
        """The grid after MONAI's Orientation("RAS") and Spacing.

        The arithmetic is MONAI's, step for step, since its rounding errors decide ties and the origin.
        """
        order, codes, turn = self.ras_order(), self.axis_codes, np.diag([0.0, 0, 0, 1])
        for world, axis in enumerate(order):
            turn[axis, [world, 3]] = (1, 0) if codes[axis] in "RAS" else (-1, self.shape[axis] - 1)
        turned = Grid.of(np.array(self.shape)[list(order)], self.affine @ turn)
        axes, affine = turned.affine[:3, :3], np.eye(4)
        own = np.sqrt((axes * axes).sum(axis=0))
        target = np.where(np.abs(own - spacing) <= 1e-3, own, spacing)
        affine[:3, :3] = axes @ np.linalg.inv(np.linalg.cholesky(axes.T @ axes).T) @ np.diag(target)
        corners = (np.linalg.solve(affine, turned.affine) @ turned.corners)[:3]
        shape = np.round(np.ptp(corners, axis=1) + 1)
        lowest = np.flatnonzero((corners.T - corners.min(axis=1) <= 1e-8).all(axis=1))
        centred = turned.ras(np.array(turned.shape) / 2) - affine[:3, :3] @ (shape / 2)
        affine[:3, 3] = turned.ras(turned.corners[:3, lowest[0]]) if len(lowest) else centred
        return Grid.of(shape, affine)


def _nearest_orthogonal(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
