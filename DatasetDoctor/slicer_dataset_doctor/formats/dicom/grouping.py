"""Sorts DICOM files into series."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ...model.dicom import Content, DicomFile
from ...model.errors import UnreadableError
from ...model.grouping import group_by
from ..streams import file_checksum

Series = tuple[DicomFile, ...]
_MOST_LOCALIZERS = 3  # in a series, unless they say what they are


def sort_folder(files: Iterable[DicomFile]) -> tuple[list[Series], list[DicomFile]]:
    """The scans of one folder, and its other files. A damaged slice stays with its scan, which is then refused."""
    scans: list[Series] = []
    others: list[DicomFile] = []
    for found in group_by(files, lambda own: own.series).values():
        found = _with_localizers_marked(found)
        parts = (
            (Content.SLICE, Content.FRAMES, Content.PICTURE, Content.DAMAGED) if any(b.is_scan for b in found) else ()
        )
        scans += [tuple(own for own in found if own.content in parts)] if parts else []
        others += [own for own in found if own.content not in parts]
    if len(scans) == 1:
        lost = [own for own in others if own.content is Content.DAMAGED]
        return [(*scans[0], *lost)], [own for own in others if own.content is not Content.DAMAGED]
    return scans, others


def joined_across_folders(scans: Iterable[Series]) -> list[Series]:
    """Parts of one series become one. Copies of it, and series that merely share its UID, stay apart."""
    joined: list[Series] = []
    for parts in group_by(scans, lambda own: (head(own).patient, head(own).series or head(own).path)).values():
        places = [own.position or own.instance for part in parts for own in part if own.is_scan]
        if len(set(places)) == len(places):
            joined.append(tuple(own for part in parts for own in part))
        else:
            joined += parts
    return joined


def without_copies(root: Path, files: Sequence[DicomFile]) -> tuple[Series, list[DicomFile]]:
    """An archive that is asked twice sends a file twice. Editors keep a UID, so only equal bytes make a copy."""
    times = Counter((own.instance, own.position) for own in files)

    def content(file: DicomFile) -> str:
        with suppress(OSError, UnreadableError):
            if file.instance and times[file.instance, file.position] > 1:
                return file_checksum(root / file.path)
        return file.path

    alike = group_by(files, content).values()
    return tuple(own[0] for own in alike), [copy for own in alike for copy in own[1:]]


def head(series: Series) -> DicomFile:
    return next(own for own in series if own.is_scan)


def folder_of(file: DicomFile) -> str:
    return posixpath.dirname(file.path)


def _with_localizers_marked(series: list[DicomFile]) -> list[DicomFile]:
    """Scanners put a picture of where the slices lie among them. Not all say so, but it lies across them or nowhere."""
    facing = {axes: _plane(axes) for axes in {own.axes for own in series}}
    planes = {own.path: facing[own.axes] for own in series if own.content in (Content.SLICE, Content.PICTURE)}
    usual, count = next(iter(Counter(planes.values()).most_common(1)), (None, 0))
    if usual is None or len(planes) - count > min(_MOST_LOCALIZERS, count // 2):
        return series
    return [replace(own, content=Content.LOCALIZER) if planes.get(own.path, usual) != usual else own for own in series]


def _plane(axes: tuple[float, ...]) -> int | None:
    """The patient's axis that it faces."""
    with np.errstate(all="ignore"):
        return int(np.abs(np.cross(axes[:3], axes[3:])).argmax()) if axes else None
