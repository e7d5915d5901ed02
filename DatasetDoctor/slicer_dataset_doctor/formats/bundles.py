"""Slicer's .mrb bundles. Members are read in place and never unpacked, so no name in one can lead anywhere."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError
from .streams import StoredFile

ENDING = ".mrb"


def split_member(path: Path) -> tuple[Path, str] | None:
    """The bundle and the member, for a path such as p01.mrb/p01/Data/CT.nrrd."""
    if not re.search(r"\.mrb[/\\]", str(path), re.IGNORECASE):
        return None
    bundle = next((above for above in path.parents if above.suffix.lower() == ENDING and above.is_file()), None)
    return (bundle, path.relative_to(bundle).as_posix()) if bundle else None


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise UnreadableError("The bundle is damaged or truncated.") from error


def members(bundle: Path) -> list[str]:
    with _as_damage(), zipfile.ZipFile(bundle) as archive:
        entries = archive.infolist()
    if len(entries) > limits.BUNDLE_MEMBERS or sum(entry.file_size for entry in entries) > limits.BUNDLE_BYTES:
        raise TooLargeError(
            f"The bundle unpacks to more than {limits.BUNDLE_BYTES >> 30} GB or {limits.BUNDLE_MEMBERS:,} files."
        )
    return [entry.filename for entry in entries if not entry.is_dir()]


class Member(StoredFile):
    def __init__(self, bundle: Path, name: str) -> None:
        if name not in members(bundle):
            raise UnreadableError("The bundle's scene names it, but the bundle does not hold it.")
        with _as_damage(), zipfile.ZipFile(bundle) as archive:
            self._start(archive.open(name), archive.getinfo(name).file_size)

    peek = _as_damage()(StoredFile.peek)
    read = _as_damage()(StoredFile.read)
    read_header_line = _as_damage()(StoredFile.read_header_line)


def open_stored(path: Path) -> StoredFile:
    inside = split_member(path)
    return Member(*inside) if inside else StoredFile(path)
