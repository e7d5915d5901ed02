"""NIfTI-1 and NIfTI-2, plain or gzipped, and .hdr/.img pairs of NIfTI or Analyze."""

import struct
from math import isfinite, prod
from typing import Any

import numpy as np

from ..model import limits
from ..model.alignment import ROUNDING_WITHIN
from ..model.errors import DatasetDoctorError, TooLargeError, UnreadableError
from ..model.grid import LPS_TO_RAS, Array, Grid, Index, as_index
from ..model.header import Header, HeaderFault
from ..model.message import setting
from ..model.options import FileFormat
from . import nifti_fields
from .nifti_fields import COLOUR_COMPONENTS, RECORD_TYPES, UNSUPPORTED_TYPES, VOXEL_TYPES, Fields
from .nifti_names import segments_in
from .stored_volume import OpenFiles, Storage, check_axes
from .streams import GZIP_MAGIC, Inflated, Stream, read_up_to, skip

ENDINGS = (".nii.gz", ".nii", ".hdr")
NAME = "NIfTI"

_WRITTEN = RECORD_TYPES[struct.pack("<i", 348)][0]
_ONE_FILE = (b"n+1", b"n+2")
_MILLIMETRES_PER_UNIT = {1: 1000.0, 3: 0.001}
# A quaternion in float32 pins a turn of nearly 180 degrees, as in any slightly oblique scan, no better.
_QUATERNION_PRECISION = 2e-3
_GEOMETRY_FIELDS = ("qform_code", "sform_code", "quatern", "qoffset", "srow")
_MILLIMETRES = 2


def recognises(start: bytes) -> bool:
    return start[:4] in RECORD_TYPES


def read(files: OpenFiles) -> tuple[Header, Storage]:
    gzipped = files.main.peek(2) == GZIP_MAGIC
    stream: Stream = Inflated(files.main, "gzip") if gzipped else files.main
    fields, order = _read_fields(stream)
    paired = files.path.name.lower().endswith(".hdr") and fields["magic"].item() not in _ONE_FILE
    extensions = b"" if paired else _read_extensions(fields, stream)
    rank = int(fields["dim"][0])
    if not 1 <= rank <= 7:
        raise UnreadableError(f"Its header is damaged: it claims {rank} dimensions.")
    axes = tuple(int(n) for n in fields["dim"][1 : rank + 1])
    check_axes(axes)
    dtype, components = _voxel_type(int(fields["datatype"]), order)
    shape = _spatial_shape(axes)
    grid, qform, faults = _geometry(fields, shape)
    scale = _scale(fields)
    channels = prod(axes) // prod(shape) * components
    named_gzipped = files.path.name.lower().endswith(".gz")
    standard = (
        gzipped
        and named_gzipped
        and (fields.itemsize, rank, channels, order) == (348, 3, 1, "<")
        and not (scale or faults or qform or (dtype.kind in "iu" and dtype.itemsize == 8))
        and fields["qform_code"] > 0
        and fields["sform_code"] > 0
    )
    header = Header(
        grid=grid,
        dtype=dtype.name,
        axes=axes if components == 1 else (components, *axes),
        channels=channels,
        qform=qform,
        faults=faults,
        segments=segments_in(extensions, order),
        misnamed=None if gzipped == named_gzipped else f"{'gzipped' if gzipped else 'uncompressed'} NIfTI",
        standard_format=FileFormat.NIFTI if standard else None,
        stored_geometry=_geometry_in(fields) if standard else None,
    )
    return header, Storage(_paired_voxels(fields, files) if paired else stream, dtype, components, scale)


def stored_geometry(grid: Grid) -> str:
    from nibabel import Nifti1Header

    header = Nifti1Header(endianness="<")
    header.set_qform(grid.affine, code=1)
    header.set_sform(grid.affine, code=1)
    return _geometry_in(np.frombuffer(header.binaryblock, _WRITTEN)[0])


def header_bytes(voxels: Array, geometry: str) -> bytes:
    if max(voxels.shape) > 32767:
        cure = setting("file_format", "nrrd")
        raise DatasetDoctorError("NIfTI cannot hold an axis of more than 32,767 voxels; use " + cure + ".")
    block = bytearray(_WRITTEN.itemsize + 4)
    fields = np.frombuffer(block, _WRITTEN, count=1)[0]
    numbers = [float(word) for word in geometry.split()]
    settings = {
        "sizeof_hdr": _WRITTEN.itemsize,
        "dim": (3, *voxels.shape[::-1], 1, 1, 1, 1),
        "datatype": next(code for code, name in VOXEL_TYPES.items() if name == voxels.dtype.str[1:]),
        "bitpix": 8 * voxels.itemsize,
        "pixdim": [*(numbers.pop(0) for _ in range(4)), 1, 1, 1, 1],
        **{
            name: np.reshape([numbers.pop(0) for _ in range(fields[name].size)], fields[name].shape)
            for name in _GEOMETRY_FIELDS
        },
        "vox_offset": len(block),
        "scl_slope": 1,
        "xyzt_units": _MILLIMETRES,
        "magic": b"n+1",
    }
    for name, value in settings.items():
        fields[name] = value
    return bytes(block)


def _geometry_in(fields: Fields) -> str:
    numbers = np.hstack([fields["pixdim"][:4], *(fields[name] for name in _GEOMETRY_FIELDS)])
    return " ".join(repr(float(number) + 0.0) for number in numbers)


