"""The label tables in the folders below a dataset's own, as where two datasets are taken as one."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ...model.assumption import Assumption
from ...model.dataset import Dataset
from ...model.errors import DatasetDoctorError
from ...model.labels import LabelClass, LabelTable, folded_name
from ...model.message import LABELS
from ...tables.text import read_json
from .loose_tables import naming_unused, read_loose, tables_in
from .metadata import table_in

OWN_FILES = ("dataset.json", "datalist.json")


def with_local_tables(dataset: Dataset) -> Dataset:
    """Tables that agree become the dataset's one. Otherwise each case keeps the one that is nearest to its label."""
    assumed = []
    # A cleaned copy's colour table only repeats its list.
    at_top = [] if dataset.table else tables_in(dataset.root, "")
    loose = list(at_top)

    @cache
    def stated(folder: str) -> LabelTable | None:
        for name in (f"{folder}/{name}" for name in OWN_FILES):
            if os.path.isfile(f"{dataset.root}/{name}" if not posixpath.isabs(name) else name):  # noqa: PTH113
                try:
                    if table := table_in(read_json(dataset.root / name).value, dataset.root / name):
                        return replace(table, source=name)
                except (DatasetDoctorError, OSError):
                    message = "its classes cannot be read, so it was passed over."
                    assumed.append(Assumption("label table", message, (), "Correct it, or use " + LABELS + ".", name))
        return None

    def lying(paths: list[str]) -> LabelTable | None:
        tables = [table for path in paths if (table := read_loose(dataset.root, path))]
        return _joined(tables) if tables else None

    @cache
    def nearest(folder: str, *, loose_too: bool) -> LabelTable | None:
        if posixpath.basename(folder) in ("", ".."):
            return lying(at_top) if loose_too else None
        paths = tables_in(dataset.root, folder) if loose_too else []
        loose.extend(paths)
        return stated(folder) or lying(paths) or nearest(posixpath.dirname(folder), loose_too=loose_too)

    labelled = [case for case in dataset.cases if case.labels and not case.mask_names]
    local = {
        case.id: nearest(posixpath.dirname(case.labels[0]), loose_too=".seg." not in case.labels[0].lower())
        for case in labelled
    }
    # A loose table may be a viewer's palette, so it is read unasked only where a value would mean two things.
    if _agree(table or dataset.table for table in local.values()):
        local = {case.id: nearest(posixpath.dirname(case.labels[0]), loose_too=False) for case in labelled}
    dataset = naming_unused(dataset, loose).using(table.source for table in local.values() if table)
    if not any(local.values()):
        return dataset.assuming(*assumed)
    own = {id: table or dataset.table for id, table in local.items()}
    tables = list({table.source: table for table in own.values() if table}.values())
    if all(own.values()) and (joined := _joined(tables)):
        if not dataset.table:
            message = "it is taken as the dataset's label table, since it lies above the labels and no other differs."
            assumed.append(Assumption("values", message, (), "Otherwise use " + LABELS + ".", tables[0].source))
        return replace(dataset.assuming(*assumed), table=dataset.table or joined)
    numbers = {table.source: number for number, table in enumerate(tables)}
    cases = (
        replace(case, table=numbers[table.source]) if (table := own.get(case.id)) else case for case in dataset.cases
    )
    message = "The cases do not share one label table, so each label is read by the table that lies nearest to it."
    assumed.append(Assumption("values", message, override="Otherwise correct or remove that table."))
    # A table at the top that only some cases go by is one among the others.
    shared = dataset.table if all(local.values()) else None
    return replace(dataset.assuming(*assumed), cases=tuple(cases), tables=tuple(tables), table=shared)


def _agree(tables: Iterable[LabelTable | None]) -> bool:
    distinct = list({table.source: table for table in tables if table}.values())
    return not distinct or _joined(distinct) is not None


def _joined(tables: list[LabelTable]) -> LabelTable | None:
    """None if a value has two names, or a name two values."""
    by_value: dict[int, LabelClass] = {}
    by_name: dict[str, int] = {}
    for entry in (entry for table in tables for entry in table.classes):
        first, name = by_value.setdefault(entry.stored, entry), folded_name(entry.name)
        if folded_name(first.name) != name or by_name.setdefault(name, entry.stored) != entry.stored:
            return None
    regions = tables[0].regions if all(table.regions == tables[0].regions for table in tables) else None
    return replace(tables[0], classes=tuple(by_value[value] for value in sorted(by_value)), regions=regions)
