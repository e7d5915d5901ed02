"""A look inside a file, for when its name does not say what it is."""

from __future__ import annotations

import numpy as np

from ..formats.reading import Source
from ..model.errors import UnreadableError
from ..model.header import Header

_FEW_VALUES = 16
_MANY_VALUES = 2000
_RUN_LENGTH = 2.5  # on average; a scan's noise keeps it near 1


def header_of(source: Source, path: str) -> Header | None:
    try:
        with source.open(path) as volume:
            return volume.header
    except (UnreadableError, OSError):
        return None


def holds_a_label(source: Source, path: str) -> bool:
    """Whole, non-negative values in large patches. A scan shows itself within its first slices."""
    values: set[float] = set()
    set_voxels = runs = 0
    try:
        with source.open(path) as volume:
            if volume.header.from_slicer or volume.header.segments:
                return True
            if volume.header.channels > 1:
                return False
            for slab in volume.slabs():
                flat = slab.voxels.reshape(-1)
                flat = flat[np.isfinite(flat)] if flat.dtype.kind == "f" else flat
                starts = np.append(flat[:1], flat[1:][flat[1:] != flat[:-1]])
                found = np.unique(starts)
                if len(found) > _MANY_VALUES or (found < 0).any() or (found != np.round(found)).any():
                    return False
                values.update(found.tolist())
                set_voxels += int(np.count_nonzero(flat))
                runs += int(np.count_nonzero(starts))
                if len(values) > _FEW_VALUES and runs > 10_000 and set_voxels < _RUN_LENGTH * runs:
                    return False
    except (UnreadableError, OSError):
        return False
    if len(values) == 1:
        return values == {0}
    return 0 in values and (len(values) <= _FEW_VALUES or set_voxels >= _RUN_LENGTH * runs)
