"""NRRD, attached or detached, in every encoding but hex."""

import re
import warnings
from math import prod
from typing import Any

import numpy as np

from ..model.errors import UnreadableError
from ..model.grid import LPS_TO_RAS, Array, Grid, as_index
from ..model.header import Header, HeaderFault
from ..model.options import FileFormat
from ..tables.decoding import decode
from . import slicer_segments
from .ascii_voxels import AsciiVoxels
from .stored_volume import OpenFiles, Storage, check_axes
from .streams import Inflated, StoredFile, Stream, Tail, skip

ENDINGS = (".seg.nrrd", ".seg.nhdr", ".nrrd", ".nhdr")
NAME = "NRRD"

_LPS, _RAS = "left-posterior-superior", "right-anterior-superior"
_SIGNS_TO_RAS = {
    **dict.fromkeys(("leftposteriorsuperior", "lps"), (-1, -1, 1)),
    **dict.fromkeys(("rightanteriorsuperior", "ras"), (1, 1, 1)),
    **dict.fromkeys(("leftanteriorsuperior", "las"), (-1, 1, 1)),
}
_MILLIMETRES_PER_UNIT = {"m": 1000.0, "cm": 10.0, "um": 1e-3, "µm": 1e-3, "micron": 1e-3, "microns": 1e-3}
_COMPRESSIONS = {"gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2"}
_KEYWORD_FIELDS = ("type", "encoding", "endian", "kinds")
_VECTOR_FIELDS = ("space directions", "space origin", "measurementframe")
_TYPE_NAMES = {
    "int8": ("int8", "int8_t", "signed char"),
    "uint8": ("uint8", "uint8_t", "uchar", "unsigned char"),
    "int16": ("int16", "int16_t", "short", "short int", "signed short", "signed short int"),
    "uint16": ("uint16", "uint16_t", "ushort", "unsigned short", "unsigned short int"),
    "int32": ("int32", "int32_t", "int", "signed int"),
    "uint32": ("uint32", "uint32_t", "uint", "unsigned int"),
    "int64": ("int64", "int64_t", "longlong", "long long", "long long int", "signed long long", "signed long long int"),
    "uint64": ("uint64", "uint64_t", "ulonglong", "unsigned long long", "unsigned long long int"),
    "float32": ("float",),
    "float64": ("double",),
}

Fields = dict[str, Any]


def recognises(start: bytes) -> bool:
    return start.startswith(b"NRRD")


def read(files: OpenFiles) -> tuple[Header, Storage]:
    fields, custom, respelt = _read_fields(files.main)
    axes = tuple(int(n) for n in fields["sizes"])
    check_axes(axes)
    if fields["dimension"] != len(axes):
        raise UnreadableError(f"Its header is damaged: {len(axes)} sizes for {fields['dimension']} dimensions.")
    dtype = _voxel_type(fields)
    from_slicer = slicer_segments.is_segmentation(custom)
    first = _first_spatial_axis(fields, len(axes))
    shape = as_index((*axes[first:], 1, 1)[:3])
    with np.errstate(all="ignore"):
        affine, faults = _geometry(fields, first, from_slicer=from_slicer)
        if from_slicer and "space" not in fields:
            affine[:, 3] = affine @ (*slicer_segments.extent_start(custom), 1)
    grid = Grid.of(shape, affine)
    channels = prod(axes) // prod(shape)
    standard = (
        len(axes) == 3
        and (fields["encoding"], fields.get("space")) == ("gzip", _LPS)
        and files.path.name.lower().endswith(".nrrd")
        and not (faults or respelt or (dtype.kind in "iu" and dtype.itemsize == 8) or dtype.byteorder == ">")
        and not fields.keys() & {"datafile", "lineskip", "byteskip"}
        and "spaceorigin" in fields
        and np.isfinite(affine).all()
    )
    header = Header(
        grid=grid,
        dtype=dtype.name,
        axes=axes,
        channels=channels,
        faults=faults,
        from_slicer=from_slicer,
        segments=slicer_segments.read_segments(custom, channels),
        standard_format=FileFormat.NRRD if standard else None,
        stored_geometry=stored_geometry(grid) if standard else None,
    )
    stream = _voxel_stream(fields, files, dtype, prod(axes))
    return header, Storage(stream, dtype, interleaved=prod(axes[:first]))


