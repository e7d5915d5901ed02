"""Filled boxes and rectangles. No anatomy has straight sides and four corners."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from ...model.runs import Runs
from ...model.sections import Sections, areas_along
from ...model.slip import Slip, SlipKind
from .large_pieces import Piece

_SHORTEST_SIDE = 6  # voxels; below that, a round thing may be square
_STANDS_OUT = 1.15  # times the area of the slices beside it; a square has 1.27 times its circle's
_BLOCKY = 0.6  # of its rows repeat the one before, as after upsampling


def find_box(sections: Sections, pieces: Sequence[Piece]) -> Slip | None:
    whole = [piece.runs for piece in pieces if _is_cuboid(sections, piece)]
    runs = Runs.merged(whole) if whole else _rectangles(sections.runs)
    if runs is None or (spot := runs.middle_spot()) is None:
        return None
    slices = tuple(np.unique(runs.first_voxels[2]).tolist())
    return Slip(SlipKind.BOX, sections.key, 2, slices, spot.count, spot.voxel)


def _is_cuboid(sections: Sections, piece: Piece) -> bool:
    """It fills its bounding box, but for what other structures hold of that."""
    low, high = piece.box
    shape = sections.runs.shape
    sides = [top - bottom + 1 for bottom, top in zip(low, high)]
    spanned = sum(side == size for side, size in zip(sides, shape))
    if 4 * piece.count < prod(sides) or sorted(sides)[1] < _SHORTEST_SIDE or spanned > 1:
        return False
    # A structure that others surround, as in a parcellation, does not reach the corners of its box.
    corners = np.array([i + shape[0] * (j + shape[1] * k) for i, j, k in product(*zip(low, high))])
    if np.count_nonzero(sections.runs.values_at(corners)) < 4:
        return False
    if piece.count == prod(sides):
        return True
    within = tuple(slice(low[n] - sections.box[0][n], high[n] - sections.box[0][n] + 1) for n in (1, 0))
    return all(sections.taken(2, number)[within].all() for number in range(low[2], high[2] + 1))


def _rectangles(runs: Runs) -> Runs | None:
    """If most of its slices are rectangles, or one is that is larger than the drawings beside it."""
    width, height, _ = runs.shape
    k = runs.first_voxels[2]
    edges = k.searchsorted(np.arange(k[0], k[-1] + 2))
    firsts, rows = edges[:-1], edges[1:] - edges[:-1]
    widths = runs.lengths[firsts]
    plain = (widths == runs.lengths[firsts + rows // 2]) & (np.minimum(widths, rows) >= _SHORTEST_SIDE)
    if not plain.any():
        return None
    plain &= (widths < width) | (rows < height)
    plain &= runs.starts[firsts + rows - 1] - runs.starts[firsts] == (rows - 1) * width
    if not plain.any():
        return None
    repeats = (np.diff(runs.starts) == width) & (np.diff(runs.lengths) == 0)
    changes_before = np.flatnonzero(~repeats).searchsorted
    plain &= changes_before(firsts + rows - 1) == changes_before(firsts)
    areas = areas_along(runs, 2)[k[0] : k[-1] + 1]
    if areas[plain].sum() < 0.8 * runs.count:
        drawn = np.pad(np.where(plain, 0, areas), 1)
        plain &= areas >= _STANDS_OUT * np.maximum(drawn[2:], drawn[:-2])
        elsewhere = repeats[~plain[k[1:] - k[0]]]
        plain &= elsewhere.sum() < _BLOCKY * len(elsewhere)
    return runs.where(plain[k - k[0]])
