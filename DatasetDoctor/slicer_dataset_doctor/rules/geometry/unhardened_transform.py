from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ..registry import rule


@rule("unhardened-transform", Severity.ERROR, waivable=True)
def unhardened_transform(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """In its saved scene, a label is under another transform than its image.

    Slicer keeps a transform beside the files, not in them. The two line up on screen, and do not for
    any program that reads the files. A transform that both are under does no harm.

    Example: a scan was moved with the Transforms module, and then segmented.

    Fix: in Slicer's Data module, harden the transform on both, and save again. `clean` leaves the case out.
    """
    if case.entry.transformed:
        yield Finding(
            "The scene puts the label and the image under different transforms, which the files do not hold.",
            manual("Harden the transform in Slicer's Data module, and save again."),
            "The label lies elsewhere on the image than it does on screen.",
            file=case.label_paths[0],
        )
