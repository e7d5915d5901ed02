"""Remembers each case's facts between runs, outside the dataset's folder.

An entry is used only if its files are provably unchanged. Whatever is wrong with the cache itself,
the case is simply read again.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import xxhash

from ..model.dataset import Case
from ..model.errors import UnreadableError
from ..model.facts import CaseFacts
from ..model.volume import Source
from ..processes.code_version import code_version
from ..tables.whole_file import write_whole

_KEEP_SECONDS = 90 * 24 * 3600
_SETTLED_NS = 50_000_000  # well over the kernel's clock tick, within which two changes get one time
_COARSE_NS = 10_000_000  # FAT, exFAT and some network mounts keep no finer, and no true change time

Signature = tuple[str, ...] | None


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("DATASETDOCTOR_CACHE") or user_cache_path("datasetdoctor", appauthor=False))


@dataclass(frozen=True)
class _Entry:
    signature: Signature
    facts: CaseFacts


class FactsCache:
    """One file for each dataset, replaced in one step, so that runs can share it."""

    def __init__(self, root: Path, source: Source, name: str = "") -> None:
        self._source = source
        self._file = cache_folder() / "facts" / xxhash.xxh3_128_hexdigest(os.fsencode(f"{root}\0{name}"))
        self._inside_dataset = self._file.resolve().is_relative_to(root.resolve()) and root != Path.home()
        self._stored = self._load()
        self._current: dict[str, _Entry] = {}
        self._signatures: dict[str, Signature] = {}

    def get(self, case: Case) -> CaseFacts | None:
        """Call it before the case is read: the files' state is noted now."""
        key = _key(case)
        signature = self._signatures[key] = self._signature(case)
        entry = self._stored.get(key)
        if entry is None:
            return None
        # A checksum with a "+" also covers files that the signature does not.
        several_files = any("+" in file.checksum for file in entry.facts.files)
        if (signature is None or signature != entry.signature or several_files) and not self._same_bytes(entry.facts):
            return None
        self._current[key] = entry if signature == entry.signature else replace(entry, signature=signature)
        return replace(entry.facts, entry=case)

    def put(self, facts: CaseFacts) -> None:
        if not facts.failed:  # the cause may pass, as a missing permission does
            key = _key(facts.entry)
            self._current[key] = _Entry(self._signatures.get(key), facts)

    def save(self) -> None:
        if self._inside_dataset or all(self._stored.get(key) is entry for key, entry in self._current.items()):
            return
        # Entries that this run did not ask for may serve the next, if it looks at other cases of the folder.
        others = [item for item in self._stored.items() if item[0] not in self._signatures]
        with suppress(OSError, UnicodeError):
            payload = msgspec.msgpack.encode(dict(others[-1000 - len(self._current) :]) | self._current)
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_whole(self._file, _seal(payload) + payload, private=True)
            for old in self._file.parent.iterdir():
                if old.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    old.unlink()

    def _load(self) -> dict[str, _Entry]:
        with suppress(OSError, msgspec.DecodeError):
            # Another user's file could say anything.
            if self._file.is_file() and (not hasattr(os, "getuid") or self._file.stat().st_uid == os.getuid()):
                data = self._file.read_bytes()
                if data[:16] == _seal(data[16:]):
                    return msgspec.msgpack.decode(data[16:], type=dict[str, _Entry])
        return {}

    def _signature(self, case: Case) -> Signature:
        """What changes whenever a file does, or None where the file system cannot promise that."""
        signature = []
        for path in case.files:
            file = self._source.file(path)
            try:
                status = file.stat() if file else None
            except (OSError, ValueError):
                return None
            if status is None or not _has_change_time(status) or time.time_ns() - status.st_ctime_ns < _SETTLED_NS:
                return None
            signature.append(repr((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)))
        return tuple(signature)

    def _same_bytes(self, facts: CaseFacts) -> bool:
        try:
            for file in facts.files:
                with self._source.open(file.path) as volume:
                    if volume.checksum() != file.checksum:
                        return False
        except (UnreadableError, OSError):
            return False
        return True


def _has_change_time(status: os.stat_result) -> bool:
    return os.name != "nt" and status.st_ctime_ns % _COARSE_NS != 0


def _key(case: Case) -> str:
    return ascii((case.images, case.labels, case.mask_names, case.ambiguous))


def _seal(payload: bytes) -> bytes:
    """Fails for a damaged file, and for one from another version of the code."""
    digest = xxhash.xxh3_128(code_version().encode())
    digest.update(payload)
    return digest.digest()
