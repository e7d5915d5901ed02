"""A look inside a file, for when its name does not say what it is."""

from collections.abc import Iterable

import numpy as np

from ...model.alignment import Alignment, align
from ...model.errors import UnreadableError
from ...model.header import Header
from ...model.volume import Source

_FEW_VALUES = 16
_MANY_VALUES = 2000
_RUN_LENGTH = 2.5  # on average; a scan's noise keeps it near 1


class Grids:
    """Tells from the headers which images a label lies on."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._headers: dict[str, Header | None] = {}

    def header(self, path: str) -> Header | None:
        if path not in self._headers:
            try:
                with self._source.open(path) as volume:
                    self._headers[path] = volume.header if volume.header.grid.usable else None
            except (UnreadableError, OSError):
                self._headers[path] = None
        return self._headers[path]

    def fitting(self, label: str, images: Iterable[str], kinds: frozenset[Alignment]) -> list[str]:
        own = self.header(label)
        return [
            image
            for image in images
            if own and (header := self.header(image)) and align(own.grid, header.grid, trusted=own.from_slicer) in kinds
        ]


def holds_a_label(source: Source, path: str) -> bool:
    """Whole, non-negative values in large patches. A scan shows itself within its first slices."""
    values: set[float] = set()
    set_voxels = runs = 0
    try:
        with source.open(path) as volume:
            if volume.header.from_slicer or volume.header.segments:
                return True
            if volume.header.channels > 1 or volume.header.modality:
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
