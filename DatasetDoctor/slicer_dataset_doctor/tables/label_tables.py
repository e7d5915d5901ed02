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
from .label_columns import MOST_COLUMNS, Columns, find_columns, may_head_values
from .rows import parse_rows
from .text import folded_key, lookup, parse_json, whole_number

_BACKGROUNDS = re.compile(
    r".*(background|hintergrund|achtergrond|arri[eè]replan|背景).*|bg|bkg|back|fond|s?fondo|fundo|clear(label)?|none|empty"
    r"|air|outside|unknown|unlabell?ed|void|other|nothing|null|label0|0|"
)
_EACH_NAMED = ": each label needs a name of its own and a value."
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
        elif entries := _entries_from_lines(text):
            table = _table(entries, str(path))
        else:
            table = _from_rows([(f"line {line}", row) for line, row in parse_rows(text, path)], str(path))
        if not table.classes:
            raise DatasetDoctorError(f"{path}: it names no class besides the background.")
    return called(replace(table, assumptions=assumed + table.assumptions), path.name)


def called(table: LabelTable, source: str) -> LabelTable:
    return replace(table, source=source, rivals=tuple(replace(rival, source=source) for rival in table.rivals))


def table_from_words(text: str, source: str = LABELS) -> LabelTable:
    """From "liver=1,spleen=2", or from names alone, which are numbered from 1."""
    items = [item.strip() for item in re.split(r"[,;]", text) if item.strip()]
    if not any("=" in item for item in items):
        return table_from_json(items, source)
    entries = []
    for item in items:
        left, _, right = item.rpartition("=")
        name, value = (left, whole_number(right)) if whole_number(right) is not None else (right, whole_number(left))
        if value is None:
            raise DatasetDoctorError(source + f': "{item}" is not of the form name=value, such as liver=1.')
        entries.append(_Entry(value, name))
    return _table(entries, source, as_listed=True)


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
    if not all(isinstance(item, Mapping) for item in labels):
        raise DatasetDoctorError(source + _EACH_NAMED)
    heads = list({folded_key(key): key for item in labels for key in item}.values())[:MOST_COLUMNS]
    rows = [list(map(str, heads)), *([_cell(item, head) for head in heads] for item in labels)]
    for head in (head for head in heads if may_head_values(folded_key(head))):
        if any(isinstance(item.get(head), list) for item in labels):  # regions
            name = find_columns(rows, has_heads=True).name
            named = {"".join(row[name : name + 1]): item.get(head) for row, item in zip(rows[1:], labels)}
            if len(named) < len(labels):
                raise DatasetDoctorError(source + _EACH_NAMED)
            return _from_names(named, source, class_order)
    return _from_rows([(f"label {number}", row) for number, row in enumerate(rows)], source, has_heads=True)


def maps_value_to_name(labels: Mapping[Any, Any]) -> bool:
    return all(whole_number(key) is not None and isinstance(name, str) for key, name in labels.items())


def _cell(item: Mapping[Any, Any], head: object) -> str:
    value = item[head] if head in item else lookup(item, str(head))
    return str(value) if isinstance(value, str | int | float) else ""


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


def _from_rows(rows: list[tuple[str, list[str]]], source: str, *, has_heads: bool = False) -> LabelTable:
    """By each column that could hold the values. Which of them does may have to wait for the label files."""
    columns = find_columns([row for _, row in rows], has_heads=has_heads)
    readings: dict[tuple[LabelClass, ...], LabelTable] = {}
    errors = []
    for column in columns.values:
        try:
            entries = [_entry(place, row, column, columns, source) for place, row in rows[columns.start :]]
            table = replace(_table(entries, source, as_listed=has_heads and source == LABELS), column=column + 1)
            readings.setdefault(table.classes, replace(table, headed=column in columns.headed))
        except DatasetDoctorError as error:
            if column in columns.headed:
                raise
            errors.append(error)
    if not readings:
        raise errors[0]
    first, *rivals = sorted(readings.values(), key=lambda table: (not table.headed, -len(table.classes)))
    return replace(first, rivals=tuple(rivals), assumptions=columns.assumptions)


def _entry(place: str, row: list[str], column: int, columns: Columns, source: str) -> _Entry:
    cells = dict(enumerate(row))
    value = whole_number(cells.get(column))
    if value is None or not cells.get(columns.name):
        raise DatasetDoctorError(
            source + f": {place} should hold a label value and a name, but reads {', '.join(row)[:60]!r}."
        )
    return _Entry(value, row[columns.name], as_color([cells.get(n, "") for n in columns.color], 255))


def sole_reading(table: LabelTable) -> LabelTable:
    """For a table that no label file can bear out."""
    if any(rival.headed == table.headed for rival in table.rivals):
        raise DatasetDoctorError(
            f"{table.source}: columns {table.column} and {table.rivals[0].column} could both hold the values. "
            'Head the right one "value".'
        )
    return table


def _table(entries: list[_Entry], source: str, *, as_listed: bool = False) -> LabelTable:
    if len(entries) > limits.SEGMENTS:
        raise DatasetDoctorError(source + f": it names {len(entries):,} classes; the limit is {limits.SEGMENTS:,}.")
    by_value: dict[int, LabelClass] = {}
    by_name: dict[str, int] = {}
    zero = None
    highest = max((entry.value for entry in entries), default=0)
    for value, written, color in entries if as_listed else sorted(entries, key=lambda entry: entry.value):
        name = tidy_name(written.encode(errors="replace").decode())  # JSON can hold half a character
        if value == 0:
            zero = zero if _BACKGROUNDS.fullmatch(folded_name(name)) else name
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
    return LabelTable(source, tuple(by_value.values()), zero=zero)
