from collections.abc import Iterator

from ...analysis.outliers import Cause, suspects
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.mark import Mark, Marked
from .. import needs
from ..registry import rule


@rule(
    "class-outlier",
    Severity.WARNING,
    needs.enough_labels,
    yields_to=(
        *("spacing-outlier", "left-right-swapped", "label-not-integer", "label-name-conflict"),
        *("slices-skipped", "outline-unfilled", "class-missing"),
    ),
)
def class_outlier(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure is far off the usual size or place of its class.

    Each class is judged by its own scatter, so lesions of every size and place stay quiet. So does a
    structure that the image's edge cuts off.

    Examples: a drawing that was left after three slices; a threshold that leaked into the whole body.

    Fix: look at the case. It may be real disease or surgery (manual).
    """
    for suspect in suspects(dataset, expected, Cause.SIZE, Cause.PLACE):
        [(name, (label, segment))] = suspect.structures.items()
        if suspect.cause is Cause.SIZE:
            millilitres = segment.count * label.grid.voxel_volume / 1000
            fact = f"{name} has {millilitres:.3g} ml, where the usual size is {millilitres / suspect.amount:.3g} ml"
        else:
            fact = f"{name} lies {suspect.amount:.0f} mm from its usual place"
        yield Finding.at(
            label,
            segment.spot,
            f"The class {fact}. The other cases vary far less.",
            manual("Look at it: it may be unfinished, have leaked, or be another structure."),
            consequence="If the drawing is wrong, the model learns from it all the same.",
            cases=(suspect.case.id,),
            kind=suspect.cause.value,
            mark=Mark(Marked.SEGMENTS, (segment.key,)),
            about=(name,),
        )
