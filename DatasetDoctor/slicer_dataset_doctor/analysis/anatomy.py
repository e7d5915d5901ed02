"""What is usual for each class: its place among the others, its size, and the image under it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.alignment import EQUAL, Alignment
from ..model.expectations import Expectations
from ..model.facts import THUMBNAIL_SIDE, CaseFacts, DatasetFacts, LabelFacts, Placement, Reading, Segment
from ..model.grid import Array
from ..model.labels import ClassMap, Mismatch, name_for_value
from .robust import FEWEST_CASES, middle, scatter

_TRUSTED = (None, Mismatch.OTHER_VALUE, Mismatch.FULL_SCALE, Mismatch.UNNAMED)
_MISPLACED = (Alignment.LOST_HEADER, Alignment.ELSEWHERE)
_LEAST_SIZE_SCATTER = 0.12  # of the logarithm
_LEAST_RANK_SCATTER = 0.02
_MOST_CELLS = 100_000  # cases times classes, beyond which the rarest classes are left out


def structures_of(case: CaseFacts, classes: ClassMap) -> dict[str, tuple[LabelFacts, Segment]]:
    """The largest structure of each class, where the case is sound enough to compare."""
    files = case.files
    if case.ambiguous or any(
        file.placement in (Placement.UNKNOWN, Placement.UNDECIDED)
        or file.alignment in _MISPLACED
        or file.reading is Reading.OPEN
        for file in files
    ):
        return {}
    found = {}
    for label, segment in sorted(case.segments(), key=lambda pair: pair[1].count):
        match = classes.matches.get(segment.key)
        if segment.count and match and match.target and match.mismatch in _TRUSTED:
            found[match.target] = label, segment
    return found


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Arrays by case and class, NaN where a case lacks the class. `places` ends with the image's centre."""

    cases: list[CaseFacts]
    names: list[str]
    structures: list[dict[str, tuple[LabelFacts, Segment]]]
    places: Array  # RAS
    sizes: Array  # the logarithm of the volume
    cut: Array  # the structure reaches the image's edge
    appearances: Array  # brightness, spread and edge

    @classmethod
    def of(cls, dataset: DatasetFacts, expected: Expectations) -> Anatomy:
        # Masks that all cases share say nothing about any one of them.
        found = [
            (case, structures_of(case, expected.classes))
            for case in dataset.labelled
            if not dataset.dataset.region_masks
        ]
        found = [(case, own) for case, own in found if own]
        names = _comparable(expected.classes, [own for _, own in found])
        shape, columns = (len(found), len(names)), {name: column for column, name in enumerate(names)}
        places, appearances = np.full((shape[0], shape[1] + 1, 3), np.nan), np.full((*shape, 3), np.nan)
        sizes, cut = np.full(shape, np.nan), np.zeros(shape, bool)
        for row, (case, own) in enumerate(found):
            frame = case.files[0].grid
            places[row, -1] = frame.ras([(size - 1) / 2 for size in frame.shape])
            measured = {fit.segment: (fit.brightness, fit.spread, fit.edge) for fit in case.appearances}
            for name, (label, segment) in own.items():
                if (column := columns.get(name)) is not None:
                    places[row, column] = label.grid.ras(segment.centre)
                    sizes[row, column] = np.log(segment.count * label.grid.voxel_volume)
                    cut[row, column] = reaches_edge(case, label, segment.box or ())
                    appearances[row, column] = measured.get(segment.key, np.nan)
        return cls([case for case, _ in found], names, [own for _, own in found], places, sizes, cut, appearances)

    @cached_property
    def usual_size(self) -> tuple[Array, Array]:
        return middle(self.sizes), scatter(self.sizes, _LEAST_SIZE_SCATTER)

    @cached_property
    def usual_appearance(self) -> tuple[Array, Array]:
        return middle(self.appearances), scatter(self.appearances, _LEAST_RANK_SCATTER)

    @cached_property
    def radii(self) -> Array:
        """Of a ball with each class's usual volume."""
        return np.cbrt(np.exp(self.usual_size[0]) * 3 / (4 * np.pi))

    @cached_property
    def usual_place(self) -> tuple[Array, Array]:
        """Each landmark's place and scatter, once every case is moved onto the others."""
        voxel = middle(np.ravel([case.files[0].grid.spacing for case in self.cases]))
        least = np.fmax(np.append(self.radii, middle(self.radii)) / 5, voxel)[:, None]
        template = middle(self.places - self.places[:, -1:])
        for _ in range(3):
            template = middle(self.places - _shift(self.places - template))
        return template, scatter(self.places - _shift(self.places - template), least)

    def place_scores(self, places: Array) -> Array:
        """For the landmarks of one case or many: how far each is from its usual place, along R, A and S."""
        template, spread = self.usual_place
        offsets = np.where(np.isfinite(spread), places - template, np.nan)
        return (offsets - _shift(offsets)) / spread

    @cached_property
    def likeness(self) -> Array:
        """By case: its image's correlation with the others as it is, and mirrored along R, A and S."""
        side = THUMBNAIL_SIDE
        rows = [row for row, case in enumerate(self.cases) if case.images and case.images[0].thumbnail]
        found = np.full((len(self.cases), 4), np.nan)
        if len(rows) > 1:
            images = thumbnails([self.cases[row] for row in rows]).reshape(-1, side, side, side)
            total = images.sum(axis=0)
            for row, image in zip(rows, images):
                others = total - image
                others /= np.linalg.norm(others) + 1e-9
                found[row] = [(np.flip(image, axes) * others).sum() for axes in ((), 0, 1, 2)]
        return found


def _comparable(classes: ClassMap, held: Sequence[Collection[str]]) -> list[str]:
    """Cases that each use names of their own would make the arrays huge, with classes too rare to be judged."""
    holders = Counter(name for names in held for name in names)
    room = max(1, _MOST_CELLS // max(1, len(held)))
    return [
        entry.name
        for column, entry in enumerate(classes.trained)
        if column < room or holders[entry.name] >= FEWEST_CASES or entry.name == name_for_value(entry.stored)
    ]


def _shift(offsets: Array) -> Array:
    """What all landmarks of a case have in common. Among a few, the median would be one of them."""
    known = np.isfinite(offsets).sum(axis=-2, keepdims=True)
    mean = np.nansum(offsets, axis=-2, keepdims=True) / np.maximum(known, 1)
    return np.where(known > 4, np.expand_dims(middle(offsets, axis=-2), -2), mean)


def thumbnails(cases: list[CaseFacts]) -> Array:
    """One row for each case, with mean 0 and length 1: the product of two rows is their correlation."""
    rows = np.frombuffer(b"".join(case.images[0].thumbnail for case in cases), np.uint8).reshape(len(cases), -1)
    centred = rows.astype(np.float32)
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    return centred


def reaches_edge(case: CaseFacts, label: LabelFacts, corners: Sequence[Sequence[float]]) -> bool:
    frame = case.files[0].grid
    if label.alignment not in (None, *EQUAL):
        corners = (label.grid.to_voxels_of(frame)[:3] @ np.array([(*corner, 1) for corner in corners]).T).T.tolist()
    return any(not 0.5 < index < size - 1.5 for corner in corners for index, size in zip(corner, frame.shape))
