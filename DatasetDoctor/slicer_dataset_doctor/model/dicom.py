"""What is known of DICOM files before a pixel is read. Every identifier is a digest, so that no tag is kept."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from .options import Word
from .record import FrozenRecord

DICOM_LAYOUT = "DICOM"


class Content(Word):
    SLICE = "slice"
    FRAMES = "frames"  # an enhanced or legacy multi-frame scan
    RTSTRUCT = "RTSTRUCT"
    SEG = "SEG"
    LOCALIZER = "localizer"  # or another picture that goes with the slices, and is none of them
    PICTURE = "picture"  # without a place in the patient
    DOCUMENT = "document"  # a dose, plan, registration, report or directory
    DAMAGED = "damaged"


class DicomFile(FrozenRecord, frozen=True):
    path: str
    content: Content
    modality: str = ""  # of a label: its scan's, if it says
    patient: str = ""
    study: str = ""
    series: str = ""
    instance: str = ""
    frames_of_reference: tuple[str, ...] = ()
    # Of a slice:
    size: tuple[int, ...] = ()  # columns, rows and samples
    axes: tuple[float, ...] = ()  # the steps along a row and down a column, in LPS
    position: tuple[float, ...] = ()
    thickness: float = 1.0
    # Of a label:
    referenced_series: tuple[str, ...] = ()
    referenced_instances: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of a SEG's segments

    @property
    def is_scan(self) -> bool:
        return self.content in (Content.SLICE, Content.FRAMES)

    @property
    def is_label(self) -> bool:
        return self.content in (Content.RTSTRUCT, Content.SEG)


@dataclass(frozen=True)
class DicomLinks:
    """What it takes to open a path without searching its folder again."""

    series: dict[str, tuple[DicomFile, ...]] = field(default_factory=dict)  # the files of each
    scans: dict[str, str] = field(default_factory=dict)  # the scan that each RTSTRUCT or SEG is laid on
    labels: dict[str, DicomFile] = field(default_factory=dict)

    def of(self, paths: Iterable[str]) -> DicomLinks:
        paths = list(paths)
        scans = {path: self.scans[path] for path in paths if path in self.scans}
        return DicomLinks({own: self.series[own] for own in (*paths, *scans.values()) if own in self.series}, scans)
