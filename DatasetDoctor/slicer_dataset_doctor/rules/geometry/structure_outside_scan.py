from collections.abc import Iterator

from ...model.edits import TakeAsRead
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, lossy, manual
from ...model.header import FlawKind
from ...model.wording import counted
from ..flaws import flawed
from ..registry import rule


@rule("structure-outside-scan", Severity.WARNING)
def structure_outside_scan(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Part of an RTSTRUCT or SEG lies outside its scan.

    The first or last slices of the series may be missing. A couch or an arm may also reach beyond the
    field of view, which does no harm. Where more lies outside than inside, it is an error. The finding
    points to the nearest voxel of the scan. A label that lists more slices than its scan has is reported too.

    Example: the lungs go on for 12 slices above the last one that was exported.

    Fix: export the whole series. Otherwise the copy holds the part that is inside (lossy, where it is an error).
    """
    outside = list(flawed(case, FlawKind.OUTSIDE))
    for own in () if outside else flawed(case, FlawKind.SLICES_ABSENT):
        yield Finding(
            f"It lists {counted(own.count, 'slice')} that the scan lacks at its top or bottom. Nothing is drawn there.",
            manual("If the scan was not cut on purpose, export the whole series."),
            file=own.label.path,
            kind=FlawKind.SLICES_ABSENT.value,
        )
    for own in outside:
        most = own.count > own.label.foreground or not own.label.foreground
        cure = "Export the whole series, or keep only the part that is inside."
        yield Finding.at(
            own.label,
            own.spot,
            f"{counted(own.count, 'voxel') if own.count else 'The contours'} of {own.names} "
            f"{'lies' if own.count == 1 else 'lie'} outside the scan.",
            lossy(TakeAsRead(own.label.path, "Cut to the scan."), cure, own.count)
            if most
            else manual("If slices are missing, export the whole series. A copy holds the part that is inside."),
            consequence="The scan may lack slices, or be another than the label was drawn on.",
            severity=Severity.ERROR if most else None,
            about=own.about,
        )
