from collections.abc import Iterator

from ...model.alignment import Alignment
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, LabelFacts, Segment
from ...model.finding import Finding, Severity, manual
from ...model.mark import Mark, Marked
from .. import needs
from ..registry import rule

_LEAST_SHARE = 0.3  # of the voxels; the air around a body has that much


@rule("label-inverted", Severity.WARNING, needs.labels, yields_to=("label-out-of-range", "label-not-integer"))
def label_inverted(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A class lies all around the label, and 0 lies within it.

    The background and a structure have probably changed places. A mask of the body or the lungs may fill
    most of a scan, but leaves its edges and corners free, and is not reported.

    Example: a mask saved as `label == 0`, or black on white.

    Fix: look at it, and save the labels with 0 for the background (manual).
    """
    trained = {entry.name for entry in expected.classes.trained}
    found = [
        (case, label, segment)
        for case in dataset.labelled
        for label, segment in case.segments()
        if _is_the_background(label, segment)
        and (match := expected.classes.matches.get(segment.key))
        and match.target in trained
    ]
    if not found:
        return
    ids, (_, label, segment) = tuple(dict.fromkeys(case.id for case, _, _ in found)), found[0]
    lead = "The label looks" if len(ids) == 1 else f"{len(ids):,} of {len(dataset.labelled):,} labels look"
    yield Finding.at(
        label,
        segment.spot,
        f"{lead} inverted: {segment.title} fills {segment.count / label.grid.voxels:.0%} of this one, out to its "
        "edges and corners, and 0 lies within it.",
        manual("Look at the overlay. If that is the background, save it as 0 and the structure as a class."),
        consequence="The model learns the background as the structure, and its Dice looks good whatever it finds.",
        cases=ids,
        mark=Mark(Marked.SEGMENTS, (segment.key,)),
    )


def _is_the_background(label: LabelFacts, segment: Segment) -> bool:
    # An array that was cut to its structure's box may be nearly full.
    whole = label.alignment is not Alignment.CROP and not (label.alignment is None and label.header.from_slicer)
    voxels = label.grid.voxels
    return segment.surrounds and whole and segment.count >= _LEAST_SHARE * voxels and label.foreground < voxels
