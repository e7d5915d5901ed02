"""The structures of an RTSTRUCT or SEG, held as runs and laid out in layers as Slicer lays out a segmentation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ...model import limits
from ...model.errors import TooLargeError
from ...model.grid import Grid, Point
from ...model.header import DeclaredSegment, Flaw, Header
from ...model.labels import default_name, tidy_name
from ...model.runs import Runs, narrowest_type
from ...model.volume import SLAB_BYTES, Slab, Volume
from ..streams import file_checksum


@dataclass(frozen=True)
class Structure:
    number: int
    name: str
    runs: Runs
    color: Point | None = None
    terminology: str | None = None


@dataclass
class Drawing:
    grid: Grid
    structures: list[Structure] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)


def name_of(stated: object, number: int) -> str:
    text = "\\".join(map(str, stated)) if isinstance(stated, Sequence) and not isinstance(stated, str) else stated
    return tidy_name(str(text or "")) or default_name(number)


def refuse_many(structures: Sequence[object]) -> None:
    if len(structures) > limits.SEGMENTS:
        raise TooLargeError(f"It declares {len(structures):,} structures; the limit is {limits.SEGMENTS:,}.")


class DrawnVolume(Volume):
    """It is read when first asked, so that its checksum alone is cheap."""

    def __init__(self, path: Path, read: Callable[[], Drawing]) -> None:
        self._path, self._read = path, read

    @cached_property
    def _content(self) -> tuple[Header, list[Runs]]:
        drawing = self._read()
        shape, values = drawing.grid.shape, [own.number for own in drawing.structures]
        if len(set(values)) < len(values) or not all(0 < value < 2**31 for value in values):
            values = list(range(1, len(values) + 1))
        dtype = np.dtype(narrowest_type(values or [1]))
        empty = Runs(shape, np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, dtype))
        layers, segments = [empty], []
        for own, value in zip(drawing.structures, values):
            number = next((n for n, layer in enumerate(layers) if not _meet(layer, own.runs)), len(layers))
            layers += [empty] * (number == len(layers))
            layers[number] = _with(layers[number], own.runs, value)
            segments.append(DeclaredSegment(number, value, own.name, own.color, own.terminology))
        header = Header(
            drawing.grid,
            dtype.name,
            shape,
            len(layers),
            from_slicer=True,
            segments=tuple(segments),
            flaws=tuple(drawing.flaws),
        )
        return header, layers

    @property
    def header(self) -> Header:  # type: ignore[override]
        return self._content[0]

    def as_runs(self) -> list[Runs]:
        return list(self._content[1])

    def slabs(self) -> Iterator[Slab]:
        width, height, depth = self.header.grid.shape
        step = max(1, SLAB_BYTES // (width * height))
        for channel, runs in enumerate(self.as_runs()):
            for k in range(0, depth, step):
                start, slices = k * width * height, min(step, depth - k)
                own = slice(*runs.starts.searchsorted((start, start + slices * width * height)))
                part = Runs((width, height, slices), runs.starts[own] - start, runs.lengths[own], runs.values[own])
                yield Slab(channel, k, part.dense())

    def checksum(self) -> str:
        return file_checksum(self._path)

    def close(self) -> None:
        vars(self).pop("_content", None)


def _meet(layer: Runs, other: Runs) -> bool:
    begun = layer.starts.searchsorted(other.stops)
    return bool((begun > layer.stops.searchsorted(other.starts, "right")).any())


def _with(layer: Runs, other: Runs, value: int) -> Runs:
    at = layer.starts.searchsorted(other.starts)
    starts, lengths = np.insert(layer.starts, at, other.starts), np.insert(layer.lengths, at, other.lengths)
    return Runs(layer.shape, starts, lengths, np.insert(layer.values, at, value))
