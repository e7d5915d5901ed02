"""What the server asks about a label that was submitted, and the answer. Both sides use these classes."""

from __future__ import annotations

from dataclasses import dataclass, field

CHECKER = "DATASETDOCTOR_CHECKER"  # in the server's environment: a command, and how its environment differs
CHECKED, EMPTY, REMARKS = "checked", "empty", "remarks"  # keys of a label's notes in the datastore


@dataclass(frozen=True)
class Submission:
    image: str
    label: str
    segments: list[tuple[str, int]]  # each name and number that the viewer sent along, in its order
    from_slicer: bool
    classes: dict[str, int]
    spacing: list[float] | None
    work_folder: str  # empty, and there until the answer has been used


@dataclass(frozen=True)
class Judgement:
    faults: list[str] = field(default_factory=list)  # with any, it must not be trained on
    remarks: list[str] = field(default_factory=list)
    repaired: str | None = None  # the file to store in its place
    empty: bool = False
