"""Tells which case, file and finding of today a review means. Names change, so the content comes first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import xxhash

from ..model.facts import CaseFacts, FileFacts
from ..model.finding import Finding
from ..model.grouping import group_by
from ..model.review import Note
from .records import Acceptance, Correction, ReviewedCase


def _digest(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(parts).encode())


def _placed_voxels(file: FileFacts) -> tuple[object, ...]:
    return file.digest, file.header.grid.shape, [round(x, 3) + 0.0 for x in file.header.grid.rows]


@dataclass(frozen=True)
class SourceCase:
    """A case as its own files have it, under its real names even where the session hides them."""

    facts: CaseFacts
    id: str
    paths: dict[str, str]  # from the real path to the session's

    @cached_property
    def scan(self) -> str:
        return next((file.digest for file in self.facts.files), "")

    def content(self, path: str) -> str:
        file = self.facts.file(self.paths[path])
        names = [(own.layer, own.value, own.name) for own in file.header.segments] if file else []
        return _digest(file and _placed_voxels(file), names)

    @property
    def all_content(self) -> str:
        return _digest(sorted(map(self.content, self.paths)))

    @property
    def drawn_on(self) -> str:
        """A case without a scan has only its label, whose changes are noticed by themselves."""
        return _digest([_placed_voxels(image) for image in self.facts.images[:1]])

    def state_of(self, path: str) -> tuple[str, str]:
        """What a correction of the file depends on."""
        return self.content(path), self.drawn_on

    def path_of(self, correction: Correction, taken: Iterable[str]) -> str | None:
        """Its file's real path today."""
        if correction.path in self.paths:
            return correction.path
        free = sorted(self.paths.keys() - {*taken})
        same = [path for path in free if self.content(path) == correction.source]
        same = [path for path in same if _name(path) == _name(correction.path)] if len(same) > 1 else same
        labels = [path for path in free if (self.paths[path],) == self.facts.label_paths]
        was_label = any(own.file.endswith(".seg.nrrd") for own in correction.versions)
        return same[0] if len(same) == 1 else labels[0] if labels and was_label else None


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def match_cases(entries: Sequence[ReviewedCase], cases: Sequence[SourceCase]) -> dict[str, ReviewedCase]:
    """By the session's id. A case that was renumbered takes its decisions along."""
    by_id, by_scan = {case.id: case for case in cases}, group_by(cases, lambda case: case.scan)

    def unchanged(entry: ReviewedCase) -> SourceCase | None:
        return case if (case := by_id.get(entry.id)) and case.scan == entry.scan else None

    def renamed(entry: ReviewedCase) -> SourceCase | None:
        same_scan = by_scan.get(entry.scan, [])
        if len(same_scan) == 1:
            return same_scan[0] if entry.unique and entry.scan else None
        # Only its label tells it from a case with the same scan.
        alike = [case for case in same_scan if case.all_content == entry.judged]
        return alike[0] if len(alike) == 1 else None

    def replaced(entry: ReviewedCase) -> SourceCase | None:
        return case if (case := by_id.get(entry.id)) and case.paths.keys() & entry.files else None

    matched: dict[str, ReviewedCase] = {}
    for find in (unchanged, renamed, replaced):
        left = []
        for entry in entries:
            if (case := find(entry)) and case.facts.id not in matched:
                matched[case.facts.id] = entry
            else:
                left.append(entry)
        entries = left
    return matched


def fault_of(finding: Finding, cases: Mapping[str, CaseFacts]) -> str | None:
    """Like its id, but the same under any names. None where only names tell it from others."""
    facts = [cases[id] for id in finding.cases if id in cases]
    files = [file for case in facts for file in case.files]
    files = [file for file in files if file.path == finding.file] or files
    data = sorted(ascii(_placed_voxels(file)) for file in files)
    return _digest(finding.rule, finding.kind, finding.count, finding.voxel, len(finding.about), data) if data else None


def match_findings(
    accepted: Mapping[str, Acceptance], findings: Sequence[Finding], cases: Mapping[str, CaseFacts]
) -> dict[str, tuple[str, Note]]:
    """By its id today, each accepted finding's stored id and its note."""
    rules = {own.rule for own in accepted.values()}
    faults = {own.id: fault_of(own, cases) for own in findings if own.rule in rules}
    times, stored = Counter(faults.values()), {own.fault: id for id, own in accepted.items() if own.fault}
    ids = {
        id: id if id in accepted else stored.get(own or "") if times[own] == 1 else None for id, own in faults.items()
    }
    return {id: (known, accepted[known].note) for id, known in ids.items() if known}
