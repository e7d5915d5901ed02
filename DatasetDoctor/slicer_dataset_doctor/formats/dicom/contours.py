"""One structure's closed contours as voxels on a scan's grid."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...model.facts import Spot
from ...model.grid import Array, Grid, as_index
from ...model.header import FlawKind
from ...model.runs import Runs
from .filling import fill
from .strips import Strips

Flaws = dict[FlawKind, Spot]
_IN_THE_SLICE = 0.25  # of the distance between slices; some systems round to a tenth of a millimetre
_IN_THE_PLANE = 0.2  # mm
_THICKEST = 10.0  # mm that one contour may stand for
_FAR = 1 << 20  # slices


def to_voxels(contours: Sequence[Array], grid: Grid, *, xor: bool) -> tuple[Runs, Flaws]:
    """Each contour is [point, (R, A, S)]."""
    in_voxels = _transformed(contours, np.linalg.inv(grid.affine))
    heights = np.clip([own[:, 2].mean() for own in in_voxels], -_FAR, _FAR)
    offsets, tilts = np.abs(heights - np.rint(heights)), np.array([np.ptp(own[:, 2]) for own in in_voxels])
    flaws: Flaws = {}
    if max(offsets.max(), tilts.max()) <= _IN_THE_SLICE:
        odd, shown = None, in_voxels[len(in_voxels) // 2]
        strips, crossing = fill([own[:, :2] for own in in_voxels], np.rint(heights).astype(int).tolist(), xor=xor)
        flaws |= {FlawKind.CROSSING: Spot(crossing.count, _nearest(crossing.voxel, grid))} if crossing else {}
    else:
        odd = FlawKind.TILTED if tilts.max() > _IN_THE_SLICE else FlawKind.BETWEEN
        shown = in_voxels[(tilts if odd is FlawKind.TILTED else offsets).argmax()]
        frame = _own_frame(contours, grid) if odd is FlawKind.TILTED else _frame_of_slices(grid)
        if (sampled := _sampled(contours, frame, grid, xor=xor)) is None:
            return Runs.none(grid.shape), {FlawKind.TANGLED: Spot(0, _nearest(shown.mean(axis=0), grid))}
        strips = sampled
    runs, outside = strips.within(grid.shape)
    place = _nearest(shown.mean(axis=0), grid)
    if outside:
        flaws[FlawKind.OUTSIDE] = outside
    if odd and len(runs):
        flaws[odd] = Spot(runs.count, place)
    if not (len(runs) or outside):
        inside = all(((own > -0.5) & (own < np.subtract(grid.shape, 0.5))).all() for own in in_voxels)
        flaws[FlawKind.THIN if inside else FlawKind.OUTSIDE] = Spot(0, place)
    return runs, flaws


def _transformed(contours: Sequence[Array], matrix: Array) -> list[Array]:
    return [own @ matrix[:3, :3].T + matrix[:3, 3] for own in contours]


def _nearest(point: object, grid: Grid) -> tuple[int, int, int]:
    return as_index(np.clip(np.rint(np.asarray(point)), 0, np.subtract(grid.shape, 1)))


def _frame_of_slices(grid: Grid) -> Array:
    """The scan's pixels, and millimetres across them."""
    return grid.affine @ np.diag([1, 1, 1 / grid.spacing[2], 1])


def _own_frame(contours: Sequence[Array], grid: Grid) -> Array:
    """Fine pixels in the plane of the longest contour, and millimetres across it."""
    longest, frame, pixel = max(contours, key=len), np.eye(4), min(grid.spacing) / 4
    frame[:3, 3] = longest.mean(axis=0)
    spread = longest - frame[:3, 3]
    frame[:3, :3] = np.linalg.svd(spread.T @ spread)[0] * (pixel, pixel, 1)
    return frame


def _sampled(contours: Sequence[Array], frame: Array, grid: Grid, *, xor: bool) -> Strips | None:
    """Each voxel centre takes what the nearest plane of contours has there. None if they lie in no such planes."""
    flat = _transformed(contours, np.linalg.inv(frame))
    if max(np.ptp(own[:, 2]) for own in flat) > max(2 * _IN_THE_PLANE, _IN_THE_SLICE * grid.spacing[2]):
        return None
    heights = np.array([own[:, 2].mean() for own in flat])
    levels = np.sort(heights)
    levels = levels[np.diff(levels, prepend=-np.inf) > _IN_THE_PLANE]
    filled, _ = fill([own[:, :2] for own in flat], (levels.searchsorted(heights, "right") - 1).tolist(), xor=xor)
    if not len(filled.i):
        return filled
    reach = min(np.diff(levels).min() if len(levels) > 1 else grid.spacing[2], _THICKEST) / 2
    low, high = (
        np.array([filled.i.min(), filled.j.min()]),
        np.array([(filled.i + filled.lengths).max(), filled.j.max() + 1]),
    )
    width, height = high - low
    drawn, _ = filled._replace(i=filled.i - low[0], j=filled.j - low[1]).within((width, height, len(levels)))

    to_frame = np.linalg.solve(frame, grid.affine)
    box = np.array(list(product(*zip((*low - 1, levels[0] - reach), (*high, levels[-1] + reach)))))
    [corners] = _transformed([box], np.linalg.inv(to_frame))
    margin = np.array([0, 0, grid.shape[2]])  # to count what lies above and below the scan
    first = np.clip(np.floor(corners.min(axis=0)), -margin, grid.shape + margin).astype(int)
    last = np.clip(np.ceil(corners.max(axis=0)) + 1, -margin, grid.shape + margin).astype(int)
    j, i = np.mgrid[first[1] : last[1], first[0] : last[0]]
    in_slice = to_frame[:3, 0, None] * i.ravel() + to_frame[:3, 1, None] * j.ravel() + to_frame[:3, 3, None]
    borders, pieces = (levels[1:] + levels[:-1]) / 2, []
    for k in range(first[2], last[2]) if i.size else ():
        u, v, w = in_slice + to_frame[:3, 2, None] * k
        w += _IN_THE_PLANE / 10  # so that a slice halfway between two planes always takes the same one
        u, v, level = np.rint(u) - low[0], np.rint(v) - low[1], borders.searchsorted(w)
        near = (np.abs(w - levels[level]) <= reach) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
        near[near] = drawn.values_at(((level * height + v) * width + u)[near].astype(np.int64))
        own = Strips.of(near.reshape(i.shape), k)
        pieces.append(own._replace(i=own.i + first[0], j=own.j + first[1]))
    return Strips.joined(pieces)
