"""Writes one case. A file that needs no change is copied; no file is ever linked."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ..formats.streams import StoredFile, file_checksum
from ..formats.writing import geometry_for, write_volume
from ..model.editable import EditableFile, Outcome
from ..model.errors import UnreadableError
from ..model.facts import FileFacts, LabelFacts
from ..model.finding import Fix
from ..model.grid import Array
from ..model.options import FileFormat
from ..model.volume import Source
from ..repair.engine import SourceChangedError, apply_edits, label_map
from .targets import CasePaths


@dataclass(frozen=True)
class CaseJob:
    outcome: Outcome
    fixes: tuple[Fix, ...]
    paths: CasePaths
    file_format: FileFormat


@dataclass
class WrittenFile:
    path: str
    sources: list[str]
    copied: bool
    checksum: str


@dataclass
class WrittenCase:
    files: list[WrittenFile] = field(default_factory=list)
    voxels: dict[int, int] = field(default_factory=dict)  # of each value in the written label


def write_case(source: Source, folder: Path, job: CaseJob) -> WrittenCase:
    try:
        return _CaseWriter(source, folder, job).write()
    except (UnreadableError, FileNotFoundError) as error:
        # The check has read every one of these files.
        raise SourceChangedError(f"A file of case {job.outcome.facts.id}") from error


class _CaseWriter:
    def __init__(self, source: Source, folder: Path, job: CaseJob) -> None:
        self._source, self._folder, self._job = source, folder, job
        self._case, self._written = apply_edits(source, job.outcome, job.fixes), WrittenCase()
        # All files of a case get the first image's geometry bit for bit, as that file stores it.
        first = next(iter(self._case.images.values()))
        own = first.header.stored_geometry if self._is_standard(first) else None
        self._geometry = own or geometry_for(first.grid, job.file_format)

    def write(self) -> WrittenCase:
        case, images = self._case, self._job.paths.images
        paths = (images[place] for place in case.outcome.facts.entry.channel_order or range(len(images)))
        for image in case.images.values():
            if self._fits_as_it_is(image):
                self._copy(image.facts, next(paths))
                continue
            image.move_to(case.grid)
            while image.channels:
                self._encode(image.channels.pop(0), next(paths), [image.path])
        self._written.files.sort(key=lambda file: images.index(file.path))
        if path := self._job.paths.label:
            label, *others = case.labels.values()
            if (
                not (others or case.has_ignored_voxels)
                and self._fits_as_it_is(label)
                and self._has_the_copys_classes(label.facts)
            ):
                self._copy(label.facts, path)
                self._written.voxels = dict(sorted((own.value, own.count) for own in label.facts.segments if own.count))
            else:
                voxels, self._written.voxels = label_map(case)
                self._encode(voxels, path, list(case.labels))
        return self._written

    def _is_standard(self, file: EditableFile) -> bool:
        unchanged = not file.changed and file.grid == file.header.grid
        return unchanged and file.header.standard_format is self._job.file_format

    def _fits_as_it_is(self, file: EditableFile) -> bool:
        same_grid = file.header.stored_geometry == self._geometry and file.grid.shape == self._case.grid.shape
        return self._is_standard(file) and same_grid and self._source.file(file.path) is not None

    def _has_the_copys_classes(self, label: LabelFacts) -> bool:
        outcome, declared = self._job.outcome, label.header.segments
        names = {outcome.values[key]: name for key, name in outcome.names.items()}
        return (
            not (label.header.dtype.startswith("float") or label.not_kept)
            and all(outcome.values[outcome.classes[own.key]] == own.value for own in label.segments if own.count)
            and all(names.get(own.value or 0) == own.name for own in declared)
            and all(own.declared for own in label.segments if declared)
        )

    def _destination(self, path: str) -> Path:
        destination = self._folder / path
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.unlink(missing_ok=True)
        return destination

    def _copy(self, file: FileFacts, path: str) -> None:
        original = self._source.file(file.path)
        assert original
        with closing(StoredFile(original)) as stored, self._destination(path).open("wb") as copy:
            while piece := stored.read(1 << 20):
                copy.write(piece)
            if stored.checksum() != file.checksum:
                raise SourceChangedError(file.path)
        self._written.files.append(WrittenFile(path, [file.path], True, file.checksum))

    def _encode(self, voxels: Array, path: str, sources: list[str]) -> None:
        destination = self._destination(path)
        write_volume(destination, voxels, self._geometry, self._job.file_format)
        self._written.files.append(WrittenFile(path, sources, False, file_checksum(destination)))
