from collections.abc import Iterator

import numpy as np

from ...model.alignment import EXACT, ROUNDING_WITHIN
from ...model.edits import Place, Resample, Rewrite, SetGrid
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, FileFacts
from ...model.finding import Finding, Severity, lossy, manual, safe
from ...model.grid import Grid
from ...model.header import HeaderFault
from ..registry import rule

_ITK_SKEW = 5e-5  # ITK refuses from about 1e-4
_REFUSED = 'ITK and Slicer stop with "only supports orthonormal direction cosines", and MONAI ignores the slant.'

_HEADER_FAULTS = {
    HeaderFault.BROKEN_FORM: (
        "Its header states its position and voxel size more than once, and only one statement is sound.",
        "Readers that take the other one stop, or use another spacing.",
        Severity.ERROR,
    ),
    HeaderFault.NOT_MILLIMETRES: (
        "Its geometry is not in millimetres.",
        "MONAI ignores the unit, so resampling goes wrong by that factor.",
        Severity.ERROR,
    ),
    HeaderFault.RARE_SPACE: (
        "Its header names the patient's directions in a rare way.",
        "MONAI may place it mirrored.",
        Severity.WARNING,
    ),
    HeaderFault.NO_POSITION: (
        "Its header states no position, so its orientation is unknown.",
        "MONAI and Slicer assume different ones; the copy gets Slicer's.",
        Severity.WARNING,
    ),
    HeaderFault.NO_SPACING: (
        "It states no voxel size.",
        "Every reader assumes 1 mm, and so does the copy.",
        Severity.WARNING,
    ),
}


@rule("bad-affine", Severity.ERROR)
def bad_affine(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A file's geometry is missing, broken, skewed, or read differently by different programs.

    NaN in the geometry stops MONAI with "SVD did not converge". ITK, and so Slicer, refuses axes that
    are not at right angles. MONAI ignores units other than millimetres, and mirrors a NRRD whose space
    is abbreviated or LAS.

    Example: a NRRD written from a bare array, without `space directions`.

    Fix: whatever the file says unambiguously is written in the standard form (safe). One broken axis
    or origin is taken from the case's other file if all else agrees (safe); otherwise that is a manual
    fix, to switch on in a saved plan. A skew under 0.1 voxel is straightened (safe), and a real shear
    is resampled (lossy).
    """
    for file in case.files:
        if file.header.dimensions < 3:
            continue
        if not file.header.grid.usable or not file.placed:
            yield _unusable(file, case)
            continue
        for fault in file.header.faults:
            message, consequence, severity = _HEADER_FAULTS[fault]
            fix = safe(Rewrite(file.path), "Write the geometry in the form that every reader agrees on.")
            yield Finding(message, fix, consequence, file=file.path, kind=fault.value, severity=severity)
    # The other files are brought to the first one's grid, so only its skew needs a cure of its own.
    if case.grid and case.grid.skew > _ITK_SKEW:
        yield _skewed(case, case.grid)
        return
    for file in case.files[1:]:
        if file.alignment in EXACT and file.grid.skew > _ITK_SKEW:
            fix = safe(Place(file.path, "Given the image's geometry."), "Give it the image's geometry.")
            yield Finding("Its axes are not quite at right angles.", fix, _REFUSED, file=file.path, kind="skewed")


def _unusable(file: FileFacts, case: CaseFacts) -> Finding:
    partner = next((other for other in case.files if other.placed and other.grid.shape == file.grid.shape), None)
    if file.placed:
        edit = Rewrite(file.path, "Broken numbers taken from the case's other file.")
        fix = safe(edit, "Take the broken numbers from the case's other file, which agrees in all else.")
    elif partner:
        fix = manual(
            f"If the arrays match in an overlay, copy the geometry of {partner.path}.",
            SetGrid({file.path: partner.grid}, f"Geometry copied from {partner.path}."),
        )
    else:
        fix = manual("Export it again with its spacing and orientation.")
    if HeaderFault.NO_GEOMETRY in file.header.faults:
        consequence = "Slicer opens it, but MONAI stops with KeyError: 'space directions'."
        return Finding("It has no geometry.", fix, consequence, file=file.path, kind="no-geometry")
    finite = np.isfinite(file.header.grid.rows).all()
    return Finding(
        "Its geometry has an axis of length 0, or two parallel ones." if finite else "Its geometry is not all numbers.",
        fix,
        'MONAI stops with "SVD did not converge", or cannot place it.',
        file=file.path,
        kind="singular" if finite else "not-finite",
    )


def _skewed(case: CaseFacts, grid: Grid) -> Finding:
    straight = grid.straightened()
    moved = grid.displacement(straight)
    first = case.files[0]
    if moved < ROUNDING_WITHIN:
        correction = straight.affine @ np.linalg.inv(grid.affine)
        grids = {
            file.path: Grid.of(file.grid.shape, correction @ file.grid.affine) for file in case.files if file.placed
        }
        fix = safe(SetGrid(grids, "Axes straightened."), "Straighten the axes of the image and the label together.")
    else:
        summary = "Resample the image and the label to a grid with right angles."
        fix = lossy(Resample(first.path, {first.path: _enclosing(grid, straight)}), summary, grid.voxels)
    return Finding(
        f"Its axes are not at right angles: the corners are {moved:.2g} voxel off.",
        fix,
        _REFUSED,
        file=first.path,
        kind="skewed",
    )


def _enclosing(grid: Grid, straight: Grid) -> Grid:
    """The straight grid, grown until no corner of the sheared one is cut off."""
    corners = (grid.to_voxels_of(straight) @ grid.corners)[:3]
    low, high = np.round(corners.min(axis=1)), np.round(corners.max(axis=1))
    affine = straight.affine
    affine[:3, 3] = straight.ras(low)
    return Grid.of(high - low + 1, affine)