def stored_geometry(grid: Grid) -> str:
    *axes, origin = (
        f"({','.join(repr(float(x) + 0.0) for x in column)})" for column in (LPS_TO_RAS @ grid.affine)[:3].T
    )
    return f"space directions: {' '.join(axes)}\nspace origin: {origin}"


def header_bytes(voxels: Array, geometry: str) -> bytes:
    lines = (
        "NRRD0004",
        f"type: {_TYPE_NAMES[voxels.dtype.name][0]}",
        "dimension: 3",
        f"space: {_LPS}",
        f"sizes: {' '.join(map(str, voxels.shape[::-1]))}",
        geometry,
        "kinds: domain domain domain",
        "endian: little",
        "encoding: gzip",
    )
    return "\n".join((*lines, "", "")).encode()


def layered_header_bytes(voxels: Array, grid: Grid, custom: dict[str, str]) -> bytes:
    """For [k, j, i, layer] voxels, which is how Slicer stores layers."""
    header = header_bytes(voxels[..., 0], stored_geometry(grid)).decode()
    if (layers := voxels.shape[3]) > 1:
        for field, first in (("sizes", layers), ("space directions", "none"), ("kinds", "list")):
            header = header.replace(f"\n{field}: ", f"\n{field}: {first} ")
        header = header.replace("dimension: 3", "dimension: 4")
    pairs = "".join(f"{key}:={text}\n" for key, text in custom.items())
    return f"{header[:-1]}{pairs}\n".encode(errors="replace")


def _read_fields(file: StoredFile) -> tuple[Fields, dict[str, str], bool]:
    """The format's own fields, named without spaces; the key:=value pairs; whether pynrrd needed help with a value."""
    import nrrd

    # pynrrd drops non-ASCII characters from bytes, so it is given text.
    lines, custom, respelt = [], {}, False
    while line := decode(file.read_header_line()).strip():
        key, separator, value = line.partition(":=")
        if separator and ": " not in key and not line.startswith("#"):
            custom[key] = value
        else:
            lines.append(_as_pynrrd_expects(line))
            respelt |= lines[-1].partition(":")[2].split() != line.partition(":")[2].split()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            parsed = nrrd.read_header(lines)
    except (nrrd.NRRDError, ValueError, IndexError, TypeError, OverflowError) as error:
        raise UnreadableError(f"Its header is damaged or cut short ({error}).") from error
    fields = {name.replace(" ", ""): value for name, value in parsed.items()}
    for name in ("type", "dimension", "sizes", "encoding"):
        if name not in fields:
            raise UnreadableError(f'Its header is damaged or cut short: it has no "{name}" field.')
    return fields, custom, respelt


def _as_pynrrd_expects(line: str) -> str:
    """It knows one spelling of names, keywords and vectors, and cannot read the NaN origin that it writes."""
    name, colon, value = line.partition(":")
    if not colon:
        return line
    name = re.sub(r"^space(?=.)", "space ", name.replace(" ", "").lower())
    if name in _KEYWORD_FIELDS:
        value = " " + " ".join(value.lower().split())
    if name in _VECTOR_FIELDS:
        value = " " + " ".join(re.sub(r"\s", "", word) for word in re.findall(r"\([^)]*\)|[^\s(]+|\(", value.lower()))
    return f"{name}:{value}".replace("origin: none", "origin: (nan,nan,nan)")


