"""Writes one case. A file that needs no change is copied; no file is ever linked."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ..formats.streams import StoredFile, file_checksum
from ..formats.writing import geometry_for, write_volume
from ..model.errors import UnreadableError
from ..model.facts import FileFacts, ImageFacts, LabelFacts
from ..model.grid import Array
from ..model.volume import Source
from ..repair.recipe import Recipe
from ..repair.voxels import SourceChangedError, expected_counts, repaired_channels, repaired_label
from .targets import CasePaths


@dataclass(frozen=True)
class CaseJob:
    recipe: Recipe
    paths: CasePaths
    file_format: str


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
        raise SourceChangedError(f"A file of case {job.recipe.facts.id}") from error


class _CaseWriter:
    def __init__(self, source: Source, folder: Path, job: CaseJob) -> None:
        self._source, self._folder, self._job, self._recipe = source, folder, job, job.recipe
        self._written = WrittenCase()
        first = job.recipe.facts.images[0]
        # All files of a case get the first image's geometry bit for bit, as that file stores it.
        own = first.header.stored_geometry if self._is_standard(first) and first.grid == job.recipe.target else None
        self._geometry = own or geometry_for(job.recipe.target, job.file_format)

    def write(self) -> WrittenCase:
        facts, paths = self._recipe.facts, iter(self._job.paths.images)
        for image in facts.images:
            if self._image_unchanged(image):
                self._copy(image, next(paths))
            else:
                for voxels in repaired_channels(self._source, image, self._recipe):
                    self._encode(voxels, next(paths), [image.path])
        if path := self._job.paths.label:
            if len(facts.labels) == 1 and self._label_unchanged(facts.labels[0]):
                self._copy(facts.labels[0], path)
                self._written.voxels = expected_counts(self._recipe)
            else:
                voxels, self._written.voxels = repaired_label(self._source, self._recipe)
                self._encode(voxels, path, [label.path for label in facts.labels])
        return self._written

    def _is_standard(self, file: FileFacts) -> bool:
        return (
            file.header.standard_format == self._job.file_format
            and self._recipe.grids[file.path] == file.header.grid == file.grid
        )

    def _fits_as_it_is(self, file: FileFacts) -> bool:
        same_grid = file.header.stored_geometry == self._geometry and file.grid.shape == self._recipe.target.shape
        return self._is_standard(file) and same_grid and self._source.file(file.path) is not None

    def _image_unchanged(self, image: ImageFacts) -> bool:
        return self._fits_as_it_is(image) and not image.non_finite

    def _label_unchanged(self, label: LabelFacts) -> bool:
        recipe = self._recipe
        return (
            self._fits_as_it_is(label)
            and not recipe.erase
            and not label.header.dtype.startswith("float")
            and all(recipe.values[segment.key] == segment.value for segment in label.segments if segment.count)
            and all(recipe.names.get(own.value or 0) == own.name for own in label.header.segments)
            and all(segment.declared for segment in label.segments if label.header.segments)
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
