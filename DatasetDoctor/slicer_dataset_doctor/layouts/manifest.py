"""A table with a row for each case, or for each structure, as a spreadsheet exports it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from ..formats.reading import ending_of, stem_of
from ..model.assumption import Assumption
from ..model.dataset import Datalist, Dataset, KeyFault, Listing, Split
from ..model.errors import DatasetDoctorError
from ..model.labels import tidy_name
from ..model.wording import did_you_mean
from ..tables.decoding import open_text
from ..tables.rows import parse_rows
from ..tables.text import folded_key, whole_number
from .inventory.tree import relative
from .lists.entries import Entry, cases_from, data_folder, tidy_path
from .pairing.words import IMAGE_WORDS, LABEL_WORDS, MODALITY_WORDS, SPLIT_WORDS, words_of

ENDINGS = (".csv", ".tsv", ".txt")
_HEADS = {
    "id": ("id", "caseid", "case", "imageid", "identifier"),
    "group": ("patientid", "patient", "subjectid", "subject", "participantid", "group"),
    "split": ("split", "set", "subset", "partition", "phase", "section"),
    "fold": ("fold",),
    "structure": (
        "structure",
        "structurename",
        "organ",
        "roi",
        "roiname",
        "segment",
        "class",
        "classname",
        "labelname",
    ),
}
_NO_VALUE = ("", "na", "n/a", "nan", "none", "null", "-", "#n/a")

_Row = tuple[int, dict[int, str]]


@dataclass(frozen=True)
class _Table:
    path: Path
    heads: list[str]
    rows: list[_Row]
    assumed: tuple[Assumption, ...]

    def refusal(self, cause: str) -> DatasetDoctorError:
        return DatasetDoctorError(" ".join([f"{self.path}: {cause}", *map(str, self.assumed)]))

    def column(self, meaning: str) -> int | None:
        folded = [folded_key(head) for head in self.heads]
        return next((folded.index(head) for head in _HEADS[meaning] if head in folded), None)

    def cell(self, row: _Row, meaning: str) -> str:
        column = self.column(meaning)
        return "" if column is None else row[1].get(column, "")


def _table(path: Path) -> _Table:
    with open_text(path) as (text, assumed):
        rows = parse_rows(text, path)
    known = {head for heads in _HEADS.values() for head in heads} | IMAGE_WORDS | LABEL_WORDS | MODALITY_WORDS
    first_data = next(
        (n for n, (_, row) in enumerate(rows) if sum(map(bool, row)) > 1 and any(map(ending_of, row))), len(rows)
    )
    above = [row for _, row in rows[: min(first_data, 20)]]
    scores = [
        sum(folded_key(cell) in known or bool(known.intersection(words_of(cell)[:1])) for cell in row) for row in above
    ]
    head = max(range(len(above)), key=lambda n: (scores[n], n if first_data < len(rows) else -n), default=None)
    heads = [] if head is None else above[head]
    data = [(line, row) for line, row in rows[0 if head is None else head + 1 :] if row != heads]
    cells = [(line, {n: cell for n, cell in enumerate(row) if cell.lower() not in _NO_VALUE}) for line, row in data]
    return _Table(path, heads, cells, assumed)


def _file_columns(table: _Table) -> tuple[list[int], list[int]]:
    """Columns of images and of labels: by their heads, else by the words in their paths, else the last is the label."""
    with_files = {n for _, row in table.rows for n, cell in row.items() if ending_of(cell)}
    words = {n: set(words_of(head)) for n, head in enumerate(table.heads)}
    labels = [n for n in sorted(with_files) if words.get(n, set()) & (LABEL_WORDS | {"target", "roi"})]
    folders = {
        n
        for n, own in words.items()
        if own & IMAGE_WORDS and "id" not in own and any("/" in tidy_path(row.get(n, "")) for _, row in table.rows)
    }
    columns = sorted(with_files | (folders if labels else set()))
    if not labels and len(columns) > 1:
        hits = {
            n: sum(bool(LABEL_WORDS.intersection(words_of(row.get(n, "")))) for _, row in table.rows) for n in columns
        }
        labels = [n for n in columns if hits[n] > min(hits.values())]
        labels = labels or [n for n in columns[-1:] if not words.get(n, set()) & (IMAGE_WORDS | MODALITY_WORDS)]
    return [n for n in columns if n not in labels], labels


def lists_cases(path: Path) -> bool:
    try:
        return all(_file_columns(_table(path)))
    except DatasetDoctorError:
        return False


def from_manifest(path: Path, data_root: Path | None) -> Dataset:
    table = _table(path)
    images, labels = _file_columns(table)
    if not images:
        raise table.refusal("it is neither a datalist nor a volume: no column of it names image files.")
    entries = [_entry(table, row, images, labels) for row in table.rows if row[1].keys() & {*images, *labels}]
    entries = _joined_structures(entries)
    patients = Counter(entry.group for entry in entries)
    entries = [entry if patients[entry.group] < len(entries) else replace(entry, group=None) for entry in entries]
    root = data_folder(entries, path, data_root)
    cases, ids = cases_from(entries, root)
    faults = tuple(
        KeyFault(entry.listing.where, "image", case=id) for entry, id in zip(entries, ids) if not entry.images
    )
    name = relative(path, root)
    datalist = Datalist(name, faults)
    return Dataset(root, "CSV manifest", cases, datalist=datalist, side_files=(name,), assumptions=table.assumed)


def _listing(table: _Table, row: _Row) -> Listing:
    written, fold = table.cell(row, "split"), table.cell(row, "fold")
    split = SPLIT_WORDS.get(written.lower() or "train")
    if split is None:
        hint = did_you_mean(written, SPLIT_WORDS)
        raise table.refusal(f'line {row[0]} has the split "{written}", not train, validation or test.{hint}')
    if not fold or split is not Split.TRAINING:
        return Listing(split, f"line {row[0]}")
    return Listing(split, f"line {row[0]}", whole_number(fold), None if whole_number(fold) is not None else fold[:20])


def _entry(table: _Table, row: _Row, image_columns: list[int], label_columns: list[int]) -> Entry:
    cells = row[1]
    images, labels = (tuple(cells[n] for n in columns if n in cells) for columns in (image_columns, label_columns))
    names: tuple[str, ...] = ()
    if len(label_columns) > 1:
        heads = dict(enumerate(table.heads))
        names = tuple(
            "_".join(word for word in words_of(heads.get(n, "")) if word not in {*LABEL_WORDS, "path", "file"})
            or stem_of(tidy_path(cells[n]))
            for n in label_columns
            if n in cells
        )
    elif labels and (structure := table.cell(row, "structure")) and not ending_of(structure):
        names = (tidy_name(structure),)
    id, stem = table.cell(row, "id"), stem_of(tidy_path((images or labels)[0]))
    if (number := whole_number(id)) is not None:  # a spreadsheet turns 007 into 7
        padded = (
            digits for digits in re.findall(r"[0-9]{1,18}", tidy_path((images or labels)[0])) if int(digits) == number
        )
        id = stem if whole_number(stem) == number else next(padded, str(number))
    return Entry(images, labels, _listing(table, row), id, names, table.cell(row, "group") or None)


def _joined_structures(entries: list[Entry]) -> list[Entry]:
    """Rows that give one image further masks are one case."""
    joined: list[Entry] = []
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
                first, labels=first.labels + entry.labels, mask_names=first.mask_names + entry.mask_names
            )
        else:
            place.setdefault(key, len(joined))
            joined.append(entry)
    # A column such as "class" beside one label map for each case describes the case, not a mask.
    if all(len(entry.labels) < 2 for entry in joined):
        return [replace(entry, mask_names=()) for entry in joined]
    return [entry if len(entry.mask_names) == len(entry.labels) else replace(entry, mask_names=()) for entry in joined]


def with_splits(dataset: Dataset, path: Path) -> Dataset:
    """The splits of a table that has ids but no paths, such as TotalSegmentator's meta.csv."""
    try:
        table = _table(path)
    except DatasetDoctorError:
        return dataset
    if table.column("id") is None or table.column("split") is None:
        return dataset
    dataset = dataset.assuming(*table.assumed)  # garbled ids match no case
    rows = {_comparable(table.cell(row, "id")): row for row in table.rows}
    if not any(_comparable(case.id) in rows for case in dataset.cases):
        return dataset
    cases = (
        replace(case, listings=(_listing(table, row),))
        if (row := rows.get(_comparable(case.id))) and not case.listings
        else case
        for case in dataset.cases
    )
    return replace(dataset, cases=tuple(cases), side_files=(*dataset.side_files, path.name))


def _comparable(id: str) -> object:
    return id.casefold() if whole_number(id) is None else whole_number(id)
