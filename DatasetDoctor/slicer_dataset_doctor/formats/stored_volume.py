"""A volume in a file, or in a header and its data file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError
from ..model.grid import Array
from ..model.header import Header
from ..model.volume import SLAB_BYTES, Slab, Volume
from ..model.wording import sized
from .bundles import open_stored, split_member
from .streams import StoredFile, Stream, read_up_to


@dataclass(frozen=True)
class Storage:
    """How a format's voxels follow one another in a stream."""

    stream: Stream
    dtype: np.dtype[Any]
    interleaved: int = 1  # channels that vary faster than i
    scale: tuple[float, float] | None = None  # slope and intercept
    has_footer: bool = False


class OpenFiles:
    """The files of one volume: its header and, if detached, its data."""

    def __init__(self, path: Path, root: Path | None) -> None:
        self.path = path
        self._roots = [path.parent, *([root] if root else [])]
        self.main = open_stored(path)
        self._all = [self.main]

    def open_detached(self, name: str) -> StoredFile:
        if name.split()[:1] == ["LIST"] or "%" in name:
            raise UnreadableError("Its data is spread over several files, which is not supported.")
        path = normalised(self.path.parent / name.replace("\\", "/"))
        # Datasets come from other people: a header must not pull in a file from elsewhere on this machine.
        if not any(path.is_relative_to(normalised(root)) for root in self._roots):
            raise UnreadableError(f'Its data file "{name}" lies outside the dataset.')
        if not (split_member(path) or path.exists()):
            raise UnreadableError(f'Its data file "{name}" is missing.')
        self._all.append(open_stored(path))
        return self._all[-1]

    def checksum(self) -> str:
        return "+".join(file.checksum() for file in self._all)

    def close(self) -> None:
        for file in self._all:
            file.close()


def normalised(path: Path) -> Path:
    """Absolute and without "..", but with links left as they are."""
    return Path(os.path.normpath(path.absolute()))


def check_axes(axes: tuple[int, ...]) -> None:
    if not axes or min(axes) < 1:
        raise UnreadableError(f"Its header is damaged: it gives the size as {sized(axes) or 'nothing'}.")
    if prod(axes) > limits.VOXELS:
        raise TooLargeError(f"Its header claims {sized(axes)} voxels; the limit is {limits.VOXELS:,}.")


class StoredVolume(Volume):
    def __init__(self, header: Header, storage: Storage, files: OpenFiles) -> None:
        self.header, self._storage, self._files = header, storage, files
        width, height, _ = header.grid.shape
        self._slice_bytes = width * height * storage.interleaved * storage.dtype.itemsize
        if header.channels > limits.CHANNELS:
            raise TooLargeError(f"It claims {header.channels:,} channels; the limit is {limits.CHANNELS:,}.")
        if self._slice_bytes > limits.SLICE_BYTES:
            raise TooLargeError(f"It claims slices of more than {limits.SLICE_BYTES >> 20} MB each.")

    def slabs(self) -> Iterator[Slab]:
        width, height, depth = self.header.grid.shape
        inner = self._storage.interleaved
        step = max(1, SLAB_BYTES // self._slice_bytes)
        for outer in range(self.header.channels // inner):
            for k in range(0, depth, step):
                voxels = self._read(min(step, depth - k)).reshape(-1, height, width, inner)
                for channel in range(inner):
                    yield Slab(outer * inner + channel, k, voxels[..., channel])
        # A little padding is harmless. A slice or more means that the stated size is wrong.
        surplus = limits.HEADER_BYTES if self._storage.has_footer else max(self._slice_bytes, 16)
        if len(read_up_to(self._storage.stream, surplus)) == surplus:
            raise UnreadableError(f"It holds more data than the {sized(self.header.axes)} voxels it states.")

    def _read(self, slices: int) -> Array:
        data = read_up_to(self._storage.stream, slices * self._slice_bytes)
        if len(data) < slices * self._slice_bytes:
            raise UnreadableError(
                f"It is truncated: the data ends before the {sized(self.header.axes)} voxels it states."
            )
        stored = self._storage.dtype
        voxels = np.frombuffer(data, stored).astype(stored.newbyteorder("="), copy=False)
        if self._storage.scale is None:
            return voxels
        slope, intercept = self._storage.scale
        with np.errstate(all="ignore"):
            return voxels * np.float64(slope) + intercept

    def checksum(self) -> str:
        return self._files.checksum()

    def close(self) -> None:
        self._files.close()
