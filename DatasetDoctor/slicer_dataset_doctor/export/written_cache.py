"""Remembers, in the user's cache, what each case of a copy was written from, so that an update can pass it over."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
import xxhash

from ..processes.code_version import code_version
from ..tables.cache_file import cache_folder
from ..tables.whole_file import write_whole
from .case_writer import CaseJob, WrittenCase


class WrittenCache:
    """Whatever is wrong with it, a case is simply written again, and then compared with what is there."""

    def __init__(self, out: Path) -> None:
        # Among the facts, with which it expires.
        self._file = cache_folder() / "facts" / f"{xxhash.xxh3_128_hexdigest(os.fsencode(out.resolve()))}.written"

    def get(self, jobs: Iterable[CaseJob]) -> list[WrittenCase | None]:
        known: dict[str, WrittenCase] = {}
        with suppress(OSError, ValueError, msgspec.ValidationError):
            known = msgspec.convert(json.loads(self._file.read_bytes()), dict[str, WrittenCase], str_keys=True)
        return [known.get(_digest(job)) for job in jobs]

    def save(self, written: Iterable[tuple[CaseJob, WrittenCase]]) -> None:
        document = msgspec.to_builtins({_digest(job): case for job, case in written})
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_whole(self._file, json.dumps(document).encode(), private=True)


def _digest(job: CaseJob) -> str:
    """Of all that decides the bytes, and nothing else, such as the case's place in a list."""
    outcome = job.outcome
    files = [(file.path, file.checksum, file.header, file.grid) for file in outcome.facts.files]
    classes = (outcome.classes, outcome.names, outcome.values, outcome.priority)
    recipe = (code_version(), files, classes, outcome.fill, job.fixes, job.paths, job.file_format)
    return xxhash.xxh3_128_hexdigest(ascii(recipe).encode())
