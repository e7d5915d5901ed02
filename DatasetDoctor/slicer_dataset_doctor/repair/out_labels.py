"""--out-labels: the values that the classes get in the copy, by name."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count

from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.plan import Plan
from .class_table import ClassFinder

_OPTION = setting("out_labels")


def renumber(plan: Plan, wanted: Mapping[str, int], *, kept: int = 0) -> None:
    """Classes that it does not name take the values that are left, in their order. Values up to `kept` must stay."""
    finder, classes = ClassFinder(plan, _OPTION), plan.output_classes
    new: dict[int, int] = {}
    for name, value in wanted.items():
        entry = finder.named(name)
        if not entry.value:
            raise DatasetDoctorError(_OPTION + f': the plan drops "{entry.name}". Give it a value there.')
        if new.setdefault(entry.value, value) != value:
            raise DatasetDoctorError(_OPTION + f': "{entry.name}" has two values, {new[entry.value]} and {value}.')
        if value > len(classes):
            raise DatasetDoctorError(
                _OPTION + f': "{entry.name}" cannot be {value}. Trainers need the values 1 to {len(classes)} without '
                "gaps. To keep a place for a class that no case has, declare it with " + setting("labels") + "."
            )
    given = set(new.values())
    free = (value for value in count(1) if value not in given)
    for entry in classes:
        value = new.get(entry.value) or new.setdefault(entry.value, next(free))
        if entry.ignore and value != len(classes):
            raise DatasetDoctorError(_OPTION + f": the ignore label must keep the highest value, {len(classes)}.")
        if entry.value <= kept and value != entry.value and not entry.ignore:
            raise DatasetDoctorError(
                _OPTION
                + f' would make "{entry.name}" {value}, but '
                + setting("like")
                + f" keeps it at {entry.value}. "
                "Leave out one of the two."
            )
    for entry in plan.classes:
        entry.value = new.get(entry.value, 0)
    plan.classes.sort(key=lambda entry: (not entry.value, entry.value))
