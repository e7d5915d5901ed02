"""NIfTI-1 and NIfTI-2, plain or gzipped, and .hdr/.img pairs of NIfTI or Analyze."""

from __future__ import annotations

import struct
from math import isfinite, prod
from typing import Any

import numpy as np

from ..model.alignment import ROUNDING_WITHIN
from ..model.errors import DatasetDoctorError, TooLargeError, UnreadableError
from ..model.grid import LPS_TO_RAS, Array, Grid, Index, as_index
from ..model.header import Header, Quirk
from . import limits
from .nifti_names import segments_in
from .streams import GZIP_MAGIC, Inflated, Stream, read_up_to, skip
from .volume import OpenFiles, Storage, check_axes

ENDINGS = (".nii.gz", ".nii", ".hdr")
NAME = "NIfTI"

_HEADER_SIZES = {struct.pack(order + "i", size): size for order in "<>" for size in (348, 540)}
_ONE_FILE = (b"n+1", b"n+2")
_MILLIMETRES_PER_UNIT = {1: 1000.0, 3: 0.001}
# A quaternion in float32 pins a turn of nearly 180 degrees, as in any slightly oblique scan, no better.
_QUATERNION_PRECISION = 2e-3
_STAMPED = (
    *("qform_code", "sform_code", "quatern_b", "quatern_c", "quatern_d"),
    *("qoffset_x", "qoffset_y", "qoffset_z", "srow_x", "srow_y", "srow_z"),
)


def recognises(start: bytes) -> bool:
    return start[:4] in _HEADER_SIZES


def read(files: OpenFiles) -> tuple[Header, Storage]:
    gzipped = files.main.peek(2) == GZIP_MAGIC
    stream: Stream = Inflated(files.main, "gzip") if gzipped else files.main
    fields = _read_fields(stream)
    paired = files.path.name.lower().endswith(".hdr") and fields["magic"].item() not in _ONE_FILE
    extensions = b"" if paired else _read_extensions(fields, stream)
    rank = int(fields["dim"][0])
    if not 1 <= rank <= 7:
        raise UnreadableError(f"Its header is damaged: it claims {rank} dimensions.")
    axes = tuple(int(n) for n in fields["dim"][1 : rank + 1])
    check_axes(axes)
    dtype, components = _voxel_type(fields)
    shape = _spatial_shape(axes)
    grid, qform, quirks = _geometry(fields, shape)
    scale = _scale(fields)
    channels = prod(axes) // prod(shape) * components
    named_gzipped = files.path.name.lower().endswith(".gz")
    standard = (
        gzipped
        and named_gzipped
        and (fields.sizeof_hdr, rank, channels, fields.endianness) == (348, 3, 1, "<")
        and not (scale or quirks or qform or (dtype.kind in "iu" and dtype.itemsize == 8))
        and fields["qform_code"] > 0
        and fields["sform_code"] > 0
    )
    header = Header(
        grid=grid,
        dtype=dtype.name,
        axes=axes if components == 1 else (components, *axes),
        channels=channels,
        qform=qform,
        quirks=quirks,
        segments=segments_in(extensions, fields.endianness),
        misnamed=None if gzipped == named_gzipped else f"{'gzipped' if gzipped else 'uncompressed'} NIfTI",
        standard_format="nii.gz" if standard else None,
        stamp=_stamp_of(fields) if standard else None,
    )
    return header, Storage(_paired_voxels(fields, files) if paired else stream, dtype, components, scale)


def stamp(grid: Grid) -> str:
    from nibabel import Nifti1Header

    fields = Nifti1Header()
    fields.set_qform(grid.affine, code=1)
    fields.set_sform(grid.affine, code=1)
    return _stamp_of(fields)


def header_bytes(voxels: Array, geometry: str) -> bytes:
    from nibabel import Nifti1Header

    if max(voxels.shape) > 32767:
        raise DatasetDoctorError("NIfTI cannot hold an axis of more than 32,767 voxels; use --file-format nrrd.")
    fields = Nifti1Header(endianness="<")
    fields.set_data_shape(voxels.shape[::-1])
    fields.set_data_dtype(voxels.dtype)
    fields.set_xyzt_units("mm")
    fields.set_slope_inter(1, 0)
    fields["vox_offset"] = 352
    numbers = [float(word) for word in geometry.split()]
    fields["pixdim"][:4] = [numbers.pop(0) for _ in range(4)]
    for name in _STAMPED:
        fields[name] = np.reshape([numbers.pop(0) for _ in range(fields[name].size)], fields[name].shape)
    return bytes(fields.binaryblock) + bytes(4)


def _stamp_of(fields: Any) -> str:
    numbers = np.hstack([fields["pixdim"][:4], *(fields[name] for name in _STAMPED)])
    return " ".join(repr(float(number) + 0.0) for number in numbers)


def _read_fields(stream: Stream) -> Any:
    from nibabel import Nifti1Header, Nifti2Header

    start = read_up_to(stream, 4)
    size = _HEADER_SIZES.get(start)
    if size is None:
        raise UnreadableError("It is gzipped, but what it holds is not NIfTI.")
    block = start + read_up_to(stream, size - 4)
    if len(block) < size:
        raise UnreadableError("It is truncated: it ends inside its header.")
    order = "<" if start == struct.pack("<i", size) else ">"
    # Unchecked, or nibabel would repair the faults that are to be found.
    fields = (Nifti1Header if size == 348 else Nifti2Header)(block, endianness=order, check=False)
    if fields["magic"].item() not in (*_ONE_FILE, b"ni1", b"ni2"):  # Analyze keeps other things in these fields
        fields["qform_code"] = fields["sform_code"] = fields["xyzt_units"] = 0
    return fields


