"""Opens any supported volume by what it holds, not by what it is called."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from ..model.dicom import DicomLinks
from ..model.errors import UnreadableError
from ..model.header import Header
from ..model.loaded import Handle, Stored
from ..model.volume import Source, Volume
from ..model.wording import listed
from . import dicom, metaimage, mgh, nifti, nrrd
from .bundles import ENDING as BUNDLE_ENDING
from .bundles import members, split_member
from .mrml import read_scene
from .stored_volume import OpenFiles, Storage, StoredVolume, normalised
from .streams import GZIP_MAGIC


class Format(Protocol):
    NAME: str

    @property
    def ENDINGS(self) -> tuple[str, ...]:
        """In lower case, longest first."""

    def recognises(self, start: bytes) -> bool: ...

    def read(self, files: OpenFiles) -> tuple[Header, Storage]: ...


FORMATS: tuple[Format, ...] = (nifti, nrrd, metaimage, mgh)
ENDINGS = tuple(ending for format in FORMATS for ending in format.ENDINGS)


def ending_of(name: str) -> str | None:
    """The volume ending of a file name, as it is written there."""
    return next((name[-len(ending) :] for ending in ENDINGS if name.lower().endswith(ending)), None)


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.removesuffix(ending_of(name) or ".dcm")


@dataclass(frozen=True)
class Folder:
    root: Path
    dicom: DicomLinks = field(default_factory=DicomLinks)

    def open(self, path: str) -> Volume:
        file = normalised(self.root / path)
        if path in self.dicom.series:
            from .dicom.series import SeriesVolume  # here and below, so that other formats need not load it

            with explained_os_errors(file):
                return SeriesVolume(self.root, self.dicom.series[path])
        scan = self.dicom.scans.get(path)
        return open_volume(file, self.root, partial(self.open, scan) if scan else None)

    def file(self, path: str) -> Path | None:
        file, series = normalised(self.root / path), self.dicom.series.get(path)
        # No other reader would make the same voxels of a DICOM label, or of one file among a series.
        if path in self.dicom.scans or (series and series[0].path == path):
            return None
        return None if split_member(file) else file

    def stored_in(self, path: str) -> list[Path]:
        if series := self.dicom.series.get(path):
            return [self.root / own.path for own in series]
        return [file for file in [normalised(self.root / path)] if not split_member(file)]


@dataclass(frozen=True)
class Renamed:
    """Another source's volumes, under other paths."""

    real: Source
    paths: dict[str, str]  # from the new path to the real one

    def open(self, path: str) -> Volume:
        return self.real.open(self.paths[path])

    def file(self, path: str) -> Path | None:
        return self.real.file(self.paths[path])


@dataclass(frozen=True)
class Joined:
    """Several sources as one."""

    sources: list[Source]
    paths: dict[str, tuple[int, str]]  # from each path to its source's number, and its path there

    def find(self, path: str) -> tuple[Source, str]:
        number, own = self.paths[path]
        return self.sources[number], own

    def open(self, path: str) -> Volume:
        source, own = self.find(path)
        return source.open(own)

    def file(self, path: str) -> Path | None:
        source, own = self.find(path)
        return source.file(own)


@dataclass(frozen=True)
class Overlay:
    """A dataset's files, with other volumes laid over some of them."""

    folder: Source | None
    handles: dict[str, Handle] = field(default_factory=dict)

    def open(self, path: str) -> Volume:
        return self._find(path).open()

    def file(self, path: str) -> Path | None:
        return self._find(path).file()

    def _find(self, path: str) -> Handle:
        if path in self.handles:
            return self.handles[path]
        if self.folder is None:
            raise FileNotFoundError(path)
        return Stored(self.folder, path)


def narrowed(source: Source, paths: tuple[str, ...]) -> Source:
    """No more of a source than these paths need, since it travels to a worker with every case."""
    if isinstance(source, Folder):
        return replace(source, dicom=source.dicom.of(paths))
    if isinstance(source, Renamed):
        real = {path: source.paths[path] for path in paths}
        return Renamed(narrowed(source.real, tuple(real.values())), real)
    if isinstance(source, Joined):  # a case's files are all of one source
        real = {path: source.paths[path][1] for path in paths}
        return narrowed(Renamed(source.find(paths[0])[0], real), paths)
    if isinstance(source, Overlay):
        handles = {path: source.handles[path] for path in paths if path in source.handles}
        return Overlay(source.folder and narrowed(source.folder, paths), handles)
    return source


def stored_in(source: Source, path: str) -> list[Path]:
    """The files that a volume is read from, as far as they are known without opening it."""
    if isinstance(source, Renamed):
        return stored_in(source.real, source.paths[path])
    if isinstance(source, Overlay) and source.folder and path not in source.handles:
        return stored_in(source.folder, path)
    return source.stored_in(path) if isinstance(source, Folder) else list(filter(None, [source.file(path)]))


def open_volume(path: Path, root: Path | None = None, open_scan: Callable[[], Volume] | None = None) -> Volume:
    """A DICOM label is laid on the scan, if there is one. Raises FileNotFoundError or UnreadableError."""
    with explained_os_errors(path):
        if not ending_of(path.name) and (path.is_dir() or dicom.is_dicom(path)):
            from .dicom.opening import open_dicom

            return open_dicom(path, open_scan)
        _refuse_scene(path)
        files = OpenFiles(path, root)
        try:
            format = _format_of(files.main.peek(2048), path.name)
            header, storage = format.read(files)
            if not path.name.lower().endswith(format.ENDINGS):
                header = replace(header, misnamed=format.NAME, standard_format=None, stored_geometry=None)
            return StoredVolume(header, storage, files)
        except BaseException:
            files.close()
            raise


@contextmanager
def explained_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        if path.is_symlink():
            raise UnreadableError("It is a broken link: the file that it points to is gone.") from error
        raise FileNotFoundError(path) from error
    except PermissionError as error:
        raise UnreadableError("You do not have permission to read it.") from error
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise UnreadableError("It is a link that leads round in a loop.") from error
        raise UnreadableError(f"The system could not read it: {error.strerror}.") from error
    except ValueError as error:
        if "null" not in str(error):
            raise
        raise UnreadableError("Its path, or that of its data file, holds a null character.") from error


def _refuse_scene(path: Path) -> None:
    """A scene or bundle stands in for an image only where it cannot be read; this says why."""
    if path.suffix.lower() == BUNDLE_ENDING:
        members(path)
        raise UnreadableError("The bundle's scene is missing or damaged, or names a file outside the bundle.")
    if path.suffix.lower() == ".mrml":
        read_scene(path)


def _format_of(start: bytes, name: str) -> Format:
    if not start:
        raise UnreadableError("It is empty (0 bytes).")
    if start.startswith(b"version https://git-lfs"):
        raise UnreadableError('It is a Git LFS pointer, not the data: run "git lfs pull".')
    if start.startswith(GZIP_MAGIC):
        return mgh if name.lower().endswith(mgh.ENDINGS) else nifti
    if dicom.recognises(start):
        raise UnreadableError("It is a DICOM file, whatever its name says. Put its series in a folder of its own.")
    for format in FORMATS:
        if format.recognises(start):
            return format
    names = listed((format.NAME for format in FORMATS), last="or")
    raise UnreadableError(f"It is not a {names} file, or its first bytes are damaged.")
