"""Which columns of a label table hold the names, the colours and perhaps the values."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..model.assumption import Assumption
from ..model.message import LABELS
from .text import folded_key, whole_number

_VALUE_HEAD = re.compile(
    r"(label|class|pixel|voxel|mask|seg|segment|segmentation|gr[ae]y|grau|stored)?(value|val|wert)"
    r"|gr[ae]ylevel|val(eur|ore?)((d[eiu]l?)?(pixel|voxel|gris))?"
)
_NUMBER_HEADS = ("labelid", "classid", "id", "index", "idx", "number", "label", "class")  # these may only count rows
_NAME_HEADS = ("name", "labelname", "classname", "structure", "segment", "organ", "label", "class", "description")
_COLOR_HEADS = (("colorr", "colorg", "colorb"), ("r", "g", "b"), ("red", "green", "blue"))
_OTHER_HEAD = re.compile(r"(colou?r)?(a|alpha|opacity)|.*(count|volume|voxels|pixels|cases)")
MOST_COLUMNS = 100


class Columns(NamedTuple):
    start: int  # the first row of data
    name: int
    values: list[int]  # all that could hold them, the likeliest first
    headed: list[int]  # those of them whose heading says so
    color: list[int]
    assumptions: tuple[Assumption, ...] = ()


def find_columns(rows: list[list[str]], *, has_heads: bool = False) -> Columns:
    """Titles may stand above the table. Its headings may be in any language, or missing."""
    start = 1 if has_heads else _first_row(rows)
    data = rows[start:]
    width = min(MOST_COLUMNS, max(map(len, data), default=0))
    heads = [folded_key(re.sub(r"[.()#]", "", cell)) for cell in rows[start - 1][:width]] if start else []
    cells = [[row[column] for row in data if column < len(row) and row[column]] for column in range(width)]
    shares = [sum(whole_number(cell) is not None for cell in own) / len(own) if own else None for own in cells]
    numbers = [column for column, share in enumerate(shares) if share]
    words = [column for column, share in enumerate(shares) if share is not None and share <= 0.5]
    headed = [column for column, head in enumerate(heads) if _VALUE_HEAD.fullmatch(head) and cells[column]]
    named = [heads.index(head) for head in _NAME_HEADS if head in heads]
    sure = [column for column in named if column in words or heads[column] not in _NUMBER_HEADS]
    distinct = [column for column in words if len(set(cells[column])) == len(data) and column not in headed]
    name = next(iter(sure or distinct or words or named), width if has_heads else 1)
    color = next(([heads.index(head) for head in rgb] for rgb in _COLOR_HEADS if set(rgb) <= set(heads)), [])
    if not start and len(numbers) > 3:  # red, green and blue come last, perhaps with one opacity for all
        numbers = numbers[: -4 if len(numbers) > 4 and len(set(cells[numbers[-1]])) == 1 else -3]
    known = [heads.index(head) for head in _NUMBER_HEADS if head in heads and heads.index(head) in numbers]
    others = [column for column in numbers if column >= len(heads) or not _OTHER_HEAD.fullmatch(heads[column])]
    values = [column for column in dict.fromkeys(headed + known + others) if column != name and column not in color]
    assumed = Assumption(
        "label table",
        f"Column {name + 1} of the label table holds the names: it is the first with other words in every row.",
        override='Otherwise head the right column "name", or type the classes with ' + LABELS + ".",
    )
    guessed = not sure and len(set(distinct) - set(values)) > 1
    return Columns(start, name, values or [int(name == 0)], headed, color, (assumed,) if guessed else ())


def may_head_values(head: str) -> bool:
    return head in _NUMBER_HEADS or bool(_VALUE_HEAD.fullmatch(head))


def _first_row(rows: list[list[str]]) -> int:
    for number, row in enumerate(rows[:20]):
        heads = [folded_key(cell) for cell in row]
        values = {column for column, head in enumerate(heads) if may_head_values(head)}
        names = {column for column, head in enumerate(heads) if head in _NAME_HEADS}
        if values and names and len(values | names) > 1:
            return number + 1
    for number, row in enumerate(rows):
        numbers = sum(whole_number(cell) is not None for cell in row)
        if 0 < numbers < sum(map(bool, row)):
            return number
    return 0
