"""The small pieces that lie apart from the rest of a structure."""

import numpy as np

from ..model.facts import Island
from ..model.runs import Runs, voxel_at

_SMALL = 0.1  # of the largest piece
_MOST_ISLANDS = 60  # more is a structure that is made of specks


def find_islands(runs: Runs) -> tuple[int, tuple[Island, ...], Runs]:
    """How many pieces one structure has, the small ones, and the rest of it."""
    numbers = runs.pieces
    if not numbers.any():
        return 1, (), runs
    sizes = np.bincount(numbers, runs.lengths)
    pieces = np.flatnonzero(sizes)
    small = pieces[sizes[pieces] <= _SMALL * sizes.max()]
    if not 0 < len(small) <= _MOST_ISLANDS:
        return len(pieces), (), runs
    body = runs.where(sizes[numbers] > _SMALL * sizes.max())
    i, j, k = body.first_voxels
    islands = []
    for first in small:
        voxel = voxel_at(int(runs.starts[first]), runs.shape)
        along = np.maximum(np.maximum(i - voxel[0], voxel[0] - (i + body.lengths - 1)), 0)
        distance = np.sqrt((along**2 + (j - voxel[1]) ** 2 + (k - voxel[2]) ** 2).min())
        islands.append(Island(int(sizes[first]), voxel, runs.where(numbers == first).box(), float(distance)))
    return len(pieces), tuple(islands), body
