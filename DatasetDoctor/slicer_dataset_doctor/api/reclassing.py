"""Gives the loaded labels of all cases the names and values of a class table, as one step."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from ..model.editable import BlockedError, Outcome
from ..model.edits import Reclass, Renumber
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.facts import CaseFacts
from ..model.finding import Finding, Grade, Severity, lossy, safe
from ..model.labels import LabelClass, Mismatch, SegmentKey, name_for_value
from ..model.loaded import MadeFix, Successors, VolumeData
from ..model.plan import PlannedClass
from ..model.wording import counted, listed
from ..repair.class_steps import all_steps, steps_in
from ..repair.class_table import ClassTable
from ..repair.engine import apply_edits
from ..repair.in_place import reclassed_volumes
from .session import Session

_SETTLED = (None, Mismatch.OTHER_VALUE, Mismatch.FULL_SCALE, Mismatch.UNNAMED)
_OF_ALL_VALUES = (Mismatch.SHIFTED, Mismatch.UNNAMED_UNKNOWN)  # any new value would bury the evidence
_SPECK_VOXELS = 32


def can_reclass(session: Session) -> bool:
    """A folder's files stay as they are, and typed classes cannot state nnU-Net's regions or its ignore label."""
    classes = session.diagnosis.expected.classes
    return session.path is None and not classes.regions and not any(entry.ignore for entry in classes.classes)


def closes_gaps(finding: Finding) -> bool:
    return isinstance(finding.edit, Renumber) and finding.grade is Grade.SAFE


def left_behind(session: Session) -> list[str]:
    """The cases with values for names that have come since the others were renumbered."""
    made = session.made_fixes
    if all(old == new for step in all_steps(made) for _, old, new in step.values):
        return []
    cases = (case for case in session.cases.values() if not steps_in(made.get(case.id, ())))
    return [case.id for case in cases if any(own.count and not own.name for _, own in case.segments())]


class Reclassing:
    """Load what `volumes` gives for each of `cases`, check again, and then ask for `rekeyed`.

    Without `renumber`, only names change. It raises BlockedError where it would answer another finding's question.
    """

    def __init__(self, session: Session, table: ClassTable, *, renumber: bool) -> None:
        self._session, self._classes = session, session.diagnosis.expected.classes
        self._segments = [(case, own) for case in session.cases.values() for _, own in case.segments()]
        self._sizes = session.class_voxels(session.cases)
        self._named = {self._class_of(own.key) for _, own in self._segments if own.name}
        self._renumber = renumber or bool(table.merged) or not all(row.value for row in table.mapping)
        rows = {row.key: row for row in table.mapping}
        self._wanted = {entry.name: self._target(entry, rows[entry.name]) for entry in self._classes.classes}
        self._changed = {key: new for key, new in self._wanted.items() if self._differs(key, new)}
        self._successors: Successors = {}
        self._refuse_open_questions()
        self._finding = self._as_finding()

    def _class_of(self, key: SegmentKey) -> str | None:
        match = self._classes.matches.get(key)
        return match.target if match else None

    def _stored(self, key: str) -> int:
        entry = self._classes.named(key)
        assert entry
        return entry.stored

    def _is_nameless(self, key: str, name: str) -> bool:
        return not (self._classes.declared or key in self._named) and bool(re.fullmatch(r"label_\d+", name))

    def _target(self, entry: LabelClass, row: PlannedClass) -> LabelClass | None:
        value = row.value if self._renumber else entry.stored
        name = name_for_value(value) if self._is_nameless(entry.name, row.name) else row.name
        return LabelClass(name, value, value) if value else None

    def _differs(self, key: str, new: LabelClass | None) -> bool:
        joined = self._stored(key) in self._moves.values()
        return not new or joined or key in self._moves or (key in self._named and new.name != key)

    @cached_property
    def _moves(self) -> dict[str, int]:
        values = {key: new.stored if new else 0 for key, new in self._wanted.items()}
        return {key: value for key, value in values.items() if value != self._stored(key)}

    def _refuse_open_questions(self) -> None:
        moves = self._moves
        for case in self._session.cases.values() if self._changed else ():
            for path in (failed.path for failed in case.failed if failed.path in case.label_paths):
                raise BlockedError(f"{path} cannot be read, and would keep its old classes. Put that right first.")
        for case, own in self._segments:
            match = self._classes.matches.get(own.key)
            if not (match and own.count) or match.mismatch in _SETTLED:
                continue
            if match.target in self._changed or (moves and match.mismatch in _OF_ALL_VALUES):
                raise BlockedError(f"First settle which class {own.title} is in {case.id}. It has a finding.")
            if not (match.target or own.name) and own.value in moves.values():
                raise BlockedError(
                    f"Value {own.value} is taken by {counted(own.count, 'stray voxel')} in {case.id}, which would "
                    "join that class. Fix that finding first."
                )

    def _losses(self) -> Iterator[tuple[str, int]]:
        by_value, moves = defaultdict(list), self._moves
        names = {key: new.name for key, new in self._wanted.items() if new}
        for key, new in self._wanted.items():
            by_value[new.stored if new else 0].append(key)
        for key in by_value.pop(0, ()):
            yield f'"{key}" is dropped: {counted(self._sizes[key], "voxel")} become background.', self._sizes[key]
        for keys in (keys for keys in by_value.values() if len(keys) > 1):
            name = names[keys[0]]
            host = max(keys, key=lambda key: (key == name, key not in moves))
            voxels, merged = sum(self._sizes[key] for key in keys if key != host), listed(f'"{key}"' for key in keys)
            yield f'{merged} become one class, "{name}": {counted(voxels, "voxel")} change class.', voxels

    @property
    def questions(self) -> list[str]:
        """What a person has to agree to."""
        lines = [line for line, _ in self._losses()]
        values = {entry.stored for entry in self._classes.classes}
        if self._classes.one_value_each and self._moves and not lines:
            lines.append("Each label has a value of its own, so all may be one structure. They stay separate classes.")
        for key, value in self._moves.items():
            old, size = self._stored(key), self._sizes[key]
            small = 0 < size <= min(_SPECK_VOXELS, max(self._sizes.values()) / 5)
            if value and small and old > 1 and old - 1 not in values and self._is_nameless(key, key):
                lines.append(
                    f"Value {old} has only {counted(size, 'voxel')}, and looks stray. It becomes class {value}."
                )
        return lines

    def _as_finding(self) -> Finding:
        moves, losses = self._moves, list(self._losses())
        names = {key: new.name for key, new in self._changed.items() if new and key in self._named}
        renamed = [f'"{key}" to "{name}"' for key, name in names.items() if name != key]
        moved = [f"{self._stored(key)} to {value}" for key, value in moves.items()]
        parts = (("Renumbered", moved), ("Renamed", renamed))
        change = " ".join(f"{done}: {', '.join(items)}." for done, items in parts if items)
        keys = sorted(self._wanted, key=lambda key: key in moves)  # of merged classes, the one that stays is first
        values = tuple((key, self._stored(key), moves.get(key, self._stored(key))) for key in keys)
        edit = Reclass(1 + max((own.step for own in all_steps(self._session.made_fixes)), default=0), values, change)
        if losses:
            fix = lossy(edit, change, sum(voxels for _, voxels in losses))
        else:
            fix = safe(edit, change)
            gaps = next((own for own in self._session.report.findings if own.rule == "label-gaps"), None)
            if gaps and closes_gaps(gaps) and not renamed and moves == self._contiguous_moves():
                return replace(gaps, fix=fix)
        problem = " ".join(["The class table was changed.", *(line for line, _ in losses)])
        return Finding(problem, fix, severity=Severity.INFO, rule="class-table")

    def _contiguous_moves(self) -> dict[str, int]:
        return {entry.name: entry.value for entry in self._classes.classes if entry.value != entry.stored}

    @property
    def cases(self) -> list[CaseFacts]:
        """Those that hold none of the changed classes too, so that every label records the step."""
        return [case for case in self._session.cases.values() if case.label_maps] if self._changed else []

    def volumes(self, case: CaseFacts) -> dict[str, VolumeData]:
        session, classes = self._session, {own.key: self._class_of(own.key) for _, own in case.segments()}
        names = {key: new.name for key, new in self._wanted.items() if new}
        values: dict[str | None, int] = {key: new.stored if new else 0 for key, new in self._wanted.items()}
        outcome = Outcome(case, classes, names, values | {None: 0}, self._classes.priority, None)
        assert self._finding.fix
        try:
            edited = apply_edits(session.source, outcome, [self._finding.fix], only_kept=False)
            volumes, successors = reclassed_volumes(edited, self._classes, self._changed)
        except UnreadableError as error:
            raise DatasetDoctorError(f"{case.id}: {error}") from error
        self._successors |= successors
        earlier = session.made_fixes.get(case.id)
        made = MadeFix(self._finding, outcome, earlier[0].original if earlier else case, successors)
        return {path: replace(own, fixes=(*session.fixes_of(path), made)) for path, own in volumes.items()}

    def successor(self, key: SegmentKey) -> SegmentKey | None:
        return self._successors.get(key, key)

    @property
    def declared(self) -> str | None:
        """The classes as they have to be typed from now on, if the typed ones no longer hold."""
        same = all(new and (new.name, new.stored) == (key, self._stored(key)) for key, new in self._wanted.items())
        if same or not self._classes.declared:
            return None
        names = {new.stored: new.name for new in self._wanted.values() if new}
        return ",".join(f"{names[value]}={value}" for value in sorted(names))

    def new_keys(self) -> dict[str, str]:
        """After the next check, each remaining class's key. It raises BlockedError if that check reads others."""
        now = self._session.diagnosis.expected.classes
        found: dict[str | None, set[str | None]] = defaultdict(set)
        for case, own in self._segments:
            if own.count and (key := self.successor(own.key)) and (match := now.matches.get(key)):
                old = self._class_of(own.key)
                if match.target and not old and not own.name:
                    raise BlockedError(f"The stray {own.title} of {case.id} would pass for a class. Fix it first.")
                found[old].add(match.target)
        keys: dict[str, str] = {}
        meant: dict[str, int] = {}
        for old, new in ((old, new) for old, new in self._wanted.items() if new):
            by_value = next((entry.name for entry in now.classes if entry.stored == new.stored), new.name)
            target, *others = found.get(old) or [new.name if now.named(new.name) else by_value]
            if others or target is None or meant.setdefault(target, new.stored) != new.stored:
                raise BlockedError(f'As "{new.name}" with value {new.stored}, "{old}" would no longer be one class.')
            keys[old] = target
        return keys

    def rekeyed(self, table: ClassTable, keys: dict[str, str]) -> ClassTable:
        """A table of the classes as they were, for the classes as they are now."""
        rows: dict[str, PlannedClass] = {}
        for row in sorted((row for row in table.mapping if row.key in keys), key=lambda row: row.key in self._moves):
            key = keys[row.key]
            name = key if self._is_nameless(row.key, row.name) else row.name
            rows.setdefault(key, structs.replace(row, key=key, name=name))
        priority = dict.fromkeys(keys[key] for key in table.priority if key in keys)
        return structs.replace(table, mapping=list(rows.values()), priority=list(priority))
