from collections.abc import Iterator

from ...model.edits import TakeAsRead
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, lossy
from ...model.header import FlawKind
from ...model.wording import counted
from ..flaws import flawed
from ..registry import rule


@rule("segment-fractional", Severity.ERROR)
def segment_fractional(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A DICOM SEG holds probabilities or partial volumes.

    Training needs one class for each voxel, which takes a threshold. A fractional SEG in which every
    voxel is empty or full is not reported.

    Example: a model's output, stored as values from 0 to 255.

    Fix: keep the voxels that have at least half the maximum (lossy).
    """
    for own in flawed(case, FlawKind.FRACTIONAL):
        edit = TakeAsRead(own.label.path, "Cut at half the maximum.")
        yield Finding.at(
            own.label,
            own.spot,
            f"{counted(own.count, 'voxel is', 'voxels are')} only partly in {own.names}.",
            lossy(edit, "Keep the voxels that have at least half the maximum.", own.count),
            consequence="A label map holds one class for each voxel, so it takes a threshold.",
        )
