"""What a second opinion says of the labels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .assumption import Assumption
from .grid import Index, Point
from .options import Word

DISPUTED = "label-disputed"


class Fault(Word):
    """What is wrong with a structure, if the other opinion is right."""

    UNDRAWN = "undrawn"
    NOT_THERE = "not-there"
    MISSING_PIECE = "missing-piece"
    LEAK = "leak"
    WRONG_CLASS = "wrong-class"
    TOO_TIGHT = "too-tight"
    TOO_GENEROUS = "too-generous"
    SHIFTED = "shifted"


class Difference(Word):
    """How voxels of one structure differ between the label and the other opinion."""

    MISSING = "missing"  # the label has background there
    EXTRA = "extra"  # the other opinion has
    LOST = "lost"  # the label gives them to another structure
    TAKEN = "taken"  # the other opinion does


@dataclass(frozen=True)
class Dispute:
    fault: Fault
    structure: str
    difference: Difference
    partner: str | None  # the other structure, where voxels are lost or taken
    millilitres: float
    file: str
    voxel: Index  # in that file
    ras: Point
    suspicion: float
    clear: bool  # enough for a finding

    @property
    def structures(self) -> tuple[str, ...]:
        """The one that is drawn there comes first."""
        both = (self.structure, self.partner) if self.partner else (self.structure,)
        return both[::-1] if self.difference is Difference.LOST else both

    @property
    def statement(self) -> str:
        names = [f'"{name}"' for name in self.structures]
        volume = f"{self.millilitres:,.0f} mL" if self.millilitres >= 10 else f"{self.millilitres:.2g} mL"
        return _STATEMENTS[self.fault].format(*names, volume=volume, voxel=",".join(map(str, self.voxel)))


_STATEMENTS = {
    Fault.UNDRAWN: "{0} is not drawn, but the other opinion has {volume} of it, around voxel {voxel}.",
    Fault.NOT_THERE: "{0} is drawn ({volume}, around voxel {voxel}), but the other opinion has none.",
    Fault.MISSING_PIECE: "A piece of {0} seems to be missing: {volume} around voxel {voxel}.",
    Fault.LEAK: "{0} seems to leak: {volume} too much around voxel {voxel}.",
    Fault.WRONG_CLASS: "{volume} around voxel {voxel} is drawn as {0}, but seems to be {1}.",
    Fault.TOO_TIGHT: "{0} seems to be drawn too tightly: {volume} too little in all, as at voxel {voxel}.",
    Fault.TOO_GENEROUS: "{0} seems to be drawn too generously: {volume} too much in all, as at voxel {voxel}.",
    Fault.SHIFTED: "{0} seems to lie beside its place: {volume} differ, as at voxel {voxel}.",
}


@dataclass(frozen=True)
class Agreement:
    dice: float
    surface_mm: float | None  # the 95th percentile; None unless both opinions have the structure

    def to_dict(self) -> dict[str, Any]:
        return {"dice": round(self.dice, 4), "surface_mm": self.surface_mm and round(self.surface_mm, 2)}


@dataclass(frozen=True)
class CaseOpinion:
    """The other opinion of one case. The attributes that its JSON form shows are public."""

    case: str
    suspicion: float | None = None  # from 0 to 1; a clear outlier has 0.5 or more
    classes: dict[str, Agreement] = field(default_factory=dict)
    disputes: tuple[Dispute, ...] = ()  # the worst, and then any other clear ones
    not_checked: str | None = None  # why, if the case could not be judged

    @property
    def voxel(self) -> Index | None:
        return self.disputes[0].voxel if self.disputes else None

    @property
    def message(self) -> str | None:
        return self.disputes[0].statement if self.disputes else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "case": self.case,
            "suspicion": self.suspicion and round(self.suspicion, 4),
            "voxel": self.voxel and list(self.voxel),
            "classes": {name: own.to_dict() for name, own in self.classes.items()},
            "message": self.message,
            "not_checked": self.not_checked and str(self.not_checked),
        }


@dataclass(frozen=True)
class Judgement:
    origin: str  # where the other opinion comes from, in a sentence
    cases: tuple[CaseOpinion, ...]  # the worst first
    usual: dict[str, Agreement]  # each class's medians
    not_checked: tuple[str, ...]
    assumptions: tuple[Assumption, ...] = ()

    @property
    def suspicions(self) -> dict[str, float]:
        return {own.case: own.suspicion for own in self.cases if own.suspicion is not None}


NO_JUDGEMENT = Judgement("", (), {}, ())
