"""The slips that measuring found, by class, and the words for where they are."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts, Spot
from ..model.slip import Slip, SlipKind
from ..model.wording import listed

_PLANES = ("sagittal", "coronal", "axial")


class ClassSlip(NamedTuple):
    case: CaseFacts
    label: LabelFacts
    name: str
    slip: Slip

    @property
    def plane(self) -> str:
        """Such as "axial slices (axis k)"."""
        axis, grid = self.slip.axis, self.label.grid
        anatomical = f"{_PLANES[grid.ras_order().index(axis)]} " if self.label.placed and grid.usable else ""
        return f"{anatomical}slices (axis {'ijk'[axis]})"

    @property
    def drawn(self) -> int:
        """The voxels of its structure."""
        return next(segment.count for segment in self.label.segments if segment.key == self.slip.segment)


def slips_in(dataset: DatasetFacts, expected: Expectations, *kinds: SlipKind) -> list[ClassSlip]:
    """In the order of the cases, and in each the largest first. What is to be ignored may have any shape."""
    trained = {entry.name for entry in expected.classes.trained}
    found = []
    for case in () if dataset.dataset.region_masks else dataset.labelled:
        slips = [(label, slip) for label in case.labels for slip in label.slips if slip.kind in kinds]
        for label, slip in sorted(slips, key=lambda pair: -pair[1].count):
            match = expected.classes.matches.get(slip.segment)
            if match and match.target and match.target in trained:
                found.append(ClassSlip(case, label, match.target, slip))
    return found


def names_of(slips: Sequence[ClassSlip]) -> str:
    return listed(dict.fromkeys(own.name for own in slips), most=4)


def spot_of(slips: Sequence[ClassSlip]) -> Spot:
    return Spot(sum(own.slip.count for own in slips), slips[0].slip.voxel)
