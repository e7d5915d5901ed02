"""Lays out one measure along a line. However many cases there are, a plot has a bounded number of shapes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10, sqrt
from statistics import median
from typing import NamedTuple

from ...model.grouping import group_by
from ...model.wording import listed
from .measures import Measure
from .numbers import round_step, rounded

WIDTH = 480
_INSET = 24
_BIN = 8
_DOT, _TALLEST = 6, 28
_LETTER = 6.2  # a generous width, at the size of the names
_LONGEST_NAME = 30
_LOGARITHMIC_FROM = 8


class Pile(NamedTuple):
    """The cases at one place on the line: a dot for one, a taller bar for more."""

    x: float
    height: float
    title: str
    case: str | None  # if it is only one
    outlying: bool


class Name(NamedTuple):
    case: str
    x: float  # of the dot
    centre: float  # of the text
    lane: int


@dataclass(frozen=True)
class Plot:
    name: str
    summary: str
    ticks: tuple[tuple[float, str], ...] = ()
    median: float = 0
    piles: tuple[Pile, ...] = ()
    names: tuple[Name, ...] = ()
    more_names: tuple[tuple[str, str], ...] = ()  # outliers with no room above the line, and their values


class _Axis:
    def __init__(self, low: float, high: float) -> None:
        self.logarithmic = low > 0 and high / low >= _LOGARITHMIC_FROM
        if self.logarithmic:
            first, last = floor(log10(low)), ceil(log10(high))
            step = ceil((last - first) / 6)
            factors = (1, 2, 5) if high / low < 100 else (1,)
            ticks = [factor * 10.0**power for power in range(first, last + step, step) for factor in factors]
            self.ticks = ticks[max(0, bisect_right(ticks, low) - 1) : bisect_left(ticks, high) + 1]
        else:
            # Nearly equal values must not look far apart.
            lacking = max(0, (max(abs(low), abs(high)) / 5 or 1) - (high - low)) / 2
            size = round_step((high - low + 2 * lacking) / 6)
            self.ticks = [n * size for n in range(floor((low - lacking) / size), ceil((high + lacking) / size) + 1)]

    def x(self, value: float) -> float:
        at, low, high = (log10(n) if self.logarithmic else n for n in (value, self.ticks[0], self.ticks[-1]))
        return round(_INSET + (at - low) / (high - low) * (WIDTH - 2 * _INSET), 1)


def plot(measure: Measure) -> Plot:
    values = {id: value for id, value in measure.values.items() if value == value}
    if not values:
        return Plot(measure.name, "voxel size unknown" if measure.values else "in no case")
    low, middle, high = min(values.values()), median(values.values()), max(values.values())
    if rounded(low) == rounded(high):
        return Plot(
            measure.name, f"{rounded(low)} in {'one case' if len(values) == 1 else f'all {len(values):,} cases'}"
        )
    axis = _Axis(low, high)
    names = tuple(_names(measure.outliers, values, axis))
    placed = {name.case for name in names}
    return Plot(
        name=measure.name,
        summary=f"median {rounded(middle)}, from {rounded(low)} to {rounded(high)}"
        + (" (log scale)" if axis.logarithmic else ""),
        ticks=tuple((axis.x(tick), rounded(tick)) for tick in axis.ticks),
        median=axis.x(middle),
        piles=tuple(_piles(values, set(measure.outliers), axis)),
        names=names,
        more_names=tuple((id, rounded(values[id])) for id in measure.outliers if id not in placed),
    )


def _piles(values: Mapping[str, float], outliers: set[str], axis: _Axis) -> Iterator[Pile]:
    bins = group_by(values, lambda id: (id in outliers, round(axis.x(values[id]) / _BIN)))
    growth = min(_DOT * 1.5, (_TALLEST - _DOT) / sqrt(max(2, *map(len, bins.values())) - 1))
    for (outlying, _), ids in sorted(bins.items()):
        value = median(values[id] for id in ids)
        alone = len(ids) == 1
        title = f"{listed(ids, most=4)}: {'' if alone else 'about '}{rounded(value)}"
        yield Pile(
            axis.x(value), round(_DOT + growth * sqrt(len(ids) - 1), 1), title, ids[0] if alone else None, outlying
        )


def _names(outliers: Sequence[str], values: Mapping[str, float], axis: _Axis) -> Iterator[Name]:
    """In two lanes, the farthest outliers first, as long as the names do not collide."""
    lanes: tuple[list[tuple[float, float]], ...] = ([], [])
    for id in (id for id in outliers if len(id) <= _LONGEST_NAME):
        x, half = axis.x(values[id]), len(id) * _LETTER / 2 + 4
        centre = min(max(x, half), WIDTH - half)
        for lane, taken in enumerate(lanes):
            if all(abs(centre - other) >= half + other_half for other, other_half in taken):
                taken.append((centre, half))
                yield Name(id, x, round(centre, 1), lane)
                break
