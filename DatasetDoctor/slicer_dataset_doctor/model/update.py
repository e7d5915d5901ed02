"""What `clean --update` did to an earlier copy, or would do."""

from __future__ import annotations

from msgspec import field

from .record import Record


class Conflict(Record):
    """A case that changed both in the source and in the copy. Paths start at the copy."""

    case: str
    copy_label: str  # in use until the question is answered
    source_label: str | None  # None if the source has none
    scan_changed: bool


class SetAside(Record):
    path: str
    to: str
    reason: str


class Update(Record):
    """The first seven hold the ids of cases."""

    added: list[str] = field(default_factory=list)
    rewritten: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # their labels were corrected or submitted in the copy
    renumbered: list[str] = field(default_factory=list)  # such labels, given the classes' new values
    refolded: list[str] = field(default_factory=list)  # their fold has another number
    conflicts: list[Conflict] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    other_files: int = 0  # that someone else put there, and that stay
