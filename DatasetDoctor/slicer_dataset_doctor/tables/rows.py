"""A spreadsheet's text export."""

import csv
import io
import re
from pathlib import Path

from ..model.errors import DatasetDoctorError

_COMMENT = re.compile(r"#(?!N/A|NV$|[A-Z/0]+[!?]|#+$)")  # but not a spreadsheet's error, such as #REF!


def parse_rows(text: str, path: Path) -> list[tuple[int, list[str]]]:
    """The rows that hold data, each with its line number."""
    if stated := re.match(r'"?sep=(.)"?\n', text):
        delimiter, text = stated[1], text[stated.end() - 1 :]
    else:
        lines = re.sub(r'"[^"\n]*"', "", text[:100_000]).split("\n")
        delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise DatasetDoctorError(f"{path}: line {reader.line_num} cannot be read as a table ({error}).") from error
    return [(line, row) for line, row in rows if any(row) and not _COMMENT.match(row[0])]
