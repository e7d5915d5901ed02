"""Files that hold as many structures as the table declares, under other numbers."""

from __future__ import annotations

from ..model.labels import BACKGROUND, LabelClass
from .value_census import ValueCensus


def shift_of_all(census: ValueCensus, classes: list[LabelClass], zero: str | None) -> dict[int, str]:
    """The class of each value if all files are read in the table's order, where that explains them better.

    `zero` is the table's name for 0, if that is not a word for the background.
    """
    declared = {entry.stored: entry.name for entry in classes if not entry.ignore}
    ignored = {entry.stored for entry in classes if entry.ignore}
    found = sorted(value for value in census.well_formed - ignored if value > 0)
    undeclared = [value for value in found if value not in declared]
    if not undeclared or not declared:
        return {}
    no_background = all(label.foreground == label.grid.voxels for label in census.labels)
    tables = [declared, {0: zero or BACKGROUND, **declared}] if zero or no_background else [declared]
    for table in tables:
        if by := _one_step(found, table):
            return {value: table[value - by] for value in found}
    widespread = any(2 * len(census.sizes[value]) >= len(census.by_file) for value in undeclared)
    if widespread and len(found) == len(declared):
        return {value: declared[stored] for value, stored in zip(found, sorted(declared))}
    return {}


def shifts_of_some(census: ValueCensus, classes: list[LabelClass]) -> dict[str, dict[int, str]]:
    """The same by file, among others. Dropping such a file's undeclared value would leave it the wrong classes."""
    declared = {entry.stored: entry.name for entry in classes if not entry.ignore}
    whole = {path: values for path, values in census.by_file.items() if len(values) == len(declared) > 1}
    steps = {path: by for path, values in whole.items() if (by := _one_step(sorted(values), declared))}
    # A value that unshifted files have too is a structure of its own.
    further = {value for path, values in census.by_file.items() if path not in steps for value in values} - {*declared}
    return {
        path: {value: declared[value - by] for value in sorted(whole[path])}
        for path, by in steps.items()
        if further.isdisjoint(whole[path])
    }


def _one_step(found: list[int], table: dict[int, str]) -> int:
    """By how much all values lie above the table's, from its first to its last. Otherwise 0."""
    by = found[0] - min(table)
    fits = found[-1] - max(table) == by and all(value - by in table for value in found)
    return by if fits and 2 * len(found) > len(table) else 0
