"""The pieces of a structure that are large enough to have a shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.facts import Segment
from ...model.grid import Array, as_index
from ...model.runs import Runs
from ...model.sections import Box

_SMALLEST = 12  # voxels
_MOST = 32


@dataclass(frozen=True)
class Piece:
    """Most are dismissed by their boxes, and so never cut out of the structure."""

    structure: Runs
    number: int | None  # None is all of it
    count: int
    box: Box

    @cached_property
    def runs(self) -> Runs:
        return self.structure if self.number is None else self.structure.where(self.structure.pieces == self.number)


def large_pieces(segment: Segment, runs: Runs) -> list[Piece]:
    """The largest first."""
    if segment.pieces == 1:
        return [Piece(runs, None, segment.count, segment.box or runs.box())]
    sizes = np.bincount(runs.pieces, runs.lengths)
    large = np.flatnonzero(sizes >= _SMALLEST)
    return [
        Piece(runs, number, int(sizes[number]), _box(runs, np.flatnonzero(runs.pieces == number)))
        for number in large[np.argsort(-sizes[large], kind="stable")[:_MOST]].tolist()
    ]


def _box(runs: Runs, chosen: Array) -> Box:
    i, j, k = runs.first_voxels
    i, j = i[chosen], j[chosen]
    low, high = (i.min(), j.min(), k[chosen[0]]), ((i + runs.lengths[chosen]).max() - 1, j.max(), k[chosen[-1]])
    return as_index(low), as_index(high)
