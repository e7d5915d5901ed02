"""Takes into the next copy whatever we did not write: to its own place, or else under set-aside."""

import os
import posixpath
from functools import cached_property
from itertools import count
from pathlib import Path

from ...formats.streams import file_checksum
from ...model.export_notes import CHANGE_LOG, SET_ASIDE
from ...model.update import SetAside, Update
from ..color_table import COLOR_TABLE
from ..side_files import side_file_names
from .earlier_copy import EarlierCopy
from .files import carry

_COPYING_NS = 2_000_000_000  # the files of a folder that was copied get their times in any order


class Carrier:
    """The earlier copy is only read."""

    def __init__(self, earlier: EarlierCopy, folder: Path, update: Update) -> None:
        self._earlier, self._folder, self._update = earlier, folder, update
        self._taken: set[str] = set()

    def take(self, path: str, to: str) -> None:
        carry(self._earlier.folder / path, self._folder / to)
        self._taken.add(path)

    def set_aside(self, path: str, reason: str) -> None:
        to = f"{self._aside}/{path.removeprefix(f'{SET_ASIDE}/')}"
        self.take(path, to)
        self._update.set_aside.append(SetAside(path, to, reason))

    def free_folder(self, stem: str) -> str:
        names = (f"{SET_ASIDE}/{stem}-{number}" for number in count(1))
        return next(name for name in names if name not in self._earlier.listing and not (self._folder / name).exists())

    @cached_property
    def _aside(self) -> str:
        """A new folder for this update, with the classes that its labels have."""
        folder = self.free_folder("update")
        if (table := self._earlier.folder / COLOR_TABLE).is_file():
            (self._folder / folder).mkdir(parents=True)
            (self._folder / folder / COLOR_TABLE).write_bytes(table.read_bytes())
        return folder

    def take_the_rest(self) -> None:
        """Once all else is in place, but for the change log."""
        earlier, side_files = self._earlier, side_file_names(self._earlier.layout)
        for path, state in earlier.listing.items():
            file, to = earlier.folder / path, self._folder / path
            if not state or path in self._taken or path in earlier.intact or path == CHANGE_LOG or _same(file, to):
                continue
            if path in side_files:  # they have no checksum, but were written before the change log
                if state[-1] > earlier.listing[CHANGE_LOG][-1] + _COPYING_NS:
                    self.set_aside(path, "it was edited in the copy, and is written afresh")
            elif path in earlier.written:
                self.set_aside(path, "it was changed in the copy, and is no label in use")
            elif os.path.lexists(to):
                self.set_aside(path, "a case of the source takes its name")
            else:
                carry(file, to, as_link=True)
                self._update.other_files += not path.startswith(f"{SET_ASIDE}/")
        self._match_folders()

    def _match_folders(self) -> None:
        """Those that were empty stay, and those that have become so go."""
        for folder in sorted(self._folder.rglob("*"), reverse=True):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        listing = self._earlier.listing
        parents = {posixpath.dirname(path) for path in listing}
        for path in (path for path, state in listing.items() if not state and path not in parents):
            (self._folder / path).mkdir(parents=True, exist_ok=True)


def _same(file: Path, other: Path) -> bool:
    return other.is_file() and file.is_file() and file_checksum(file) == file_checksum(other)
