"""Findings and their fixes. Both are data: every output is a rendering of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .edits import Edit
from .facts import FileFacts, Spot
from .grid import Index, Point
from .mark import Mark
from .options import Word
from .review import Conflict
from .wording import counted, listed


class Severity(Word):
    ERROR = "error"  # training fails or learns something false
    WARNING = "warning"  # probably wrong
    INFO = "info"


class Grade(Word):
    SAFE = "safe"  # no meaningful voxel changes its class, value or place in the patient
    LOSSY = "lossy"  # some do
    MANUAL = "manual"  # only a person can know


@dataclass(frozen=True)
class Fix:
    """A cure. A manual one has an edit only where there is a likely cure for a person to confirm."""

    grade: Grade
    summary: str
    edit: Edit | None = field(default=None, hash=False)
    voxels: int | None = None  # how many it changes


def safe(edit: Edit, summary: str, voxels: int | None = None) -> Fix:
    return Fix(Grade.SAFE, summary, edit, voxels)


def lossy(edit: Edit, summary: str, voxels: int) -> Fix:
    return Fix(Grade.LOSSY, summary, edit, voxels)


def manual(summary: str, edit: Edit | None = None) -> Fix:
    return Fix(Grade.MANUAL, summary, edit)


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
    same: tuple[tuple[str, str], ...] = ()  # classes, each with a name that may be another for it; for --same
    asks_for_a_file: bool = False  # of several rivals; for --prefer
    conflict: Conflict | None = None  # in the review
    mark: Mark | None = None
    of_setting: bool = False  # the files are sound, so `clean` leaves no case out for it
    observed: bool = False  # in a run of a real trainer

    @property
    def edit(self) -> Edit | None:
        return self.fix.edit if self.fix else None

    @property
    def grade(self) -> Grade | None:
        return self.fix.grade if self.fix else None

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


def tally(findings: Sequence[Finding], cases: int) -> str:
    errors, warnings, notes = (sum(finding.severity is severity for finding in findings) for severity in Severity)
    faulty = {id for finding in findings if finding.severity is Severity.ERROR for id in finding.cases}
    parts = [counted(errors, "error") if errors else "No errors"]
    parts += [counted(count, noun) for count, noun in ((warnings, "warning"), (notes, "note")) if count]
    if faulty and cases > 1:
        return f"{listed(parts)}; the errors concern {len(faulty):,} of {cases:,} cases."
    return f"{listed(parts)} in {counted(cases, 'case')}."
