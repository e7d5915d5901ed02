"""Whether a structure has the size and place that a class has in other cases."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.alignment import Alignment
from ..model.facts import CaseFacts, LabelFacts, Segment
from ..model.grid import Array
from .robust import middle

_MOST_DRAWINGS = 50
_SIZE_RATIO = 2.0
_FIELD_RATIO = 1.3  # beyond it two scans show different parts, and their centres are different places
_PLACE, _SIZE, _FIELD = slice(0, 3), 3, slice(4, 7)


class Drawing(NamedTuple):
    case: CaseFacts
    label: LabelFacts
    segment: Segment


class Likeness(NamedTuple):
    distance: float  # 1 is the class's radius away, or twice its volume
    close: bool
    possible: bool  # nothing that is known speaks against it, given how much the class varies


class UsualLooks:
    def __init__(self, classes: list[list[Drawing]]) -> None:
        self._classes = classes

    @cached_property
    def _norms(self) -> tuple[Array, Array, Array]:
        """For each class its middle, what counts as near, and its scatter."""
        rows = list(map(_measures, self._classes))
        middles = np.array([middle(own) for own in rows])
        radii = np.cbrt(np.exp(middles[:, _SIZE]) * 3 / (4 * np.pi))
        near = np.column_stack([radii, radii, radii, np.full(len(rows), np.log(_SIZE_RATIO))])
        # A few cases understate it.
        scatter = [own[:, :4].std(axis=0) * (1 + 3 / len(own)) if len(own) else np.zeros(4) for own in rows]
        return middles, near, np.array(scatter)

    def compared_with(self, drawings: list[Drawing]) -> list[Likeness]:
        middles, near, scatter = self._norms
        apart = np.abs(middles - middle(_measures(drawings)))
        apart[(apart[:, _FIELD] > np.log(_FIELD_RATIO)).any(axis=1), _PLACE] = np.nan
        steps = apart[:, :4] / near
        close = (steps <= 1).all(axis=1)
        possible = ~(apart[:, :4] > 1.5 * near + 3 * scatter).any(axis=1)
        distances = np.linalg.norm(np.nan_to_num(steps, nan=0.5), axis=1)
        return list(map(Likeness, distances.tolist(), close.tolist(), possible.tolist()))


def _measures(drawings: list[Drawing]) -> Array:
    """A row for each: its place from the scan's centre, and the logarithms of its volume and of the scan's sides."""
    rows = []
    for case, label, segment in drawings[:_MOST_DRAWINGS]:
        frame = case.files[0]
        misplaced = label.alignment in (Alignment.LOST_HEADER, Alignment.ELSEWHERE)
        if label.placed and frame.placed and label.grid.usable and frame.grid.usable and not misplaced:
            grid = frame.grid
            place = np.subtract(label.grid.ras(segment.centre), grid.ras([(size - 1) / 2 for size in grid.shape]))
            sides = np.abs(grid.affine[:3, :3]) @ grid.shape
            rows.append([*place, np.log(segment.count * label.grid.voxel_volume), *np.log(sides)])
    return np.array(rows, float).reshape(-1, 7)
