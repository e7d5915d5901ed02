"""What people decided about a dataset's cases and findings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .options import Word
from .record import FrozenRecord
from .wording import counted, listed

if TYPE_CHECKING:
    from .finding import Finding

REVIEW_PREFIX, REVIEW_FILE = "review-of-", "review.json"
CORRECTED = " (corrected)"  # ends the name of a correction among a plan's checksums


class Status(Word):
    NOT_SEEN = "not-seen"
    GOOD = "good"
    NEEDS_WORK = "needs-work"
    EXCLUDED = "excluded"


class Note(FrozenRecord, frozen=True):
    """Who did something and when, and what they said of it."""

    text: str = ""
    who: str = ""
    when: str = ""  # ISO 8601, with its offset


@dataclass(frozen=True)
class Conflict:
    """A corrected file that cannot be used until a person has chosen."""

    case: str
    file: str | None  # None if the source no longer has it
    rival: bool  # two people corrected it at once; otherwise its source has changed


@dataclass(frozen=True)
class CaseDecision:
    files: tuple[str, ...] = ()
    status: Status = Status.NOT_SEEN
    decided: Note = field(default_factory=Note)  # when it got that status
    notes: tuple[Note, ...] = ()
    corrected: dict[str, Note] = field(default_factory=dict)  # by file, its last save

    def to_dict(self) -> dict[str, object]:
        return {
            "status": str(self.status),
            **signed(self.decided),
            "notes": [{"text": own.text, **signed(own)} for own in self.notes],
            "corrected": [{"file": path, **signed(own)} for path, own in self.corrected.items()],
        }


def signed(note: Note) -> dict[str, str | None]:
    return {"who": note.who or None, "when": note.when or None}


@dataclass(frozen=True)
class Decisions:
    """A review, as it applies to the dataset now."""

    name: str  # of its folder
    cases: dict[str, CaseDecision]  # only those about which something was decided
    conflicts: tuple[Conflict, ...] = ()
    settings: tuple[str, ...] = ()  # the options that it sets
    class_table: bool = False
    absent: int = 0  # cases of which it knows, and the dataset no longer has

    def with_status(self, status: Status) -> list[str]:
        return [id for id, own in self.cases.items() if own.status is status]

    @property
    def corrected(self) -> list[str]:
        return [id for id, own in self.cases.items() if own.corrected]

    def to_dict(self, accepted: Iterable[tuple[Finding, Note]]) -> dict[str, object]:
        return {
            "name": self.name,
            "cases": [{"id": id, **own.to_dict()} for id, own in self.cases.items()],
            "accepted": [
                {"id": own.id, "rule": own.rule, "cases": list(own.cases), "message": str(own.message)}
                | {"note": note.text, **signed(note)}
                for own, note in accepted
            ],
            "settings": list(self.settings),
            "class_table": self.class_table,
        }

    def line(self, accepted: int, *, everything: bool = False) -> str:
        """What it changes."""

        def cases(ids: list[str]) -> str:
            return listed(ids, most=len(ids) if everything else 4)

        excluded, unfinished = self.with_status(Status.EXCLUDED), self.with_status(Status.NEEDS_WORK)
        changes = {
            f"excludes {cases(excluded)}": excluded,
            f"corrects {cases(self.corrected)}": self.corrected,
            f"accepts {counted(accepted, 'finding')}": accepted,
            f"sets {listed(self.settings)}": self.settings,
            "has a class table": self.class_table,
        }
        text = f"{self.name} {'; '.join(own for own, applies in changes.items() if applies) or 'changes nothing'}."
        if unfinished:
            text += f" Marked as needing work, and not excluded: {cases(unfinished)}."
        return text + (f" It also knows {counted(self.absent, 'case')} that the dataset lacks." if self.absent else "")
