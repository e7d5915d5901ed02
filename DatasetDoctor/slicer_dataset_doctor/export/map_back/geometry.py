"""The grids between a prediction and the label that it becomes."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...formats.reading import Folder
from ...model.alignment import ROUNDING_WITHIN
from ...model.errors import UnreadableError
from ...model.finding import Grade
from ...model.grid import Grid
from ..change_log import Geometry, believable_grid
from .history import LoggedCase
from .source_folder import is_unchanged

_MOVING_RULES = ("bad-affine", "qform-sform-conflict", "label-displaced")
GEOMETRY_RULES = (*_MOVING_RULES, "grid-mismatch", "spacing-outlier", "anatomy-mirrored")


def scan_was_resampled(case: LoggedCase) -> bool:
    return case.had("bad-affine", Grade.LOSSY)


def geometry_from_files(
    case: LoggedCase, root: Path, checksums: Mapping[str, str | None], in_copy: Grid
) -> dict[str, Geometry]:
    """For a log without it. A label whose header cannot be relied on is left out, and so gets the scan's grid."""
    headers = {}
    for path in (case.scan, *case.labels):
        with suppress(FileNotFoundError, UnreadableError), Folder(root).open(path) as volume:
            if is_unchanged(root, path, checksums.get(path)):
                headers[path] = believable_grid(volume.header)
    if len(headers) < 1 + len(case.labels):
        return {}
    scan = headers[case.scan]
    if scan is None:
        return {case.scan: Geometry(in_copy)}
    moved = case.had("grid-mismatch", Grade.MANUAL) or any(map(case.had, _MOVING_RULES))
    return {path: Geometry(grid) for path, grid in headers.items() if grid and (path == case.scan or not moved)}


def header_for(label: Geometry, scan: Geometry, grid: Grid) -> Grid:
    """For voxels on `grid`, which has the label's lattice. A repaired header is made to fit the source's scan."""
    if label.stated and scan.stated:
        return Grid.of(grid.shape, scan.stated.affine @ grid.to_voxels_of(scan.placed))
    return grid


def grown(grid: Grid, scan: Grid) -> Grid:
    """With as many more voxels as it takes to hold the scan."""
    corners = (scan.to_voxels_of(grid) @ scan.corners)[:3]
    low = np.minimum(np.floor(corners.min(axis=1) + ROUNDING_WITHIN), 0)
    high = np.maximum(np.ceil(corners.max(axis=1) - ROUNDING_WITHIN), np.array(grid.shape) - 1)
    affine = grid.affine
    affine[:3, 3] = grid.ras(low)
    return Grid.of(high - low + 1, affine)
