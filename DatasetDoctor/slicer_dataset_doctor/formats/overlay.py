"""What stands in for a file of a dataset."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..model.errors import UnreadableError
from ..model.header import Header
from ..model.loaded import Handle, MadeFix, Stored
from ..model.volume import ArrayVolume, Volume
from . import metaimage, nifti, nrrd
from .reading import Folder


@dataclass(frozen=True)
class _Spilled:
    """A volume's voxels, bit for bit, in temporary files. Without a header it could not be read."""

    header: Header | None
    channels: tuple[Path, ...] = ()
    fixes: tuple[MadeFix, ...] = ()

    def open(self) -> Volume:
        if self.header is None:
            raise UnreadableError("Its node could not be read.")
        return ArrayVolume(self.header, [np.load(path, mmap_mode="r") for path in self.channels])

    def file(self) -> None:
        return None


def stored_volume(file: Path) -> Stored | None:
    """For a file that holds a whole volume, unlike one slice of a DICOM series."""
    whole = file.name.lower().endswith((*nifti.ENDINGS, *nrrd.ENDINGS, *metaimage.ENDINGS))
    return Stored(Folder(file.parent), file.name) if whole and file.is_file() else None


def portable(handle: Handle, stem: Path) -> Handle:
    """The same volume for another process. What no file holds is written to files that start with `stem`."""
    if file := handle.file():
        return Stored(Folder(file.parent), file.name)
    try:
        return spilled(handle, stem)
    except UnreadableError:
        return _Spilled(None)


def spilled(handle: Handle, stem: Path) -> Handle:
    with handle.open() as volume:
        paths = tuple(stem.with_suffix(f".{number}.npy") for number in range(volume.header.channels))
        for path, voxels in zip(paths, volume.load()):
            np.save(path, voxels)
        return _Spilled(volume.header, paths, handle.fixes)
