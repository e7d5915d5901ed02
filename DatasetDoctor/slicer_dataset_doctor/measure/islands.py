"""The separate pieces of each structure, found on the runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..model.facts import Island
from ..model.grid import Array, Index
from .runs import Runs, voxel_at

_SMALL = 0.1  # of the largest piece
_MOST_ISLANDS = 60  # more is a structure that is made of specks
_NEIGHBOUR_ROWS = ((1, 0), (-1, 1), (0, 1), (1, 1))  # steps in j and k; the other four are their opposites


def piece_numbers(runs: Runs) -> Array:
    """For each run of one structure, the index of its piece's first run. Voxels that meet at a corner are joined."""
    width, height, _ = runs.shape
    i, j, _ = runs.first_voxels()
    starts, stops = runs.starts, runs.stops
    low, high = starts - (i > 0), stops + (i + runs.lengths < width)
    leader = np.arange(len(runs))
    for dj, dk in _NEIGHBOUR_ROWS:
        step = (dk * height + dj) * width
        first = np.searchsorted(stops, low + step, side="right")
        count = np.where((j + dj >= 0) & (j + dj < height), np.searchsorted(starts, high + step) - first, 0)
        own = np.repeat(np.arange(len(runs)), count)
        other = np.arange(len(own)) + np.repeat(first - (np.cumsum(count) - count), count)
        leader = _joined(leader, own, other)
    return leader


def find_islands(runs: Runs) -> tuple[int, tuple[Island, ...], Runs]:
    """How many pieces one structure has, the small ones, and the rest of it."""
    numbers = piece_numbers(runs)
    sizes = np.bincount(numbers, runs.lengths)
    pieces = np.flatnonzero(sizes)
    small = pieces[sizes[pieces] <= _SMALL * sizes.max()]
    if not 0 < len(small) <= _MOST_ISLANDS:
        return len(pieces), (), runs
    body = runs.where(sizes[numbers] > _SMALL * sizes.max())
    i, j, k = body.first_voxels()
    islands = []
    for first in small:
        voxel = voxel_at(int(runs.starts[first]), runs.shape)
        along = np.maximum(np.maximum(i - voxel[0], voxel[0] - (i + body.lengths - 1)), 0)
        distance = np.sqrt((along**2 + (j - voxel[1]) ** 2 + (k - voxel[2]) ** 2).min())
        islands.append(Island(int(sizes[first]), voxel, runs.where(numbers == first).box(), float(distance)))
    return len(pieces), tuple(islands), body


def _joined(leader: Array, first: Array, second: Array) -> Array:
    """Union-find over whole arrays. scipy's graph code would cost more to import than this does to run."""
    while True:
        first, second = leader[first], leader[second]
        apart = first != second
        if not apart.any():
            return leader
        first, second = first[apart], second[apart]
        leader[np.maximum(first, second)] = np.minimum(first, second)
        while ((above := leader[leader]) != leader).any():
            leader = above


def islands_at(runs: Runs, seeds: Sequence[Index]) -> Runs:
    """The pieces of one structure that hold these voxels."""
    if not len(runs):
        return runs
    numbers = piece_numbers(runs)
    positions = np.ravel_multi_index(tuple(np.array(seeds).T), runs.shape, order="F")
    held = Runs(runs.shape, runs.starts, runs.lengths, numbers + 1).values_at(positions)
    return runs.where(np.isin(numbers + 1, held))
