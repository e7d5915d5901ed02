"""The classes of the exported copy: their names, values and colours, and which wins an overlap."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from ..model.assumption import Assumption
from ..model.errors import DatasetDoctorError
from ..model.grid import Point
from ..model.labels import BACKGROUND, LabelClass, default_color, folded_name, name_for_value, tidy_name
from ..model.plan import Plan, PlannedClass
from ..model.record import Record
from ..model.wording import did_you_mean, listed
from ..tables.label_tables import read_label_table, sole_reading
from ..tables.stored import from_stored, write_json
from ..tables.text import lookup, read_json, whole_number

_VERSION = 1


class ClassTable(Record):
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

    def loaded_from(self, path: Path, plan: Plan) -> tuple[ClassTable, tuple[Assumption, ...]]:
        """From a saved table, or from any table of names and values, such as a colour table."""
        assumed: tuple[Assumption, ...] = ()
        document = read_json(path).value if path.suffix.lower() == ".json" else None
        if lookup(document, "mapping") is not None:
            saved = from_stored(document, ClassTable, _VERSION, path)
        else:
            table = sole_reading(read_label_table(path))
            saved, assumed = replace(self, mapping=self._matched(table.classes)), table.assumptions
        if not {row.key for row in saved.mapping} & {row.key for row in self.mapping}:
            raise DatasetDoctorError(f"{path}: it names none of these classes.")
        if any(row.value < 0 or not all(0 <= share <= 1 for share in row.color or ()) for row in saved.mapping):
            raise DatasetDoctorError(f"{path}: a value is negative, or a colour is not 0 to 1.")
        return self.of(plan, saved), assumed

    def with_absent(self, earlier: ClassTable | None) -> ClassTable:
        """It keeps what was decided about classes that no case holds just now, as when theirs are excluded."""
        rows, free = {row.key: row for row in self.mapping}, count(max(self.values, default=0) + 1)
        before = earlier.mapping if earlier else []
        hosts = {row.value: rows[row.key] for row in before if row.value and row.key in rows}
        for row in (row for row in before if row.key not in rows):
            if host := hosts.get(row.value):
                rows[row.key] = replace(row, name=host.name, value=host.value, color=host.color)
            else:
                rows[row.key] = replace(row, value=row.value and next(free))
                hosts |= {row.value: rows[row.key]} if row.value else {}
        return replace(self, mapping=list(rows.values()))

    def save(self, path: Path) -> None:
        write_json(path, self)

    def _matched(self, entries: Sequence[LabelClass]) -> list[PlannedClass]:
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
            raise DatasetDoctorError('A class needs a name other than "background". To remove it, use Drop.')
        if any(row.name == name and row.value and row not in rows for row in self.mapping):
            raise DatasetDoctorError(f'"{name}" is taken. To join two classes, use Merge.')
        for row in rows:
            row.name = name

    def recolor(self, key: str, color: Point) -> None:
        for row in self._with_value_of(key):
            row.color = color

    def set_value(self, key: str, given: int | str) -> None:
        """Taking another class's value joins it. Leaving a merged class gives back the name it had."""
        own, value = self.row(key), _number(given)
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

    def set_rank(self, key: str, rank: str) -> None:
        """Rank 1 wins every overlap."""
        place = max(_number(rank), 1) - 1
        self.priority.remove(key)
        self.priority.insert(place, key)

    def make_contiguous(self) -> None:
        new = {old: value for value, old in enumerate(self.values, start=1)}
        for row in self.mapping:
            row.value = new.get(row.value, 0)


def _number(text: int | str) -> int:
    number = whole_number(text)
    if number is None or not 0 <= number < 2**16:
        raise DatasetDoctorError(f'"{text}" is not a whole number from 0 to 65,535.')
    return number


class ClassFinder:
    """Finds the class that an option means: by its name, however spelt, or by its value in the source."""

    def __init__(self, plan: Plan, option: str) -> None:
        self._option, self._exact = option, {entry.name: entry for entry in reversed(plan.classes)}
        self._folded = {folded_name(str(entry.source_value)): entry for entry in plan.classes}
        self._folded |= {folded_name(own): c for c in plan.classes for own in (*c.other_names, c.key, c.name)}

    def named(self, name: str) -> PlannedClass:
        if entry := self._exact.get(name) or self._folded.get(folded_name(name)):
            return entry
        names = list(reversed(self._exact))
        hint = did_you_mean(name, names) or f" The classes are {listed(names, most=20)}."
        raise DatasetDoctorError(self._option + f': there is no class "{name}".{hint}')