def _paired_voxels(fields: Any, files: OpenFiles) -> Stream:
    name = files.path.name[:-3] + ("IMG" if files.path.name.endswith("HDR") else "img")
    gzipped = files.path.with_name(f"{name}.gz").exists() and not files.path.with_name(name).exists()
    file = files.open_detached(f"{name}.gz" if gzipped else name)
    stream: Stream = Inflated(file, "gzip") if gzipped else file
    skip(stream, int(np.nan_to_num(float(fields["vox_offset"]))))
    return stream


def _read_extensions(fields: Any, stream: Stream) -> bytes:
    if fields["magic"].item() not in _ONE_FILE:
        raise UnreadableError("Its header is damaged, or is the .hdr of a pair under another name.")
    offset = float(fields["vox_offset"]) or fields.sizeof_hdr + 4
    if not isfinite(offset) or offset < fields.sizeof_hdr + 4 or offset != int(offset):
        raise UnreadableError(f"Its header is damaged: it says that the voxels start at byte {offset:g}.")
    if offset > limits.HEADER_BYTES:
        raise TooLargeError(f"Its header is longer than {limits.HEADER_BYTES >> 20} MB.")
    return read_up_to(stream, int(offset) - fields.sizeof_hdr)


def _voxel_type(fields: Any) -> tuple[np.dtype[Any], int]:
    try:
        dtype = fields.get_data_dtype()
    except KeyError:
        raise UnreadableError(f"Its header is damaged: {fields['datatype']} is no voxel type.") from None
    if dtype.names:
        return np.dtype("u1"), len(dtype.names)
    if dtype.kind not in "iuf" or dtype.itemsize > 8:
        raise UnreadableError(f"Its voxels are of type {fields.get_value_label('datatype')}, which is not supported.")
    return dtype, 1


def _spatial_shape(axes: tuple[int, ...]) -> Index:
    if len(axes) == 4 and axes[0] == 1 and min(axes[1:]) > 1:
        return as_index(axes[1:])  # saved channel first, as ClinicaDL's masks are
    return as_index((*axes, 1, 1)[:3])


def _scale(fields: Any) -> tuple[float, float] | None:
    slope, intercept = float(fields["scl_slope"]), float(fields["scl_inter"])
    if slope == 0 or not isfinite(slope) or (slope, intercept) == (1, 0):
        return None
    if not isfinite(intercept):
        raise UnreadableError(f"Its header is damaged: the intensity offset is {intercept}.")
    return slope, intercept


def _geometry(fields: Any, shape: Index) -> tuple[Grid, Grid | None, tuple[Quirk, ...]]:
    """The grid, the qform if it contradicts that, and whatever else readers trip over."""
    unit = _MILLIMETRES_PER_UNIT.get(int(fields["xyzt_units"]) & 7, 1.0)
    quirks = [] if unit == 1 else [Quirk.NOT_MILLIMETRES]
    pixdim = np.where(np.arange(3) < fields["dim"][0], fields["pixdim"][1:4], 1).astype(float)
    with np.errstate(all="ignore"):
        affines = [fields.get_sform()] if fields["sform_code"] > 0 else []
        if fields["qform_code"] > 0:
            affines.append(_qform(fields, pixdim))
        if not affines:
            affines.append(LPS_TO_RAS @ np.diag([*np.abs(pixdim), 1]))
            quirks.append(Quirk.NO_POSITION)
        forms = [Grid.of(shape, affine * unit) for affine in affines]
    usable = [form for form in forms if form.usable]
    if not usable:
        return forms[0], None, tuple(quirks)
    grid, other = usable[0], usable[-1]
    conflict = _conflict(grid, other)
    # ITK takes the spacing from pixdim even where it takes the rest from the sform.
    pixdim_agrees = conflict or np.allclose(pixdim * unit, grid.spacing, rtol=1e-3)
    if len(usable) < len(forms) or not pixdim_agrees:
        quirks.append(Quirk.BROKEN_FORM)
    return grid, other if conflict else None, tuple(quirks)


def _qform(fields: Any, pixdim: Array) -> Array:
    readable = fields.copy()
    readable["pixdim"][:4] = [-1 if fields["pixdim"][0] < 0 else 1, *np.abs(pixdim)]
    try:
        return readable.get_qform()
    except ValueError:  # the quaternion is longer than 1
        return np.full((4, 4), np.nan)


def _conflict(sform: Grid, qform: Grid) -> bool:
    if sform is qform or sform.displacement(qform) <= ROUNDING_WITHIN:
        return False
    # A qform cannot hold a shear, and is not wrong for leaving it out.
    turned = np.abs(sform.straightened().direction - qform.direction).max() > _QUATERNION_PRECISION + sform.skew
    moved = np.abs(qform.to_voxels_of(sform)[:3, 3]).max() > ROUNDING_WITHIN
    stretched = (np.abs(np.divide(sform.spacing, qform.spacing) - 1) * sform.shape).max() > ROUNDING_WITHIN
    return bool(turned or moved or stretched)
