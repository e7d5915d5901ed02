"""JSON as people write it, and keys and numbers as they spell them."""

import json
import re
import unicodedata
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..model import limits
from ..model.assumption import Assumption
from ..model.errors import DatasetDoctorError
from .decoding import open_text

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'  # an unclosed one runs to the end, which keeps matching linear
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


class Json(NamedTuple):
    value: Any
    faults: tuple[str, ...]  # what a strict parser refuses or drops, but has only one meaning
    assumptions: tuple[Assumption, ...] = ()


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


def read_json(path: Path) -> Json:
    with open_text(path) as (text, assumed):
        return parse_json(text, path)._replace(assumptions=assumed)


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
