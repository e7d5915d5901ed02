"""A spreadsheet's export, as rows of cells under their heads."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ...formats.reading import ending_of
from ...model.assumption import Assumption
from ...model.errors import DatasetDoctorError
from ...model.words import MODALITY_WORDS, ROLE_WORDS, words_of
from ...tables.decoding import open_text
from ...tables.rows import parse_rows
from ...tables.text import folded_key

_MEANINGS = {
    "id": ("id", "caseid", "case", "imageid", "identifier"),
    "group": ("patientid", "patient", "subjectid", "subject", "participantid", "group"),
    "split": ("split", "set", "subset", "partition", "phase", "section"),
    "fold": ("fold",),
    "structure": tuple("structure structurename organ roi roiname segment class classname labelname".split()),
}
_HEADS = {head for heads in _MEANINGS.values() for head in heads}
_KNOWN = _HEADS | ROLE_WORDS | MODALITY_WORDS
_NO_VALUE = ("", "na", "n/a", "nan", "none", "null", "-", "#n/a")


class Row(NamedTuple):
    where: str
    cells: dict[str, str]  # without the empty ones


@dataclass(frozen=True)
class Table:
    path: Path
    heads: list[str]
    rows: list[Row]
    assumed: tuple[Assumption, ...] = ()
    nameless: frozenset[str] = frozenset()  # heads that were made up, such as "column 3"

    def refusal(self, cause: str) -> DatasetDoctorError:
        return DatasetDoctorError(f"{self.path}: " + cause + "".join(f" {own}" for own in self.assumed))

    def headed(self, meaning: str) -> str | None:
        folded = {folded_key(head): head for head in reversed(self.heads)}
        return next((folded[head] for head in _MEANINGS[meaning] if head in folded), None)

    def words(self, head: str) -> set[str]:
        return set() if head in self.nameless else set(words_of(head))

    def values(self, head: str) -> list[str]:
        return [row.cells[head] for row in self.rows if head in row.cells]


def read_table(path: Path, *, headed: bool = True) -> Table:
    with open_text(path) as (text, assumed):
        rows = parse_rows(text, path)
    head = _head_row([row for _, row in rows]) if headed else None
    written = [] if head is None else rows[head][1]
    data = [(line, row) for line, row in rows[0 if head is None else head + 1 :] if row != written]
    heads: dict[str, None] = {}
    for number in range(max((len(row) for _, row in data), default=0)):
        own = written[number] if number < len(written) else ""
        heads[
            own if own and own not in heads else f"{own} (column {number + 1})" if own else f"column {number + 1}"
        ] = None
    cells = [
        Row(f"line {line}", {head: cell for head, cell in zip(heads, row) if cell.lower() not in _NO_VALUE})
        for line, row in data
    ]
    filled = {head for row in cells for head in row.cells}
    nameless = frozenset(head for head, own in zip(heads, [*written, *[""] * len(heads)]) if not own)
    return Table(path, [head for head in heads if head in filled], cells, assumed, nameless)


def _head_row(rows: list[list[str]]) -> int | None:
    """Titles may stand above it."""
    first_file = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1 and any(map(ending_of, row))), None)
    if first_file is not None:
        scores = [
            sum(folded_key(cell) in _KNOWN or bool(_KNOWN.intersection(words_of(cell)[:1])) for cell in row)
            for row in rows[: min(first_file, 20)]
        ]
        return max(range(len(scores)), key=lambda n: (scores[n], n), default=None)
    # Without files to tell by, cells such as "case_1" or "CT" must not pass for heads.
    top = rows[:20]
    exact = (n for n, row in enumerate(top) if not _HEADS.isdisjoint(map(folded_key, row)))
    wide = (n for n, row in enumerate(top) if 2 * sum(map(bool, row)) > max(sum(map(bool, own)) for own in top))
    return next(chain(exact, wide), None)
