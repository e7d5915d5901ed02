"""The separate pieces of each structure, found on the runs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from ..model.facts import Island
from ..model.grid import Array, Index
from .runs import Runs, voxel_at

_SMALL = 0.1  # of the largest piece
_MOST_ISLANDS = 60  # more is a structure that is made of specks
_NEIGHBOUR_ROWS = [step for step in product((-1, 0, 1), repeat=2) if any(step)]  # in j and k


def piece_numbers(runs: Runs) -> Array:
    """For each run of one structure, the index of its piece's first run. Voxels that meet at a corner are joined."""
    width, height, _ = runs.shape
    i, j, _ = runs.first_voxels()
    starts, stops = runs.starts, runs.stops
    low, high = starts - (i > 0), stops + (i + runs.lengths < width)

    def neighbours(own: Array, dj: int, dk: int) -> tuple[Array, Array]:
        own = own[(j[own] + dj >= 0) & (j[own] + dj < height)]
        step = (dk * height + dj) * width
        first = np.searchsorted(stops, low[own] + step, side="right")
        count = np.searchsorted(starts, high[own] + step) - first
        return np.repeat(own, count), np.arange(count.sum()) + np.repeat(first - (np.cumsum(count) - count), count)

    # A few cheap links join nearly all of an organ: each run to one in the row before, and some across slices.
    every = np.arange(len(runs))
    before = np.searchsorted(stops, low - width, side="right")
    leader = _flattened(np.where((j > 0) & (starts[before] < high - width), before, every))
    leader = _joined(leader, *neighbours(every[::16], 0, 1))
    # Only the runs outside the largest piece then need to look all round.
    rest = np.flatnonzero(leader != np.bincount(leader, minlength=1).argmax())
    if len(rest):
        leader = _joined(leader, *map(np.concatenate, zip(*(neighbours(rest, *step) for step in _NEIGHBOUR_ROWS))))
    return leader


def find_islands(runs: Runs) -> tuple[int, tuple[Island, ...], Runs]:
    """How many pieces one structure has, the small ones, and the rest of it."""
    numbers = piece_numbers(runs)
    if not numbers.any():
        return 1, (), runs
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
        leader = _flattened(leader)


def _flattened(leader: Array) -> Array:
    while ((above := leader[leader]) != leader).any():
        leader = above
    return leader


def islands_at(runs: Runs, seeds: Sequence[Index]) -> Runs:
    """The pieces of one structure that hold these voxels."""
    if not len(runs):
        return runs
    numbers = piece_numbers(runs)
    positions = np.ravel_multi_index(tuple(np.array(seeds).T), runs.shape, order="F")
    held = Runs(runs.shape, runs.starts, runs.lengths, numbers + 1).values_at(positions)
    return runs.where(np.isin(numbers + 1, held))
