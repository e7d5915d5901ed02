"""A DICOM series as one image, whether its slices are files or the frames of one."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from ...model.dicom import Content, DicomFile
from ...model.errors import UnevenSlicesError, UnreadableError
from ...model.grid import LPS_TO_RAS, Array, Grid, as_point
from ...model.header import Header
from ...model.volume import Slab, Volume
from ..stored_volume import check_axes
from ..streams import file_checksum
from .describing import describe
from .elements import PIXELS, as_damage, is_dicom, opened, text
from .frames import SHARED_GROUPS, Frame, read_frames, rescale_of
from .grouping import Series, sort_folder, without_copies
from .pixels import PIXEL_TAGS, Pixels, refuse_large_slices

_UNEVEN = 0.1  # of the distance between slices


def find_series(path: Path) -> tuple[Path, Series]:
    """From a folder with one series, or from any one file of a series. Its paths start at the folder."""
    folder = path if path.is_dir() else path.parent
    files = sorted(file for file in folder.iterdir() if not file.name.startswith(".") and file.is_file())
    scans, _ = sort_folder(describe(folder, own.name) for own in files if own.suffix.lower() == ".dcm" or is_dicom(own))
    scans = [series for series in scans if path.is_dir() or any(own.path == path.name for own in series)]
    if len(scans) != 1:
        raise UnreadableError(f"It holds {len(scans) or 'no'} DICOM series of slices; a case needs one.")
    return folder, without_copies(folder, scans[0])[0]


class _Slice(NamedTuple):
    file: DicomFile
    number: int
    frame: Frame


def _called(file: DicomFile) -> str:
    return f'Its {"file" if file.content is Content.FRAMES else "slice"} "{file.path.rpartition("/")[2]}"'


class SeriesVolume(Volume):
    def __init__(self, root: Path, files: Series) -> None:
        self._root, self.files = root, files
        for own in (own for own in files if own.content is Content.DAMAGED):
            raise UnreadableError(f"{_called(own)} is empty, damaged or truncated.")
        first = next(own for own in files if own.is_scan)
        slices = [own for file in files for own in self._slices_in(file)]
        usual = next(own.frame for own in slices if own.file is first)
        alike = {axes: axes and np.allclose(axes, usual.axes, atol=1e-3) for axes in {own.frame.axes for own in slices}}
        for odd in (own for own in slices if own.file.size != first.size or not alike[own.frame.axes]):
            raise UnreadableError(f"{_called(odd.file)} is damaged, or differs in size or direction.")
        width, height, samples = first.size
        check_axes((width, height, len(slices), samples))
        if samples != 1:
            raise UnreadableError("It holds colour pictures, which are not supported.")
        refuse_large_slices(width, height)
        axes, affine = np.reshape(usual.axes, (2, 3)), np.eye(4)
        with np.errstate(all="ignore"):
            normal = np.cross(*axes)
            self._slices = sorted(slices, key=lambda own: float(normal @ own.frame.position))
            centre = np.array([width - 1, height - 1]) @ axes / 2
            step = self._step(centre) if len(slices) > 1 else normal / np.linalg.norm(normal) * usual.thickness
            affine[:3] = np.column_stack([*axes, step, self._slices[0].frame.position])
            grid = Grid.of((width, height, len(slices)), LPS_TO_RAS @ affine)
        modality = first.modality if first.modality in ("CT", "MR", "PT") else None
        self.header = Header(grid, "float32", grid.shape if len(slices) > 1 else grid.shape[:2], modality=modality)

    def _slices_in(self, file: DicomFile) -> list[_Slice]:
        if file.content is not Content.FRAMES:
            return [_Slice(file, 0, Frame(file.axes, file.position, file.thickness))]
        with as_damage(_called(file)), opened(self._root / file.path) as elements:
            slices = [_Slice(file, number, frame) for number, frame in enumerate(read_frames(elements)[1])]
            return [slices[0], *slices[1:]]  # a file without a frame is damaged

    def _step(self, centre: Array) -> Array:
        positions = np.array([own.frame.position for own in self._slices])
        step = (positions[-1] - positions[0]) / (len(positions) - 1)
        even = positions[0] + np.outer(np.arange(len(positions)), step)
        if np.linalg.norm(positions - even, axis=1).max() < _UNEVEN * np.linalg.norm(step):
            return step
        gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
        odd = int(np.abs(gaps - np.sort(gaps)[(len(gaps) - 1) // 2]).argmax())
        before, after = (own.file.path.rpartition("/")[2] for own in self._slices[odd : odd + 2])
        raise UnevenSlicesError(
            f"Its slices lie {gaps.min():.3g} to {gaps.max():.3g} mm apart: some are missing or doubled, as after "
            f"slice {odd + 1} of {len(positions)}"
            + (f' (between "{before}" and "{after}").' if before != after else "."),
            as_point(LPS_TO_RAS[:3, :3] @ (positions[odd : odd + 2].mean(axis=0) + centre)),
        )

    def slabs(self) -> Iterator[Slab]:
        for file, slices in groupby(enumerate(self._slices), lambda own: own[1].file):
            with as_damage(_called(file)), opened(self._root / file.path) as elements:
                tags = elements.read(SHARED_GROUPS if file.content is Content.FRAMES else PIXELS, PIXEL_TAGS)
                pixels, inverted = Pixels(elements, tags), text(tags, "PhotometricInterpretation") == "MONOCHROME1"
                for k, own in slices:
                    values = pixels.frame(own.number).reshape(1, file.size[1], file.size[0])
                    if inverted and values.dtype.kind != "f":  # as ITK reads it, and so Slicer
                        values = pixels.without_unused_bits(~values)
                    yield Slab(0, k, _rescaled(values, *(own.frame.rescale or rescale_of(tags))))

    def checksum(self) -> str:
        paths = dict.fromkeys(own.file.path for own in self._slices)
        checksums = "".join(file_checksum(self._root / path) for path in paths)
        return f"{xxhash.xxh3_128_hexdigest(checksums.encode())}+{len(paths)}"

    def close(self) -> None:
        """No file stays open between two slices."""


def _rescaled(values: Array, slope: float, intercept: float) -> Array:
    if slope == 1 and intercept.is_integer() and values.itemsize <= 2:  # most CT and MR, and exact in float32
        return np.add(values, intercept, dtype=np.float32)
    return (values * slope + intercept).astype(np.float32)
