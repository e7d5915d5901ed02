"""Slices that were left out. They cut a structure into pieces, so one that is whole needs no look."""

from collections.abc import Sequence
from itertools import pairwise, permutations

import numpy as np

from ...model.sections import Sections, areas_along, stretches
from ...model.slip import Slip, SlipKind
from .large_pieces import Piece

_SINGLE = 0.8  # of the drawn stretches are one slice thick
_WIDEST_GAP = 8  # slices
_WIDEST_GAP_MM = 15.0  # for more than two slices
_SMALLEST_FACE = 12  # voxels
_SHARED = (0.6, 0.45)  # of the smaller face lies over the other, across one slice and across more
_BLUNT = 0.8  # of the area a few slices further in
_ALIKE = 1.5  # the ratio of neighbouring vertebrae, or discs
_THINNEST_DISC_MM, _THICK_SLICE_MM, _SHORTEST_VERTEBRA_MM = 2.0, 4.0, 15.0


def find_skipped(sections: Sections, pieces: Sequence[Piece]) -> Slip | None:
    if len(pieces) < 2:
        return None
    for kind, search in ((SlipKind.SPARSE, _between_single_slices), (SlipKind.GAP, _gaps)):
        for axis in (2, 1, 0):
            slices = search(sections, pieces, axis)
            if slices and (spot := sections.skipped(axis, slices).middle_spot()):
                return Slip(kind, sections.key, axis, tuple(slices), spot.count, spot.voxel)
    return None


def _between_single_slices(sections: Sections, pieces: Sequence[Piece], axis: int) -> list[int]:
    if sum(piece.box[0][axis] == piece.box[1][axis] for piece in pieces) < 2:
        return []
    areas = areas_along(sections.runs, axis)
    drawn = stretches(np.flatnonzero(areas))
    if len(drawn) < 3 or np.mean([len(own) == 1 for own in drawn]) < _SINGLE:
        return []
    gaps = [range(before.stop, after.start) for before, after in pairwise(drawn)]
    # Lesions on single slices do not lie over one another.
    if np.mean([_is_bridged(sections, axis, gap) for gap in gaps[:: 1 + len(gaps) // 8]]) < 0.5:
        return []
    thickness = sections.grid.spacing[axis]
    like_discs = (
        thickness >= _THICK_SLICE_MM
        and min(map(len, gaps)) * thickness >= _SHORTEST_VERTEBRA_MM
        and all(_alike(areas[gap.start - 1], areas[gap.stop]) for gap in gaps)
    )
    return [] if like_discs else [number for gap in gaps for number in gap]


def _gaps(sections: Sections, pieces: Sequence[Piece], axis: int) -> list[int]:
    thickness = sections.grid.spacing[axis]
    found = []
    for before, after in permutations(pieces, 2):
        gap = range(before.box[1][axis] + 1, after.box[0][axis])
        narrow = 0 < len(gap) <= 2 or (2 < len(gap) <= _WIDEST_GAP and len(gap) * thickness <= _WIDEST_GAP_MM)
        if narrow and _continues(sections, axis, before, after) and _is_bridged(sections, axis, gap):
            found.append((before, gap, after))
    whole = [
        _alike(before.count, after.count) and len(gap) * thickness >= _THINNEST_DISC_MM
        for before, gap, after in found
        if before.box[0][axis] > 0 and after.box[1][axis] < sections.runs.shape[axis] - 1
    ]
    like_vertebrae = len({gap for _, gap, _ in found}) > 1 and whole and all(whole)
    return [] if like_vertebrae else sorted({number for _, gap, _ in found for number in gap})


def _continues(sections: Sections, axis: int, before: Piece, after: Piece) -> bool:
    """Two things that merely lie close each taper towards the other, or do not match."""
    last, first = before.box[1][axis], after.box[0][axis]
    width = first - last - 1
    if 2 * width > after.box[1][axis] - before.box[0][axis] + 1 - width:
        return False
    if any(before.box[1][n] < after.box[0][n] or after.box[1][n] < before.box[0][n] for n in range(3) if n != axis):
        return False
    inwards = areas_along(before.runs, axis)[last::-1], areas_along(after.runs, axis)[first:]
    smaller, larger = sorted(areas[0] for areas in inwards)
    if smaller < _SMALLEST_FACE or not any(areas[0] >= _BLUNT * areas[: 2 * width + 2].max() for areas in inwards):
        return False
    shared = (sections.on(axis, last, before.runs) & sections.on(axis, first, after.runs)).sum()
    return bool(shared >= _SHARED[width > 1] * smaller and shared >= 0.2 * larger)


def _is_bridged(sections: Sections, axis: int, gap: range) -> bool:
    """Whether the structure lies on both sides of the gap, and no other fills it."""
    before, after = sections.on(axis, gap.start - 1), sections.on(axis, gap.stop)
    empty = before & after & ~sections.taken(axis, gap[len(gap) // 2])
    return bool(empty.sum() >= max(_SMALLEST_FACE / 2, 0.3 * min(before.sum(), after.sum())))


def _alike(first: float, second: float) -> bool:
    return max(first, second) <= _ALIKE * min(first, second)