def _voxel_type(fields: Fields) -> np.dtype[Any]:
    name = next((name for name, spellings in _TYPE_NAMES.items() if fields["type"] in spellings), None)
    if name is None:
        raise UnreadableError(f'Its voxels are of type "{fields["type"]}", which is not supported.')
    dtype = np.dtype(name)
    if dtype.itemsize == 1 or _is_text(fields):
        return dtype
    if fields.get("endian") not in ("little", "big"):
        raise UnreadableError("Its header is damaged: it does not give the byte order.")
    return dtype.newbyteorder(">") if fields["endian"] == "big" else dtype


def _is_text(fields: Fields) -> bool:
    return fields["encoding"] in ("ascii", "text", "txt")


def _directions(fields: Fields) -> list[Array | None]:
    """One vector for each axis; None for "none"."""
    rows = fields.get("spacedirections", ())
    return [None if row is None or np.isnan(row).all() else np.asarray(row, float) for row in rows]


def _first_spatial_axis(fields: Fields, rank: int) -> int:
    directions = _directions(fields)
    if len(directions) == rank:
        spatial = [row is not None for row in directions]
    else:
        spatial = [kind in ("domain", "space") for kind in fields.get("kinds", ())]
    first = spatial.index(True) if True in spatial else 0
    if rank <= 3:
        return 0
    if sum(spatial) >= 3 and not all(spatial[first : first + 3]):
        raise UnreadableError("It has a channel axis between its spatial axes, which is not supported.")
    return min(first, rank - 3)


def _geometry(fields: Fields, first: int, *, from_slicer: bool) -> tuple[Array, tuple[HeaderFault, ...]]:
    affine = np.eye(4)
    directions = _directions(fields)[first : first + 3]
    if not directions:
        for axis, spacing in enumerate(fields.get("spacings", ())[first : first + 3]):
            affine[axis, axis] = spacing if np.isfinite(spacing) and spacing else 1
        return LPS_TO_RAS @ affine, (HeaderFault.NO_GEOMETRY,)
    for axis, row in enumerate(directions):
        affine[:3, axis] = np.nan if row is None else (*row, 0, 0)[:3]
    origin = fields.get("spaceorigin", ())
    affine[:3, 3] = (*origin, 0, 0, 0)[:3]
    # Slicer's oldest segmentations name no space and mean RAS. ITK reads any other such file as LPS.
    space = fields.get("space", _RAS if from_slicer else "")
    unit = _MILLIMETRES_PER_UNIT.get(next(iter(fields.get("spaceunits", ())), ""), 1.0)
    signs = _SIGNS_TO_RAS.get(re.sub(r"[-_ ]|time$|t$", "", space.lower()), (-1, -1, 1))
    affine[:3] *= np.array(signs)[:, None] * unit
    faults = {HeaderFault.RARE_SPACE: space not in (_LPS, _RAS), HeaderFault.NOT_MILLIMETRES: unit != 1}
    return affine, tuple(fault for fault, present in faults.items() if present)


def _voxel_stream(fields: Fields, files: OpenFiles, dtype: np.dtype[Any], count: int) -> Stream:
    file = files.open_detached(fields["datafile"]) if "datafile" in fields else files.main
    for _ in range(int(fields.get("lineskip", 0))):
        if not file.read_header_line():
            break
    encoding, skipped = fields["encoding"], int(fields.get("byteskip", 0))
    if encoding == "raw":
        skip(file, file.remaining - count * dtype.itemsize if skipped == -1 else skipped)
        return file
    if skipped == -1 and encoding in _COMPRESSIONS:
        return Tail(Inflated(file, _COMPRESSIONS[encoding]), count * dtype.itemsize)
    if skipped < 0 or not (encoding in _COMPRESSIONS or _is_text(fields)):
        raise UnreadableError(f'Its encoding "{encoding}" with byte skip {skipped} is not supported.')
    stream: Stream = file if _is_text(fields) else Inflated(file, _COMPRESSIONS[encoding])
    skip(stream, skipped)
    return AsciiVoxels(stream, dtype) if _is_text(fields) else stream
