"""Fills closed outlines in parallel planes. A pixel is inside if its centre is, or lies on the line itself."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...model import limits
from ...model.errors import TooLargeError
from ...model.facts import Spot
from ...model.grid import Array, as_index
from ...model.grouping import group_by
from .strips import Strips, counting_up, covered

_ON_THE_LINE = 1e-3  # of a pixel; tools that trace a mask put every point on a centre, but for rounding
_REACH = 1 << 14  # pixels from the origin; further out is beyond any scan
_ROW = 2 * _REACH + 2
_NESTED = 0.95  # of an outline's pixels lie in another
_TOUCHING = 4  # pixels that two neighbours may share


def fill(outlines: Sequence[Array], planes: Sequence[int], *, xor: bool) -> tuple[Strips, Spot | None]:
    """Each outline is [point, (i, j)]. With where two of them cross, if any do.

    One within another is a hole, and one within that an island. Two that cross are joined, unless they are `xor`.
    """
    unique = {(plane, own.tobytes()): (own, plane) for own, plane in zip(outlines, planes)}  # or two would cancel
    shapes = _Outlines([own for own, _ in unique.values()], np.array([plane for _, plane in unique.values()]))
    signs, crossing = (np.ones(len(unique)), None) if xor else shapes.nesting()
    starts, stops = covered(shapes.starts, shapes.stops, signs[shapes.owners], odd=xor)
    starts, stops = (np.concatenate(own) for own in zip((starts, stops), shapes.on_the_line))
    starts, stops = covered(starts, stops, np.ones(len(starts)))
    return Strips(*_pixel(starts), stops - starts), crossing


def _position(i: Array, j: Array, plane: Array) -> Array:
    return (plane * _ROW + j.astype(np.int64) + _REACH) * _ROW + i.astype(np.int64) + _REACH


def _pixel(position: Array) -> tuple[Array, Array, Array]:
    return position % _ROW - _REACH, position // _ROW % _ROW - _REACH, position // _ROW**2


def _snapped(values: Array) -> Array:
    return np.where(np.abs(values - (whole := np.rint(values))) < _ON_THE_LINE, whole, values)


def _retraced(owners: Array, here: Array, there: Array) -> Array:
    """The edges that an outline runs along there and back. Such a bridge has no width, even over a row of centres."""
    twice = np.zeros(len(owners), bool)
    if (here == np.rint(here)).any():
        ends = np.sort([here @ (1, 1j), there @ (1, 1j)], axis=0)
        order = np.lexsort((*ends, owners))
        same = (ends[:, order[1:]] == ends[:, order[:-1]]).all(axis=0) & (owners[order[1:]] == owners[order[:-1]])
        alike = np.cumsum(np.append(True, ~same))
        twice[order] = np.bincount(alike)[alike] % 2 == 0
    return twice


class _Outlines:
    """The pixels of each by the even-odd rule, which also opens a keyhole, as intervals in order."""

    def __init__(self, outlines: list[Array], planes: Array) -> None:
        sizes = np.array([len(own) for own in outlines])
        firsts, owners = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
        here = _snapped(np.clip(np.concatenate(outlines), -_REACH, _REACH))
        following = np.arange(1, len(here) + 1)
        following[firsts + sizes - 1] = firsts
        there = here[following]
        self._planes = planes
        self._low, self._high = np.minimum.reduceat(here, firsts), np.maximum.reduceat(here, firsts)
        self._areas = np.abs(np.add.reduceat(here[:, 0] * there[:, 1] - there[:, 0] * here[:, 1], firsts))

        # Always upwards, so that both sides of a keyhole's channel cross a row at the very same place.
        rises = (here[:, 1] < there[:, 1])[:, None]
        (x0, y0), (x1, y1) = np.where(rises, here, there).T, np.where(rises, there, here).T
        drawn = ~_retraced(owners, here, there)
        counts = (np.ceil(y1) - np.ceil(y0)).astype(np.int64) * drawn
        if counts.sum() > limits.CONTOUR_CROSSINGS:
            raise TooLargeError(f"A structure's contours cross more than {limits.CONTOUR_CROSSINGS:,} rows of voxels.")
        edge = np.arange(len(counts)).repeat(counts)
        rows = np.ceil(y0[edge]) + counting_up(counts)
        x = _snapped(x0[edge] + (rows - y0[edge]) * ((x1 - x0)[edge] / (y1 - y0)[edge]))
        order = np.lexsort((x, owners[edge] * _ROW + rows))
        x, rows, crossed = x[order], rows[order], owners[edge][order]
        self.owners = crossed[::2]
        self.starts = _position(np.ceil(x[::2]), rows[::2], planes[self.owners])
        self.stops = _position(np.floor(x[1::2]) + 1, rows[::2], planes[self.owners])
        self._bounds = self.owners.searchsorted(np.arange(len(sizes) + 1))

        exact, level = x == np.rint(x), here[:, 1] == np.rint(here[:, 1])
        ends = np.sort([here[level, 0], np.where((y0 == y1) & drawn, there[:, 0], here[:, 0])[level]], axis=0)
        left, right = np.concatenate([x[exact], ends[0]]), np.concatenate([x[exact], ends[1]])
        where = np.concatenate([rows[exact], here[level, 1]]), planes[np.concatenate([crossed[exact], owners[level]])]
        self.on_the_line = _position(np.ceil(left), *where), _position(np.floor(right) + 1, *where)

    def nesting(self) -> tuple[Array, Spot | None]:
        """1 for an outline that adds, and -1 for a hole."""
        depths, crossings = np.zeros(len(self._planes), int), []
        for members in group_by(range(len(depths)), self._planes.tolist().__getitem__).values():
            if len(members) > limits.CONTOURS_IN_A_SLICE:
                raise TooLargeError(f"A structure has more than {limits.CONTOURS_IN_A_SLICE:,} contours in one slice.")
            if len(members) < 2:
                continue
            own = np.array(members)[np.argsort(self._areas[members])]
            reaches = (self._low[own, None] < self._high[own]).all(axis=2)
            for smaller, larger in own[np.argwhere(np.triu(reaches & reaches.T, 1))]:
                starts, stops = self._intervals(smaller)
                shared = self._before(larger, stops) - self._before(larger, starts)
                if shared.sum() >= _NESTED * (stops - starts).sum():
                    depths[smaller] += self._areas[smaller] < self._areas[larger] * (1 - 1e-6)
                elif shared.sum() > max(_TOUCHING, (1 - _NESTED) * (stops - starts).sum()):
                    crossings.append(Spot(int(shared.sum()), as_index(_pixel(starts[shared.argmax()]))))
        found = Spot(sum(own.count for own in crossings), crossings[0].voxel) if crossings else None
        return 1.0 - 2 * (depths % 2), found

    def _intervals(self, outline: int) -> tuple[Array, Array]:
        own = slice(self._bounds[outline], self._bounds[outline + 1])
        return self.starts[own], self.stops[own]

    def _before(self, outline: int, positions: Array) -> Array:
        """How many of its pixels come before each position."""
        starts, stops = self._intervals(outline)
        if not len(starts):
            return np.zeros(len(positions), np.int64)
        last = np.maximum(starts.searchsorted(positions, "right") - 1, 0)
        lengths = stops - starts
        return (lengths.cumsum() - lengths)[last] + np.clip(positions - starts[last], 0, lengths[last])
