"""The plan: all that `clean` will do, as data that can be shown, saved, edited and applied later."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from msgspec import field

from .dataset import Split
from .editable import Outcome
from .edits import Edit, Ignore, Remap
from .export_notes import ExportSettings
from .facts import CaseFacts
from .finding import Finding, Grade, Severity, manual
from .grid import Point
from .labels import SegmentKey
from .options import FileFormat, OutputLayout
from .record import Record

PLAN_VERSION = 2


class PlannedClass(Record):
    key: str  # what segments and the priority refer to
    name: str
    value: int  # two classes with one value are merged, and 0 drops a class
    source_value: int | None = None
    color: Point | None = None
    terminology: str | None = None
    ignore: bool = False
    other_names: tuple[str, ...] = ()  # by --same


class PlannedRegion(Record):
    name: str
    classes: list[str]
    predicted_as: str | None  # its entry in nnU-Net's regions_class_order


class PlannedFix(Record):
    rule: str
    problem: str
    grade: Grade
    summary: str
    apply: bool
    required: bool = True  # the case is left out unless it is applied
    file: str | None = None
    voxels: int | None = None
    edit: Edit | None = None
    finding: str = ""  # its id
    done: str = ""  # in the log only

    @classmethod
    def of(cls, finding: Finding) -> PlannedFix:
        fix = finding.fix or manual("")
        safe = fix.grade is Grade.SAFE
        required = safe or finding.severity is Severity.ERROR
        problem, file = finding.message, finding.file
        return cls(
            finding.rule, problem, fix.grade, fix.summary, safe, required, file, fix.voxels, fix.edit, finding.id
        )


class PlannedSegment(Record):
    file: str
    layer: int
    value: int
    name: str | None
    voxels: int
    to: str | None  # a class's key, or the background

    @property
    def key(self) -> SegmentKey:
        return self.file, self.layer, self.value


class PlannedCase(Record):
    id: str
    images: list[str]
    labels: list[str]
    split: Split
    fold: int | None = None
    include: bool = True
    fixes: list[PlannedFix] = field(default_factory=list)
    segments: list[PlannedSegment] = field(default_factory=list)

    @property
    def applied(self) -> list[PlannedFix]:
        return [fix for fix in self.fixes if fix.apply]

    @property
    def classes(self) -> dict[SegmentKey, str | None]:
        """Each segment's class, once the fixes are applied."""
        remapped = (pair for fix in self.applied if isinstance(fix.edit, Remap) for pair in fix.edit.remap)
        return {segment.key: segment.to for segment in self.segments} | dict(remapped)

    @property
    def undrawn(self) -> set[str]:
        """The classes that nobody looked for, whatever becomes of them."""
        return {key for fix in self.fixes if isinstance(fix.edit, Ignore) for key in fix.edit.classes}

    @property
    def blocking(self) -> list[PlannedFix]:
        return [fix for fix in self.fixes if fix.required and not fix.apply]

    @property
    def kept(self) -> bool:
        return self.include and bool(self.images) and not self.blocking

    @property
    def trained(self) -> bool:
        return self.kept and bool(self.labels) and self.split in (Split.TRAINING, Split.VALIDATION)


class Plan(Record):
    version: int
    to: OutputLayout
    file_format: FileFormat
    classes: list[PlannedClass]
    priority: list[str]  # where structures overlap, the first wins
    cases: list[PlannedCase]
    source: dict[str, str | None]  # each file's checksum, or None if it cannot be read
    fill: float | None = None
    regions: list[PlannedRegion] = field(default_factory=list)
    dataset_fixes: list[PlannedFix] = field(default_factory=list)  # follow from the above; for reading only
    settings: dict[str, Any] = field(default_factory=dict)  # the options that the source was read with
    hidden: bool = False  # its ids, paths and names are the stand-ins of --hide-names
    shaped_by: ExportSettings | None = None  # for the copy's notes, so that it is the same with and without the plan

    @property
    def kept(self) -> list[PlannedCase]:
        return [case for case in self.cases if case.kept]

    @property
    def left_out(self) -> list[PlannedCase]:
        return [case for case in self.cases if not case.kept]

    @property
    def output_classes(self) -> list[PlannedClass]:
        """One for each value above 0, in order."""
        by_value = {entry.value: entry for entry in reversed(self.classes) if entry.value}
        return [by_value[value] for value in sorted(by_value)]

    @property
    def values(self) -> dict[str | None, int]:
        """The output value of each class key."""
        return {None: 0, **{entry.key: entry.value for entry in self.classes}}

    def outcomes(self) -> Callable[[CaseFacts, dict[SegmentKey, str | None]], Outcome]:
        """For a case whose segments have these classes."""
        values, names = self.values, {entry.value: entry.name for entry in self.output_classes}
        # A class that is dropped wins nothing, and merged classes share the better rank.
        ranks = {values[key]: rank for rank, key in reversed(list(enumerate(self.priority)))} | {0: len(self.priority)}
        priority = tuple(sorted(self.priority, key=lambda key: ranks[values[key]]))
        named = {entry.key: names[entry.value] for entry in self.classes if entry.value}
        ignore = next((entry.value for entry in self.classes if entry.ignore), 0)
        around = self.regions_around
        return lambda facts, classes: Outcome(facts, classes, named, values, priority, self.fill, ignore, around)

    @property
    def regions_around(self) -> dict[str, tuple[str, ...]]:
        """For each class, those whose regions hold it, the smallest first."""
        regions = sorted(self.regions, key=lambda region: len(region.classes))
        return {
            key: tuple(
                own.predicted_as
                for own in regions
                if key in own.classes and own.predicted_as and own.predicted_as != key
            )
            for key in {key for region in regions for key in region.classes}
        }

    def segments_by_class(self) -> dict[str | None, list[tuple[str, PlannedSegment]]]:
        """Each with the id of its case."""
        found = defaultdict(list)
        for case in self.cases:
            for segment in case.segments:
                found[segment.to].append((case.id, segment))
        return found
