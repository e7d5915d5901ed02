"""A structure as strips of voxels along i, which unlike runs may lie beyond the grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.facts import Spot
from ...model.grid import Array, Index, as_index
from ...model.runs import Runs


def counting_up(counts: Array) -> Array:
    """0, 1, 2, 0, 1 for the counts 3 and 2."""
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def covered(starts: Array, stops: Array, weights: Array, *, odd: bool = False) -> tuple[Array, Array]:
    """The stretches where the weights of some intervals add up to more than 0 or, with `odd`, to an odd number."""
    edges, which = np.unique(np.concatenate([starts, stops]), return_inverse=True)
    depth = np.bincount(which, np.concatenate([weights, -weights]), len(edges)).cumsum()
    changes = edges[np.diff(depth % 2 == 1 if odd else depth > 0, prepend=False)]
    return changes[::2], changes[1::2]


class Strips(NamedTuple):
    i: Array
    j: Array
    k: Array
    lengths: Array

    @classmethod
    def of(cls, plane: Array, k: int) -> Strips:
        """The set pixels of a [j, i] array."""
        runs = Runs.of(plane[None])
        i, j, _ = runs.first_voxels
        return cls(i.astype(np.int32), j.astype(np.int32), np.full(len(i), k, np.int32), runs.lengths)

    @classmethod
    def joined(cls, pieces: Sequence[Strips]) -> Strips:
        return cls(*(np.concatenate(own) for own in zip(*pieces))) if pieces else cls(*np.zeros((4, 0), np.int64))

    def moved(self, along: Array, down: Array, origins: Array) -> Strips:
        """Onto a lattice on which i and j take these steps, and plane k starts at `origins[k]`."""
        i, j, k, lengths = self
        if not along[0]:  # across the new rows, so each voxel is a strip
            i, j, k = i.repeat(lengths) + counting_up(lengths), j.repeat(lengths), k.repeat(lengths)
            lengths = np.ones(len(i), np.int64)
        elif along[0] < 0:
            i = i + lengths - 1
        new_i, new_j, new_k = (origins[k, axis] + i * along[axis] + j * down[axis] for axis in range(3))
        return Strips(new_i, new_j, new_k, lengths)

    def within(self, shape: Index) -> tuple[Runs, Spot | None]:
        """What lies on the grid, and how much lies beyond it, at the nearest voxel."""
        width, height, depth = shape
        i, j, k, lengths = (own.astype(np.int64) for own in self)
        low, high = np.clip(i, 0, width), np.clip(i + lengths, 0, width)
        kept = np.where((j >= 0) & (j < height) & (k >= 0) & (k < depth), high - low, 0)
        # With a spare voxel after each row, so that no run goes on into the next.
        starts = ((k * height + j) * (width + 1) + low)[kept > 0]
        starts, stops = covered(starts, starts + kept[kept > 0], np.ones(len(starts)))
        runs = Runs(
            shape, starts - starts // (width + 1), (stops - starts).astype(np.int32), np.ones(len(starts), bool)
        )
        if not (lost := lengths - kept).any():
            return runs, None
        worst = lost.argmax()
        voxel = i[worst] + (lengths[worst] // 2 if not kept[worst] else lengths[worst] * (i[worst] >= 0))
        return runs, Spot(int(lost.sum()), as_index(np.clip((voxel, j[worst], k[worst]), 0, np.subtract(shape, 1))))
