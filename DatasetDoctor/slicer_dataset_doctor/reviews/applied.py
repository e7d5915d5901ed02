"""What a stored review means for the dataset as it is now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec import structs

from ..model.loaded import BY_HAND, Change
from ..model.review import CaseDecision, Conflict, Note, Status
from .matching import SourceCase
from .records import Correction, ReviewedCase, Version


@dataclass(frozen=True)
class AppliedCase:
    source: SourceCase
    entry: ReviewedCase
    hidden: bool  # whatever a person typed may hold a name

    @property
    def corrections(self) -> Iterator[tuple[str | None, Correction]]:
        """Each with its file's real path today, if there is such a file."""
        taken = {own.path for own in self.entry.corrections}
        for correction in self.entry.corrections:
            yield (path := self.source.path_of(correction, taken)), correction
            taken.add(path or "")

    def correction_of(self, path: str) -> Correction | None:
        """For one of the session's paths."""
        return next((own for real, own in self.corrections if real and self.source.paths[real] == path), None)

    @property
    def in_use(self) -> dict[str, Correction]:
        """Those that stand in for files, by the session's paths."""
        return {self.source.paths[path]: own for path, own in self.corrections if path and own.current}

    @property
    def versions(self) -> dict[str, Version]:
        return {path: own.versions[own.current - 1] for path, own in self.in_use.items()}

    @property
    def conflicts(self) -> Iterator[Conflict]:
        for path, own in self.corrections:
            now = path and self.source.state_of(path)
            if own.rival is not None or (own.current and own.versions[own.current - 1].made_on != now):
                yield Conflict(self.source.facts.id, path and self.source.paths[path], own.rival is not None)

    @property
    def changes(self) -> list[Change]:
        """In their order. A fix that changed several files is stored with each."""
        paths = {own.path: self.source.paths[path] for path, own in self.corrections if path} | self.source.paths
        made = {change.serial: change for version in self.versions.values() for change in version.changes}
        return [self._as_of_today(made[serial], paths) for serial in sorted(made)]

    def _as_of_today(self, change: Change, paths: Mapping[str, str]) -> Change:
        moved = ((old, new) for old, new in change.successors if old[0] in paths and (not new or new[0] in paths))
        successors = tuple(((paths[old[0]], *old[1:]), new and (paths[new[0]], *new[1:])) for old, new in moved)
        change = structs.replace(change, file=paths.get(change.file or ""), successors=successors)
        done = "Edited by hand." if change.rule == BY_HAND else "Fixed in the review."
        return structs.replace(change, problem="", done=done, priority=()) if self.hidden else change

    @property
    def decision(self) -> CaseDecision:
        entry, files = self.entry, self.source.facts.paths
        corrected = {path: self.shown(version.saved) for path, version in self.versions.items()}
        notes = () if self.hidden else tuple(entry.notes)
        if entry.status is Status.GOOD and entry.judged != self.source.all_content:
            return CaseDecision(files, notes=notes, corrected=corrected)  # nobody has seen what it is now
        return CaseDecision(files, entry.status, self.shown(entry.decided), notes, corrected)

    def shown(self, note: Note) -> Note:
        return Note() if self.hidden else note
