from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ..registry import rule


@rule("correction-conflict", Severity.ERROR)
def correction_conflict(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A file has two versions, and someone has to choose.

    It was corrected in the review, and since then its source or its scan has changed. Or two people
    corrected it at the same time. Both versions are kept, and the check shows the newest correction.

    Example: a label was corrected in Slicer on Monday, and exported again from the planning system on Tuesday.

    Fix: look at both, and choose in Slicer, or with `review --keep-edit` or `--drop-edit` (manual).
    """
    for conflict in dataset.dataset.review.conflicts if dataset.dataset.review else ():
        if conflict.case not in dataset.by_id:
            continue
        keep, drop = (setting(name, conflict.case, of="review") for name in ("keep_edit", "drop_edit"))
        if conflict.rival:
            kind, message = "rival", "Two people corrected it at the same time."
            cure = "Use the later correction with " + keep + ", or the earlier one with " + drop + "."
        elif conflict.file:
            kind, message = "source", "The source has changed since this file was corrected."
            cure = "Use the correction with " + keep + ", or the source with " + drop + "."
        else:
            kind, message = "gone", "A file that was corrected is no longer in the source."
            cure = "Put it back, or go on without the correction with " + drop + "."
        yield Finding(
            message,
            manual(cure),
            "Taking either version would pass over somebody's work.",
            file=conflict.file,
            cases=(conflict.case,),
            kind=kind,
            conflict=conflict,
        )
