"""Writes a file whole or not at all, so that a full disk or a crash leaves the earlier one as it was."""

import errno
import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

_PAUSES = (0.05, 0.2, 0.5, 1, 2, 4, 8) if os.name == "nt" else ()  # seconds


def write_whole(path: Path, data: bytes, *, private: bool = False, durable: bool = False) -> None:
    """A `private` file is for its owner alone, and a `durable` one outlasts a power cut.

    An OSError names `path`, not the temporary file.
    """
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data, 0o600 if private else 0o666, durable=durable)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def rename(old: Path, new: Path) -> Path:
    """A file at `new` is replaced. On Windows, a virus scanner holds new files for a moment, and so their folder."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return old.replace(new)
        time.sleep(pause)
    return old.replace(new)


def _replace(target: Path, data: bytes, mode: int, *, durable: bool) -> None:
    earlier = os.path.lexists(target)
    if earlier and not os.access(target, os.W_OK):  # a rename would pass over its protection
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if earlier:
                with suppress(OSError):  # some file systems have no modes
                    shutil.copymode(target, partial)
            file.write(data)
            if earlier or durable:  # only then is there something to lose, and worth the wait
                file.flush()
                os.fsync(file.fileno())
        rename(partial, target)
    except BaseException:
        with suppress(OSError):
            partial.unlink()
        raise
