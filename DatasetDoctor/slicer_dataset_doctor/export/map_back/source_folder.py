"""A change log does not say where its source lies. The source is known by its files' paths and checksums."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...formats.reading import Folder
from ...formats.stored_volume import normalised
from ...formats.streams import file_checksum
from ...layouts.inventory.source_places import SourcePlaces
from ...model.errors import DatasetDoctorError, UnreadableError
from ...model.message import setting
from .history import History

_WITNESSES = 20  # files, of which one has to be unchanged


def given_source(history: History, path: Path) -> Path:
    folder = path.parent if path.is_file() else path
    if not _holds(folder, history.checksums):
        example = next(iter(history.checksums), "its scans")
        raise DatasetDoctorError(
            setting("source") + f": {path} does not hold the files that the copy was made from, such as {example}."
        )
    return folder


def source_nearby(history: History) -> Path | None:
    """Beside the copy, or above it."""
    above = normalised(history.folder).parent
    beside: list[Path] = []
    with suppress(OSError):
        beside = sorted(above.iterdir())
    others = (folder for folder in (*beside, above) if folder != normalised(history.folder))
    return next((folder for folder in others if _holds(folder, history.checksums)), None)


def places_around(history: History, out: Path, known: Path | None) -> Iterable[SourcePlaces]:
    """Those of the known source, and of any folder above `out` that proves to be the source."""
    above = {*normalised(out).parents, *Path(os.path.realpath(out)).parents}
    # The files of a datalist may lie outside its folder, which then is no part of the source.
    inward = {re.sub(r"^(\.\./)+", "", path): checksum for path, checksum in history.checksums.items()}
    roots = [(root, inward) for root in above if _holds(root, inward)]
    for root, paths in roots + ([(normalised(known), history.checksums)] if known else []):
        files = [normalised(root / path) for path in paths]
        whole = inward == history.checksums and not normalised(history.folder).is_relative_to(root)
        yield SourcePlaces(root if whole else files[0].parent, files, whole=whole)


def is_unchanged(root: Path, path: str, checksum: str | None) -> bool:
    with suppress(OSError, UnreadableError, ValueError):
        if "+" not in (checksum or ""):
            return (file := normalised(root / path)).is_file() and file_checksum(file) == checksum
        with Folder(root).open(path) as volume:  # a series, or a header with its data file
            return volume.checksum() == checksum
    return False


def _holds(folder: Path, checksums: Mapping[str, str | None]) -> bool:
    witnesses = list(checksums)[:: len(checksums) // _WITNESSES + 1]
    return any(is_unchanged(folder, path, checksums[path]) for path in witnesses)
