"""Binary masks whose one value is not the class's number but a grey level, such as 255 or 14.25."""

from __future__ import annotations

from collections.abc import Collection
from itertools import count

from ..model.facts import LabelFacts, Segment
from ..model.labels import Match, Mismatch
from .grey_edges import FULL_SCALE
from .value_census import ValueCensus


def lone_fraction(label: LabelFacts) -> float | None:
    """The value of a file that holds only one, if that is no whole number."""
    fractions = label.fractions
    alone = fractions and len(fractions.examples) == 1 and fractions.spot.count == label.foreground
    return fractions.examples[0] if fractions and alone else None


def is_scale(label: LabelFacts, segment: Segment, match: Match) -> bool:
    """Whether it is a file's one fraction, and rounding that would not give a class's number."""
    if not label.fractions or not lone_fraction(label):
        return False
    return not label.fractions.near_whole or (match.mismatch is Mismatch.FULL_SCALE and not segment.name)


def lone_values(census: ValueCensus) -> dict[str, int]:
    """By file, the values that are all there is in every file that has them.

    A value that stands beside another in one file is not that other in the next.
    """
    beside: set[int] = set()
    for label in census.labels:
        named = [segment.value for segment in label.segments if segment.name and segment.count]
        unnamed = census.by_file.get(label.path, set())
        if len(named) + len(unnamed) > 1:
            beside.update(named, unnamed)
    return {path: min(values) for path, values in census.by_file.items() if beside.isdisjoint(values)}


def _differ_from_file_to_file(values: Collection[float]) -> bool:
    """As scales do. The numbers of classes come back."""
    return 2 * len(set(values)) > len(values)


def one_value_each(census: ValueCensus) -> bool:
    """Whether the whole dataset looks like masks of one structure, each with a scale of its own."""
    lone = lone_values(census)
    values = set(lone.values())
    if census.known or len(lone) < len(census.by_file) or len(values) < 3:
        return False
    return _differ_from_file_to_file(lone.values()) and max(values) > len(values) + 1


def fraction_scales(census: ValueCensus) -> dict[str, float]:
    """By file, the lone fractions that are no class's number with a rounding error."""
    fractions = {label.path: label for label in census.labels if label.path in census.by_file and lone_fraction(label)}
    far = {path for path, label in fractions.items() if label.fractions and not label.fractions.near_whole}
    if not far:
        return {}
    numbers = {value for path, values in census.by_file.items() if path not in far for value in values}
    numbers.update(census.known)
    # Among such, 10.92 is a scale that lies near 11 by chance. But 2.02 goes on from 1.
    gap = next(value for value in count(1) if value not in numbers)
    return {
        path: lone_fraction(label) or 0
        for path, label in fractions.items()
        if path in far or label.segments[0].value > gap
    }


def scaled_masks(census: ValueCensus, class_value: int, *, declared: bool, taken: Collection[int]) -> set[str]:
    """The files whose one value is the dataset's one class. `taken` are values that mean something else."""
    lone = {path: value for path, value in lone_values(census).items() if value not in taken}
    scaled = {path for path, value in lone.items() if value in FULL_SCALE}
    fractions = fraction_scales(census)
    if declared or _are_scales(fractions.values()):
        scaled.update(fractions)
    rest = [value for path, value in lone.items() if path not in scaled]
    binary = scaled.union(lone) == census.by_file.keys()
    held = class_value in rest or any(own.name and own.count for label in census.labels for own in label.segments)
    if declared and binary and not held and _are_scales(rest):
        scaled.update(lone)  # any other reading would leave the class without these files' voxels
    return scaled


def _are_scales(values: Collection[float]) -> bool:
    return len(set(values)) == 1 or _differ_from_file_to_file(values)
