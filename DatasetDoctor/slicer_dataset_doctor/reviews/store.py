"""Reads and changes a review's folder. Several programs may do so at once, and any of them may be killed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from ..formats.reading import open_volume, stem_of
from ..formats.slicer_segments import segment_fields
from ..formats.writing import layered_nrrd
from ..model.errors import DatasetDoctorError, UnreadableError, UnwritableReviewError
from ..model.header import DeclaredSegment
from ..model.labels import default_name
from ..model.loaded import MadeFix, VolumeData
from ..model.review import REVIEW_FILE
from ..model.runs import Runs
from ..model.volume import Volume
from ..tables.stored import from_stored, write_json
from ..tables.text import read_json
from ..tables.whole_file import write_whole
from .records import REVIEW_VERSION, Review, Version

_PATIENCE = 60  # seconds, for another program's save


@dataclass(frozen=True)
class ReviewFolder:
    path: Path

    @property
    def file(self) -> Path:
        return self.path / REVIEW_FILE

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.file)

    def read(self) -> Review:
        return from_stored(read_json(self.file).value, Review, REVIEW_VERSION, self.file) if self.exists else Review()

    @contextmanager
    def changing(self) -> Iterator[Review]:
        """The review as it is at this moment. Nobody else changes it until it has been saved."""
        from filelock import FileLock, Timeout

        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._refuse_links(self.file, self.path / ".lock")
            with FileLock(self.path / ".lock", timeout=_PATIENCE):
                yield (review := self.read())
                write_json(self.file, review)
        except Timeout:
            raise DatasetDoctorError(f"{self.path}: another program has been saving it for a minute.") from None
        except OSError as error:
            raise UnwritableReviewError.of(self.path, error.strerror or str(error)) from error

    def add_volume(self, case: str, path: str, volume: VolumeData, *, is_label: bool) -> str:
        """While `changing`. It returns the new file's path in the folder."""
        stem = f"labels/{_as_name(case)}/{_as_name(stem_of(path))}"
        names = (f"{stem}.{number}{'.seg' if is_label else ''}.nrrd" for number in count(1))
        file = self.path / (name := next(own for own in names if not os.path.lexists(self.path / own)))
        self._refuse_links(file.parent.parent, file.parent)
        file.parent.mkdir(parents=True, exist_ok=True)
        fields = segment_fields(volume.segments or _made_up_segments(volume), volume.grid.shape) if is_label else {}
        write_whole(file, layered_nrrd(volume.channels, volume.grid, fields), durable=True)
        return name

    def _refuse_links(self, *paths: Path) -> None:
        for path in filter(Path.is_symlink, paths):
            raise UnwritableReviewError.of(self.path, f"{path.name} is a link")


def _as_name(text: str) -> str:
    return re.sub(r"^\W|[^\w.-]|\.$", "_", text[:60]) or "_"


def _made_up_segments(volume: VolumeData) -> list[DeclaredSegment]:
    """Slicer shows only the values that a segmentation declares."""
    whole = (np.nan_to_num(own, posinf=0, neginf=0).astype(np.int32) for own in volume.channels)
    layers = whole if volume.channels[0].dtype.kind == "f" else volume.channels
    return [
        DeclaredSegment(layer, int(value), default_name(int(value)))
        for layer, voxels in enumerate(layers)
        for value in np.unique(Runs.of(voxels).values)
    ]


@dataclass(frozen=True)
class CorrectedFile:
    """The `Handle` of a version. It reads as the volume that was saved, and not as the NRRD that holds it."""

    folder: Path
    version: Version
    number: int
    fixes: tuple[MadeFix, ...] = ()

    def open(self) -> Volume:
        lead = "Its corrected version in the review"
        try:
            volume = open_volume(self.folder / self.version.file, self.folder)
        except FileNotFoundError:
            raise UnreadableError(f"{lead} is gone.") from None
        except UnreadableError as error:
            raise UnreadableError(f"{lead} cannot be read. {error}") from error
        volume.header = replace(
            volume.header,
            from_slicer=self.version.from_slicer,
            segments=volume.header.segments if self.version.declared else (),
            standard_format=None,
            stored_geometry=None,
        )
        return volume

    def file(self) -> None:
        return None
