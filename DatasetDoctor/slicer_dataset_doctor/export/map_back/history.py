"""Reads what a copy remembers of its source. Nothing else in this folder knows the stored formats."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...layouts.lists.cleaned import notes_of
from ...layouts.pairing.case_ids import safe_id
from ...model.errors import DatasetDoctorError
from ...model.export_notes import CHANGE_LOG, DATALIST, ClassNote
from ...model.finding import Grade
from ...model.options import OutputLayout
from ...privacy.key_file import earlier_key, key_beside
from ...privacy.stand_ins import NameKey
from ...tables.stored import from_stored
from ...tables.text import read_json
from ..case_writer import WrittenFile
from ..change_log import CHANGE_LOG_VERSION, Geometry
from ..targets import label_folders

_LABEL_FOLDERS = tuple(folder for layout in OutputLayout for folder in label_folders(layout))


class LoggedClass(msgspec.Struct):
    name: str
    old: int | None
    new: int
    key: str | None = None
    ignore: bool = False


class SourceClass(msgspec.Struct):
    name: str
    old: int
    merged_as: str | None


class LoggedSource(msgspec.Struct):
    name: str
    ids: dict[str, str]  # from the copy's to its own
    classes: list[SourceClass]


class LoggedSegment(msgspec.Struct):
    file: str
    layer: int
    name: str | None
    old: int
    new: int
    voxels: int


class LoggedFix(msgspec.Struct):
    rule: str
    file: str | None
    grade: Grade


class LoggedCase(msgspec.Struct):
    id: str
    files: list[WrittenFile]
    fixes: list[LoggedFix]
    values: list[LoggedSegment]
    # Release 8520aaf wrote neither of these.
    masks: bool | None = None
    geometry: dict[str, Geometry] | None = None

    @property
    def image(self) -> str:
        """In the copy. The next two are paths in the source."""
        return self.files[0].path

    @property
    def scan(self) -> str:
        return self.files[0].sources[0]

    @property
    def labels(self) -> list[str]:
        return self.files[-1].sources if self.files[-1].path.startswith(_LABEL_FOLDERS) else []

    def had(self, rule: str, grade: Grade | None = None) -> bool:
        return any(fix.rule == rule and grade in (None, fix.grade) for fix in self.fixes)


class _Log(msgspec.Struct):
    classes: list[LoggedClass]
    cases: list[LoggedCase]
    source: dict[str, str | None]
    sources: list[LoggedSource] = msgspec.field(default_factory=list)  # of a merge
    nested: dict[int, list[int]] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """Under the source's own names, if the copy hides them and its key is there."""

    folder: Path
    classes: list[LoggedClass]
    cases: dict[str, LoggedCase]  # by the id in the copy
    checksums: dict[str, str | None]  # of the source's first images and labels
    notes: dict[int, ClassNote]  # by the value in the copy
    missing_key: Path | None
    nested: dict[int, list[int]]  # all values of each class that holds others
    sources: list[LoggedSource]

    def by_source(self) -> Iterator[tuple[str, History]]:
        """A merge as if each source had been cleaned alone. With the folder that each gets."""
        if not self.sources:
            yield "", self
        keys = {own.key or own.name: own for own in self.classes}
        for source in self.sources:
            classes = [
                LoggedClass(own.name, own.old, keys[own.merged_as].new if own.merged_as in keys else 0)
                for own in source.classes
            ]
            classes = [
                replace(own, ignore=any(each.ignore and each.new == own.new for each in self.classes))
                for own in classes
            ]
            classes += [replace(own, old=None) for own in self.classes if own.new not in {each.new for each in classes}]
            cases = {id: replace(own, id=source.ids[id]) for id, own in self.cases.items() if id in source.ids}
            yield f"{safe_id(source.name)}/", dataclasses.replace(self, classes=classes, cases=cases, sources=[])

    @classmethod
    def read(cls, folder: Path) -> History:
        path = folder / CHANGE_LOG
        if not path.is_file():
            raise DatasetDoctorError(f"{folder}: it has no {CHANGE_LOG}. Give the folder that clean wrote.")
        log = from_stored(read_json(path).value, _Log, CHANGE_LOG_VERSION, path)
        _refuse_damaged(log, path)
        notes, ids = notes_of(folder / DATALIST), [case.id for case in log.cases]
        key = key_beside(folder) if notes and notes.hidden else None
        if key and key.is_file():
            log, key = _with_real_names(log, earlier_key(folder), key), None
        looks = {note.value: note for note in notes.classes} if notes else {}
        checksums = {path: log.source.get(path) for case in log.cases for path in (case.scan, *case.labels)}
        return cls(folder, log.classes, dict(zip(ids, log.cases)), checksums, looks, key, log.nested, log.sources)


def _refuse_damaged(log: _Log, path: Path) -> None:
    if not log.cases:
        raise DatasetDoctorError(f"{path}: it lists no case.")
    values = {0, *(entry.new for entry in log.classes)}
    for case in log.cases:
        grids = (grid for own in (case.geometry or {}).values() for grid in (own.placed, own.stated) if grid)
        if not (
            case.files
            and all(file.sources for file in case.files)
            and all(own.new in values and own.layer >= 0 for own in case.values)
            and all(len(grid.rows) == 12 and min(grid.shape) > 0 and grid.usable for grid in grids)
        ):
            raise DatasetDoctorError(f"{path}: what it says of case {case.id} is damaged.")


def _with_real_names(log: _Log, key: NameKey, key_file: Path) -> _Log:
    if not {case.id for case in log.cases} <= set(key.cases.values()):
        raise DatasetDoctorError(f"{key_file}: it is the key to another copy, since it lacks some of this one's cases.")
    id, path, name = map(_unhiding, (key.cases, key.files, key.classes))
    cases = [
        replace(
            case,
            id=id(case.id),
            files=[WrittenFile(own.path, list(map(path, own.sources)), own.copied, own.checksum) for own in case.files],
            fixes=[replace(own, file=own.file and path(own.file)) for own in case.fixes],
            values=[replace(own, file=path(own.file), name=own.name and name(own.name)) for own in case.values],
            geometry=case.geometry and {path(file): own for file, own in case.geometry.items()},
        )
        for case in log.cases
    ]
    classes = [replace(own, name=name(own.name), key=own.key or own.name) for own in log.classes]
    sources = [
        LoggedSource(
            id(next(iter(own.ids), own.name)).partition("/")[0],
            {hidden: id(hidden).partition("/")[2] for hidden in own.ids},
            [replace(each, name=name(each.name)) for each in own.classes],
        )
        for own in log.sources
    ]
    return _Log(classes, cases, {path(file): checksum for file, checksum in log.source.items()}, sources, log.nested)


def _unhiding(stand_ins: dict[str, str]) -> Callable[[str], str]:
    real = {hidden: name for name, hidden in reversed(stand_ins.items())}
    return lambda hidden: real.get(hidden, hidden)
