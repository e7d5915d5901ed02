from collections.abc import Iterator

from ...analysis.outliers import Cause, suspects
from ...model.edits import Remap
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.mark import Mark, Marked
from .. import needs
from ..registry import rule


@rule("values-exchanged", Severity.WARNING, needs.enough_labels, yields_to=("left-right-swapped", "spacing-outlier"))
def values_exchanged(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """In one case, two classes look like each other's.

    Slicer's export numbers segments by their order in the list, and a NIfTI file keeps no names. Each
    structure is compared with its class in the other cases by place, size and brightness, and the two
    are reported only if exchanging them explains most of the difference.

    Example: 2 is the spleen and 3 the kidney, except in one case.

    Fix: look at the case. To exchange the two, set `"apply": true` for this fix in a saved plan (manual).
    """
    for suspect in suspects(dataset, expected, Cause.EXCHANGED):
        (first, (label, segment)), (second, (_, other)) = suspect.structures.items()
        remap = (segment.key, second), (other.key, first)
        yield Finding.at(
            label,
            segment.spot,
            f"By place, size and brightness, {first} ({segment.value}) looks like the other cases' {second}, and "
            f"{second} ({other.value}) like their {first}.",
            manual("If the viewer confirms it, exchange the two classes.", Remap(remap=remap)),
            consequence="Training runs without complaint, and learns a mixture of the two.",
            cases=(suspect.case.id,),
            mark=Mark(Marked.SEGMENTS, tuple(key for key, _ in remap)),
            about=(first, second),
        )
