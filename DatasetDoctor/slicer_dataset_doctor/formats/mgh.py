"""FreeSurfer's MGH, plain or gzipped as MGZ."""

import struct

import numpy as np

from ..model.errors import UnreadableError
from ..model.grid import Grid, as_index
from ..model.header import Header, HeaderFault
from .stored_volume import OpenFiles, Storage, check_axes
from .streams import GZIP_MAGIC, Inflated, Stream, read_up_to

ENDINGS = (".mgz", ".mgh")
NAME = "MGH"

_HEADER_BYTES = 284
_TYPES = {0: ">u1", 1: ">i4", 3: ">f4", 4: ">i2", 10: ">u2"}


def recognises(start: bytes) -> bool:
    return start.startswith(b"\0\0\0\1")


def read(files: OpenFiles) -> tuple[Header, Storage]:
    stream: Stream = Inflated(files.main, "gzip") if files.main.peek(2) == GZIP_MAGIC else files.main
    block = read_up_to(stream, _HEADER_BYTES)
    if len(block) < _HEADER_BYTES:
        raise UnreadableError("It is truncated: it ends inside its header.")
    version, *sizes, frames, type_code, _, placed = struct.unpack_from(">7ih", block)
    if version != 1:
        raise UnreadableError("It is gzipped, but what it holds is not MGH.")
    axes = (*sizes, frames) if frames != 1 else tuple(sizes)
    check_axes(axes)
    if type_code not in _TYPES:
        raise UnreadableError(f"Its header is damaged: {type_code} is no voxel type.")
    spacing, *directions, centre = np.reshape(struct.unpack_from(">15f", block, 30), (5, 3))
    affine = np.eye(4)
    if placed:
        with np.errstate(all="ignore"):
            affine[:3, :3] = np.transpose(directions) * spacing
            affine[:3, 3] = centre - affine[:3, :3] @ np.divide(sizes, 2)
    dtype = np.dtype(_TYPES[type_code])
    header = Header(
        Grid.of(as_index(sizes), affine), dtype.name, axes, frames, faults=() if placed else (HeaderFault.NO_GEOMETRY,)
    )
    return header, Storage(stream, dtype, has_footer=True)
