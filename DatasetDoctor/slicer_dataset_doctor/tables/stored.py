"""The JSON files that DatasetDoctor writes and later reads. Each carries the version of its format."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..model.errors import DatasetDoctorError
from ..model.record import Record
from ..model.result import json_text
from ..model.wording import did_you_mean
from .text import lookup, whole_number
from .whole_file import write_whole

_Stored = TypeVar("_Stored")


def from_stored(document: Any, kind: type[_Stored], version: int, path: Path, hook: Any = None) -> _Stored:
    stated = whole_number(lookup(document, "version"))
    if stated is not None and stated > version:
        raise DatasetDoctorError(f"{path}: it was written by a newer DatasetDoctor (format {stated}); update this one.")
    try:
        return msgspec.convert(document, kind, strict=False, dec_hook=hook)
    except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
        unknown = re.search("unknown field `(.*?)`", str(error))
        keys = (key for record in Record.__subclasses__() for key in record.__struct_fields__)
        raise DatasetDoctorError(f"{path}: {error}.{did_you_mean(unknown[1], keys) if unknown else ''}") from error


def plain(value: Any) -> Any:
    """As dictionaries, lists, text and numbers."""
    return msgspec.to_builtins(value, enc_hook=str)  # the hook meets only a Message


def write_json(path: Path, value: Any, *, ascii_only: bool = False, private: bool = False) -> None:
    """With `ascii_only`, for trainers that open it in the locale's encoding."""
    text = json.dumps(plain(value), indent=2, allow_nan=False) + "\n" if ascii_only else json_text(plain(value))
    write_whole(path, text.encode(), private=private)
