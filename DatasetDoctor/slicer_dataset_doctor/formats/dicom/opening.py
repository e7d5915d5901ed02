"""Opens a DICOM scan, or a label on the grid of its scan."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...model.dicom import Content, DicomFile
from ...model.errors import UnreadableError
from ...model.header import Flaw, FlawKind
from ...model.volume import Volume
from .describing import describe
from .drawing import Drawing, DrawnVolume
from .grouping import head
from .segmentation import read_segmentation
from .series import SeriesVolume, find_series
from .structure_set import read_structure_set


def open_dicom(path: Path, open_scan: Callable[[], Volume] | None = None) -> Volume:
    if not path.is_dir() and (file := describe(path.parent, path.name)).is_label:
        return DrawnVolume(path, lambda: _read_label(path, file, open_scan))
    if not path.is_dir() and file.content is Content.DAMAGED:
        raise UnreadableError("It is damaged or truncated.")
    return SeriesVolume(*find_series(path))


def _read_label(path: Path, file: DicomFile, open_scan: Callable[[], Volume] | None) -> Drawing:
    grid, series, slices = None, None, set()
    try:
        if open_scan:
            with open_scan() as scan:
                grid = scan.header.grid if scan.header.grid.usable else None
                series = head(scan.files) if isinstance(scan, SeriesVolume) else None
                slices = {own.instance for own in scan.files} if isinstance(scan, SeriesVolume) else set()
    except (UnreadableError, OSError):  # the scan has a finding of its own
        pass
    frames = series.frames_of_reference if series else ()
    drawing = read_segmentation(path, grid) if file.content is Content.SEG else read_structure_set(path, grid, frames)
    # References that name every slice of the scan are not stale.
    if slices and slices < (listed := set(file.referenced_instances)) and len(file.referenced_series) == 1:
        drawing.flaws.append(Flaw(FlawKind.SLICES_ABSENT, "", len(listed - slices)))
    # Only a list or a pattern can pair them so.
    if series and series.series not in file.referenced_series and {*frames}.isdisjoint(file.frames_of_reference):
        foreign = drawing.structures if frames and file.frames_of_reference else []
        return replace(drawing, flaws=drawing.flaws + [Flaw(FlawKind.OTHER_SCAN, own.name) for own in foreign])
    return drawing
