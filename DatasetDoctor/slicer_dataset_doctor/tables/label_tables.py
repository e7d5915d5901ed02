"""Tables of classes: typed on the command line, or as JSON, CSV, a Slicer colour table or an ITK-SNAP file."""

import re
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..model import limits
from ..model.errors import DatasetDoctorError
from ..model.grid import Point
from ..model.labels import BACKGROUND, LabelClass, LabelTable, Regions, as_color, folded_name, name_for_value, tidy_name
from ..model.message import LABELS
from .decoding import open_text
from .rows import parse_rows
from .text import folded_key, lookup, parse_json, whole_number

_VALUE_COLUMNS = ("labelvalue", "value", "labelid", "classid", "id", "index", "idx", "number", "label", "class")
_NAME_COLUMNS = ("name", "labelname", "classname", "structure", "segment", "organ", "label", "class", "description")
_COLOR_COLUMNS = (("colorr", "colorg", "colorb"), ("r", "g", "b"), ("red", "green", "blue"))
_SNAP_LINE = re.compile(r'(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s+[\d.,]+\s+[01]\s+[01]\s+"(.*)"')
_COLOR_LINE = re.compile(r"(\d+)\s+(.+?)\s+([\d.]+)\s+([\d.]+)\s+([\d.]+)\s+[\d.]+(?:\s+#.*)?")
_PLAIN_LINE = re.compile(r"(\d+)\s*[\s:=]\s*([^,;\t]+)")


class _Entry(NamedTuple):
    value: int
    name: str
    color: Point | None = None


def read_label_table(path: Path) -> LabelTable:
    with open_text(path) as (text, assumed):
        if text.lstrip()[:1] in ("{", "["):
            document = parse_json(text, path).value
            inner = lookup(document, "labels", "label_names", "classes")
            order = lookup(document, "regions_class_order")
            table = table_from_json(inner if isinstance(inner, dict | list) else document, str(path), order)
        else:
            table = _table(_entries_from_lines(text) or _entries_from_rows(text, path), str(path))
        if not table.classes:
            raise DatasetDoctorError(f"{path}: it names no class besides the background.")
    return replace(table, source=path.name, assumptions=assumed)


def table_from_words(text: str) -> LabelTable:
    """From "liver=1,spleen=2", or from names alone, which are numbered from 1."""
    items = [item.strip() for item in re.split(r"[,;]", text) if item.strip()]
    if not any("=" in item for item in items):
        return table_from_json(items, LABELS)
    entries = []
    for item in items:
        left, _, right = item.rpartition("=")
        name, value = (left, whole_number(right)) if whole_number(right) is not None else (right, whole_number(left))
        if value is None:
            raise DatasetDoctorError(LABELS + f': "{item}" is not of the form name=value, such as liver=1.')
        entries.append(_Entry(value, name))
    return _table(entries, LABELS, as_listed=True)


def table_from_json(labels: Any, source: str, class_order: Any = None) -> LabelTable:
    if isinstance(labels, Mapping):
        if maps_value_to_name(labels):
            return _table([_Entry(_value(key, source), str(name)) for key, name in labels.items()], source)
        return _from_names(labels, source, class_order)
    if isinstance(labels, str) or not isinstance(labels, Sequence):
        raise DatasetDoctorError(source + ': the labels should look like {"background": 0, "liver": 1}.')
    if all(isinstance(name, str) for name in labels):
        first = 0 if labels and folded_name(labels[0]) == BACKGROUND else 1
        return _table([_Entry(value, name) for value, name in enumerate(labels, first)], source)
    named = {lookup(item, *_NAME_COLUMNS): lookup(item, *_VALUE_COLUMNS) for item in labels if _is_named(item)}
    if len(named) != len(labels):
        raise DatasetDoctorError(source + ": each label needs a name of its own and a value.")
    return _from_names(named, source, class_order)


def maps_value_to_name(labels: Mapping[Any, Any]) -> bool:
    return all(whole_number(key) is not None and isinstance(name, str) for key, name in labels.items())


def _is_named(item: object) -> bool:
    return isinstance(lookup(item, *_NAME_COLUMNS), str)


def _value(written: object, source: str) -> int:
    value = whole_number(written)
    if value is None:
        raise DatasetDoctorError(source + f": the label value {reprlib.repr(written)} is not a whole number.")
    return value