def _read_fields(stream: Stream) -> tuple[Fields, str]:
    """And their byte order."""
    start = read_up_to(stream, 4)
    if start not in RECORD_TYPES:
        raise UnreadableError("It is gzipped, but what it holds is not NIfTI.")
    record, order = RECORD_TYPES[start]
    block = bytearray(start + read_up_to(stream, record.itemsize - 4))
    if len(block) < record.itemsize:
        raise UnreadableError("It is truncated: it ends inside its header.")
    fields = np.frombuffer(block, record)[0]
    if fields["magic"].item() not in (*_ONE_FILE, b"ni1", b"ni2"):  # Analyze keeps other things in these fields
        fields["qform_code"] = fields["sform_code"] = fields["xyzt_units"] = 0
    return fields, order


def _paired_voxels(fields: Fields, files: OpenFiles) -> Stream:
    name = files.path.name[:-3] + ("IMG" if files.path.name.endswith("HDR") else "img")
    gzipped = files.path.with_name(f"{name}.gz").exists() and not files.path.with_name(name).exists()
    file = files.open_detached(f"{name}.gz" if gzipped else name)
    stream: Stream = Inflated(file, "gzip") if gzipped else file
    skip(stream, int(np.nan_to_num(float(fields["vox_offset"]))))
    return stream


def _read_extensions(fields: Fields, stream: Stream) -> bytes:
    if fields["magic"].item() not in _ONE_FILE:
        raise UnreadableError("Its header is damaged, or is the .hdr of a pair under another name.")
    offset = float(fields["vox_offset"]) or fields.itemsize + 4
    if not isfinite(offset) or offset < fields.itemsize + 4 or offset != int(offset):
        raise UnreadableError(f"Its header is damaged: it says that the voxels start at byte {offset:g}.")
    if offset > limits.HEADER_BYTES:
        raise TooLargeError(f"Its header is longer than {limits.HEADER_BYTES >> 20} MB.")
    return read_up_to(stream, int(offset) - fields.itemsize)


def _voxel_type(code: int, order: str) -> tuple[np.dtype[Any], int]:
    if code in COLOUR_COMPONENTS:
        return np.dtype("u1"), COLOUR_COMPONENTS[code]
    if code in UNSUPPORTED_TYPES:
        raise UnreadableError(f"Its voxels are of type {UNSUPPORTED_TYPES[code]}, which is not supported.")
    if code not in VOXEL_TYPES:
        raise UnreadableError(f"Its header is damaged: {code} is no voxel type.")
    return np.dtype(order + VOXEL_TYPES[code]), 1


def _spatial_shape(axes: tuple[int, ...]) -> Index:
    if len(axes) == 4 and axes[0] == 1 and min(axes[1:]) > 1:
        return as_index(axes[1:])  # saved channel first, as ClinicaDL's masks are
    return as_index((*axes, 1, 1)[:3])


def _scale(fields: Fields) -> tuple[float, float] | None:
    slope, intercept = float(fields["scl_slope"]), float(fields["scl_inter"])
    if slope == 0 or not isfinite(slope) or (slope, intercept) == (1, 0):
        return None
    if not isfinite(intercept):
        raise UnreadableError(f"Its header is damaged: the intensity offset is {intercept}.")
    return slope, intercept


def _geometry(fields: Fields, shape: Index) -> tuple[Grid, Grid | None, tuple[HeaderFault, ...]]:
    """The grid, the qform if it contradicts that, and whatever else readers trip over."""
    unit = _MILLIMETRES_PER_UNIT.get(int(fields["xyzt_units"]) & 7, 1.0)
    faults = [] if unit == 1 else [HeaderFault.NOT_MILLIMETRES]
    pixdim = np.where(np.arange(3) < fields["dim"][0], fields["pixdim"][1:4], 1).astype(float)
    with np.errstate(all="ignore"):
        affines = [nifti_fields.sform(fields)] if fields["sform_code"] > 0 else []
        if fields["qform_code"] > 0:
            affines.append(nifti_fields.qform(fields, np.abs(pixdim)))
        if not affines:
            affines.append(LPS_TO_RAS @ np.diag([*np.abs(pixdim), 1]))
            faults.append(HeaderFault.NO_POSITION)
        forms = [Grid.of(shape, affine * unit) for affine in affines]
    usable = [form for form in forms if form.usable]
    if not usable:
        return forms[0], None, tuple(faults)
    grid, other = usable[0], usable[-1]
    conflict = _conflict(grid, other)
    # ITK takes the spacing from pixdim even where it takes the rest from the sform.
    pixdim_agrees = conflict or np.allclose(pixdim * unit, grid.spacing, rtol=1e-3)
    if len(usable) < len(forms) or not pixdim_agrees:
        faults.append(HeaderFault.BROKEN_FORM)
    return grid, other if conflict else None, tuple(faults)


def _conflict(sform: Grid, qform: Grid) -> bool:
    if sform is qform or sform.displacement(qform) <= ROUNDING_WITHIN:
        return False
    # A qform cannot hold a shear, and is not wrong for leaving it out.
    turned = np.abs(sform.straightened().direction - qform.direction).max() > _QUATERNION_PRECISION + sform.skew
    moved = np.abs(qform.to_voxels_of(sform)[:3, 3]).max() > ROUNDING_WITHIN
    stretched = (np.abs(np.divide(sform.spacing, qform.spacing) - 1) * sform.shape).max() > ROUNDING_WITHIN
    return bool(turned or moved or stretched)
