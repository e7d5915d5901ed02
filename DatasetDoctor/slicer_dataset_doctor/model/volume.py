"""An open volume: a header, and voxels that arrive a few slices at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
import xxhash

from .grid import Array
from .header import Header

if TYPE_CHECKING:
    from .runs import Runs

SLAB_BYTES = 1 << 20  # stays in the processor's cache from inflating to measuring


class Slab(NamedTuple):
    channel: int
    first_slice: int
    voxels: Array  # [k, j, i]


class Volume(ABC):
    header: Header

    @abstractmethod
    def slabs(self) -> Iterator[Slab]:
        """Every voxel once, each channel in slice order. Raises UnreadableError, at the latest at the end."""

    @abstractmethod
    def checksum(self) -> str:
        """Of the stored bytes. Ask after the slabs."""

    @abstractmethod
    def close(self) -> None: ...

    def as_runs(self) -> list[Runs] | None:
        """One for each channel, if it has them without making arrays."""
        return None

    def load(self) -> list[Array]:
        """One [k, j, i] array for each channel."""
        pieces: list[list[Array]] = [[] for _ in range(self.header.channels)]
        for slab in self.slabs():
            pieces[slab.channel].append(slab.voxels)
        return [np.concatenate(channel) for channel in pieces]

    def __enter__(self) -> Volume:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ArrayVolume(Volume):
    """Voxels that are in memory already. If they are exactly a file's, they can go by its `checksum`."""

    def __init__(self, header: Header, channels: list[Array], checksum: str | None = None) -> None:
        self.header, self._channels, self._checksum = header, channels, checksum

    def slabs(self) -> Iterator[Slab]:
        for channel, voxels in enumerate(self._channels):
            step = max(1, SLAB_BYTES // voxels[0].nbytes)
            for k in range(0, len(voxels), step):
                yield Slab(channel, k, voxels[k : k + step])

    def checksum(self) -> str:
        if self._checksum:
            return self._checksum
        segments = [(own.layer, own.value, own.name) for own in self.header.segments]  # a new colour is no edit
        digest = xxhash.xxh3_128(repr((self.header.grid, self.header.dtype, segments)).encode())
        for slab in self.slabs():
            digest.update(np.ascontiguousarray(slab.voxels).data)
        return digest.hexdigest()

    def close(self) -> None:
        self._channels = []


class Source(Protocol):
    """Where a dataset's volumes come from: a folder, or a scene in memory."""

    def open(self, path: str) -> Volume: ...

    def file(self, path: str) -> Path | None:
        """The file, or DICOM folder, that holds exactly what `open` gives, if there is one."""
