"""For each case that stands out from its dataset, the one cause that explains it best."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import combinations
from typing import Any

import numpy as np

from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment
from ..model.grid import Array
from .anatomy import Anatomy
from .robust import FEWEST_CASES, middle, scores

# All in standard deviations, or sums of their squares. benchmarks/detection.py measures what they find.
_STANDS_OUT = 3.5
_WORTH_EXPLAINING = 30.0
_LEFT_UNEXPLAINED = 0.35  # of the misfit that a cause sets out to explain
_MOST = 12.0  # so that one wild number cannot outvote all others
_MISFIT = 3.3
_OFF_SIZE = 5.0
_OFF_PLACE = 6.0
_MOST_SUSPECTS = 8
_CLEAR_GAIN = 0.05  # in an image's correlation with the others
_RESTORED = 0.75  # of the usual correlation


class Cause(Enum):
    MIRRORED = "mirrored"
    EXCHANGED = "exchanged"
    MISFIT = "misfit"
    SIZE = "size"
    PLACE = "place"


@dataclass(frozen=True)
class Suspect:
    cause: Cause
    case: CaseFacts
    strength: float  # in standard deviations
    structures: dict[str, tuple[LabelFacts, Segment]]  # those that it is about
    axis: int = 0
    amount: float = 0.0  # times the usual size, or millimetres from the usual place


def suspects(dataset: DatasetFacts, expected: Expectations, *causes: Cause) -> list[Suspect]:
    """The strongest first. Several rules ask, and the cases are compared once."""
    classes, found = dataset.memo.get(__name__, (None, []))
    if classes is not expected.classes:
        anatomy = Anatomy.of(dataset, expected)
        with np.errstate(all="ignore"):
            found = _Comparison(anatomy).suspects() if len(anatomy.cases) >= FEWEST_CASES and anatomy.names else []
        dataset.memo[__name__] = expected.classes, found
    return sorted((suspect for suspect in found if suspect.cause in causes), key=lambda suspect: -suspect.strength)


def _deviations(values: Array, usual: tuple[Array, Array]) -> Array:
    median, scatter = usual
    return (values - median) / scatter


def _cost(deviations: Array) -> float:
    return float(np.nansum(np.minimum(np.abs(deviations), _MOST) ** 2))


def _explains(before: float, after: float) -> bool:
    """Whether a cause is believed, from the costs with it and with it undone."""
    return before - after > _WORTH_EXPLAINING and after < _LEFT_UNEXPLAINED * before


def _strongest(found: Iterable[Suspect]) -> list[Suspect]:
    return sorted(found, key=lambda suspect: -suspect.strength)[:1]


class _Comparison:
    """Its arrays are in standard deviations, with a row for each case and a column for each class."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy = anatomy
        self._places = anatomy.place_scores(anatomy.places)
        self._sizes = _deviations(anatomy.sizes, anatomy.usual_size)
        self._appearances = _deviations(anatomy.appearances, anatomy.usual_appearance)
        self._often_cut = anatomy.cut.sum(axis=0) * 2 > np.isfinite(anatomy.sizes).sum(axis=0)
        self._gains = anatomy.likeness[:, 1:] - anatomy.likeness[:, :1]
        self._mirrors = np.nan_to_num(scores(self._gains, 0.02))
        # A label on the wrong voxels covers other tissue, more mixed tissue, and follows no edge.
        brightness, spread, edge = np.moveaxis(np.clip(self._appearances, -_MOST, _MOST), -1, 0)
        wrong = (np.abs(brightness) + spread - edge) / np.sqrt(3)
        self._misfits = np.nan_to_num(scores(np.nansum(wrong, axis=1) / np.isfinite(wrong).sum(axis=1), 0.5))

    def suspects(self) -> list[Suspect]:
        deviations = (np.linalg.norm(self._places, axis=-1), self._sizes, self._appearances[..., 0], self._mirrors)
        odd = (self._misfits > _MISFIT) | (np.abs(np.hstack(deviations)) > _STANDS_OUT).any(axis=1)
        return [suspect for row in np.flatnonzero(odd).tolist() for suspect in self._explain(row)]

    def _explain(self, row: int) -> list[Suspect]:
        """A cause that can be undone comes first, then a label that fits nowhere, then single structures."""
        present = np.flatnonzero(np.isfinite(self._sizes[row])).tolist()
        if undone := _strongest([*self._exchanges(row, present), *self._mirrorings(row)]):
            return undone
        outliers = list(self._outliers(row, present))
        explained = len(outliers) == 1 or any(own.cause is Cause.SIZE for own in outliers)
        if self._misfits[row] > _MISFIT and not explained:
            return [self._suspect(Cause.MISFIT, row, self._misfits[row])]
        return _strongest(outliers) if len(outliers) > 2 else outliers

    def _suspect(self, cause: Cause, row: int, strength: float, *columns: int, **details: Any) -> Suspect:
        """About the classes in `columns`, or else all."""
        held = self._anatomy.structures[row]
        names = [self._anatomy.names[column] for column in columns] or list(held)
        structures = {name: held[name] for name in names}
        return Suspect(cause, self._anatomy.cases[row], float(strength), structures, **details)

    def _exchanges(self, row: int, present: list[int]) -> Iterator[Suspect]:
        """Pairs of classes that would be usual, if each had the other's structure."""
        anatomy = self._anatomy

        def profiles(order: list[int]) -> Array:
            places = anatomy.place_scores(anatomy.places[row, [*order, -1]])[:-1]
            brightness = _deviations(anatomy.appearances[row, order], anatomy.usual_appearance)[:, 0]
            return np.column_stack([places, _deviations(anatomy.sizes[row, order], anatomy.usual_size), brightness])

        columns = list(range(len(anatomy.names)))
        costs = list(map(_cost, profiles(columns)))
        for a, b in combinations(sorted(sorted(present, key=costs.__getitem__)[-_MOST_SUSPECTS:]), 2):
            order = columns.copy()
            order[a], order[b] = b, a
            before, after = costs[a] + costs[b], _cost(profiles(order)[[a, b]])
            if _explains(before, after):
                yield self._suspect(Cause.EXCHANGED, row, (before - after) ** 0.5, a, b)

    def _mirrorings(self, row: int) -> Iterator[Suspect]:
        """Of image and label together: the label then still fits its image.

        Another pose moves structures too, so the mirrored scan itself has to be as like the others as they are.
        """
        anatomy, before = self._anatomy, _cost(self._places[row])
        usual = middle(anatomy.likeness[:, 0])
        for axis, signs in enumerate(1 - 2 * np.eye(3)):
            after = _cost(anatomy.place_scores(anatomy.places[row] * signs))
            gain, image = self._gains[row, axis], np.clip(self._mirrors[row, axis], 0, _MOST)
            if gain <= _CLEAR_GAIN or anatomy.likeness[row, axis + 1] < _RESTORED * usual:
                continue  # NaN, for a label without a scan, passes
            by_image = image > _STANDS_OUT + 1 and after <= before + 2
            if by_image or (_explains(before, after) and self._misfits[row] < 2 * _MISFIT):
                yield self._suspect(Cause.MIRRORED, row, (before - after + image**2) ** 0.5, axis=axis)

    def _outliers(self, row: int, present: list[int]) -> Iterator[Suspect]:
        anatomy = self._anatomy
        for column in present:
            size, place = abs(self._sizes[row, column]), float(np.linalg.norm(self._places[row, column]))
            ratio = float(np.exp(anatomy.sizes[row, column] - anatomy.usual_size[0][column]))
            distance = float(np.linalg.norm(self._places[row, column] * anatomy.usual_place[1][column]))
            # What the image's edge cuts off may be any size, and then its centre is elsewhere too.
            cut = self._often_cut[column] or (anatomy.cut[row, column] and ratio < 0.6)
            if size > _OFF_SIZE and not cut:
                yield self._suspect(Cause.SIZE, row, size, column, amount=ratio)
            elif place > _OFF_PLACE and distance > anatomy.radii[column] and (not cut or 0.6 < ratio < 1.6):
                yield self._suspect(Cause.PLACE, row, place, column, amount=distance)
