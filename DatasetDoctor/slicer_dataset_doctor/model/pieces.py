"""The connected pieces of a structure, found on its runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from .grid import Array, Index

if TYPE_CHECKING:
    from .runs import Runs

_ALL_ROUND = np.array([step for step in product((-1, 0, 1), repeat=2) if any(step)])  # rows, as steps in j and k
_NEXT_SLICE = np.array([(0, 1)])
_TRIES = 8  # for each chain, to find the next slice
_BATCH = 50_000  # runs, which bounds the memory


def piece_numbers(runs: Runs) -> Array:
    """For each run of one structure, the index of its piece's first run. Voxels that meet at a corner are joined."""
    width, height, _ = runs.shape
    i, j, _ = runs.first_voxels
    starts, stops = runs.starts, runs.stops
    low, high = starts - (i > 0), stops + (i + runs.lengths < width)

    # Each run joins one in the row before. That leaves a few chains in each slice, and only they need joining.
    chain, heads = _chains(starts, stops, low - width, np.where(j > 0, high - width, 0))

    def touching(own: Array, steps: Array) -> tuple[Array, Array]:
        dj, dk = steps.T[:, :, None]
        step, rows = (dk * height + dj) * width, j[own] + dj
        first = stops.searchsorted((low[own] + step).ravel(), "right")
        count = starts.searchsorted((high[own] + step).ravel()) - first
        count[((rows < 0) | (rows >= height)).ravel()] = 0
        other = np.arange(count.sum()) + (first - (count.cumsum() - count)).repeat(count)
        return np.tile(chain[own], len(steps)).repeat(count), chain[other]

    # A few links across slices join nearly all of an organ. Only the runs outside it then need to look all round.
    some = np.arange(0, len(runs), max(1, len(runs) // max(1, _TRIES * len(heads))))
    leader = _joined(np.arange(len(heads)), *touching(some, _NEXT_SLICE))
    if leader.any():
        rest = np.flatnonzero((leader != np.bincount(leader[chain[some]]).argmax())[chain])
        for batch in np.array_split(rest, 1 + len(rest) // _BATCH):
            leader = _joined(leader, *touching(batch, _ALL_ROUND))
    return heads[leader][chain]


def _chains(starts: Array, stops: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Joins each run to an earlier one between its `low` and `high`. Returns its chain, and each chain's first run."""
    # Most often that is the run just before, which needs no search.
    opens = np.ones(len(starts), bool)
    opens[1:] = (stops[:-1] <= low[1:]) | (starts[:-1] >= high[1:])
    firsts, block = np.flatnonzero(opens), opens.cumsum() - 1
    before = stops.searchsorted(low[firsts], "right")
    blocks = np.arange(len(firsts))
    head = _flattened(np.where(starts[before] < high[firsts], block[before], blocks))
    is_head = head == blocks
    return (is_head.cumsum() - 1)[head][block], firsts[is_head]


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
    numbers = runs.pieces
    positions = np.ravel_multi_index(tuple(np.array(seeds).T), runs.shape, order="F")
    held = replace(runs, values=numbers + 1).values_at(positions)
    return runs.where(np.isin(numbers + 1, held))
