from collections import Counter
from collections.abc import Iterator

from ...analysis.class_map import holders_of
from ...analysis.slips import ClassSlip, names_of, slips_in, spot_of
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grouping import group_by
from ...model.mark import Mark, Marked
from ...model.slip import SlipKind
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_NO_EDGE = 0.9  # times the spread inside; noise alone gives 1.1


@rule("label-box", Severity.WARNING, needs.labels, yields_to=("background-absent", "slices-skipped"))
def label_box(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure is a filled box, or a filled rectangle on some slices.

    It is reported if the rest of the structure, or the class in most other cases, has another shape, or
    if the image shows no edge along the box. The blocks of a phantom therefore stay quiet.

    Examples: a bounding box was saved in place of the drawing; the Scissors filled a rectangle.

    Fix: draw the structure (manual).
    """
    boxes = slips_in(dataset, expected, SlipKind.BOX)
    holders = holders_of(dataset, expected.classes) if boxes else {}
    boxed = Counter(own.name for own in boxes)
    odd = [own for own in boxes if _is_part(own) or 2 * boxed[own.name] < len(holders[own.name]) or _has_no_edge(own)]
    for slips in group_by(odd, lambda own: own.case.id).values():
        first, spot = slips[0], spot_of(slips)
        shape = (
            f"holds a filled rectangle on {len(first.slip.slices)} of the {first.plane}: {listed(first.slip.slices)}"
            if _is_part(first)
            else f"is a filled box of {counted(spot.count, 'voxel')}"
        )
        yield Finding.at(
            first.label,
            spot,
            f"The drawing of {names_of(slips)} {shape}.",
            manual("Draw the structure itself."),
            consequence="The model is taught that the tissue around the structure is part of it.",
            cases=(first.case.id,),
            mark=Mark(Marked.SEGMENTS, tuple(own.slip.segment for own in slips)),
        )


def _is_part(own: ClassSlip) -> bool:
    return own.slip.count < 0.8 * own.drawn


def _has_no_edge(own: ClassSlip) -> bool:
    return any(seen.segment == own.slip.segment and seen.edge < _NO_EDGE * seen.spread for seen in own.case.appearances)