def _from_names(labels: Mapping[Any, Any], source: str, class_order: Any) -> LabelTable:
    members = {
        str(name): tuple(_value(value, source) for value in (values if isinstance(values, list) else [values]))
        for name, values in labels.items()
    }
    entries = [_Entry(values[0], name) for name, values in members.items() if len(values) == 1]
    if len(entries) == len(members):
        return _table(entries, source, as_listed=source == LABELS)
    named = {entry.value for entry in entries}
    unnamed = {value for values in members.values() for value in values} - named
    table = _table(entries + [_Entry(value, name_for_value(value)) for value in unnamed], source)
    special = {(0,), *((entry.stored,) for entry in table.classes if entry.ignore)}
    order = tuple(_value(value, source) for value in class_order) if isinstance(class_order, list) else None
    return replace(table, regions=Regions(tuple(item for item in members.items() if item[1] not in special), order))


def _entries_from_lines(text: str) -> list[_Entry]:
    lines = [line.strip() for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    for pattern, name, color in ((_SNAP_LINE, 5, (2, 3, 4)), (_COLOR_LINE, 2, (3, 4, 5)), (_PLAIN_LINE, 2, ())):
        matches = [match for line in lines if (match := pattern.fullmatch(line))]
        if len(matches) == len(lines) and (color or not any(map(_COLOR_LINE.fullmatch, lines))):
            return [_Entry(int(m[1][:19]), m[name], as_color([m[n] for n in color], 255)) for m in matches]
    return []


def _entries_from_rows(text: str, path: Path) -> list[_Entry]:
    rows = parse_rows(text, path)
    start, value_column, name_column, color_columns = _columns([row for _, row in rows])
    entries = []
    for line, row in rows[start:]:
        cells = dict(enumerate(row))
        value = whole_number(cells.get(value_column))
        if value is None or not cells.get(name_column):
            raise DatasetDoctorError(
                f"{path}: line {line} should hold a label value and a name, but reads {', '.join(row)[:60]!r}."
            )
        entries.append(_Entry(value, row[name_column], as_color([cells.get(n, "") for n in color_columns], 255)))
    return entries


def _columns(rows: list[list[str]]) -> tuple[int, int, int, list[int]]:
    """The first row of data, and the columns of value, name and colour. Titles may stand above."""
    for number, row in enumerate(rows[:20]):
        heads = [folded_key(cell) for cell in row]
        value = next((heads.index(head) for head in _VALUE_COLUMNS if head in heads), None)
        name = next((heads.index(head) for head in _NAME_COLUMNS if head in heads and heads.index(head) != value), None)
        if value is not None and name is not None:
            color = next(([heads.index(head) for head in rgb] for rgb in _COLOR_COLUMNS if set(rgb) <= set(heads)), [])
            return number + 1, value, name, color
    for number, row in enumerate(rows):
        numbers = [column for column, cell in enumerate(row) if whole_number(cell) is not None]
        words = [column for column, cell in enumerate(row) if cell and column not in numbers]
        if numbers and words:
            return number, numbers[0], words[0], []
    return 0, 0, 1, []


def _table(entries: list[_Entry], source: str, *, as_listed: bool = False) -> LabelTable:
    if len(entries) > limits.SEGMENTS:
        raise DatasetDoctorError(source + f": it names {len(entries):,} classes; the limit is {limits.SEGMENTS:,}.")
    by_value: dict[int, LabelClass] = {}
    by_name: dict[str, int] = {}
    highest = max((entry.value for entry in entries), default=0)
    for value, written, color in entries if as_listed else sorted(entries, key=lambda entry: entry.value):
        name = tidy_name(written.encode(errors="replace").decode())  # JSON can hold half a character
        if value == 0:
            continue
        if value < 0 or not name or folded_name(name) == BACKGROUND:
            raise DatasetDoctorError(
                source + f': "{name}" = {value} cannot be a class. '
                "The background is 0, and each class has a name and a value above it."
            )
        if value in by_value and by_value[value].name != name:
            raise DatasetDoctorError(source + f': "{by_value[value].name}" and "{name}" both have the value {value}.')
        if by_name.setdefault(name, value) != value:
            raise DatasetDoctorError(source + f': "{name}" has two values, {by_name[name]} and {value}.')
        by_value[value] = LabelClass(name, value, value, color, ignore=name.lower() == "ignore" and value == highest)
    return LabelTable(source, tuple(by_value.values()))
