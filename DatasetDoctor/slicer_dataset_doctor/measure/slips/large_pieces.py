"""The pieces of a structure that are large enough to have a shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.facts import Segment
from ...model.grid import as_index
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
    # Neighbouring runs are mostly of one piece, so the work is done on blocks of them.
    blocks = np.flatnonzero(np.diff(runs.pieces, prepend=-1))
    numbers, which = np.unique(runs.pieces[blocks], return_inverse=True)
    i, j, k = runs.first_voxels
    lows = np.array([np.minimum.reduceat(index, blocks) for index in (i, j, k)])
    highs = np.array([np.maximum.reduceat(index, blocks) for index in (i + runs.lengths - 1, j, k)])
    sizes = np.bincount(which, np.add.reduceat(runs.lengths, blocks, dtype=np.int64))
    return [
        Piece(
            runs,
            int(numbers[n]),
            int(sizes[n]),
            (as_index(lows[:, which == n].min(1)), as_index(highs[:, which == n].max(1))),
        )
        for n in np.argsort(-sizes, kind="stable")[:_MOST]
        if sizes[n] >= _SMALLEST
    ]
