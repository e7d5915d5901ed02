"""The form of review.json. Paths of the source start at the dataset's root."""

from __future__ import annotations

from typing import Annotated, Any

from msgspec import Meta, field

from ..model.loaded import Change
from ..model.record import FrozenRecord, Record
from ..model.review import Note, Status
from ..repair.class_table import ClassTable

REVIEW_VERSION = 1
SOURCE = 0  # the number of the version that is the source's own file

# A review may come from a stranger, and must not point outside its folder.
_OwnFile = Annotated[str, Meta(pattern=r"^labels/\w[\w.-]*/\w[\w.-]*\.nrrd$")]


class Version(FrozenRecord, frozen=True):
    file: _OwnFile
    saved: Note
    changes: tuple[Change, ...]  # all since the source
    made_on: tuple[str, str]  # the content of that source, and of its scan
    from_slicer: bool = True  # false for a plain label map, whose unnamed values are its classes
    declared: bool = True  # false if its segments were only made up for Slicer


class Correction(Record):
    """The versions of one file. None is ever deleted."""

    path: str
    source: str  # the content that was last corrected, by which the file is known under another name
    versions: list[Version] = field(default_factory=list)
    current: int = SOURCE  # counted from 1
    rival: int | None = None  # the version that someone else saved while the current one was being made

    def __post_init__(self) -> None:
        if not all(0 <= number <= len(self.versions) for number in (self.current, self.rival or 0)):
            raise ValueError("A correction names a version that it does not have")


class ReviewedCase(Record, omit_defaults=True):
    id: str
    scan: str  # its content, by which it is known under another id
    files: list[str]
    unique: bool = True  # no other case had that content
    status: Status = Status.NOT_SEEN
    decided: Note = Note()
    judged: str = ""  # the content of all its source files, when it got its status
    notes: list[Note] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)


class Acceptance(FrozenRecord, frozen=True):
    rule: str
    cases: tuple[str, ...]
    note: Note
    fault: str | None = None  # tells the finding without any name


class Review(Record):
    version: int = REVIEW_VERSION
    dataset: str = ""  # its folder, seen from the review's
    samples: dict[str, str] = field(default_factory=dict)  # of a few of its files, to know it after a move
    moved: bool = False  # here, from a folder that could not be written and has an older state
    settings: dict[str, Any] = field(default_factory=dict)
    classes: ClassTable | None = None
    accepted: dict[str, Acceptance] = field(default_factory=dict)  # by the finding's id
    cases: list[ReviewedCase] = field(default_factory=list)
