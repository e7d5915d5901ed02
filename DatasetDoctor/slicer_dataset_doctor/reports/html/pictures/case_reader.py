"""Reads back what a case's pictures need. A file that fails becomes a note."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ....measure.label_voxels import read_label
from ....model.errors import UnreadableError
from ....model.facts import CaseFacts, FileFacts, ImageFacts, LabelFacts
from ....model.grid import Array
from ....model.labels import SegmentKey
from ....model.mark import Mark
from ....model.runs import Runs
from ....model.volume import Source, Volume
from ...marked_voxels import marked_voxels

Cut = tuple[int, int, int]  # channel, voxel axis, index


class _ChangedError(UnreadableError):
    """The findings are about other voxels than the file holds now."""


class CaseReader:
    """Also a `Source`, which refuses a file whose size is no longer the one that was checked."""

    def __init__(self, source: Source, case: CaseFacts) -> None:
        self._source, self._case = source, case
        self.notes: dict[str, str] = {}  # by path

    def open(self, path: str) -> Volume:
        volume, checked = self._source.open(path), self._case.file(path)
        if checked and volume.header.axes != checked.header.axes:
            volume.close()
            raise _ChangedError
        return volume

    def file(self, path: str) -> Path | None:
        return self._source.file(path)

    def layers(self, label: LabelFacts, numbers: Mapping[SegmentKey, int]) -> list[Runs]:
        """Each structure has its number in place of its value."""
        with self._noting(label), self.open(label.path) as volume:
            layers = read_label(volume).layers
            _verify(volume, label)
            return [_renumbered(runs, label.path, layer, numbers) for layer, runs in enumerate(layers) if len(runs)]
        return []

    def marked(self, file: FileFacts, mark: Mark) -> Runs | None:
        if file.path not in self.notes:
            with self._noting(file):
                return Runs.of(marked_voxels(self, self._case, file, mark).view(np.uint8))
        return None

    def slices(self, image: ImageFacts, cuts: Sequence[Cut]) -> dict[Cut, Array]:
        """In one pass over the stream, which is never held whole. The slower axis comes first."""
        pieces: dict[Cut, list[Array]] = {cut: [] for cut in cuts if 0 <= cut[2] < image.grid.shape[cut[1]]}
        with self._noting(image), self.open(image.path) as volume:
            for slab in volume.slabs():
                for (channel, axis, index), rows in pieces.items():
                    within = index - slab.first_slice if axis == 2 else index
                    if channel == slab.channel and 0 <= within < slab.voxels.shape[2 - axis]:
                        rows.append(slab.voxels.take(within, 2 - axis))
            _verify(volume, image)
            return {cut: np.concatenate(rows) for cut, rows in pieces.items()}
        return {}

    @contextmanager
    def _noting(self, file: FileFacts) -> Iterator[None]:
        try:
            yield
        except _ChangedError:
            self.notes[file.path] = f"{file.path} has changed since the check, so it is not shown."
        except (UnreadableError, OSError, MemoryError):
            self.notes[file.path] = f"{file.path} could not be read again, so it is not shown."


def _verify(volume: Volume, checked: FileFacts) -> None:
    if volume.checksum() != checked.checksum:
        raise _ChangedError


def _renumbered(runs: Runs, path: str, layer: int, numbers: Mapping[SegmentKey, int]) -> Runs:
    values, each = np.unique(runs.values, return_inverse=True)
    return runs.with_values(np.array([numbers.get((path, layer, int(value)), 1) for value in values], np.int32)[each])
