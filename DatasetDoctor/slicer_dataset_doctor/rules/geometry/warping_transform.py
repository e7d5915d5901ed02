from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, Failure
from ...model.finding import Finding, Severity, manual
from ..registry import rule


@rule("warping-transform", Severity.ERROR)
def warping_transform(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A loaded scan or label is under a transform that bends it.

    Slicer bends it on screen only. A file can state a shift, a turn or a scale, but not a bend, so the
    copy would not be what you see. The data itself is sound.

    Example: a scan was registered to an atlas with a B-spline, and the transform is still applied.

    Fix: in Slicer's Data module, harden the transform, or take the volume out from under it.
    """
    for failed in case.failed:
        if failed.failure is Failure.WARPED:
            yield Finding(
                failed.reason,
                manual("In Slicer's Data module, harden the transform, or take the volume out from under it."),
                "The copy would not be what you see, so the case is left out.",
                file=failed.path,
            )
