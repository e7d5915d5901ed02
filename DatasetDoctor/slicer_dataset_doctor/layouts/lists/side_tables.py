"""Tables and lists beside a folder's volumes that give its cases their splits or patients, but not their files."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...formats.reading import ending_of, stem_of
from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset, Listing, Split
from ...model.errors import DatasetDoctorError
from ...model.message import setting
from ...model.words import words_of
from ...tables.text import read_json, whole_number
from ..datalist import listed_under_splits
from ..inventory.tree import Tree
from ..pairing.roles import candidate
from .columns import Columns, patient_head
from .entries import tidy_path
from .split_columns import is_no_column, split_named
from .table import Row, Table, read_table

_MOST_TABLES = 20
_LIST_WORDS = frozenset("id ids list cases set split splits files data subjects patients names".split())
_NOT_LISTS = ("dataset_description.json", "participants.json", "changes.json")


def tables_beside(tree: Tree) -> list[str]:
    """Without the sidecars of single scans."""
    scans = {stem_of(path) for path in tree.volumes if "/" not in path}

    def is_table(path: str) -> bool:
        folder, name = posixpath.split(path.lower())
        stem, ending = posixpath.splitext(posixpath.basename(path))
        listing = ending.lower() in (".csv", ".tsv", ".json") or (ending.lower() == ".txt" and _split_of_file(path))
        return bool(listing) and folder in ("", "split", "splits") and stem not in scans and name not in _NOT_LISTS

    return list(filter(is_table, tree.files))


def with_side_tables(dataset: Dataset, tree: Tree, split_column: str | None) -> Dataset:
    paths = tables_beside(tree)
    if not paths or len(paths) > _MOST_TABLES:
        return dataset
    index = _Index(dataset.cases)
    for path in paths:
        if table := _table(tree.root, path):
            dataset = _with_table(dataset, table, path, index, split_column)
    return dataset


def _split_of_file(path: str) -> Split | None:
    """As in test.csv or train_ids.txt, but not test_results.csv."""
    words = [word for word in words_of(Path(path).stem) if word not in _LIST_WORDS]
    return split_named(words[0]) if len(words) == 1 else None


def _table(root: Path, path: str) -> Table | None:
    with suppress(DatasetDoctorError):
        if not path.lower().endswith(".json"):
            table = read_table(root / path)
            # A bare list has no head. Where it has one, that matches no case and does no harm.
            return (
                read_table(root / path, headed=False) if _split_of_file(path) and not table.headed("split") else table
            )
        parsed = read_json(root / path)
        rows = [
            Row(where, {"id": name, "split": split.value}) for where, name, split in listed_under_splits(parsed.value)
        ]
        return Table(root / path, ["id", "split"], rows, parsed.assumptions)
    return None


class _Index:
    """The cases that a cell may name: by id, file, folder or, in a column of ids, by the bare number."""

    def __init__(self, cases: tuple[Case, ...]) -> None:
        self._ids = {_comparable(case.id): [case.id] for case in cases}
        self._names: dict[object, list[str]] = defaultdict(list)
        self._numbers: dict[object, list[str]] = defaultdict(list)
        for case in cases:
            names = {*case.files, *map(stem_of, case.images), *candidate(case.files[0]).scope, case.group or case.id}
            for name in set(map(_comparable, names)):
                self._names[name].append(case.id)
            if len(numbers := re.findall("[0-9]+", case.id)) == 1:
                self._numbers[whole_number(numbers[0])].append(case.id)

    def cases(self, cell: str, *, numbers: bool) -> list[str]:
        key = _comparable(tidy_path(cell))
        if isinstance(key, int) and not numbers:  # an age may equal an id
            return []
        found = self._ids.get(key) or self._names.get(key)
        if not found and ending_of(cell):
            found = self._ids.get(_comparable(stem_of(tidy_path(cell))))
        return found or self._numbers.get(key, [])


def _comparable(name: str) -> object:
    return name.casefold() if whole_number(name) is None else whole_number(name)


def _named_cases(table: Table, index: _Index) -> tuple[str, list[list[str]]]:
    """The column that names most cases, and those of each row."""
    of_ids = {table.headed("id"), patient_head(table, set())} - {None} or set(table.heads[:1])
    found = {
        head: [index.cases(row.cells[head], numbers=head in of_ids) if head in row.cells else [] for row in table.rows]
        for head in table.heads
    }

    def names(head: str) -> int:
        return len({row.cells[head] for row, ids in zip(table.rows, found[head]) if ids})

    best = max(found, key=lambda head: (names(head), head in of_ids), default="")
    # A column such as "site" names the folder of many cases in each of many rows.
    repeated = best not in of_ids and 2 * names(best) < sum(map(bool, found[best])) if best else True
    return best, [] if repeated else found[best]


def _with_table(dataset: Dataset, table: Table, path: str, index: _Index, split_column: str | None) -> Dataset:
    head, ids = _named_cases(table, index)
    if not any(ids):
        return dataset.assuming(*table.assumed) if table.headed("split") else dataset  # garbled ids match no case
    # A column of patients that names the cases still says who they are.
    columns = Columns(table, [] if head == patient_head(table, set()) else [head], split_column)
    whole = None if table.headed("split") or (split_column and is_no_column(split_column)) else _split_of_file(path)
    listings: dict[str, dict[tuple[Split, int | None], Listing]] = defaultdict(dict)
    patients: dict[str, str | None] = {}
    for listing, patient, own in zip(columns.splits.listings, columns.patients, ids):
        listing = replace(listing, split=whole) if whole else listing
        for id in own:
            patients[id] = patient
            if whole or columns.splits.heads:
                listings[id].setdefault((listing.split, listing.fold), listing)
    shared = len(set(patients.values()) - {None}) < sum(map(bool, patients.values()))
    if not (listings or shared):
        return dataset
    cases = tuple(
        replace(
            case,
            listings=_joined(case.listings, tuple(listings.get(case.id, {}).values()), folder=case.files[0]),
            group=case.group or (patients.get(case.id) if shared else None),
        )
        for case in dataset.cases
    )
    dataset = replace(dataset.assuming(*table.assumed), cases=cases, side_files=(*dataset.side_files, path))
    if listings:
        override = "If not, give " + setting("split_column", "none") + "."
        dataset = dataset.assuming(
            Assumption("splits", "The cases have the splits of a list beside them.", (), override, names=(path,))
        )
    return dataset if whole else columns.noted_in(dataset, ids)


def _joined(earlier: tuple[Listing, ...], listed: tuple[Listing, ...], folder: str) -> tuple[Listing, ...]:
    """A list may hold out a case of a training folder, but never puts one of a test folder into training."""
    by_folder = [own for own in earlier if own.where == posixpath.dirname(folder)]
    if not listed or any(own.split is not Split.TRAINING for own in by_folder):
        return earlier
    kept = tuple(own for own in earlier if own not in by_folder)
    known = {(own.split, own.fold) for own in kept}
    return kept + tuple(own for own in listed if (own.split, own.fold) not in known)
