"""The JSON files that DatasetDoctor writes and later reads. Each carries the version of its format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..model.errors import DatasetDoctorError
from .text import lookup, whole_number

_Stored = TypeVar("_Stored")


def from_stored(document: Any, kind: type[_Stored], version: int, path: Path) -> _Stored:
    stated = whole_number(lookup(document, "version"))
    if stated is not None and stated > version:
        raise DatasetDoctorError(f"{path}: it was written by a newer DatasetDoctor (format {stated}); update this one.")
    try:
        return msgspec.convert(document, kind, strict=False)
    except msgspec.ValidationError as error:
        raise DatasetDoctorError(f"{path}: {error}.") from error


def to_json(value: Any) -> str:
    text = json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    # A file name that is not valid Unicode stays as its JSON escape.
    return text.encode(errors="backslashreplace").decode()


def write_json(path: Path, value: Any, *, ascii_only: bool = False) -> None:
    """With `ascii_only`, for trainers that open it in the locale's encoding."""
    text = json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False) + "\n" if ascii_only else to_json(value)
    path.write_text(text, encoding="utf-8", newline="\n")
