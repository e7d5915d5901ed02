"""The separate pieces of each structure, found on the runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..model.grid import Array, Index
from .runs import Runs

_NEIGHBOUR_ROWS = ((1, 0), (-1, 1), (0, 1), (1, 1))  # steps in j and k; the other four are their opposites


def piece_numbers(runs: Runs) -> Array:
    """For each run, the index of its piece's first run. Voxels of one value that meet at a corner are joined."""
    width, height, _ = runs.shape
    i, j, _ = runs.first_voxels()
    # With a line of its own for each value, the runs that touch a run in a given row are a contiguous range.
    _, rank = np.unique(runs.values, return_inverse=True)
    line = int(np.prod(runs.shape)) + 2 * width * height
    order = np.argsort(rank, kind="stable")
    starts = (rank * line + runs.starts)[order]
    stops = starts + runs.lengths[order]
    i, j = i[order], j[order]
    low, high = starts - (i > 0), stops + (i + runs.lengths[order] < width)
    leader = np.arange(len(runs))
    for dj, dk in _NEIGHBOUR_ROWS:
        step = (dk * height + dj) * width
        first = np.searchsorted(stops, low + step, side="right")
        count = np.where((j + dj >= 0) & (j + dj < height), np.searchsorted(starts, high + step) - first, 0)
        own = np.repeat(np.arange(len(runs)), count)
        other = np.arange(len(own)) + np.repeat(first - (np.cumsum(count) - count), count)
        leader = _joined(leader, own, other)
    numbers = np.empty(len(runs), np.int64)
    numbers[order] = order[leader]
    return numbers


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
    """The pieces that hold these voxels."""
    if not len(runs):
        return runs
    numbers = piece_numbers(runs)
    positions = np.ravel_multi_index(tuple(np.array(seeds).T), runs.shape, order="F")
    held = Runs(runs.shape, runs.starts, runs.lengths, numbers + 1).values_at(positions)
    return runs.where(np.isin(numbers + 1, held))
