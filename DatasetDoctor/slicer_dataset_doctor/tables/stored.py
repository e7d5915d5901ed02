"""The JSON files that DatasetDoctor writes and later reads. Each carries the version of its format."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..model.errors import DatasetDoctorError
from ..model.wording import did_you_mean
from .text import lookup, whole_number

_Stored = TypeVar("_Stored")


def from_stored(document: Any, kind: type[_Stored], version: int, path: Path) -> _Stored:
    stated = whole_number(lookup(document, "version"))
    if stated is not None and stated > version:
        raise DatasetDoctorError(f"{path}: it was written by a newer DatasetDoctor (format {stated}); update this one.")
    try:
        stored = msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
        raise DatasetDoctorError(f"{path}: {error}.") from error
    _refuse_unknown_keys(document, stored, path)
    return stored


def _refuse_unknown_keys(written: Any, read: Any, path: Path) -> None:
    """A misspelt key in an edited file would otherwise be passed over."""
    if is_dataclass(read):
        for key, value in written.items():
            if key not in vars(read):
                raise DatasetDoctorError(f'{path}: "{key}" is not a known key.{did_you_mean(key, vars(read))}')
            _refuse_unknown_keys(value, vars(read)[key], path)
    elif isinstance(read, list):
        for pair in zip(written, read):
            _refuse_unknown_keys(*pair, path)


def to_json(value: Any) -> str:
    text = json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    # A file name that is not valid Unicode stays as its JSON escape.
    return text.encode(errors="backslashreplace").decode()


def write_json(path: Path, value: Any, *, ascii_only: bool = False) -> None:
    """With `ascii_only`, for trainers that open it in the locale's encoding."""
    text = json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False) + "\n" if ascii_only else to_json(value)
    path.write_text(text, encoding="utf-8", newline="\n")
