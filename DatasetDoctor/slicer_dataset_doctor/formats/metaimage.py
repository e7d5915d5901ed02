"""MetaImage: .mha, and .mhd with its data file."""

from math import prod

import numpy as np

from ..model.errors import UnreadableError
from ..model.grid import LPS_TO_RAS, Array, Grid, as_index
from ..model.header import Header, HeaderFault
from ..tables.decoding import decode
from .ascii_voxels import AsciiVoxels
from .stored_volume import OpenFiles, Storage, check_axes
from .streams import GZIP_MAGIC, Inflated, StoredFile, Stream, skip

ENDINGS = (".mha", ".mhd")
NAME = "MetaImage"

_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "LONG": "i4",
    "ULONG": "u4",
    "LONG_LONG": "i8",
    "ULONG_LONG": "u8",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}


def recognises(start: bytes) -> bool:
    return b"NDims" in start or b"ObjectType" in start


def read(files: OpenFiles) -> tuple[Header, Storage]:
    fields = _read_fields(files.main)
    try:
        axes = tuple(int(word) for word in fields["DimSize"].split())
        components = int(fields.get("ElementNumberOfChannels", 1))
        check_axes((*axes, components))
        if int(fields["NDims"]) != len(axes) or len(axes) > 10:
            raise ValueError("NDims and DimSize disagree")
        affine = _affine(fields, len(axes))
        skipped = int(fields.get("HeaderSize", 0))
        type_name = fields["ElementType"].removeprefix("MET_").removesuffix("_ARRAY")
    except KeyError as error:
        raise UnreadableError(f"Its header is damaged: it has no {error} field.") from error
    except ValueError as error:
        raise UnreadableError(f"Its header is damaged ({error}).") from error
    if type_name not in _TYPES:
        raise UnreadableError(f'Its voxels are of type "{fields["ElementType"]}", which is not supported.')
    big_endian = _is_true(fields, "BinaryDataByteOrderMSB") or _is_true(fields, "ElementByteOrderMSB")
    dtype = np.dtype((">" if big_endian else "<") + _TYPES[type_name])

    data_name = fields["ElementDataFile"]
    file = files.main if data_name.upper() == "LOCAL" else files.open_detached(data_name)
    stream: Stream = file
    if _is_true(fields, "CompressedData"):
        skip(file, skipped)
        stream = Inflated(file, "gzip" if file.peek(2) == GZIP_MAGIC else "zlib")
    elif "BinaryData" in fields and not _is_true(fields, "BinaryData"):
        stream = AsciiVoxels(file, dtype)
    else:
        skip(file, file.remaining - prod(axes) * components * dtype.itemsize if skipped == -1 else skipped)
    header = Header(
        grid=Grid.of(as_index((*axes, 1, 1)[:3]), affine),
        dtype=dtype.name,
        axes=axes if components == 1 or len(axes) < 3 else (components, *axes),
        channels=prod(axes[3:]) * components,
        faults=() if fields.keys() & {"ElementSpacing", "ElementSize"} else (HeaderFault.NO_SPACING,),
    )
    return header, Storage(stream, dtype, interleaved=components)


def _read_fields(file: StoredFile) -> dict[str, str]:
    fields: dict[str, str] = {}
    while "ElementDataFile" not in fields:
        line = file.read_header_line()
        if not line:
            raise UnreadableError("It is truncated: it ends inside its header.")
        key, _, value = decode(line).partition("=")
        fields[key.strip()] = value.strip()
    return fields


def _is_true(fields: dict[str, str], key: str) -> bool:
    return fields.get(key, "")[:1] in ("T", "t", "1")


def _affine(fields: dict[str, str], rank: int) -> Array:
    def numbers(default: Array, *keys: str) -> Array:
        key = next((key for key in keys if key in fields), None)
        if key is None:
            return default
        values = [float(word) for word in fields[key].split()]
        if len(values) < default.size:
            raise ValueError(f"{key} has too few numbers")
        return np.reshape(values[: default.size], default.shape)

    spatial = min(rank, 3)
    axes = numbers(np.eye(rank), "TransformMatrix", "Orientation", "Rotation").T
    affine = np.eye(4)
    with np.errstate(all="ignore"):
        affine[:spatial, :spatial] = (axes * numbers(np.ones(rank), "ElementSpacing", "ElementSize"))[:3, :3]
        affine[:spatial, 3] = numbers(np.zeros(rank), "Offset", "Position", "Origin")[:3]
    return affine * np.diag(LPS_TO_RAS)[:, None]
