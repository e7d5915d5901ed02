"""Text files as people save them: any usual encoding, any line ending."""

from __future__ import annotations

import codecs
import csv
import io
import json
import re
import unicodedata
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..model import limits
from ..model.errors import DatasetDoctorError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_COMMENT = re.compile(r"#(?!N/A|NV$|[A-Z/0]+[!?]|#+$)")  # but not a spreadsheet's error, such as #REF!
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'  # an unclosed one runs to the end, which keeps matching linear
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise DatasetDoctorError(f"{path}: {'it is not a file' if path.exists() else 'there is no such file'}.")
        if path.stat().st_size > limits.TEXT_FILE_BYTES:
            raise DatasetDoctorError(f"{path}: it is larger than {limits.TEXT_FILE_BYTES >> 20} MB.")
        text = decode(path.read_bytes())
    except OSError as error:
        raise DatasetDoctorError(f"{path}: it cannot be read ({error.strerror}).") from error
    if "\0" in text:
        raise DatasetDoctorError(f"{path}: it is not a text file.")
    return text


def decode(data: bytes) -> str:
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    if encoding is None and len(data) > 1 and (data[0] == 0) != (data[1] == 0):
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


class Json(NamedTuple):
    value: Any
    faults: tuple[str, ...]  # what a strict parser refuses or drops, but has only one meaning


def parse_json(text: str, path: Path) -> Json:
    faults: list[str] = []

    def without_last_comma(match: re.Match[str]) -> str:
        if match[0] == "," and not faults:
            line = text.count("\n", 0, match.start()) + 1
            column = match.start() - text.rfind("\n", 0, match.start())
            faults.append(f"It is not valid JSON: line {line}, column {column} has a comma before a closing bracket.")
        return " " if match[0] == "," else match[0]

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for key, value in pairs:
            if merged.setdefault(key, value) is not value and merged[key] != value:
                raise DatasetDoctorError(f'{path}: the key "{key}" occurs twice in one object, with different values.')
        return merged

    brackets = re.findall(r"[][{}]", re.sub(_STRING, "", text))
    if max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0) > limits.NESTING:
        raise DatasetDoctorError(f"{path}: it is nested more than {limits.NESTING} levels deep.")
    if not text.strip():
        raise DatasetDoctorError(f"{path}: it is empty.")
    try:
        try:
            value = json.loads(text, object_pairs_hook=unique)
        except json.JSONDecodeError:
            value = json.loads(_STRING_OR_LAST_COMMA.sub(without_last_comma, text), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        hint = " Write paths with / or \\\\." if "escape" in error.msg else ""
        raise DatasetDoctorError(
            f"{path}: it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.{hint}"
        ) from error
    except ValueError as error:
        raise DatasetDoctorError(f"{path}: it holds a number with thousands of digits.") from error
    return Json(value, tuple(faults))


def read_typed_text(path: Path) -> str:
    """For TOML and YAML, where a no-break space pasted from a web page is a syntax error."""
    return read_text(path).replace("\xa0", " ")


def read_json(path: Path) -> Json:
    return parse_json(read_text(path), path)


def parse_rows(text: str, path: Path) -> list[tuple[int, list[str]]]:
    """The rows of a spreadsheet's text export that hold data, each with its line number."""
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


def whole_number(value: object) -> int | None:
    """An integer from 3, 3.0, "3", "3.0" or "3,0"."""
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", value).strip().replace("\u2212", "-")
        if match := re.fullmatch(r"([+-]?[0-9]{1,18})(,0{0,2}|\.0*)?", text):
            return int(match[1])
        scientific = re.fullmatch(r"[+-]?[0-9]([.,][0-9]+)?[eE][+-][0-9]{2}", text)  # as spreadsheets write it
        return whole_number(float(text.replace(",", "."))) if scientific else None
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e18:
        return None
    return int(value) if value == int(value) else None


def folded_key(key: object) -> str:
    return re.sub(r"[\s_\-]+", "", str(key)).casefold()


def lookup(mapping: object, *keys: str) -> Any:
    """The value under the first of `keys` that is there, whatever its letter case and separators."""
    if not isinstance(mapping, dict):
        return None
    folded = {folded_key(key): value for key, value in mapping.items()}
    return next((mapping.get(key, folded[folded_key(key)]) for key in keys if folded_key(key) in folded), None)
