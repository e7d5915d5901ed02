"""Says what a DICOM file holds and what it refers to, from the start of its header."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xxhash
from msgspec.structs import replace

from ...model import limits
from ...model.dicom import Content, DicomFile
from ...model.errors import UnreadableError
from ...model.labels import folded_name
from .elements import Elements, as_damage, axes_of, number, numbers, opened, text
from .frames import SHARED_GROUPS

_CONTOURS = 0x30060039
_TAGS = (
    *("SOPClassUID", "SOPInstanceUID", "Modality", "ImageType", "PatientID", "PatientName", "StudyInstanceUID"),
    *("SeriesInstanceUID", "FrameOfReferenceUID", "Rows", "Columns", "NumberOfFrames", "SamplesPerPixel"),
    *("SliceThickness", "PixelSpacing", "ImagePositionPatient", "ImageOrientationPatient", "DirectoryRecordSequence"),
    *("ReferencedSeriesSequence", "ReferencedFrameOfReferenceSequence", "StructureSetROISequence", "SegmentSequence"),
)
_DOCUMENTS = frozenset("RTDOSE RTPLAN RTRECORD RTIMAGE RTINTENT REG FID SR PR KO DOC RWV PLAN".split())
_STORAGE = "1.2.840.10008.5.1.4.1.1."
_MODALITY_OF_CLASS = {"2": "CT", "4": "MR", "128": "PT", "130": "PT"}
_SCREENSHOT = "7"
# What anonymisers give every patient alike.
_NOBODY = re.compile(r"(anon[a-z]*|unknown|none|null|removed|deidentified|no(id|name)|patient(id|name)?|0|x)*")


def digest(value: str) -> str:
    return value and xxhash.xxh3_64_hexdigest(value.encode(errors="replace"))


def describe(root: Path, path: str) -> DicomFile:
    try:
        with as_damage(), opened(root / path, limits.HEADER_BYTES) as elements:
            return _described(path, elements)
    except (UnreadableError, OSError, MemoryError):
        return DicomFile(path, Content.DAMAGED)


def _described(path: str, elements: Elements) -> DicomFile:
    tags = elements.read(_CONTOURS, _TAGS)
    modality = text(tags, "Modality")
    file = DicomFile(
        path,
        Content.DAMAGED,
        modality,
        _patient(tags),
        digest(text(tags, "StudyInstanceUID")),
        digest(text(tags, "SeriesInstanceUID")),
        digest(text(tags, "SOPInstanceUID")),
        _digests([tags], "FrameOfReferenceUID"),
    )
    if modality == Content.RTSTRUCT:
        return _structure_set(file, tags)
    if modality == Content.SEG:
        return _segmentation(file, tags)
    if modality in _DOCUMENTS or "DirectoryRecordSequence" in tags:
        return replace(file, content=Content.DOCUMENT)
    if "LOCALIZER" in text(tags, "ImageType").split("\\"):
        return replace(file, content=Content.LOCALIZER)
    if "Columns" not in tags:  # it is stored after the position, so a file that has it was not cut off before that
        return replace(file, content=Content.DOCUMENT) if modality not in ("", "CT", "MR", "PT") else file
    file = replace(file, size=(int(tags.Columns), int(tags.Rows), int(tags.get("SamplesPerPixel") or 1)))
    if "NumberOfFrames" in tags:
        elements.read(SHARED_GROUPS, ["Rows"])
        if elements.enter([SHARED_GROUPS, SHARED_GROUPS + 1]) and modality in ("CT", "MR", "PT"):
            return replace(file, content=Content.FRAMES)
    placed = all(text(tags, name) for name in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"))
    if not placed or number(tags, "NumberOfFrames", 1) > 1:
        screenshot = _storage_class(text(tags, "SOPClassUID")) == _SCREENSHOT and "NumberOfFrames" not in tags
        return replace(file, content=Content.LOCALIZER if screenshot else Content.PICTURE)
    return replace(
        file,
        content=Content.SLICE,
        axes=axes_of(tags, tags),
        position=tuple(numbers(tags, "ImagePositionPatient").reshape(3).tolist()),
        thickness=number(tags, "SliceThickness", 1) or 1,
    )


def _patient(tags: Any) -> str:
    told = (text(tags, name) for name in ("PatientID", "PatientName"))
    return digest(next((own for own in told if not _NOBODY.fullmatch(re.sub(r"[\W_]", "", own[:24]).lower())), ""))


def _digests(items: Iterable[Any], keyword: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (digest(text(item, keyword)) for item in items))))


def _storage_class(uid: str) -> str:
    return uid.removeprefix(_STORAGE).partition(".")[0]


def _referring(file: DicomFile, series: list[Any], images: str) -> DicomFile:
    listed = [item for own in series for item in own.get(images) or ()]
    image = listed[0] if listed else None
    return replace(
        file,
        modality=_MODALITY_OF_CLASS.get(_storage_class(text(image, "ReferencedSOPClassUID")), "") if image else "",
        referenced_series=_digests(series, "SeriesInstanceUID"),
        referenced_instances=_digests(listed, "ReferencedSOPInstanceUID"),
    )


def _structure_set(file: DicomFile, tags: Any) -> DicomFile:
    of_structures = _digests(tags.get("StructureSetROISequence") or (), "ReferencedFrameOfReferenceUID")
    frames = tags.get("ReferencedFrameOfReferenceSequence") or ()
    # A fused MR is listed too, though nothing is drawn in its frame.
    frames = [own for own in frames if digest(text(own, "FrameOfReferenceUID")) in of_structures] or frames
    studies = (study for frame in frames for study in frame.get("RTReferencedStudySequence") or ())
    series = [own for study in studies for own in study.get("RTReferencedSeriesSequence") or ()]
    known = tuple(dict.fromkeys((*of_structures, *_digests(frames, "FrameOfReferenceUID")))) or file.frames_of_reference
    file = replace(file, content=Content.RTSTRUCT, frames_of_reference=known)
    return _referring(file, series, "ContourImageSequence")


def _segmentation(file: DicomFile, tags: Any) -> DicomFile:
    segments = (own for own in tags.get("SegmentSequence") or () if own.get("SegmentNumber"))
    names = tuple(digest(folded_name(str(own.get("SegmentLabel") or "-"))) for own in segments)
    file = replace(file, content=Content.SEG, names=names)
    return _referring(file, list(tags.get("ReferencedSeriesSequence") or ()), "ReferencedInstanceSequence")
