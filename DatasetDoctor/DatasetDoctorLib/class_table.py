"""The classes of the exported copy: their names, values and colours, and which wins an overlap."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.grid import Point
from slicer_dataset_doctor.model.labels import BACKGROUND, default_color, folded_name, name_for_value, tidy_name
from slicer_dataset_doctor.model.plan import Plan, PlannedClass
from slicer_dataset_doctor.tables.label_tables import read_label_table
from slicer_dataset_doctor.tables.stored import from_stored
from slicer_dataset_doctor.tables.text import lookup, read_json

_VERSION = 1


@dataclass
class Usage:
    values: set[int]
    cases: set[str]
    voxels: int = 0


def usage_in(plan: Plan) -> dict[str | None, Usage]:
    usage: dict[str | None, Usage] = defaultdict(lambda: Usage(set(), set()))
    for case in plan.cases:
        for segment in case.segments:
            usage[segment.to].values.add(segment.value)
            usage[segment.to].cases.add(case.id)
            usage[segment.to].voxels += segment.voxels
    return usage


@dataclass
class ClassTable:
    """Classes that share a value are merged, and value 0 drops one. This is also the form of a saved table."""

    version: int
    mapping: list[PlannedClass]
    priority: list[str]

    @classmethod
    def of(cls, plan: Plan, edited: ClassTable | None = None) -> ClassTable:
        """The plan's classes, as an earlier table has them. Those that it lacks go last."""
        rows = [replace(row, color=row.color or default_color(row.value)) for row in plan.classes]
        table = cls(_VERSION, rows, list(plan.priority))
        if edited:
            table._adopt({row.key: row for row in edited.mapping})
            known = [key for key in edited.priority if key in plan.priority]
            table.priority = list(dict.fromkeys(known + plan.priority))
        return table

    def loaded_from(self, path: Path, plan: Plan) -> ClassTable:
        """From a saved table, or from any table of names and values, such as a colour table."""
        document = read_json(path).value if path.suffix.lower() == ".json" else None
        if lookup(document, "mapping") is not None:
            saved = from_stored(document, ClassTable, _VERSION, path)
        else:
            saved = replace(self, mapping=self._matched(path))
        if not {row.key for row in saved.mapping} & {row.key for row in self.mapping}:
            raise DatasetDoctorError(_("{file}: it names none of these classes.").format(file=path))
        if any(row.value < 0 or not all(0 <= share <= 1 for share in row.color or ()) for row in saved.mapping):
            raise DatasetDoctorError(_("{file}: a value is negative, or a colour is not 0 to 1.").format(file=path))
        return self.of(plan, saved)

    def _matched(self, path: Path) -> list[PlannedClass]:
        entries = read_label_table(path).classes
        by_name = {name_for_value(entry.stored): entry for entry in entries}
        by_name = {folded_name(name): entry for name, entry in (*by_name.items(), *((e.name, e) for e in entries))}
        pairs = ((row, by_name.get(folded_name(row.name)) or by_name.get(folded_name(row.key))) for row in self.mapping)
        return [replace(row, name=new.name, value=new.stored, color=new.color) for row, new in pairs if new]

    def _adopt(self, chosen: dict[str, PlannedClass]) -> None:
        last = max((chosen[row.key].value for row in self.mapping if row.key in chosen), default=0)
        for row in self.mapping:
            if own := chosen.get(row.key):
                row.name, row.value, row.color = own.name, own.value, own.color or row.color
            else:
                row.value = last = last + 1

    @property
    def rows(self) -> list[PlannedClass]:
        return sorted(self.mapping, key=lambda row: (not row.value, row.value))

    @property
    def values(self) -> list[int]:
        return sorted({row.value for row in self.mapping} - {0})

    @property
    def contiguous(self) -> bool:
        return self.values == list(range(1, len(self.values) + 1))

    @property
    def merged(self) -> list[list[PlannedClass]]:
        shared = [value for value, times in Counter(row.value for row in self.rows).items() if value and times > 1]
        return [[row for row in self.mapping if row.value == value] for value in shared]

    def row(self, key: str) -> PlannedClass:
        return next(row for row in self.mapping if row.key == key)

    def _with_value_of(self, key: str) -> list[PlannedClass]:
        own = self.row(key)
        return [row for row in self.mapping if row is own or (own.value and row.value == own.value)]

    def rename(self, key: str, text: str) -> None:
        name, rows = tidy_name(text), self._with_value_of(key)
        if not name or folded_name(name) == BACKGROUND:
            raise DatasetDoctorError(_('A class needs a name other than "background". To remove it, use Drop.'))
        if any(row.name == name and row.value and row not in rows for row in self.mapping):
            raise DatasetDoctorError(_('"{name}" is taken. To join two classes, use Merge.').format(name=name))
        for row in rows:
            row.name = name

    def recolor(self, key: str, color: Point) -> None:
        for row in self._with_value_of(key):
            row.color = color

    def set_value(self, key: str, value: int) -> None:
        """Taking another class's value joins it. Leaving a merged class gives back the name it had."""
        own = self.row(key)
        host = next((row for row in self.mapping if value and row.value == value and row is not own), None)
        if host:
            own.name, own.color = host.name, host.color
        elif len(self._with_value_of(key)) > 1:
            own.name = own.key
        own.value = value

    def merge(self, keys: list[str]) -> None:
        value = self.row(keys[0]).value
        for row in [row for key in keys[1:] for row in self._with_value_of(key)]:
            self.set_value(row.key, value)

    def drop(self, keys: list[str]) -> None:
        for key in keys:
            self.set_value(key, 0)

    def move(self, key: str, step: int) -> None:
        """Exchange values with the class before or after."""
        values, own = self.values, self.row(key).value
        if own and 0 <= (place := values.index(own) + step) < len(values):
            exchange = {own: values[place], values[place]: own}
            for row in self.mapping:
                row.value = exchange.get(row.value, row.value)

    def set_rank(self, key: str, rank: int) -> None:
        """Rank 1 wins every overlap."""
        self.priority.remove(key)
        self.priority.insert(max(rank, 1) - 1, key)

    def make_contiguous(self) -> None:
        new = {old: value for value, old in enumerate(self.values, start=1)}
        for row in self.mapping:
            row.value = new.get(row.value, 0)
