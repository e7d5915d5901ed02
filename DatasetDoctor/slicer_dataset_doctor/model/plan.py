"""The plan: all that `clean` will do, as data that can be shown, saved, edited and applied later."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from .dataset import Split
from .finding import Action, Finding, Grade, Mark, Severity, manual
from .grid import Grid, Point
from .labels import SegmentKey

PLAN_VERSION = 1
TARGETS = ("monailabel", "decathlon", "nnunet")


@dataclass
class PlannedClass:
    key: str  # what segments and the priority refer to
    name: str
    value: int  # two classes with one value are merged, and 0 drops a class
    source_value: int | None = None
    color: Point | None = None
    terminology: str | None = None
    ignore: bool = False


@dataclass
class PlannedRegion:
    name: str
    classes: list[str]
    predicted_as: str | None  # its entry in nnU-Net's regions_class_order


@dataclass
class PlannedFix:
    rule: str
    problem: str
    grade: Grade
    summary: str
    apply: bool
    required: bool = True  # the case is left out unless it is applied
    file: str | None = None
    voxels: int | None = None
    action: Action | None = None
    grids: dict[str, Grid] = field(default_factory=dict)
    remap: list[tuple[SegmentKey, str]] = field(default_factory=list)
    erase: Mark | None = None

    @classmethod
    def of(cls, finding: Finding) -> PlannedFix:
        fix = finding.fix or manual("")
        safe = fix.grade is Grade.SAFE
        return cls(
            finding.rule,
            finding.message,
            fix.grade,
            fix.summary,
            apply=safe,
            required=safe or finding.severity is Severity.ERROR,
            file=finding.file,
            voxels=fix.voxels,
            action=fix.action,
            grids=dict(fix.grids),
            remap=list(fix.remap),
            erase=finding.mark if fix.action is Action.ERASE else None,
        )


@dataclass
class PlannedSegment:
    file: str
    layer: int
    value: int
    name: str | None
    voxels: int
    to: str | None  # a class's key, or the background

    @property
    def key(self) -> SegmentKey:
        return self.file, self.layer, self.value


@dataclass
class PlannedCase:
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

    def class_of(self, segment: PlannedSegment) -> str | None:
        remapped = (to for fix in self.applied for key, to in fix.remap if key == segment.key)
        return next(remapped, segment.to)

    @property
    def blocking(self) -> list[PlannedFix]:
        return [fix for fix in self.fixes if fix.required and not fix.apply]

    @property
    def kept(self) -> bool:
        return self.include and bool(self.images) and not self.blocking

    @property
    def trained(self) -> bool:
        return self.kept and bool(self.labels) and self.split in (Split.TRAINING, Split.VALIDATION)


@dataclass
class Plan:
    version: int
    to: Literal["monailabel", "decathlon", "nnunet"]
    file_format: Literal["nii.gz", "nrrd"]
    classes: list[PlannedClass]
    priority: list[str]  # where structures overlap, the first wins
    cases: list[PlannedCase]
    source: dict[str, str | None]  # each file's checksum, or None if it cannot be read
    fill: float | None = None
    regions: list[PlannedRegion] = field(default_factory=list)
    dataset_fixes: list[PlannedFix] = field(default_factory=list)  # follow from the above; for reading only
    settings: dict[str, Any] = field(default_factory=dict)  # the options that the source was read with
    hidden: bool = False  # its ids, paths and names are the stand-ins of --hide-names

    @property
    def output_classes(self) -> list[PlannedClass]:
        """One for each value above 0, in order."""
        by_value = {entry.value: entry for entry in reversed(self.classes) if entry.value}
        return [by_value[value] for value in sorted(by_value)]

    @property
    def values(self) -> dict[str | None, int]:
        """The output value of each class key."""
        return {None: 0, **{entry.key: entry.value for entry in self.classes}}
