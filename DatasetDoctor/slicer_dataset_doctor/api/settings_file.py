"""datasetdoctor.toml: options that are kept with the dataset."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from ..model.errors import DatasetDoctorError
from ..tables.text import read_typed_text, whole_number
from . import option_values
from .options import CHECKING, CLEANING, READING, Values, read_options

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SETTINGS_FILE = "datasetdoctor.toml"
SETTINGS_VERSION = 1
_PROGRAMS_AND_SERVERS = ("python", "server")


def read_settings(folder: Path) -> Values:
    path = folder / SETTINGS_FILE
    if not path.exists():
        return {}
    try:
        document = tomllib.loads(read_typed_text(path))
    except (ValueError, RecursionError) as error:
        raise DatasetDoctorError(f"{path}: it is not valid TOML: {error}.") from error
    given = {key.strip().lower().lstrip("-").replace("-", "_"): value for key, value in document.items()}
    if (whole_number(given.pop("version", 1)) or 1) > SETTINGS_VERSION:
        raise DatasetDoctorError(f"{path}: it was written for a newer DatasetDoctor; update this one.")
    known = READING + CHECKING + CLEANING
    barred = {*_PROGRAMS_AND_SERVERS, *(option.name for option in known if not option.in_settings)}
    for name in barred & given.keys():
        raise DatasetDoctorError(
            f"{path}: {name} cannot be set in this file, since datasets come from other people. "
            f"Remove it, and give --{name.replace('_', '-')} yourself."
        )
    return read_options({name: _from_folder(folder, name, value) for name, value in given.items()}, known, str(path))


def _from_folder(folder: Path, name: str, value: Any) -> Any:
    """Paths in the file start at the file, not at the working directory."""
    if not isinstance(value, str) or "\0" in value:
        return value
    path = folder / value.replace("\\", "/")
    names_a_file = name == "labels" and option_values.names_a_file(str(path))
    return path if names_a_file or name in ("data_root", "like") else value
