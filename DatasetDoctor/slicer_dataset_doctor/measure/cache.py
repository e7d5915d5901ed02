"""Remembers each case's facts between runs. An entry is used only if its files are provably unchanged."""

from dataclasses import dataclass, replace
from pathlib import Path

import xxhash

from ..formats.reading import stored_in
from ..model.dataset import Case
from ..model.errors import UnreadableError
from ..model.facts import CaseFacts, FileFacts
from ..model.volume import Source
from ..processes.code_version import code_version
from ..tables.cache_file import CacheFile, state_of


@dataclass(frozen=True)
class _Entry:
    signature: str | None
    facts: CaseFacts


class FactsCache:
    def __init__(self, root: Path, source: Source, name: str = "") -> None:
        self._source, self._file = source, CacheFile(root, name, _Entry, code_version())
        self._stored = self._file.load()
        self._current: dict[str, _Entry] = {}
        self._signatures: dict[str, str | None] = {}

    def get(self, case: Case) -> CaseFacts | None:
        """Call it before the case is read: the files' state is noted now."""
        key = _key(case)
        signature = self._signatures[key] = self._signature(case)
        entry = self._stored.get(key)
        if entry is None:
            return None
        proven = signature and signature == entry.signature and all(map(self._is_covered, entry.facts.files))
        if not (proven or self._same_bytes(entry.facts)):
            return None
        self._current[key] = entry if signature == entry.signature else replace(entry, signature=signature)
        return replace(entry.facts, entry=case)

    def put(self, facts: CaseFacts) -> None:
        if not facts.failed:  # the cause may pass, as a missing permission does
            key = _key(facts.entry)
            self._current[key] = _Entry(self._signatures.get(key), facts)

    def save(self) -> None:
        if any(self._stored.get(key) is not entry for key, entry in self._current.items()):
            # Entries that this run did not ask for may serve the next, if it looks at other cases of the folder.
            others = [item for item in self._stored.items() if item[0] not in self._signatures]
            self._file.save(dict(others[-1000 - len(self._current) :]) | self._current)

    def _signature(self, case: Case) -> str | None:
        files = [stored_in(self._source, path) for path in case.files]
        states = [state_of(file) or "" for own in files for file in own]
        return xxhash.xxh3_128_hexdigest("".join(states).encode()) if all(files) and all(states) else None

    def _is_covered(self, file: FileFacts) -> bool:
        """A checksum with a "+" is of several files, and the signature knows only those of an indexed series."""
        return "+" not in file.checksum or len(stored_in(self._source, file.path)) > 1

    def _same_bytes(self, facts: CaseFacts) -> bool:
        try:
            for file in facts.files:
                with self._source.open(file.path) as volume:
                    if volume.checksum() != file.checksum:
                        return False
        except (UnreadableError, OSError):
            return False
        return True


def _key(case: Case) -> str:
    return ascii((case.images, case.labels, case.mask_names, case.ambiguous, case.kept))
