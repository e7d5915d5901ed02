"""Writes the form that every reader agrees on: 3-D, unscaled, in millimetres, gzipped NIfTI-1 or NRRD."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from isal import isal_zlib

from ..model.grid import Array, Grid
from ..model.options import FileFormat
from . import nifti, nrrd

_GZIP_WINDOW = 31
_PIECE_VOXELS = 1 << 20


def geometry_for(grid: Grid, file_format: FileFormat) -> str:
    """The geometry as the format stores it. Files with one stamp are placed alike by every reader."""
    return nifti.stored_geometry(grid) if file_format is FileFormat.NIFTI else nrrd.stored_geometry(grid)


def layered_nrrd(channels: Sequence[Array], grid: Grid, fields: dict[str, str]) -> bytes:
    """With Slicer's `fields` it is a segmentation."""
    voxels = np.stack(channels, axis=-1) if len(channels) > 1 else channels[0][..., None]
    voxels = np.ascontiguousarray(voxels, voxels.dtype.newbyteorder("<"))
    packed = isal_zlib.compress(voxels.reshape(-1).view(np.uint8).data, 1, _GZIP_WINDOW)
    return nrrd.layered_header_bytes(voxels, grid, fields) + packed


def write_volume(path: Path, voxels: Array, stored_geometry: str, file_format: FileFormat) -> None:
    """Write [k, j, i] voxels. The same voxels always give the same bytes."""
    voxels = np.ascontiguousarray(voxels, voxels.dtype.newbyteorder("<"))
    compressor = isal_zlib.compressobj(2, isal_zlib.DEFLATED, _GZIP_WINDOW)
    with path.open("wb") as file:
        if file_format is FileFormat.NIFTI:
            file.write(compressor.compress(nifti.header_bytes(voxels, stored_geometry)))
        else:
            file.write(nrrd.header_bytes(voxels, stored_geometry))
        flat = voxels.reshape(-1)
        for start in range(0, flat.size, _PIECE_VOXELS):
            file.write(compressor.compress(flat[start : start + _PIECE_VOXELS].view(np.uint8).data))
        file.write(compressor.flush())
