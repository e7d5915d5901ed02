"""An earlier copy as it is now: what its change log says we wrote, and what has happened to it since."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ...formats.streams import file_checksum
from ...layouts.lists.cleaned import notes_of
from ...model.errors import DatasetDoctorError, UnreadableError
from ...model.export_notes import CHANGE_LOG, DATALIST
from ...model.message import setting
from ...model.options import FileFormat, OutputLayout
from ...model.record import Record
from ...tables.stored import from_stored
from ...tables.text import read_json
from ..case_writer import WrittenCase, WrittenFile
from ..change_log import CHANGE_LOG_VERSION
from ..targets import label_folders
from .files import Listing, listing_of

CORRECTED = "corrected"  # a key of the change log
_START_AFRESH = "Without that, " + setting("update") + " cannot tell what was corrected. Choose a new folder."


class Origin(Record):
    """What the source gave for a case. All but `voxels` are checksums."""

    source_image: str | None
    source_labels: list[str | None]
    images: list[str]  # as written
    label: str | None
    voxels: dict[int, int]  # of each value in that label

    @classmethod
    def of(cls, written: WrittenCase, source: dict[str, str | None], layout: OutputLayout) -> Origin:
        images, label = _images_and_label(written.files, layout)
        return cls(
            source.get(images[0].sources[0]),
            [source.get(path) for path in label.sources] if label else [],
            [image.checksum for image in images],
            label.checksum if label else None,
            {value: count for value, count in written.voxels.items() if value},
        )

    def has_label_of(self, other: Origin) -> bool:
        """New values change the written file, and saving it again changes the source's. The label stays the same."""
        return self.voxels == other.voxels and (self.label == other.label or self.source_labels == other.source_labels)


class Correction(Record):
    """A label that was corrected or submitted in the copy. Paths start at the copy."""

    id: str
    file: str
    origin: Origin  # that it corrects; if the source gives anything else, both have changed
    source_label: str | None = None  # what the source gives instead, until the question is answered
    images: list[str] | None = None  # set aside with it, while its case is not in the copy


class LoggedClass(msgspec.Struct):
    name: str
    old: int | None
    new: int
    key: str | None = None


class _LoggedCase(msgspec.Struct):
    id: str
    files: list[WrittenFile]
    voxels_written: dict[int, int]


class _Log(msgspec.Struct):
    """The part of the change log that an update needs."""

    classes: list[LoggedClass]
    cases: list[_LoggedCase]
    source: dict[str, str | None]
    corrected: list[Correction] = []


@dataclass(frozen=True, eq=False)
class EarlierCase:
    id: str
    images: list[str]
    label: str | None  # where we wrote it
    source_image: str | None  # its checksum
    origin: Origin  # for a corrected label, as of when it was corrected
    set_aside_label: str | None = None  # of a case that left the copy in an earlier update


@dataclass(frozen=True)
class EarlierCopy:
    folder: Path
    layout: OutputLayout
    file_format: FileFormat
    classes: list[LoggedClass]
    cases: list[EarlierCase]
    listing: Listing
    written: dict[str, str]  # the checksum of each volume that we wrote
    intact: set[str]  # those that are still so

    @classmethod
    def read(cls, folder: Path) -> EarlierCopy:
        listing = listing_of(folder)  # first, so that whatever changes from here on is noticed
        notes = notes_of(folder / DATALIST)
        if not (notes and notes.cases and notes.layout in list(OutputLayout)):
            raise DatasetDoctorError(f"{folder / DATALIST}: it lacks the notes that clean wrote. " + _START_AFRESH)
        layout = OutputLayout(notes.layout)
        log = from_stored(read_json(folder / CHANGE_LOG).value, _Log, CHANGE_LOG_VERSION, folder / CHANGE_LOG)
        if not log.cases or not all(_has_an_image(case, layout) for case in log.cases):
            raise DatasetDoctorError(f"{folder / CHANGE_LOG}: it does not list the copy's files. " + _START_AFRESH)
        cases, written = _cases_in(log, layout, listing)
        intact = {path for path, checksum in written.items() if path in listing and _has(folder / path, checksum)}
        file_format = FileFormat.NRRD if notes.cases[0].image.endswith(".nrrd") else FileFormat.NIFTI
        return cls(folder, layout, file_format, log.classes, cases, listing, written, intact)

    def holds(self, file: WrittenFile) -> bool:
        """Whether that very file is there already."""
        return file.path in self.intact and self.written[file.path] == file.checksum

    def refuse_linked_folders(self, paths: Iterable[str]) -> None:
        """What lies beyond a link is no part of the swap, so neither our files nor these may."""
        for folder in sorted({parent for path in (*paths, *self.written) for parent in Path(path).parents[:-1]}):
            if (self.folder / folder).is_symlink():
                raise DatasetDoctorError(f"{self.folder / folder}: it is a link. Put the folder itself there.")


def _images_and_label(files: list[WrittenFile], layout: OutputLayout) -> tuple[list[WrittenFile], WrittenFile | None]:
    labelled = bool(files) and files[-1].path.startswith(label_folders(layout))
    return (files[:-1], files[-1]) if labelled else (files, None)


def _has_an_image(case: _LoggedCase, layout: OutputLayout) -> bool:
    images, _ = _images_and_label(case.files, layout)
    return bool(images and images[0].sources)


def _cases_in(log: _Log, layout: OutputLayout, listing: Listing) -> tuple[list[EarlierCase], dict[str, str]]:
    corrections = {own.id: own for own in log.corrected if own.images is None}
    cases, written = [], {file.path: file.checksum for case in log.cases for file in case.files}
    for case in log.cases:
        images, label = _images_and_label(case.files, layout)
        origin = Origin.of(WrittenCase(case.files, case.voxels_written), log.source, layout)
        correction = corrections.get(case.id)
        if correction and correction.source_label and label:
            written[correction.source_label] = label.checksum
        paths, corrected = [image.path for image in images], correction.origin if correction else origin
        cases.append(EarlierCase(case.id, paths, label.path if label else None, origin.source_image, corrected))
    for own in log.corrected:
        if own.images is not None and own.file in listing:
            cases.append(EarlierCase(own.id, own.images, None, own.origin.source_image, own.origin, own.file))
            written.update(zip(own.images, own.origin.images))
    return cases, written


def _has(file: Path, checksum: str) -> bool:
    with suppress(OSError, UnreadableError):
        return file.is_file() and file_checksum(file) == checksum
    return False
