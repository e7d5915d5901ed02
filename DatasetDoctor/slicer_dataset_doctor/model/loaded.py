"""Volumes that a front end has loaded, and may have changed."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from .editable import Outcome
from .facts import CaseFacts
from .finding import Finding, Grade
from .grid import Array, Grid
from .header import DeclaredSegment, Header
from .labels import SegmentKey
from .record import FrozenRecord
from .volume import ArrayVolume, Source, Volume

Successors = dict[SegmentKey, SegmentKey | None]  # what a fix made of the segments it touched; None is the background


class LoadedVolume(NamedTuple):
    name: str
    is_label: bool
    image: int | None  # of a label: the place of its image among the loaded volumes
    patient: int | None = None  # the same for all that came from one patient of the DICOM database


BY_HAND = "edited-by-hand"  # in place of a rule


class Change(FrozenRecord, frozen=True):
    """What was done to a case before the export, by a fix or by hand. A review stores it for the change log."""

    rule: str
    file: str | None
    grade: Grade
    problem: str
    done: str
    voxels: int | None
    successors: tuple[tuple[SegmentKey, SegmentKey | None], ...]
    serial: int
    kind: str | None = None  # these three tell its finding from others of the rule
    about: tuple[str, ...] = ()
    count: int | None = None
    priority: tuple[str, ...] = ()  # these two as they were then
    fill: float | None = None


_last_serial = 0


def next_serial() -> int:
    """It orders changes, also those of different runs. Windows' clock ticks too slowly to do so alone."""
    global _last_serial
    _last_serial = max(_last_serial + 1, time.time_ns() // 1000)
    return _last_serial


@dataclass(frozen=True)
class MadeFix:
    """A fix that was applied to a loaded volume. It stays with that volume, for the change log."""

    finding: Finding
    outcome: Outcome
    original: CaseFacts  # before the case's first fix
    successors: Successors
    serial: int = field(default_factory=next_serial)

    @cached_property
    def change(self) -> Change:
        finding, outcome = self.finding, self.outcome
        assert finding.fix
        return Change(
            finding.rule,
            finding.file,
            finding.fix.grade,
            str(finding.message),
            str(finding.edit.done(outcome) if finding.edit else finding.fix.summary),
            finding.fix.voxels,
            tuple(self.successors.items()),
            self.serial,
            finding.kind,
            finding.about,
            finding.count,
            outcome.priority,
            outcome.fill,
        )


@dataclass(frozen=True)
class VolumeData:
    """The arrays may be views of a viewer's own memory: never write to them."""

    grid: Grid
    channels: list[Array]  # [k, j, i]; a segmentation's layers
    segments: tuple[DeclaredSegment, ...] = ()
    from_slicer: bool = False
    fixes: tuple[MadeFix, ...] = ()

    @classmethod
    def of(cls, header: Header, channels: list[Array], grid: Grid) -> VolumeData:
        """In Slicer's oldest files a segment has no value, and is all that is set in its layer."""
        whole = {own.layer for own in header.segments if own.value is None}
        channels = [(voxels != 0).astype(np.uint8) if n in whole else voxels for n, voxels in enumerate(channels)]
        segments = tuple(replace(own, value=1) if own.value is None else own for own in header.segments)
        return cls(grid, channels, segments, header.from_slicer)

    @property
    def header(self) -> Header:
        count, dtype = len(self.channels), self.channels[0].dtype.name
        axes = (count, *self.grid.shape) if count > 1 else self.grid.shape
        return Header(self.grid, dtype, axes, count, from_slicer=self.from_slicer, segments=self.segments)

    def open(self) -> ArrayVolume:
        return ArrayVolume(self.header, self.channels)

    def moved(self, matrix: Array) -> VolumeData:
        return replace(self, grid=Grid.of(self.grid.shape, matrix @ self.grid.affine))

    def reversed_slices(self) -> VolumeData:
        """The same voxels in the same places, with the other handedness."""
        turn = np.diag([1.0, 1, -1, 1])
        turn[2, 3] = self.grid.shape[2] - 1
        grid = Grid.of(self.grid.shape, self.grid.affine @ turn)
        return replace(self, grid=grid, channels=[voxels[::-1] for voxels in self.channels])


class Handle(Protocol):
    """Stands in for one file of a dataset."""

    @property
    def fixes(self) -> tuple[MadeFix, ...]: ...

    def open(self) -> Volume: ...

    def file(self) -> Path | None:
        """The file that holds exactly what `open` gives, if there is one."""


@dataclass(frozen=True)
class Stored:
    """The handle of a volume that is as its source has it."""

    source: Source
    path: str
    fixes: tuple[MadeFix, ...] = ()

    def open(self) -> Volume:
        return self.source.open(self.path)

    def file(self) -> Path | None:
        return self.source.file(self.path)
