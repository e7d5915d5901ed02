"""A DICOM series as one image. Only geometry and pixels are read: no other tag can reach an output."""

import io
import struct
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError
from ..model.grid import LPS_TO_RAS, Array, Grid
from ..model.grouping import group_by
from ..model.header import Header
from ..model.volume import Slab, Volume
from .stored_volume import check_axes
from .streams import StoredFile, file_checksum, read_up_to

_PREFIX = b"DICM"
_MOST_LOCALIZERS = 3  # in a series, unless they say what they are
_UNEVEN = 0.1  # of the distance between slices
_TAGS = (
    *("SeriesInstanceUID", "Modality", "Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "SliceThickness"),
    *("PixelSpacing", "ImagePositionPatient", "ImageOrientationPatient", "ImageType"),
)


def recognises(start: bytes) -> bool:
    return start[128:132] == _PREFIX or _starts_with_elements(start.removeprefix(_PREFIX))


def _starts_with_elements(start: bytes) -> bool:
    """Older archives store no preamble. Such a file opens with short elements of groups 2 and 8, in rising order."""
    tags: list[tuple[int, int]] = []
    at = 0
    while len(tags) < 3 and at + 12 <= len(start):
        group, element, form, length, long_length = struct.unpack_from("<HH2sHI", start, at)
        tags.append((group, element))
        if form == b"OB":
            at += 12 + long_length
        else:
            at += 8 + (length if form.isalpha() else int.from_bytes(start[at + 4 : at + 8], "little"))
    return len(tags) == 3 and tags[0] < tags[1] < tags[2] and all(group in (2, 8) for group, _ in tags)


def is_dicom(path: Path) -> bool:
    try:
        with closing(StoredFile(path)) as file:
            return recognises(file.peek(512))
    except (OSError, UnreadableError):
        return False


@dataclass(frozen=True)
class Slice:
    path: Path
    series: str = ""
    modality: str = ""
    frames: int = 1
    size: tuple[int, ...] = ()  # columns, rows and samples; none if the file is damaged
    axes: tuple[float, ...] = ()  # the steps along a row and down a column, in LPS
    position: tuple[float, ...] = ()
    thickness: float = 1.0
    localizer: bool = False  # or another picture that goes with the slices, and is none of them

    @property
    def is_plain_image(self) -> bool:
        return (
            bool(self.position) and not self.localizer and self.frames == 1 and self.modality not in ("SEG", "RTDOSE")
        )


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    """pydicom raises almost anything for a damaged file, and its messages may quote tags."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (UnreadableError, ImportError):
        raise
    except Exception as error:
        raise UnreadableError(f'Its slice "{path.name}" is damaged or truncated.') from error


def _read_tags(file: BinaryIO, **options: Any) -> Any:
    import pydicom

    start = file.read(132)
    file.seek(len(_PREFIX) if start.startswith(_PREFIX) and not start.endswith(_PREFIX) else 0)
    tags = pydicom.dcmread(io.BytesIO(file.read()) if file.tell() else file, force=True, **options)
    if not start.endswith(_PREFIX) and "TransferSyntaxUID" not in tags.file_meta:
        implicit = not start.removeprefix(_PREFIX)[4:6].isalpha()
        syntax = pydicom.uid.ImplicitVRLittleEndian if implicit else pydicom.uid.ExplicitVRLittleEndian
        tags.file_meta.TransferSyntaxUID = syntax
    return tags


def read_slice(path: Path) -> Slice:
    try:
        with _as_damage(path), path.open("rb") as file:
            tags = _read_tags(file, stop_before_pixels=True, specific_tags=list(_TAGS))
            series, modality = str(tags.get("SeriesInstanceUID", "")), str(tags.get("Modality", ""))
            frames = int(tags.get("NumberOfFrames") or 1)
            if "LOCALIZER" in (tags.get("ImageType") or ()):
                return Slice(path, series, modality, frames, localizer=True)
            if not all(tags.get(name) for name in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")):
                # The size is stored after the position, so a file that has one was not cut off before the other.
                unplaced = "Columns" in tags and "ImagePositionPatient" not in tags
                return Slice(path, series, modality, frames, (int(tags.Columns), int(tags.Rows)) if unplaced else ())
            axes = np.reshape(np.array(tags.ImageOrientationPatient, float), (2, 3))
            axes *= np.array(tags.PixelSpacing, float)[::-1, None]
            size = int(tags.Columns), int(tags.Rows), int(tags.get("SamplesPerPixel") or 1)
            x, y, z = map(float, tags.ImagePositionPatient)
            thickness = float(tags.get("SliceThickness") or 1)
            return Slice(path, series, modality, frames, size, tuple(axes.ravel().tolist()), (x, y, z), thickness)
    except UnreadableError:
        return Slice(path)


def by_series(paths: Iterable[Path]) -> list[list[Slice]]:
    """A series' localizers come as a series of their own."""
    found = group_by(map(read_slice, paths), lambda own: own.series).values()
    slices = (own for series in found for own in _with_localizers_marked(series))
    return list(group_by(slices, lambda own: (own.series, own.localizer)).values())


def _with_localizers_marked(series: list[Slice]) -> list[Slice]:
    """Scanners put a picture of where the slices lie among them. Not all say so, but it lies across them or nowhere."""
    planes = {own.path: _plane(own) for own in series if own.size and not own.localizer}
    usual, count = next(iter(Counter(planes.values()).most_common(1)), (None, 0))
    if usual is None or len(planes) - count > min(_MOST_LOCALIZERS, count // 2):
        return series
    return [replace(own, localizer=True) if planes.get(own.path, usual) != usual else own for own in series]


def _plane(own: Slice) -> int | None:
    """The patient's axis that it faces."""
    with np.errstate(all="ignore"):
        return int(np.abs(np.cross(own.axes[:3], own.axes[3:])).argmax()) if own.axes else None


def open_series(path: Path) -> Volume:
    """From a folder with one series, or from any one slice of a series."""
    folder = path if path.is_dir() else path.parent
    files = sorted(file for file in folder.iterdir() if not file.name.startswith(".") and file.is_file())
    for file in files:
        if file.suffix.lower() == ".dcm" and not is_dicom(file):
            raise UnreadableError(f'Its slice "{file.name}" is empty, damaged or not DICOM.')
    found = by_series(filter(is_dicom, files))
    for own in (own for series in found for own in series if not own.series and own.path.name != "DICOMDIR"):
        raise UnreadableError(f'Its slice "{own.path.name}" is damaged or truncated.')
    images = [series for series in found if any(own.is_plain_image for own in series)]
    images = [series for series in images if path.is_dir() or any(own.path == path for own in series)]
    if len(images) != 1:
        raise UnreadableError(f"It holds {len(images) or 'no'} DICOM series of single slices; a case needs one.")
    return _Series(images[0])


class _Series(Volume):
    def __init__(self, slices: list[Slice]) -> None:
        first = next(own for own in slices if own.is_plain_image)
        for own in slices:
            if own.size != first.size or not own.is_plain_image or not np.allclose(own.axes, first.axes, atol=1e-3):
                raise UnreadableError(f'Its slice "{own.path.name}" is damaged, or differs in size or direction.')
        width, height, samples = first.size
        check_axes((width, height, len(slices), samples))
        if samples != 1:
            raise UnreadableError("It holds colour pictures, which are not supported.")
        if width * height * 4 > limits.SLICE_BYTES:
            raise TooLargeError(f"It claims slices of more than {limits.SLICE_BYTES >> 20} MB each.")
        axes = np.reshape(first.axes, (2, 3))
        normal = np.cross(*axes)
        self._slices = sorted(slices, key=lambda own: float(normal @ own.position))
        self._checksums: list[str] = []
        affine = np.eye(4)
        with np.errstate(all="ignore"):
            step = self._step() if len(slices) > 1 else normal / np.linalg.norm(normal) * first.thickness
            affine[:3] = np.column_stack([*axes, step, self._slices[0].position])
            grid = Grid.of((width, height, len(slices)), LPS_TO_RAS @ affine)
        modality = first.modality if first.modality in ("CT", "MR", "PT") else None
        self.header = Header(grid, "float32", grid.shape if len(slices) > 1 else grid.shape[:2], modality=modality)

    def _step(self) -> Array:
        positions = np.array([own.position for own in self._slices])
        step = (positions[-1] - positions[0]) / (len(positions) - 1)
        even = positions[0] + np.outer(np.arange(len(positions)), step)
        if not np.linalg.norm(positions - even, axis=1).max() < _UNEVEN * np.linalg.norm(step):
            gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
            raise UnreadableError(
                f"Its slices lie {gaps.min():.3g} to {gaps.max():.3g} mm apart: some are missing or doubled."
            )
        return step

    def slabs(self) -> Iterator[Slab]:
        self._checksums = []
        for k, own in enumerate(self._slices):
            with closing(StoredFile(own.path)) as file:
                data = read_up_to(file, 2 * limits.SLICE_BYTES)
                self._checksums.append(file.checksum())
            with _as_damage(own.path):
                pixels = _pixels(data, own.path).reshape(1, own.size[1], own.size[0])
            yield Slab(0, k, pixels)

    def checksum(self) -> str:
        checksums = self._checksums or [file_checksum(own.path) for own in self._slices]
        return f"{xxhash.xxh3_128_hexdigest(''.join(checksums).encode())}+{len(checksums)}"

    def close(self) -> None:
        self._slices = []


def _pixels(data: bytes, path: Path) -> Array:
    tags = _read_tags(io.BytesIO(data))
    if tags.file_meta.TransferSyntaxUID.is_compressed:
        import SimpleITK

        if "PixelData" not in tags:  # pydicom drops what has no end
            raise EOFError
        return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(str(path), imageIO="GDCMImageIO")).astype(np.float32)
    slope, intercept = float(tags.get("RescaleSlope") or 1), float(tags.get("RescaleIntercept") or 0)
    return (_stored_values(tags) * slope + intercept).astype(np.float32)


def _stored_values(tags: Any) -> Array:
    """As ITK reads them, and so Slicer: MONOCHROME1 inverted, and without what the unused bits hold."""
    pixels: Array = tags.pixel_array
    if pixels.dtype.kind == "f":
        return pixels
    unused = max(0, 8 * pixels.itemsize - int(tags.BitsStored))
    # The shift back repeats the sign bit of a signed type.
    return ((~pixels if tags.PhotometricInterpretation == "MONOCHROME1" else pixels) << unused) >> unused
