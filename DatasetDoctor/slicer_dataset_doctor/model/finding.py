"""Findings and their fixes. Both are data: every output is a rendering of them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from .facts import FileFacts, Spot
from .grid import Grid, Index, Point
from .labels import SegmentKey


class _Word(str, Enum):
    """An enumeration whose members compare and print as their text."""

    def __str__(self) -> str:
        return str(self.value)


class Severity(_Word):
    ERROR = "error"  # training fails or learns something false
    WARNING = "warning"  # probably wrong
    INFO = "info"


class Grade(_Word):
    SAFE = "safe"  # no meaningful voxel changes its class, value or place in the patient
    LOSSY = "lossy"  # some do
    MANUAL = "manual"  # only a person can know


class Action(_Word):
    """What a fix does."""

    SET_GRID = "set-grid"  # give files the fix's grids; no voxel changes
    RESAMPLE = "resample"  # to the fix's grid, or else to the image's
    FILL = "fill"  # an image's non-finite voxels
    PLACE = "place"  # pad, cut or reorder to the image's grid
    RELABEL = "relabel"  # one whole-numbered class for each voxel, by the class map and the fix's remap
    ERASE = "erase"  # make the marked voxels background
    REWRITE = "rewrite"  # only the file's form changes
    RELIST = "relist"  # only the datalist changes


class Marked(_Word):
    NON_FINITE = "non-finite"
    FRACTIONS = "fractions"
    SEGMENTS = "parts"
    OVERLAPS = "overlaps"
    OUTSIDE = "outside"
    ISLANDS = "islands"


@dataclass(frozen=True)
class Mark:
    """Which voxels of a finding's file are at fault, for a viewer to paint."""

    what: Marked
    segments: tuple[SegmentKey, ...] = ()
    seeds: tuple[Index, ...] = ()  # one voxel of each island


@dataclass(frozen=True)
class Fix:
    """A cure. A manual one has an action only where there is a likely cure for a person to confirm."""

    grade: Grade
    summary: str
    action: Action | None = None
    voxels: int | None = None  # how many it changes
    grids: tuple[tuple[str, Grid], ...] = ()  # the files that SET_GRID or RESAMPLE puts on a new grid
    remap: tuple[tuple[SegmentKey, str], ...] = ()  # structures that take another class than the map gives them


def safe(action: Action, summary: str, voxels: int | None = None, grids: dict[str, Grid] | None = None) -> Fix:
    return Fix(Grade.SAFE, summary, action, voxels, tuple((grids or {}).items()))


def lossy(action: Action, summary: str, voxels: int, grids: dict[str, Grid] | None = None) -> Fix:
    return Fix(Grade.LOSSY, summary, action, voxels, tuple((grids or {}).items()))


def manual(summary: str, action: Action | None = None, grids: dict[str, Grid] | None = None) -> Fix:
    return Fix(Grade.MANUAL, summary, action, None, tuple((grids or {}).items()))


@dataclass(frozen=True)
class Finding:
    """One fault. The attributes that its JSON form shows are public; the rest are private.

    A rule fills in what it knows, and its id, rule, severity and case are added for it.
    """

    message: str
    fix: Fix | None = None
    consequence: str | None = None
    file: str | None = None
    count: int | None = None
    voxel: Index | None = None
    ras: Point | None = None
    cases: tuple[str, ...] = ()
    severity: Severity | None = None
    kind: str | None = None  # tells apart the forms that one rule's fault takes
    rule: str = ""
    id: str = ""
    about: tuple[str, ...] = ()  # the classes, or whatever else sets it apart within its file
    mark: Mark | None = None
    of_setting: bool = False  # the files are sound, so `clean` leaves no case out for it

    @classmethod
    def at(cls, file: FileFacts, spot: Spot | None, message: str, fix: Fix | None, **more: Any) -> Finding:
        if spot is None:
            return cls(message, fix, file=file.path, **more)
        ras = file.grid.ras(spot.voxel) if file.placed else None
        return cls(message, fix, file=file.path, count=spot.count, voxel=spot.voxel, ras=ras, **more)


@dataclass(frozen=True)
class NotChecked:
    """A rule that could not run. It has not passed."""

    rule: str
    reason: str
