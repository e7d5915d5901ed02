"""Outlines that were never filled, and the thin walls that look like them."""

from statistics import median

import numpy as np

from ...model.grid import Array
from ...model.sections import Sections, areas_along, stretches
from ...model.slip import Slip, SlipKind

_WIDEST_LINE = 3  # voxels
_THICKEST_WALL = 3.0  # voxels
_THICKEST_SLIP = 2.5
_THICKEST_PEN = 1.55  # a line without diagonal steps measures 1.4
_SMALLEST_HOLE = 8
_FEWEST_ROWS = 3
_COVERED = 0.6  # of a hole, by the structure on a slice nearby
_MOST_INNER = 0.02  # of a line's voxels may have drawn ones on all four sides


def find_outlines(sections: Sections) -> Slip | None:
    found = []
    for axis, suspects in _suspect_slices(sections).items():
        if any(_wall(sections, axis, number) for number in suspects) and (slip := _along(sections, axis)):
            found.append(slip)
    return min(found, key=lambda slip: (slip.kind is SlipKind.HOLLOW, -slip.count), default=None)


def _suspect_slices(sections: Sections) -> dict[int, list[int]]:
    """From the gaps within rows, of which solid anatomy has few."""
    runs, (low, high) = sections.runs, sections.box
    i, j, k = runs.first_voxels
    suspects: dict[int, list[int]] = {2: [], 1: [], 0: _middle_if_lined(sections)}
    short = runs.lengths <= _WIDEST_LINE
    lined = (short[1:] & short[:-1]).nonzero()[0]
    if len(lined) >= _FEWEST_ROWS:
        lined = lined[(j[lined] == j[lined + 1]) & (i[lined + 1] - i[lined] > runs.lengths[lined] + 1)]
        suspects[2], suspects[1] = _commonest(k[lined], _FEWEST_ROWS), _commonest(j[lined], _FEWEST_ROWS)
    # An outline that lies across the rows shows in them as a slit.
    slits = (runs.starts[1:] - runs.stops[:-1] <= _WIDEST_LINE).nonzero()[0]
    least = max(_SMALLEST_HOLE, 0.1 * runs.count / (high[0] - low[0] + 1))
    if len(slits) >= least:
        slits = slits[j[slits] == j[slits + 1]]
        suspects[0] += _commonest(i[slits] + runs.lengths[slits], least)
    return suspects


def _middle_if_lined(sections: Sections) -> list[int]:
    """Outlines across the rows on every slice leave no slits. A line through the middle meets only thin walls."""
    runs = sections.runs
    i, j, k = runs.first_voxels
    middle, level = (sections.box[0][0] + sections.box[1][0]) // 2, k[len(k) // 2]
    own = slice(*k.searchsorted((level, level + 1)))
    rows = j[own][(i[own] <= middle) & (i[own] + runs.lengths[own] > middle)]
    span = int(rows[-1] - rows[0]) if len(rows) else 0
    return [middle] if len(rows) < span and len(rows) <= max(2 * _WIDEST_LINE, span // 3) else []


def _commonest(numbers: Array, least: float) -> list[int]:
    if len(numbers) < least:
        return []
    counts = np.bincount(numbers)
    return [number for number in np.argsort(-counts, kind="stable")[:3].tolist() if counts[number] >= least]


def _along(sections: Sections, axis: int) -> Slip | None:
    numbers = range(sections.box[0][axis], sections.box[1][axis] + 1)
    walls = {number: wall for number in numbers if (wall := _wall(sections, axis, number))}
    drawn = np.flatnonzero(areas_along(sections.runs, axis)).tolist()
    lidless = sum(int(_inner(sections.on(axis, number)).sum()) for number in drawn) <= _MOST_INNER * sections.runs.count
    if lidless and len(walls) > 1 and median(walls.values()) <= _THICKEST_PEN:
        kind, slices = SlipKind.OUTLINES, list(numbers)
    elif slips := [
        number
        for rings in stretches(number for number, wall in walls.items() if wall <= _THICKEST_SLIP)
        if 2 * len(rings) < len(drawn) and _is_solid_beside(sections, axis, rings)
        for number in rings
    ]:
        kind, slices = SlipKind.OUTLINE, slips
    elif 2 * len(walls) >= len(drawn):
        kind, slices = SlipKind.HOLLOW, list(numbers)
    else:
        return None
    holes = sections.holes(axis, slices)
    spot = holes.middle_spot()
    unfilled = tuple(np.flatnonzero(areas_along(holes, axis)).tolist())
    return Slip(kind, sections.key, axis, unfilled, spot.count, spot.voxel) if spot else None


def _wall(sections: Sections, axis: int, number: int) -> float | None:
    """Its mean thickness in voxels, if this slice holds a thin ring around nothing."""
    enclosed = sections.enclosed(axis, number)
    if enclosed.sum() < _SMALLEST_HOLE:
        return None
    from scipy import ndimage

    shapes, count = ndimage.label(sections.on(axis, number) | enclosed, np.ones((3, 3)))
    # Another piece on the same slice may be solid.
    shape = shapes == np.bincount(shapes[enclosed], minlength=count).argmax()
    ring, hole = (shape & ~enclosed).sum(), (shape & enclosed).sum()
    empty = (shape & ~sections.taken(axis, number)).sum()
    thickness = ring / (shape & ~_inner(shape)).sum()
    return thickness if thickness <= _THICKEST_WALL and empty >= max(_SMALLEST_HOLE, hole / 2, ring / 3) else None


def _is_solid_beside(sections: Sections, axis: int, rings: range) -> bool:
    """Two slices deep on one side, which the thin lid of a hollow organ is not, and on the other unless it ends."""
    covered, ends = [], []
    for number, step in ((rings[0], -1), (rings[-1], 1)):
        hole = sections.enclosed(axis, number)
        beside = (sections.on(axis, number + step * depth) for depth in (1, 2))
        covered.append([(mask & hole).sum() / max(1, min(hole.sum(), mask.sum())) >= _COVERED for mask in beside])
        ends.append(not sections.box[0][axis] <= number + step <= sections.box[1][axis])
    return any(map(all, covered)) and all(near or end for (near, _), end in zip(covered, ends))


def _inner(mask: Array) -> Array:
    """The voxels whose four neighbours are all set."""
    padded = np.pad(mask, 1)
    return mask & padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2]
