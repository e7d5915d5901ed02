from collections.abc import Iterator
from statistics import median

from ...analysis.class_map import classes_in, holders_of
from ...analysis.slips import ClassSlip, names_of, slips_in, spot_of
from ...model.edits import FillOutlines
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, lossy
from ...model.grouping import group_by
from ...model.mark import Mark, Marked
from ...model.slip import UNFILLED, SlipKind
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_TOO_SMALL = 0.7  # of the usual volume


@rule("outline-unfilled", Severity.WARNING, needs.labels)
def outline_unfilled(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure was outlined and not filled.

    It is a thin ring on a few slices and solid beside them, or a line one voxel wide on all slices. A
    thicker or closed wall, such as the bladder's or the skull, is reported only if the class is solid in
    most cases. A hole that another class fills is none.

    Example: the Draw effect was left without pressing Enter, and the brush traced the rim.

    Fix: look at it, and fill it on request (lossy). No other class loses a voxel.
    """
    found = slips_in(dataset, expected, *UNFILLED)
    hollow = group_by((own for own in found if own.slip.kind is SlipKind.HOLLOW), lambda own: own.name)
    solid = _solid_volumes(dataset, expected, hollow) if hollow else {}
    found = [own for own in found if own.slip.kind is not SlipKind.HOLLOW or _lacks_inside(own, solid.get(own.name))]
    for slips in group_by(found, lambda own: (own.case.id, own.label.path)).values():
        first, spot = slips[0], spot_of(slips)
        keys = tuple(own.slip.segment for own in slips)
        numbers = sorted({number for own in slips if own.plane == first.plane for number in own.slip.slices})
        yield Finding.at(
            first.label,
            spot,
            f"The drawing of {names_of(slips)} is only an outline on {len(numbers)} of the {first.plane}: "
            f"{listed(numbers)}. It leaves {counted(spot.count, 'voxel')} empty.",
            lossy(FillOutlines(first.label.path, keys), "Fill the outlines.", spot.count),
            consequence="The model is taught that the inside of the structure is background.",
            cases=(first.case.id,),
            mark=Mark(Marked.UNFILLED, keys),
        )


def _solid_volumes(
    dataset: DatasetFacts, expected: Expectations, hollow: dict[str, list[ClassSlip]]
) -> dict[str, float]:
    """The usual volume of each of these classes that most cases have no thin wall of."""
    holders, volumes = holders_of(dataset, expected.classes), {}
    for name, slips in hollow.items():
        walled = {own.case.id for own in slips}
        others = [case for case in holders[name] if case.id not in walled]
        if len(others) > len(walled):
            volumes[name] = median(
                classes_in(case, expected.classes)[name] * case.labels[0].grid.voxel_volume for case in others
            )
    return volumes


def _lacks_inside(own: ClassSlip, usual: float | None) -> bool:
    """A wall that is merely thinner than the others' would be far too large once filled."""
    drawn, filled = (count * own.label.grid.voxel_volume for count in (own.drawn, own.drawn + own.slip.count))
    return usual is not None and drawn < _TOO_SMALL * usual and filled * drawn < usual**2 and filled < 1.5 * usual
