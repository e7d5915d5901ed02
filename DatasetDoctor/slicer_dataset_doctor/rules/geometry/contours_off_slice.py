from collections.abc import Iterator

from ...model.edits import TakeAsRead
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, lossy, manual
from ...model.header import FlawKind
from ...model.message import setting
from ..flaws import flawed
from ..registry import rule

_WHERE = {FlawKind.BETWEEN: "lie between the scan's slices", FlawKind.TILTED: "are tilted against the scan's slices"}
_THEIR_OWN_SCAN = "Use the scan that they were drawn on"


@rule("contours-off-slice", Severity.ERROR)
def contours_off_slice(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Contours do not lie in the slices of their scan.

    They are more than a quarter of a slice away, so they were most likely drawn on another series or
    reconstruction. The rule also reports a label whose frame of reference is not its scan's.

    Example: contours from a 2 mm reconstruction, filed with the 3 mm one.

    Fix: use the scan that they were drawn on, or let each voxel take the nearest plane of contours (lossy).
    Contours in planes that are not parallel, or in another frame of reference, need a person.
    """
    for kind, where in _WHERE.items():
        for own in flawed(case, kind):
            edit = TakeAsRead(own.label.path, "Each voxel taken from the nearest plane of contours.")
            yield Finding.at(
                own.label,
                own.spot,
                f"The contours of {own.names} {where}.",
                lossy(edit, f"{_THEIR_OWN_SCAN}, or let each voxel take the nearest plane of contours.", own.count),
                consequence="Their borders can only be estimated on this scan.",
                kind=kind.value,
            )
    for kind, fault in (
        (FlawKind.TANGLED, "The contours of {} lie in no parallel planes, and give no voxels."),
        (
            FlawKind.OTHER_FRAME,
            "The contours of {} are in another frame of reference than the scan, and give no voxels.",
        ),
        (FlawKind.OTHER_SCAN, "The label with {} refers neither to this scan nor to its frame of reference."),
    ):
        for own in flawed(case, kind):
            cure = f"{_THEIR_OWN_SCAN}, or take only the other structures with " + setting("keep") + "."
            yield Finding.at(own.label, own.spot, fault.format(own.names), manual(cure), kind=kind.value)
