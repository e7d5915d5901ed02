"""A table with a row for each case, or for each structure, as a spreadsheet exports it."""

import re
from dataclasses import replace
from pathlib import Path

from ..formats.reading import ending_of, stem_of
from ..model.assumption import Assumption
from ..model.dataset import Datalist, Dataset, KeyFault, Listing, Split
from ..model.errors import DatasetDoctorError
from ..model.labels import tidy_name
from ..model.message import setting
from ..model.words import LABEL_WORDS, are_structures, words_of
from ..tables.text import whole_number
from .inventory.tree import relative
from .lists.columns import Columns
from .lists.entries import Entry, cases_from, data_folder, exists, tidy_path
from .lists.file_columns import FileColumns, file_columns, with_files
from .lists.table import Row, Table, read_table

ENDINGS = (".csv", ".tsv", ".txt")


def _files(table: Table, data_root: Path | None) -> tuple[Path, FileColumns]:
    heads = with_files(table)
    listed = [Entry(_cells(row, heads), (), Listing(Split.TRAINING, "")) for row in table.rows[:50]]
    root = data_folder(listed, table.path, data_root)
    return root, file_columns(table, heads, root)


def _cells(row: Row, heads: list[str]) -> tuple[str, ...]:
    return tuple(row.cells[head] for head in heads if head in row.cells)


def lists_cases(path: Path, data_root: Path | None, *, only_hope: bool) -> bool:
    """Whether a table that nobody asked for is the folder's manifest, and not just one that mentions files.

    It is the `only_hope` of a folder whose files do not pair up by themselves.
    """
    try:
        table = read_table(path)
    except DatasetDoctorError:
        return False
    root, files = _files(table, data_root)
    if only_hope or not (files.images and files.labels):
        return bool(files.images and files.labels)

    def is_there(heads: list[str]) -> bool:
        cells = [cell for row in table.rows[:50] for cell in _cells(row, heads)]
        return 2 * sum(exists(root / tidy_path(cell)) for cell in cells) >= len(cells)

    return files.proven and is_there(files.images) and is_there(files.labels)


def from_manifest(path: Path, data_root: Path | None, split_column: str | None = None) -> Dataset:
    table = read_table(path)
    root, files = _files(table, data_root)
    if not files.images:
        raise table.refusal("it is neither a datalist nor a volume: no column of it names image files.")
    table = replace(table, rows=[row for row in table.rows if _cells(row, files.images + files.labels)])
    id, structure = table.headed("id"), table.headed("structure") if len(files.labels) == 1 else None
    names = _mask_names(table, files.labels)
    entries = [_entry(row, files, id, structure, names) for row in table.rows]
    by_structure = len({entry.images for entry in entries}) < len(entries)
    columns = Columns(
        table, [*files.images, *files.labels, id or "", structure if structure and by_structure else ""], split_column
    )
    entries = [
        replace(entry, listing=listing, group=patient)
        for entry, listing, patient in zip(entries, columns.splits.listings, columns.patients)
    ]
    entries, places = _joined_structures(entries)
    cases, ids = cases_from(entries, root)
    faults = tuple(
        KeyFault(entry.listing.where, "image", case=id) for entry, id in zip(entries, ids) if not entry.images
    )
    name = relative(path, root)
    assumed = (*table.assumed, *_assumed_roles(table, files))
    dataset = Dataset(
        root, "CSV manifest", cases, datalist=Datalist(name, faults), side_files=(name,), assumptions=assumed
    )
    return columns.noted_in(dataset, [[ids[place]] for place in places])


def _assumed_roles(table: Table, files: FileColumns) -> list[Assumption]:
    assumed, name = [], table.path.name
    if files.evidence and files.labels:
        override = (
            'If not, head them "image" and "label", or give ' + setting("channel", "NAME=COLUMN") + " for each scan."
        )
        assumed.append(
            Assumption(
                "roles", f"These columns are labels, since {files.evidence}.", (), override, name, tuple(files.labels)
            )
        )
    if len(files.images) > 1:
        override = "For others or another order, give " + setting("channel", "NAME=COLUMN") + " for each."
        assumed.append(
            Assumption("channels", "These columns are the channels.", (), override, name, tuple(files.images))
        )
    return assumed


def _mask_names(table: Table, heads: list[str]) -> dict[str, str] | None:
    """The structure of each column of labels, where the heads give it. None where they are rival drawings."""
    if len(heads) < 2 or table.nameless.intersection(heads):
        return {}
    names = ["_".join(word for word in words_of(head) if word not in {*LABEL_WORDS, "path", "file"}) for head in heads]
    return dict(zip(heads, names)) if are_structures(names) else None


def _entry(
    row: Row, files: FileColumns, id_head: str | None, structure: str | None, names: dict[str, str] | None
) -> Entry:
    images, labels = _cells(row, files.images), _cells(row, files.labels)
    own = tuple(names[head] for head in files.labels if head in row.cells) if names else ()
    if labels and (name := row.cells.get(structure or "")) and not ending_of(name):
        own = (tidy_name(name),)
    id, first = row.cells.get(id_head or "", ""), tidy_path((images or labels)[0])
    if (number := whole_number(id)) is not None:  # a spreadsheet turns 007 into 7
        padded = (digits for digits in re.findall(r"[0-9]{1,18}", first) if int(digits) == number)
        id = stem_of(first) if whole_number(stem_of(first)) == number else next(padded, str(number))
    heads = [head for head in files.images + files.labels if head in row.cells]
    return Entry(images, labels, Listing(Split.TRAINING, row.where), id, own, None, tuple(heads), rivals=names is None)


def _joined_structures(entries: list[Entry]) -> tuple[list[Entry], list[int]]:
    """Rows that give one image further masks are one case. With the place of each row among those."""
    joined: list[Entry] = []
    places: list[int] = []
    place: dict[object, int] = {}
    for entry in entries:
        key = tuple(map(tidy_path, entry.images)), entry.listing.split, entry.listing.fold
        first = joined[place[key]] if entry.images and key in place else None
        if (
            first
            and entry.labels
            and first.labels
            and entry.labels[0] not in first.labels
            and (entry.mask_names or entry.id == first.id)
        ):
            joined[place[key]] = replace(
                first, labels=first.labels + entry.labels, mask_names=first.mask_names + entry.mask_names, columns=()
            )
            places.append(place[key])
        else:
            place.setdefault(key, len(joined))
            places.append(len(joined))
            joined.append(entry)
    # A column such as "class" beside one label map for each case describes the case, not a mask.
    described = (
        all(len(entry.labels) < 2 for entry in joined)
        and len({entry.columns[-1:] for entry in joined if entry.labels}) < 2
    )
    return [
        replace(entry, mask_names=()) if described or len(entry.mask_names) != len(entry.labels) else entry
        for entry in joined
    ], places
