"""Applies the user's choices to a plan, fresh or saved."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from typing import Any

from ..model.dataset import Split
from ..model.errors import DatasetDoctorError
from ..model.export_notes import ClassNote
from ..model.facts import DatasetFacts
from ..model.finding import Grade
from ..model.labels import folded_name, name_for_value
from ..model.plan import Plan, PlannedClass
from ..model.wording import did_you_mean, listed
from .folds import assign_folds


@dataclass(frozen=True)
class Earlier:
    """What --like keeps of an earlier output."""

    classes: tuple[ClassNote, ...]
    folds: dict[str, int | None]  # None for a labelled test case
    scans: dict[str, str]  # the id that each source image had, by its checksum


@dataclass(frozen=True)
class Choices:
    to: Any = None
    file_format: Any = None
    allow_lossy: tuple[str, ...] = ()
    priority: tuple[str, ...] = ()
    folds: int | None = None
    seed: int | None = None
    fill: float | None = None
    like: Earlier | None = None


def apply_choices(plan: Plan, choices: Choices, facts: DatasetFacts) -> None:
    plan.to = choices.to or plan.to
    plan.file_format = choices.file_format or plan.file_format
    plan.fill = plan.fill if choices.fill is None else choices.fill
    for case in plan.cases:
        for fix in case.fixes:
            fix.apply |= fix.grade is Grade.LOSSY and fix.rule in choices.allow_lossy
    if choices.like:
        _keep_values(plan, choices.like.classes)
        _keep_folds(plan, choices.like)
    winners = [_class_named(name, plan).key for name in choices.priority]
    plan.priority = list(dict.fromkeys([*winners, *plan.priority, *(entry.key for entry in plan.classes)]))
    assign_folds(plan, facts, choices.folds, choices.seed or 0)


def _class_named(name: str, plan: Plan) -> PlannedClass:
    by_name = {
        folded_name(text): entry for entry in plan.classes for text in (str(entry.source_value), entry.key, entry.name)
    }
    if folded_name(name) not in by_name:
        names = [entry.name for entry in plan.classes]
        hint = did_you_mean(name, names) or f" The classes are {listed(names, most=20)}."
        raise DatasetDoctorError(f'--priority: there is no class "{name}".{hint}')
    return next((entry for entry in plan.classes if entry.name == name), by_name[folded_name(name)])


def _keep_values(plan: Plan, earlier: tuple[ClassNote, ...]) -> None:
    """Earlier classes keep their values, even those that no case holds now. New ones go last."""
    left = list(plan.classes)
    kept = []
    for note in earlier:
        same = [entry for entry in left if entry.name == note.name]
        same = same or [entry for entry in left if folded_name(entry.name) == folded_name(note.name)]
        same = same or [entry for entry in left if _same_value_and_one_unnamed(entry, note)]
        entry = same[0] if same else PlannedClass(f"{note.name} (earlier)", note.name, 0, note.source_value)
        if same:
            left.remove(entry)
        entry.color = note.color or entry.color
        entry.terminology = entry.terminology or note.terminology
        entry.ignore |= note.name.lower() == "ignore" and note is earlier[-1]
        if not _is_unnamed(note.name, note.source_value):
            entry.name = note.name
        kept.append(entry)
    plan.classes = sorted(kept + [entry for entry in left if entry.value], key=lambda entry: entry.ignore)
    for entry, value in zip(plan.classes, count(1)):
        entry.value = value
    plan.classes += [entry for entry in left if not entry.value]


def _is_unnamed(name: str, source_value: int | None) -> bool:
    return source_value is not None and name == name_for_value(source_value)


def _same_value_and_one_unnamed(entry: PlannedClass, note: ClassNote) -> bool:
    unnamed = _is_unnamed(entry.name, entry.source_value) or _is_unnamed(note.name, note.source_value)
    return unnamed and entry.source_value == note.source_value


def _keep_folds(plan: Plan, earlier: Earlier) -> None:
    """New cases are drawn into the earlier folds, whatever the source says of them."""
    for case in plan.cases:
        if case.split in (Split.TRAINING, Split.VALIDATION):
            # An id can change as cases are added: "p1" becomes "site_a_p1" once another site has a p1.
            checksum = plan.source.get(case.images[0]) if case.images else None
            id = earlier.scans.get(checksum or "", case.id)
            case.fold = earlier.folds.get(id)
            case.split = Split.TEST if case.fold is None and id in earlier.folds else Split.TRAINING
