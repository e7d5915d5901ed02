"""Measures how two opinions of a case differ, structure by structure."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from msgspec import Struct, structs
from scipy import ndimage
from scipy.spatial import KDTree

from ..model.editable import BlockedError
from ..model.errors import UnreadableError
from ..model.grid import Array, Grid, Point, as_point
from ..model.opinion import Difference
from ..model.volume import Source
from ..repair.engine import SourceChangedError
from .pairing import Outlines, Pairer, UnjudgedError


class Lump(Struct, frozen=True):
    """The worst region of one kind of difference."""

    ras: Point
    peak: float
    voxels: int
    all_voxels: int  # of that kind
    partner: int


class Measures(Struct, frozen=True):
    """Of one structure, in voxels."""

    drawn: int
    other: int
    shared: int
    surface_mm: float | None
    surplus: float  # drawn on the background, less what is missing; by conviction
    lost: dict[int, int]  # to each other structure
    taken: dict[int, int]
    shift: Point
    lumps: dict[Difference, Lump]

    @property
    def dice(self) -> float:
        return 2 * self.shared / (self.drawn + self.other)

    @property
    def differing(self) -> int:
        return self.drawn + self.other - 2 * self.shared

    @property
    def gain(self) -> int:
        return sum(self.taken.values()) - sum(self.lost.values())

    def apart_from(self, others: Collection[int]) -> Measures:
        """As if no voxel were disputed with these structures."""
        lost, taken = ({n: count for n, count in own.items() if n not in others} for own in (self.lost, self.taken))
        return structs.replace(
            self,
            drawn=self.drawn - sum(self.taken.get(number, 0) for number in others),
            other=self.other - sum(self.lost.get(number, 0) for number in others),
            lost=lost,
            taken=taken,
            lumps={kind: lump for kind, lump in self.lumps.items() if lump.partner not in others},
        )


class Comparison(Struct, frozen=True):
    voxel_millilitres: float
    structures: dict[int, Measures]


def compare(task: tuple[Source, Pairer]) -> Comparison | str:
    """Or why that cannot be done."""
    source, pairer = task
    try:
        pairing = pairer.pair(source)
    except UnjudgedError as error:
        return str(error)
    except BlockedError:
        return "Its label cannot be put together as it is."
    except (UnreadableError, FileNotFoundError, SourceChangedError):
        return "A file has changed since it was checked."
    structures = {number: _measures(pairing.outlines(number)) for number in pairing.boxes}
    return Comparison(pairing.grid.voxel_volume / 1000, structures)


def _measures(own: Outlines) -> Measures:
    missing, extra, lost, taken = own.differences.values()
    lumps = {
        difference: Lump(own.grid.ras(worst.voxel), worst.peak, _count(worst.mask), _count(mask), worst.partner)
        for difference, mask in own.differences.items()
        if (worst := own.worst(difference))
    }
    conviction = np.broadcast_to(own.conviction, extra.shape)
    return Measures(
        _count(own.drawn),
        _count(own.other),
        _count(own.drawn & own.other),
        surface_distance(own.drawn, own.other, own.grid),
        float(conviction[extra].sum(dtype=float) - conviction[missing].sum(dtype=float)),
        _tally(own.drawn_besides[lost]),
        _tally(own.other_besides[taken]),
        _shift(own.other, missing, extra),
        lumps,
    )


def _count(mask: Array) -> int:
    return int(np.count_nonzero(mask))


def _tally(numbers: Array) -> dict[int, int]:
    return {int(number): int(count) for number, count in zip(*np.unique(numbers, return_counts=True))}


def _shift(other: Array, missing: Array, extra: Array) -> Point:
    """Roughly how far the outline has moved: it then has too much on one side, and too little on the other."""
    soft, shift = ndimage.uniform_filter(other.astype(np.float32), 3), []
    for axis in (2, 1, 0):
        slope = ndimage.correlate1d(soft, (-0.5, 0, 0.5), axis)
        shift.append((slope[missing].sum() - slope[extra].sum()) / max(1, np.abs(slope[other]).sum()))
    return as_point(shift)


def surface_distance(first: Array, second: Array, grid: Grid) -> float | None:
    """The 95th percentile from each surface to the other, whichever is larger, as MONAI has it."""
    if not (first.any() and second.any()):
        return None
    rims = [mask & ~ndimage.binary_erosion(mask) for mask in (first, second)]
    to_mm, percentiles = grid.affine[:3, 2::-1].T, []
    for rim, other in (rims, rims[::-1]):
        apart = np.argwhere(rim & ~other)
        distances = np.zeros(_count(rim))
        if len(apart):
            tree = KDTree(np.argwhere(other) @ to_mm, balanced_tree=False, compact_nodes=False)
            distances[: len(apart)] = tree.query(apart @ to_mm)[0]
        percentiles.append(float(np.percentile(distances, 95)))
    return max(percentiles)
