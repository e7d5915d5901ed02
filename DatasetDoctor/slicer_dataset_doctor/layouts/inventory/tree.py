"""The files under a folder, without the litter that operating systems leave."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...formats.reading import Folder, ending_of
from ...formats.stored_volume import normalised
from ...model.dataset import PassedOver
from ...model.dicom import DicomLinks
from ...model.errors import DatasetDoctorError
from ...model.export_notes import CHANGE_LOG, SET_ASIDE
from ...model.review import REVIEW_FILE, REVIEW_PREFIX
from .dicom_index import Indexing, index_dicom
from .other_files import sort_out

_LITTER_FOLDERS = ("__MACOSX", "__pycache__", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


@dataclass(frozen=True)
class Tree:
    root: Path
    indexing: Indexing = field(default_factory=Indexing)

    @cached_property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted(self._walk(self.root, "", frozenset()), key=natural_order))

    @cached_property
    def volumes(self) -> tuple[str, ...]:
        """A DICOM series counts as one: its folder or, where it shares that, its first slice."""
        return (*(path for path in self.files if ending_of(path)), *self.dicom.series)

    @property
    def dicom(self) -> DicomLinks:
        return self._others[0]

    @property
    def source(self) -> Folder:
        return Folder(self.root, self.dicom)

    @property
    def unsupported(self) -> tuple[PassedOver, ...]:
        return self._others[1]

    @cached_property
    def _others(self) -> tuple[DicomLinks, tuple[PassedOver, ...]]:
        others, unread = sort_out([path for path in self.files if not ending_of(path)])
        dicom, unused = index_dicom(self.root, others, self.indexing)
        return dicom, (*unread, *unused)

    def at_top(self, endings: tuple[str, ...]) -> list[Path]:
        return [self.root / path for path in self.files if "/" not in path and path.lower().endswith(endings)]

    def find(self, name: str) -> Path | None:
        """A file at the top, whatever its letter case."""
        found = sorted((path for path in self.files if path.casefold() == name.casefold()), key=name.__ne__)
        return self.root / found[0] if found else None

    def _walk(self, folder: Path, prefix: str, above: frozenset[str]) -> list[str]:
        real = os.path.realpath(folder)
        if real in above:  # a link back up
            return []
        try:
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if not is_litter(entry.name)]
        except OSError as error:
            raise DatasetDoctorError(f"{folder}: the folder cannot be read ({error.strerror}).") from error
        if any(entry.name == CHANGE_LOG for entry in entries):  # a cleaned folder
            entries = [entry for entry in entries if entry.name != SET_ASIDE]
        files = []
        for entry in entries:
            if os.path.isdir(entry):  # noqa: PTH112 - unlike DirEntry.is_dir, false for a loop of links
                if not (entry.name.startswith(REVIEW_PREFIX) and Path(entry, REVIEW_FILE).is_file()):
                    files += self._walk(Path(entry), f"{prefix}{entry.name}/", above | {real})
            else:
                files.append(prefix + entry.name)
        return files


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in _LITTER_FOLDERS


def natural_order(text: str) -> tuple[list[str], str]:
    """case_2 before case_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"([0-9]+)", text.casefold())], text


def relative(path: Path, root: Path) -> str:
    try:
        return Path(os.path.relpath(normalised(path), normalised(root))).as_posix()
    except ValueError:  # another drive
        return normalised(path).as_posix()
