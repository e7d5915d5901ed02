"""Labels as runs of equal voxels. Counts, boxes and overlaps all come from these, not from arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from .facts import Spot
from .grid import Array, Index, as_index
from .pieces import piece_numbers

_CACHED_VOXELS = 1 << 20


@dataclass(frozen=True)
class Runs:
    """The non-zero voxels of one layer, in file order. No run goes past the end of its row."""

    shape: Index
    starts: Array  # flat indices, i fastest
    lengths: Array
    values: Array

    @classmethod
    def of(cls, voxels: Array, shape: Index | None = None, first_slice: int = 0) -> Runs:
        """Encode [k, j, i] voxels, which may be some slices of a larger `shape`."""
        shape = shape or as_index(voxels.shape[::-1])
        step = max(1, _CACHED_VOXELS // (shape[0] * shape[1]))
        if len(voxels) > step:
            return cls.joined(
                [cls.of(voxels[k : k + step], shape, first_slice + k) for k in range(0, len(voxels), step)]
            )
        flat = voxels.reshape(-1)
        begins = np.empty(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=begins[1:-1])
        begins[:: shape[0]] = True
        edges = np.flatnonzero(begins)
        values = flat[edges[:-1]]
        kept = np.flatnonzero(values != 0)
        starts = edges[kept]
        lengths = (edges[1:][kept] - starts).astype(np.int32)
        return cls(shape, starts + first_slice * shape[0] * shape[1], lengths, values[kept])

    @classmethod
    def joined(cls, pieces: Sequence[Runs]) -> Runs:
        return cls(
            pieces[0].shape,
            np.concatenate([piece.starts for piece in pieces]),
            np.concatenate([piece.lengths for piece in pieces]),
            np.concatenate([piece.values for piece in pieces]),
        )

    @classmethod
    def merged(cls, pieces: Sequence[Runs]) -> Runs:
        """Of pieces that share no voxel, in any order."""
        runs = cls.joined(pieces)
        runs = runs.where(np.argsort(runs.starts))
        opens = runs.starts % runs.shape[0] == 0
        opens[:1] = True
        opens[1:] |= (runs.starts[1:] != runs.stops[:-1]) | (runs.values[1:] != runs.values[:-1])
        firsts = np.flatnonzero(opens)
        return cls(runs.shape, runs.starts[firsts], np.add.reduceat(runs.lengths, firsts), runs.values[firsts])

    @classmethod
    def none(cls, shape: Index) -> Runs:
        return cls(shape, *np.zeros((3, 0), np.int64))

    @classmethod
    def highest(cls, layers: Sequence[Runs]) -> Runs:
        """The highest value that any of them has at each voxel. None may be negative."""
        if len(layers) == 1:
            return layers[0]
        edges = np.unique(np.concatenate([ends for runs in layers for ends in (runs.starts, runs.stops)]))
        gaps = cls(layers[0].shape, edges[:-1], np.diff(edges), np.zeros(max(0, len(edges) - 1), np.int64))
        for pieces in (runs._cut_at(edges) for runs in layers):
            at = edges.searchsorted(pieces.starts)
            gaps.values[at] = np.maximum(gaps.values[at], pieces.values)
        return gaps.where(gaps.values != 0)

    def cut_by(self, other: Runs) -> Runs:
        """The same voxels, in runs along which the other has one value."""
        return self._cut_at(other._edges)

    @cached_property
    def _edges(self) -> Array:
        return np.union1d(self.starts, self.stops)

    def _cut_at(self, edges: Array) -> Runs:
        first = edges.searchsorted(self.starts, "right")
        counts = edges.searchsorted(self.stops) - first
        inner = edges[np.arange(counts.sum()) + (first - (counts.cumsum() - counts)).repeat(counts)]
        starts, stops = (np.sort(np.concatenate([ends, inner])) for ends in (self.starts, self.stops))
        return Runs(self.shape, starts, stops - starts, self.values.repeat(counts + 1))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def stops(self) -> Array:
        return self.starts + self.lengths

    @cached_property
    def count(self) -> int:
        return int(self.lengths.sum(dtype=np.int64))

    def where(self, kept: Array) -> Runs:
        return Runs(self.shape, self.starts[kept], self.lengths[kept], self.values[kept])

    def with_values(self, values: Array) -> Runs:
        """The same runs with other values, less those that became background."""
        runs = Runs(self.shape, self.starts, self.lengths, values)
        return runs if values.all() else runs.where(values != 0)

    @cached_property
    def first_voxels(self) -> tuple[Array, Array, Array]:
        """The i, j and k at which each run starts."""
        rows = self.starts // self.shape[0]  # several times as fast as divmod
        k = rows // self.shape[1]
        return self.starts - rows * self.shape[0], rows - k * self.shape[1], k

    @cached_property
    def pieces(self) -> Array:
        """For one structure: which of its connected pieces each run is in."""
        return piece_numbers(self)

    def box(self) -> tuple[Index, Index]:
        """The lowest and highest corner, inclusive."""
        i, j, k = self.first_voxels
        return as_index((i.min(), j.min(), k[0])), as_index(((i + self.lengths).max() - 1, j.max(), k[-1]))

    def spot(self) -> Spot | None:
        return Spot(self.count, voxel_at(int(self.starts[0]), self.shape)) if len(self) else None

    def middle_spot(self) -> Spot | None:
        """Likely to lie well inside, where the first voxel is on the rim."""
        if not len(self):
            return None
        k = self.first_voxels[2]
        own = np.flatnonzero(k == k[len(k) // 2])
        run = own[len(own) // 2]
        return Spot(self.count, voxel_at(int(self.starts[run] + self.lengths[run] // 2), self.shape))

    def dense(self, dtype: Any = None) -> Array:
        """A [k, j, i] array."""
        edges = np.empty(2 * len(self) + 2, np.int64)
        edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, self.starts, self.stops, np.prod(self.shape)
        values = np.zeros(2 * len(self) + 1, dtype or self.values.dtype)
        values[1::2] = self.values
        return np.repeat(values, np.diff(edges)).reshape(self.shape[::-1])

    def positions(self) -> Array:
        """The flat index of every voxel."""
        before = np.cumsum(self.lengths, dtype=np.int64) - self.lengths
        return np.repeat(self.starts - before, self.lengths) + np.arange(self.count)

    def values_at(self, positions: Array) -> Array:
        if not len(self):
            return np.zeros(len(positions), self.values.dtype)
        run = np.maximum(np.searchsorted(self.starts, positions, side="right") - 1, 0)
        into = positions - self.starts[run]
        return np.where((into >= 0) & (into < self.lengths[run]), self.values[run], 0)

    def touches(self, other: Runs) -> bool:
        """Whether a voxel of one is in, or among the 26 neighbours of, a voxel of the other."""
        width, height, depth = self.shape
        i, j, k = self.first_voxels
        low, high = np.maximum(i - 1, 0), np.minimum(i + self.lengths + 1, width)
        other_stops = other.stops
        for dj, dk in product((-1, 0, 1), repeat=2):
            exists = (j + dj >= 0) & (j + dj < height) & (k + dk >= 0) & (k + dk < depth)
            row = ((k + dk) * height + j + dj) * width
            begun = np.searchsorted(other.starts, row + high)
            ended = np.searchsorted(other_stops, row + low, side="right")
            if (exists & (begun > ended)).any():
                return True
        return False


def voxel_at(position: int, shape: Index) -> Index:
    return as_index(np.unravel_index(position, shape, order="F"))


def narrowest_type(values: Sequence[int] | Array) -> Any:
    low, high = np.min(values, initial=0), np.max(values, initial=0)
    types = (np.iinfo(own) for own in (np.uint8, np.int16, np.int32))
    return next((own.dtype for own in types if own.min <= low and high <= own.max), np.int64)
