"""Compares two volumes by what they show, however they are stored."""

import numpy as np

from ...model.alignment import EQUAL, align
from ...model.errors import UnreadableError
from ...model.volume import Source


def same_voxels(source: Source, path: str, other_source: Source, other_path: str) -> bool:
    """False if either cannot be read."""
    try:
        with source.open(path) as one, other_source.open(other_path) as other:
            grids = one.header.grid, other.header.grid
            if not all(grid.usable for grid in grids) or align(*grids) not in EQUAL:
                return False
            return one.header.channels == other.header.channels and all(map(np.array_equal, one.load(), other.load()))
    except (UnreadableError, FileNotFoundError):
        return False
