"""The fields of a NIfTI header, exactly as they are stored.

nibabel repairs some of them while loading, and importing it takes as long as reading a whole CT case.
"""

import struct
from typing import Any

import numpy as np

from ..model.grid import Array

Fields = Any  # a numpy record

# Each field's type, and where it lies in NIfTI-1 and in NIfTI-2.
_FIELDS = {
    "sizeof_hdr": (("i4", 0), ("i4", 0)),
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "bitpix": (("i2", 72), ("i2", 14)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scl_slope": (("f4", 112), ("f8", 176)),
    "scl_inter": (("f4", 116), ("f8", 184)),
    "xyzt_units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quatern": (("3f4", 256), ("3f8", 352)),
    "qoffset": (("3f4", 268), ("3f8", 376)),
    "srow": (("12f4", 280), ("12f8", 400)),
    "magic": (("S3", 344), ("S3", 4)),
}
_SIZES = (348, 540)


def _record_type(version: int, byte_order: str) -> np.dtype[Any]:
    formats, offsets = zip(*(places[version] for places in _FIELDS.values()))
    record = np.dtype({"names": list(_FIELDS), "formats": formats, "offsets": offsets, "itemsize": _SIZES[version]})
    return record.newbyteorder("<" if byte_order == "<" else ">")


# By a header's first four bytes, which give its size and so its version and byte order.
RECORD_TYPES = {
    struct.pack(f"{order}i", size): (_record_type(version, order), order)
    for version, size in enumerate(_SIZES)
    for order in "<>"
}
VOXEL_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
COLOUR_COMPONENTS = {128: 3, 2304: 4}
UNSUPPORTED_TYPES = {1: "binary", 32: "complex64", 1536: "float128", 1792: "complex128", 2048: "complex256"}


def sform(fields: Fields) -> Array:
    return np.append(fields["srow"].astype(float), (0, 0, 0, 1)).reshape(4, 4)


def qform(fields: Fields, spacing: Array) -> Array:
    b, c, d = fields["quatern"].astype(float)
    rest = 1 - (b * b + c * c + d * d)
    # A rest within rounding of 0 is a half turn, and one well below it is no rotation at all.
    a = 0.0 if abs(rest) < 3 * np.finfo(fields["quatern"].dtype).eps else np.sqrt(rest)
    cross = np.array([[0, -d, c], [d, 0, -b], [-c, b, 0]])
    rotation = np.eye(3) + 2 * (a * cross + cross @ cross) / (a * a + b * b + c * c + d * d)
    affine = np.eye(4)
    affine[:3, :3] = rotation * spacing * (1, 1, -1 if fields["pixdim"][0] < 0 else 1)
    affine[:3, 3] = fields["qoffset"]
    return affine
