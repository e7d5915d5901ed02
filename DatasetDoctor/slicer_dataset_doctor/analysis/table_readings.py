"""Label tables that can be read in two ways, or that contradict each other."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ..model.assumption import Assumption
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts
from ..model.labels import LabelTable, TableClash, folded_name
from ..model.message import LABELS
from ..model.wording import listed
from .similar_names import words_of
from .value_census import unnamed_values


def likely_readings(table: LabelTable, found: Collection[int]) -> list[LabelTable]:
    """Of the columns that could hold the values, those that the heading and the files' values leave."""
    readings = [table, *table.rivals]
    meanings = {own.column: {c.stored: c.name for c in own.classes if c.stored in found} for own in readings}
    most = max(map(len, meanings.values()))
    headed = [own for own in readings if own.headed and (meanings[own.column] or not most)]
    most = max(len(meanings[own.column]) for own in headed or readings)
    left = [own for own in headed or readings if len(meanings[own.column]) == most]
    if any(meanings[own.column] != meanings[left[0].column] for own in left):
        return left
    if len(headed) == 1:
        why = "its heading says so"
    elif most:
        why = f"it has {most:,} of the {len(found):,} values in the files, and no other column has more"
    else:
        why = "no file without names depends on it"
    others = listed(own.column for own in readings if own is not left[0])
    assumed = Assumption(
        "label table",
        f"Column {left[0].column} of the label table holds the values, not column {others}: {why}.",
        override='Otherwise head the right column "value", or type the classes with ' + LABELS + ".",
    )
    return [replace(left[0], assumptions=(*table.assumptions, assumed))]


def with_table_names(facts: DatasetFacts) -> DatasetFacts:
    """Where parts of a dataset have label tables that differ, each table names the values of its own files."""
    tables = [{entry.stored: entry.name for entry in table.classes} for table in facts.dataset.tables]

    def named(label: LabelFacts, names: dict[int, str]) -> LabelFacts:
        values = unnamed_values(label)
        segments = (replace(own, name=names.get(values[own])) if own in values else own for own in label.segments)
        return replace(label, segments=tuple(segments))

    def case(own: CaseFacts) -> CaseFacts:
        number = own.entry.table
        return own if number is None else replace(own, labels=tuple(named(one, tables[number]) for one in own.labels))

    return replace(facts, cases=tuple(map(case, facts.cases))) if tables else facts


def clashes(tables: Sequence[LabelTable], class_of: Callable[[str], str]) -> tuple[TableClash, ...]:
    """Each value that two tables give to names which neither has both of, so that they may be one class or two."""
    known = [{folded_name(class_of(entry.name)) for entry in table.classes} for table in tables]
    firsts: dict[int, tuple[int, str]] = {}
    found: dict[tuple[str, str], TableClash] = {}
    for number, table in enumerate(tables):
        for entry in table.classes:
            name = class_of(entry.name)
            first, its_name = firsts.setdefault(entry.stored, (number, name))
            if folded_name(name) not in known[first] and folded_name(its_name) not in known[number]:
                may_join = words_of(its_name).may_join(words_of(name))
                found[its_name, name] = TableClash(entry.stored, (first, number), (its_name, name), may_join)
    return tuple(found.values())
