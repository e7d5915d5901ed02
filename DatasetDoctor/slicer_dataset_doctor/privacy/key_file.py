"""--hide-names: where the key to the stand-ins is kept."""

import os
from pathlib import Path

import xxhash

from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..tables.stored import from_stored, write_json
from ..tables.text import read_json
from ..tables.user_folder import user_folder
from .stand_ins import KEY_VERSION, NameKey


def key_beside(out: Path) -> Path:
    folder = out.resolve()
    return folder.with_name(f"{folder.name}.key.json")


def key_for_check(root: Path) -> Path:
    """In the user's own folder, where it cannot be sent along with a report by mistake."""
    return user_folder() / "keys" / f"{xxhash.xxh3_64_hexdigest(os.fsencode(root))}.json"


def earlier_key(out: Path) -> NameKey:
    """That of an earlier output, whose stand-ins a new one has to share."""
    path = key_beside(out.parent if out.is_file() else out)
    if not path.is_file():
        cause = f"it was written without --hide-names, or its key {path.name} is gone"
        raise DatasetDoctorError(setting("like") + f": {out} cannot be matched under hidden names, since {cause}.")
    return from_stored(read_json(path).value, NameKey, KEY_VERSION, path)


def save_key(key: NameKey, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, key, private=True)
    except OSError as error:
        raise DatasetDoctorError(f"{path}: the key to the hidden names cannot be saved ({error.strerror}).") from error
