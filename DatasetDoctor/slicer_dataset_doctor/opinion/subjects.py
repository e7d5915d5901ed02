"""The cases that are judged, as `clean` would write them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from ..model.editable import EditableCase, Outcome
from ..model.edits import Fill, Flatten, Relocate, SetGrid
from ..model.facts import CaseFacts
from ..model.finding import Fix, Grade
from ..model.grid import Grid, Index, Point, as_index
from ..model.labels import SegmentKey
from ..model.plan import Plan, PlannedCase
from ..model.volume import Source
from ..repair.engine import apply_edits
from ..training.child.opinion_job import IGNORED


def digest(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(parts).encode())


@dataclass(frozen=True)
class Structure:
    """A class of the copy."""

    name: str
    value: int
    keys: tuple[str, ...]  # of the source's classes that go into it
    real_names: tuple[str, ...]  # the same, even where names are hidden
    stored: int | None  # its value in the source's files

    @property
    def identity(self) -> str:
        """It outlasts a new name or value in the class table."""
        return digest(sorted(self.real_names))


@dataclass(frozen=True)
class Subject:
    outcome: Outcome
    fixes: tuple[Fix, ...]
    numbers: Mapping[str, int]  # of each class key: its structure's place, counted from 1, or IGNORED
    undrawn: frozenset[str]  # the keys of the classes that nobody looked for

    @property
    def facts(self) -> CaseFacts:
        return self.outcome.facts

    @property
    def id(self) -> str:
        return self.facts.id

    @cached_property
    def segment_numbers(self) -> dict[SegmentKey, int]:
        return {key: self.numbers.get(name or "", 0) for key, name in self.outcome.classes.items()}

    @cached_property
    def drawn(self) -> set[int]:
        return {number for number in self.segment_numbers.values() if number > 0}

    @cached_property
    def label_key(self) -> str:
        return self.label_digest(int)

    def label_digest(self, known_as: Callable[[int], object]) -> str:
        """It changes whenever the label does, and not with a file's name. `known_as` takes a structure's number."""
        places = {label.path: place for place, label in enumerate(self.facts.labels)}
        files = [(label.digest, self.grid_of(label.path)) for label in self.facts.labels]
        segments = sorted((places.get(key[0], -1), *key[1:], number) for key, number in self.segment_numbers.items())
        classes = [(*key, known_as(number)) for *key, number in segments]
        winners = [known_as(self.numbers.get(key, 0)) for key in self.outcome.priority] if self.facts.overlaps else ()
        return digest(files, classes, winners, sorted(fix.edit.action for fix in self.fixes if fix.edit))

    def edited(self, source: Source) -> EditableCase:
        return apply_edits(source, self.outcome, self.fixes)

    def grid_of(self, path: str) -> Grid:
        """Where the voxels of a file are taken to lie."""
        file = self.facts.file(path)
        assert file
        grids = (fix.edit.grids for fix in self.fixes if isinstance(fix.edit, SetGrid | Relocate))
        return next((Grid(file.grid.shape, own[path].rows) for own in grids if path in own), file.grid)

    def voxel_at(self, ras: Point, number: int) -> tuple[str, Index]:
        """In the file that holds this structure. Beyond a cropped label, it is the nearest voxel."""
        holders = (key[0] for key, own in self.segment_numbers.items() if own == number)
        grid = self.grid_of(path := next(holders, self.facts.labels[0].path))
        place = np.linalg.solve(grid.affine, (*ras, 1))[:3]
        return path, as_index(np.clip(np.floor(place + 0.5), 0, np.array(grid.shape) - 1))


@dataclass(frozen=True)
class Subjects:
    structures: tuple[Structure, ...]
    cases: tuple[Subject, ...]
    unfit: dict[str, str]  # the other labelled cases, each with the reason


def subjects_of(plan: Plan, facts: Mapping[str, CaseFacts], real: Mapping[str, str], *, with_scans: bool) -> Subjects:
    """`real` leads from a hidden class name back. Without scans, structures may overlap, and keep their grids."""
    structures, numbers = [], {entry.key: IGNORED for entry in plan.classes if entry.ignore}
    for entry in (entry for entry in plan.output_classes if not entry.ignore):
        keys = tuple(own.key for own in plan.classes if own.value == entry.value)
        structures.append(
            Structure(entry.name, entry.value, keys, tuple(real.get(key, key) for key in keys), entry.source_value)
        )
        numbers |= dict.fromkeys(keys, len(structures))
    cases, unfit, outcome_for = [], {}, plan.outcomes()
    for case in (case for case in plan.cases if case.labels):
        if reason := _unfit_to_train(case) if with_scans else _unfit_to_compare(facts[case.id]):
            unfit[case.id] = reason
            continue
        # Nothing is written, so a lossy fix that keeps the case in a copy loses nothing here.
        fixes = (fix for fix in case.fixes if fix.apply or (with_scans and fix.required))
        fixes = (fix for fix in fixes if with_scans or not isinstance(fix.edit, Fill | Flatten))
        made = tuple(Fix(fix.grade, "", fix.edit) for fix in fixes)
        cases.append(Subject(outcome_for(facts[case.id], case.classes), made, numbers, frozenset(case.undrawn)))
    return Subjects(tuple(structures), tuple(cases), unfit)


def _unfit_to_train(case: PlannedCase) -> str | None:
    if not case.images:
        return "There is no scan."
    blocking = next((fix.rule for fix in case.blocking if fix.grade is not Grade.LOSSY), None)
    return blocking and f"First put right {blocking}."


def _unfit_to_compare(case: CaseFacts) -> str | None:
    if len(case.label_maps) < len(case.label_paths) or any(label.header.holds_volumes for label in case.labels):
        return "A label cannot be read as one."
    if case.has_rival_labels:
        return "Several files could be the label."
    return None if all(label.placed for label in case.labels) else "A label has no usable place in the patient."
