"""For each case that stands out from its dataset, the one cause that explains it best."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from itertools import combinations

import numpy as np

from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment
from ..model.grid import Array
from .anatomy import Anatomy
from .robust import FEWEST_CASES, scores

# All in standard deviations, or sums of their squares. benchmarks/detection.py measures what they find.
_STANDS_OUT = 3.5
_WORTH_EXPLAINING = 30.0
_LEFT_UNEXPLAINED = 0.35  # of the misfit that a cause sets out to explain
_MOST = 12.0  # so that one wild number cannot outvote all others
_MISFIT = 3.3
_OFF_SIZE = 5.0
_OFF_PLACE = 6.0
_MOST_SUSPECTS = 8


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


_last: list[tuple[DatasetFacts, Expectations, list[Suspect]]] = []


def suspects(dataset: DatasetFacts, expected: Expectations, *causes: Cause) -> list[Suspect]:
    """The strongest first. Several rules ask in a row, so the last answer is kept."""
    known = next((found for facts, settings, found in _last if facts is dataset and settings is expected), None)
    if known is None:
        anatomy = Anatomy.of(dataset, expected)
        with np.errstate(all="ignore"):
            known = _Comparison(anatomy).suspects() if len(anatomy.cases) >= FEWEST_CASES and anatomy.names else []
        _last[:] = [(dataset, expected, known)]
    return sorted((suspect for suspect in known if suspect.cause in causes), key=lambda suspect: -suspect.strength)


def _cost(deviations: Array) -> float:
    return float(np.nansum(np.minimum(np.abs(deviations), _MOST) ** 2))


class _Comparison:
    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy = anatomy
        self._places = anatomy.place_scores(anatomy.places)
        self._sizes = (anatomy.sizes - anatomy.usual_size[0]) / anatomy.usual_size[1]
        self._appearances = (anatomy.appearances - anatomy.usual_appearance[0]) / anatomy.usual_appearance[1]
        self._often_cut = anatomy.cut.sum(axis=0) * 2 > np.isfinite(anatomy.sizes).sum(axis=0)
        self._mirrors = np.nan_to_num(scores(anatomy.mirror_gains, 0.02))
        # A label on the wrong voxels covers other tissue, more mixed tissue, and follows no edge.
        brightness, spread, edge = np.moveaxis(np.clip(self._appearances, -_MOST, _MOST), -1, 0)
        wrong = (np.abs(brightness) + spread - edge) / np.sqrt(3)
        known = np.isfinite(wrong).sum(axis=1)
        self._misfits = np.nan_to_num(scores(np.nansum(wrong, axis=1) / np.where(known, known, np.nan), 0.5))

    def suspects(self) -> list[Suspect]:
        deviations = (np.linalg.norm(self._places, axis=-1), self._sizes, self._appearances[..., 0], self._mirrors)
        odd = self._misfits > _MISFIT
        for own in deviations:
            odd |= (np.abs(own) > _STANDS_OUT).any(axis=1)
        return [suspect for row in np.flatnonzero(odd) for suspect in self._explain(int(row))]

    def _explain(self, row: int) -> list[Suspect]:
        causes = [found for found in (self._exchange(row), self._mirror(row)) if found]
        if causes:
            return [max(causes, key=lambda suspect: suspect.strength)]
        outliers = self._outliers(row)
        anatomy = self._anatomy
        if self._misfits[row] > _MISFIT and not (
            len(outliers) == 1 or any(own.cause is Cause.SIZE for own in outliers)
        ):
            return [Suspect(Cause.MISFIT, anatomy.cases[row], float(self._misfits[row]), anatomy.structures[row])]
        return sorted(outliers, key=lambda suspect: -suspect.strength)[:1] if len(outliers) > 2 else outliers

    def _named(self, row: int, *columns: int) -> dict[str, tuple[LabelFacts, Segment]]:
        names = [self._anatomy.names[column] for column in columns]
        return {name: self._anatomy.structures[row][name] for name in names}

    def _exchange(self, row: int) -> Suspect | None:
        anatomy = self._anatomy
        present = np.flatnonzero(np.isfinite(self._sizes[row]))
        own = {
            int(n): _cost(np.hstack([self._places[row, n], self._sizes[row, n], self._appearances[row, n, 0]]))
            for n in present
        }
        best = None
        for pair in combinations(sorted(sorted(own, key=own.__getitem__)[-_MOST_SUSPECTS:]), 2):
            columns, turned = list(pair), list(pair[::-1])
            places = anatomy.places[row].copy()
            places[columns] = places[turned]
            sizes = (anatomy.sizes[row, turned] - anatomy.usual_size[0][columns]) / anatomy.usual_size[1][columns]
            usual, spread = (values[columns, 0] for values in anatomy.usual_appearance)
            shades = (anatomy.appearances[row, turned, 0] - usual) / spread
            before = own[pair[0]] + own[pair[1]]
            after = _cost(np.hstack([anatomy.place_scores(places)[columns].ravel(), sizes, shades]))
            if (
                before - after > _WORTH_EXPLAINING
                and after < _LEFT_UNEXPLAINED * before
                and (best is None or before - after > best[0])
            ):
                best = before - after, pair
        return best and Suspect(Cause.EXCHANGED, anatomy.cases[row], best[0] ** 0.5, self._named(row, *best[1]))

    def _mirror(self, row: int) -> Suspect | None:
        """Image and label together: the label then still fits its image."""
        anatomy = self._anatomy
        before, best = _cost(self._places[row]), None
        for axis in range(3):
            after = _cost(anatomy.place_scores(anatomy.places[row] * np.where(np.arange(3) == axis, -1, 1)))
            gain, image = anatomy.mirror_gains[row, axis], min(self._mirrors[row, axis], _MOST)
            by_image = gain > 0.05 and image > _STANDS_OUT + 1 and after <= before + 2
            by_label = before - after > _WORTH_EXPLAINING and after < _LEFT_UNEXPLAINED * before and not gain < -0.05
            evidence = before - after + (image**2 if gain > 0 else 0)
            if (by_image or (by_label and self._misfits[row] < 2 * _MISFIT)) and (best is None or evidence > best[0]):
                best = evidence, axis
        return best and Suspect(Cause.MIRRORED, anatomy.cases[row], best[0] ** 0.5, anatomy.structures[row], best[1])

    def _outliers(self, row: int) -> list[Suspect]:
        anatomy = self._anatomy
        case, found = anatomy.cases[row], []
        for column in map(int, np.flatnonzero(np.isfinite(self._sizes[row]))):
            size, place = self._sizes[row, column], np.linalg.norm(self._places[row, column])
            ratio = float(np.exp(anatomy.sizes[row, column] - anatomy.usual_size[0][column]))
            distance = float(np.linalg.norm(self._places[row, column] * anatomy.usual_place[1][column]))
            # What the image's edge cuts off may be any size, and then its centre is elsewhere too.
            cut = self._often_cut[column] or (anatomy.cut[row, column] and ratio < 0.6)
            if abs(size) > _OFF_SIZE and not cut:
                found.append(Suspect(Cause.SIZE, case, abs(float(size)), self._named(row, column), amount=ratio))
            elif place > _OFF_PLACE and distance > anatomy.radii[column] and (not cut or 0.6 < ratio < 1.6):
                found.append(Suspect(Cause.PLACE, case, float(place), self._named(row, column), amount=distance))
        return found
