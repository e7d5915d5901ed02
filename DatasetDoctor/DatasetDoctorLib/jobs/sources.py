"""A scene's volumes in a form that another process can open."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slicer_dataset_doctor.model.errors import UnreadableError
from slicer_dataset_doctor.model.grid import Array
from slicer_dataset_doctor.model.header import Header
from slicer_dataset_doctor.model.volume import ArrayVolume, Source, Volume


@dataclass(frozen=True)
class Stored:
    """An unedited node's file."""

    source: Source
    path: str

    def open(self) -> Volume:
        return self.source.open(self.path)

    def file(self) -> Path | None:
        return self.source.file(self.path)


@dataclass(frozen=True)
class Spilled:
    """An edited node's voxels, bit for bit, in temporary files. Without a header it could not be read."""

    header: Header | None
    channels: tuple[Path, ...] = ()

    @classmethod
    def to(cls, stem: Path, header: Header, channels: list[Array]) -> Spilled:
        paths = tuple(stem.with_suffix(f".{number}.npy") for number in range(len(channels)))
        for path, voxels in zip(paths, channels):
            np.save(path, voxels)
        return cls(header, paths)

    def open(self) -> Volume:
        if self.header is None:
            raise UnreadableError("Its node could not be read.")
        return ArrayVolume(self.header, [np.load(path, mmap_mode="r") for path in self.channels])

    def file(self) -> None:
        return None


@dataclass(frozen=True)
class Snapshot:
    """A source: the dataset's folder, if there is one, with the scene's nodes laid over it."""

    folder: Source | None
    nodes: dict[str, Stored | Spilled]

    def open(self, path: str) -> Volume:
        return self._find(path).open()

    def file(self, path: str) -> Path | None:
        return self._find(path).file()

    def _find(self, path: str) -> Stored | Spilled:
        if path in self.nodes:
            return self.nodes[path]
        if self.folder is None:
            raise FileNotFoundError(path)
        return Stored(self.folder, path)
