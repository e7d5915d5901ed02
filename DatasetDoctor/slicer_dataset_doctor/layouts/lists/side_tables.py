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
from ...tables import yaml_text
from ...tables.text import read_json, whole_number
from ..datalist import listed_under_splits
from ..inventory.tree import Tree
from ..pairing.roles import candidate
from ..pairing.split_names import split_alone, split_within
from .columns import Columns, asking_about_blanks, patient_head
from .entries import tidy_path
from .split_columns import is_no_column
from .table import Row, Table, read_table

_MOST_TABLES = 20
_TABLES = (".csv", ".tsv", ".json", ".list", ".lst", *yaml_text.ENDINGS)
_FOLDERS = ("", "split", "splits", "list", "lists")
_NOT_LISTS = ("dataset_description.json", "participants.json", "changes.json")


def tables_beside(tree: Tree) -> list[str]:
    """Without the sidecars of single scans."""
    scans = {stem_of(path) for path in tree.volumes if "/" not in path}

    def is_table(path: str) -> bool:
        folder, name = posixpath.split(path.lower())
        stem, ending = posixpath.splitext(posixpath.basename(path))
        if folder not in _FOLDERS or stem in scans or name in _NOT_LISTS:
            return False
        return ending.lower() in _TABLES or (ending.lower() == ".txt" and bool(split_within(stem) or "split" in name))

    return list(filter(is_table, tree.files))


def lists_below(tree: Tree) -> list[str]:
    """Such as fold0/val.txt or siteA/test.csv, which may hold for one fold or part alone."""
    texts = (path for path in tree.files if path.lower().endswith((*_TABLES, ".txt")))
    scans = set(map(stem_of, tree.volumes))
    return [
        path
        for path in texts
        if posixpath.dirname(path.lower()) not in _FOLDERS
        and (stem := Path(path).stem) not in scans
        and (split_alone(stem) or stem.lower() in ("split", "splits"))
    ]


def _split_of_file(path: str) -> Split | None:
    """val_1.txt is of one fold, and no validation set."""
    split = split_alone(Path(path).stem)
    return split if split is Split.TEST or not re.search("[0-9]", Path(path).stem) else None


def with_side_tables(dataset: Dataset, tree: Tree, split_column: str | None) -> Dataset:
    paths = tables_beside(tree)
    if not paths or len(paths) > _MOST_TABLES:
        return dataset
    index, before = _Index(dataset.cases), dataset
    for path in paths:
        if table := _table(tree.root, path):
            dataset = _with_table(dataset, table, path, index, split_column)
    return _with_unlisted_noted(dataset, before)


def _with_unlisted_noted(dataset: Dataset, before: Dataset) -> Dataset:
    """What a list of training cases leaves out is the test set, unless that has a list too."""
    changed = (case for case, earlier in zip(dataset.cases, before.cases) if case.listings != earlier.listings)
    listed = {own.split for case in changed for own in case.listings if own.stated and own.fold is None}
    rest = [case.id for case in dataset.cases if case.labels and not case.listings]
    if Split.TRAINING not in listed or not rest:
        return dataset
    if Split.TEST not in listed:
        return asking_about_blanks(dataset, set(rest), dataset.side_files[len(before.side_files)])
    message = "Cases that no list of splits names are for training, unless they are named for testing."
    return dataset.assuming(Assumption("splits", message, tuple(rest), "If not, list them."))


def _table(root: Path, path: str) -> Table | None:
    with suppress(DatasetDoctorError):
        if not path.lower().endswith((".json", *yaml_text.ENDINGS)):
            table = read_table(root / path)
            # A bare list has no head. Where it has one, that matches no case and does no harm.
            return (
                read_table(root / path, headed=False) if _split_of_file(path) and not table.headed("split") else table
            )
        parsed = (read_json if path.lower().endswith(".json") else yaml_text.read_yaml)(root / path)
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
        listing = replace(listing, split=whole, stated=True) if whole else listing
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
    if (
        (earlier and not any(own.stated for own in listed))
        or not listed
        or any(own.split is not Split.TRAINING for own in by_folder)
    ):
        return earlier
    kept = tuple(own for own in earlier if own.stated and own not in by_folder)
    known = {(own.split, own.fold) for own in kept}
    return kept + tuple(own for own in listed if (own.split, own.fold) not in known)
