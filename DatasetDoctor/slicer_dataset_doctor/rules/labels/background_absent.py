from collections.abc import Iterator

from ...model.alignment import EQUAL
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, LabelFacts
from ...model.finding import Finding, Severity, manual
from .. import needs
from ..registry import rule


@rule("background-absent", Severity.WARNING, needs.labels, yields_to=("label-out-of-range", "label-not-integer"))
def background_absent(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label has no background: not one voxel is 0.

    Trainers take 0 for the background, so whatever stands for it here is learnt and scored as a
    structure. It is right only where the structures really fill the image.

    Examples: classes numbered from 1, as MATLAB does; a fill that flooded the whole volume.

    Fix: look at it. To make a class the background in all cases, give it the value 0 in a saved plan (manual).
    """
    if any(entry.ignore for entry in expected.classes.classes):
        return
    full = [(case, label) for case in dataset.labelled for label in case.labels if _fills_the_image(label)]
    ids = tuple(dict.fromkeys(case.id for case, _ in full))
    if ids:
        one = len(ids) == 1
        yield Finding(
            "No voxel of the label is 0."
            if one
            else f"In {len(ids):,} of {len(dataset.labelled):,} labels, no voxel is 0.",
            manual("If one of the values is the background, make it 0."),
            "The background is learnt and scored as a structure.",
            file=full[0][1].path if one else None,
            cases=ids,
        )


def _fills_the_image(label: LabelFacts) -> bool:
    # A crop may hold nothing but its structure, and without an image Slicer's file may be one.
    whole = label.alignment in EQUAL or (label.alignment is None and not label.header.from_slicer)
    return whole and label.header.channels == 1 and label.foreground == label.grid.voxels
