from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from .. import needs
from ..registry import rule


@rule("label-empty", Severity.WARNING, needs.labels)
def label_empty(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label is empty.

    That is right for a case without the disease, and wrong if the drawing was not saved. It is never an
    error, and `clean` never drops such a case. MONAI Label trains on an empty label but crashes on one
    in validation.

    Example: a `.seg.nrrd` with 23 segments declared and none drawn.

    Fix: none if it is meant; otherwise draw or restore the label.
    """
    empty = [
        case
        for case in dataset.labelled
        if not case.failed and not any(label.foreground or label.non_finite or label.fractions for label in case.labels)
    ]
    if empty:
        one = len(empty) == 1
        yield Finding(
            "Nothing is drawn in the label."
            if one
            else f"{len(empty):,} of {len(dataset.labelled):,} labels have nothing drawn.",
            manual("Nothing, if the structure is really absent; otherwise draw or restore it."),
            "The model is taught that there is nothing to find here.",
            file=empty[0].labels[0].path if one else None,
            cases=tuple(case.id for case in empty),
        )
