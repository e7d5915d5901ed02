"""The folder beside OUT in which work in progress lives, so that OUT appears whole or not at all.

It outlasts a failed or killed run, and the next run takes up the cases that are finished.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import xxhash

from ..formats.streams import file_checksum
from ..layouts.inventory.source_places import SourcePlaces
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.export_notes import CHANGE_LOG, DATALIST
from ..model.message import setting
from ..model.version import VERSION
from ..tables.stored import write_json
from ..tables.whole_file import rename, write_whole
from .case_writer import CaseJob, WrittenCase


def is_copy(folder: Path) -> bool:
    """Whether clean wrote it, as far as the names of its files tell."""
    return (folder / CHANGE_LOG).is_file() and (folder / DATALIST).is_file()


def refuse_unfit_output(out: Path, source: SourcePlaces | None, *, update: bool = False) -> None:
    if source and source.hold(out):
        raise DatasetDoctorError(
            f"{out}: it lies inside the source, or in a folder that the source links to. "
            "The source is never written to. Choose a folder outside."
        )
    if Path(os.path.realpath(out)).is_symlink():
        raise DatasetDoctorError(f"{out}: it is a link that leads round in a loop. Choose a new or empty folder.")
    if out.exists() and not out.is_dir():
        raise DatasetDoctorError(f"{out}: it is a file. Choose a new or empty folder.")
    stage = StagingFolder(out)
    stage.recover()
    if is_copy(out) and not update:
        raise DatasetDoctorError(
            f"{out}: it is not empty. Choose a new or empty folder, or bring this copy up to date with "
            + setting("update")
            + "."
        )
    if out.is_dir() and any(out.iterdir()) and not is_copy(out):
        other = f", and no copy that clean wrote, which has {DATALIST} and {CHANGE_LOG}" if update else ""
        raise DatasetDoctorError(f"{out}: it is not empty{other}. Choose a new or empty folder.")
    if Path.cwd().is_relative_to(stage.out) or os.path.ismount(out):
        cure = (
            "Update it from outside." if is_copy(out) and not os.path.ismount(out) else "Name a new folder inside it."
        )
        raise DatasetDoctorError(f"{out}: this folder cannot be replaced in one step. {cure}")
    if is_copy(out) and not os.access(out, os.W_OK):
        raise DatasetDoctorError(f"{out}: it is write-protected. Lift that, or choose a new folder.")
    work = stage.root
    if source and (source.reach_into(out) or source.hold(work) or source.reach_into(work)):
        raise DatasetDoctorError(
            f"{out}: a part of the source, or a link in it, leads there or to its work folder. Choose another folder."
        )


class StagingFolder:
    def __init__(self, out: Path) -> None:
        self.out = Path(os.path.realpath(out))  # unlike Path.resolve, it bears a loop of links
        self.root = self.out.parent / f".{self.out.name}.partial"
        self.folder = self.root / "dataset"
        self._journal = self.root / "finished"
        # Where an update keeps the earlier copy for a moment. Not in the work folder, which anyone may delete.
        self.previous = self.out.parent / f".{self.out.name}.previous"
        self._ready = self.root / "ready"

    def finished(self, job: CaseJob) -> WrittenCase | None:
        """What an earlier run wrote for this very job, if it is all still there."""
        with suppress(OSError, ValueError, UnreadableError, msgspec.ValidationError):
            written = msgspec.convert(json.loads(self._entry(job).read_bytes()), WrittenCase, str_keys=True)
            if tuple(file.path for file in written.files) == job.paths.all and all(
                file_checksum(self.folder / file.path) == file.checksum for file in written.files
            ):
                return written
        return None

    def record(self, job: CaseJob, written: WrittenCase) -> None:
        write_json(self._entry(job), written)

    def _entry(self, job: CaseJob) -> Path:
        return self._journal / xxhash.xxh3_128_hexdigest(ascii((VERSION, job)).encode())

    def keep_only(self, paths: set[str]) -> None:
        """Remove whatever an earlier run with other options left."""
        for entry in sorted(self.folder.rglob("*"), reverse=True):
            if entry.is_symlink() or not (entry.is_dir() or entry.relative_to(self.folder).as_posix() in paths):
                entry.unlink()
            elif entry.is_dir() and not any(entry.iterdir()):
                entry.rmdir()

    def publish(self) -> None:
        if self.out.is_dir():
            self.out.rmdir()
        rename(self.folder, self.out)

    def mark_as_ready(self) -> None:
        """Before an update's two renames, so that `settle` can tell whether the second was made."""
        write_whole(self._ready, file_checksum(self.folder / CHANGE_LOG).encode())

    def recover(self) -> None:
        """After an update that was killed."""
        if os.path.lexists(self.previous):
            with self.opened():
                self.settle()

    def settle(self) -> None:
        """Delete the earlier copy if the next one has taken its place, and else put it back."""
        if not os.path.lexists(self.previous):
            return
        ours = is_copy(self.previous) and not self.previous.is_symlink()
        if ours and not (self.out.is_dir() and any(self.out.iterdir())):
            if self.out.is_dir():
                self.out.rmdir()
            rename(self.previous, self.out)
        elif ours and self._was_published():
            rename(self.previous, self.root / f"replaced-{secrets.token_hex(4)}")
        else:
            raise DatasetDoctorError(
                f"{self.previous}: it may be what {self.out.name} held before an update was interrupted. "
                "Look at both, and move or delete the one that you do not need."
            )

    def _was_published(self) -> bool:
        if not (self._ready.is_file() and is_copy(self.out)) or is_copy(self.folder):
            return False
        return self._ready.read_bytes() == file_checksum(self.out / CHANGE_LOG).encode()

    @contextmanager
    def opened(self) -> Iterator[StagingFolder]:
        from filelock import FileLock, Timeout

        try:
            if self.root.is_symlink() or self.folder.is_symlink():
                raise DatasetDoctorError(f"{self.root}: a link is in the way of the work folder. Remove it.")
            self._journal.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / "lock", timeout=0):
                self.folder.mkdir(exist_ok=True)
                yield self
        except Timeout:
            raise DatasetDoctorError(f"{self.out}: another run is writing it.") from None
        except OSError as error:
            raise DatasetDoctorError(
                f"{self.out}: it could not be written ({error.strerror or error}). "
                "Once that is put right, the same command takes up the finished cases."
            ) from error
        shutil.rmtree(self.root, ignore_errors=True)
