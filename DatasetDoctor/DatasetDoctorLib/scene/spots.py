"""Splits the faulty voxels into separate spots, largest first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slicer_dataset_doctor.model.grid import Array, Grid, Point
from slicer_dataset_doctor.model.pieces import piece_numbers
from slicer_dataset_doctor.model.runs import Runs

_SMALL_RADIUS = 15  # mm


@dataclass(frozen=True)
class Spots:
    grid: Grid
    voxels: Array  # for each spot, the i, j, k of a voxel of it near its middle
    counts: Array
    radii: Array  # mm

    @classmethod
    def of(cls, mask: Array, grid: Grid) -> Spots:
        runs = Runs.of(mask)
        if not len(runs):
            return cls(grid, np.zeros((0, 3), int), np.zeros(0, int), np.zeros(0))
        _, piece = np.unique(piece_numbers(runs), return_inverse=True)
        i, j, k = runs.first_voxels
        middles = np.column_stack([i + runs.lengths // 2, j, k])
        counts = np.bincount(piece, runs.lengths)
        centres = np.column_stack([np.bincount(piece, along * runs.lengths) / counts for along in middles.T])
        distances = np.linalg.norm((middles - centres[piece]) * grid.spacing, axis=1)
        # The centre of a curved spot may lie outside it, so take the nearest run.
        by_distance = np.lexsort((distances, piece))
        nearest = by_distance[np.searchsorted(piece[by_distance], np.arange(len(counts)))]
        radii = np.zeros(len(counts))
        np.maximum.at(radii, piece, np.hypot(distances, runs.lengths * grid.spacing[0] / 2))
        order = np.argsort(-counts, kind="stable")
        return cls(grid, middles[nearest][order], counts[order].astype(int), radii[order])

    @classmethod
    def around(cls, centre: Point, mask: Array, grid: Grid) -> Spots:
        """All of them as one spot."""
        voxel, voxels = np.linalg.solve(grid.affine, (*centre, 1))[:3].round().astype(int), np.argwhere(mask)[:, ::-1]
        radius = np.linalg.norm((voxels - voxel) * grid.spacing, axis=1).max()
        return cls(grid, voxel[None], np.array([len(voxels)]), np.array([radius]))

    def __len__(self) -> int:
        return len(self.counts)

    def is_small(self, number: int, scan_width: float) -> bool:
        """Whether it is easy to miss."""
        return bool(self.radii[number] <= max(min(scan_width / 10, _SMALL_RADIUS), 2 * min(self.grid.spacing)))

    def ras(self, number: int) -> Point:
        return self.grid.ras(self.voxels[number])
