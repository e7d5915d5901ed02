"""A file of the cache. Whatever is wrong with it, it is simply taken to be empty."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import xxhash

from .whole_file import write_whole

_Entry = TypeVar("_Entry")
_KEEP_SECONDS = 90 * 24 * 3600
_SETTLED_NS = 50_000_000  # well over the kernel's clock tick, within which two changes get one time
_COARSE_NS = 10_000_000  # FAT, exFAT and some network mounts keep no finer, and no true change time


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("DATASETDOCTOR_CACHE") or user_cache_path("datasetdoctor", appauthor=False))


def state_of(file: Path | str, *, proof: bool = True) -> str | None:
    """What changes whenever the file does. None if it has only just changed or, for a `proof`, nothing is sure to."""
    try:
        status = os.stat(file)  # noqa: PTH116 - a Path for each of 100,000 files takes seconds
    except (OSError, ValueError):
        return None
    if (proof and not _has_change_time(status)) or time.time_ns() - status.st_ctime_ns < _SETTLED_NS:
        return None
    return repr((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _has_change_time(status: os.stat_result) -> bool:
    return os.name != "nt" and status.st_ctime_ns % _COARSE_NS != 0


class CacheFile(Generic[_Entry]):
    """One for each dataset and `name`, outside the dataset. It is replaced in one step, so that runs can share it."""

    def __init__(self, root: Path, name: str, entry: type[_Entry], code_version: str) -> None:
        self._file = cache_folder() / "facts" / xxhash.xxh3_128_hexdigest(os.fsencode(f"{root}\0{name}"))
        self._inside_dataset = self._file.resolve().is_relative_to(root.resolve()) and root != Path.home()
        self._entry, self._code_version = entry, code_version

    def load(self) -> dict[str, _Entry]:
        with suppress(OSError, msgspec.DecodeError):
            # Another user's file could say anything.
            if self._file.is_file() and (not hasattr(os, "getuid") or self._file.stat().st_uid == os.getuid()):
                data = self._file.read_bytes()
                if data[:16] == self._seal(data[16:]):
                    return msgspec.msgpack.decode(data[16:], type=dict[str, self._entry])  # type: ignore[name-defined]
        return {}

    def save(self, entries: dict[str, _Entry]) -> None:
        if self._inside_dataset:
            return
        with suppress(OSError, UnicodeError):
            payload = msgspec.msgpack.encode(entries)
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_whole(self._file, self._seal(payload) + payload, private=True)
            for old in self._file.parent.iterdir():
                if old.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    old.unlink()

    def _seal(self, payload: bytes) -> bytes:
        """Fails for a damaged file, and for one from another version of the code."""
        digest = xxhash.xxh3_128(self._code_version.encode())
        digest.update(payload)
        return digest.digest()
