"""Mask files that were taken for structures, but cover the same voxels: one structure, drawn more than once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import prod
from statistics import median

from ..model.facts import CaseFacts, DatasetFacts
from ..model.words import structure_in, words_of

_SAME = 0.9  # a Dice that two structures do not reach, whatever they are called
_MOSTLY = 2 / 3  # the two share more than they differ in
_LOOSELY = 0.5  # enough where neither lies inside the other, as a tumour's core lies in the whole
_NUMBERED = 0.25  # enough where the names are numbers, as in seg01 and seg02
_INSIDE = 0.95

_Names = tuple[str, str]


def with_rival_masks(facts: DatasetFacts) -> DatasetFacts:
    """Their cases become ambiguous, and their names no classes."""
    if facts.dataset.structures_given or not any(case.overlaps and case.entry.mask_names for case in facts.cases):
        return facts
    agreement = _agreement(facts.cases)
    if not agreement:
        return facts
    others = any(case.entry.mask_names and case.id not in agreement for case in facts.cases)
    cases = tuple(
        _as_rivals(case, agreement[case.id], measured=not others) if case.id in agreement else case
        for case in facts.cases
    )
    assumed = tuple(
        replace(own, cases=tuple(id for id in own.cases if id not in agreement)) if own.about == "structures" else own
        for own in facts.dataset.assumptions
        if others or own.about != "structures"
    )
    return DatasetFacts(replace(facts.dataset, cases=tuple(case.entry for case in cases), assumptions=assumed), cases)


def _agreement(cases: tuple[CaseFacts, ...]) -> dict[str, float]:
    """Two names are rivals in all cases or in none, so one verdict comes from all that have both."""
    meetings: dict[_Names, list[tuple[float, bool]]] = defaultdict(list)
    holders: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        for _, segment in case.segments():
            if case.entry.mask_names and segment.count:
                holders[segment.name or ""].add(case.id)
    twice = {}
    for case in cases:
        for names, dice, inside in _meetings(case):
            if names[0] != names[1]:
                meetings[names].append((dice, inside))
            elif dice >= _LOOSELY:
                twice[case.id] = dice
    for (first, second), found in meetings.items():
        both, either = holders[first] & holders[second], holders[first] | holders[second]
        coinciding = [dice for dice, inside in found if dice >= _enough(first, second, inside=inside, cases=len(both))]
        if 2 * len(coinciding) > len(both):
            twice |= dict.fromkeys(either if 2 * len(both) >= len(either) else both, median(coinciding))
    return twice


def _enough(first: str, second: str, *, inside: bool, cases: int) -> float:
    words = words_of(first), words_of(second)
    if all(anatomy := list(map(structure_in, words))) and anatomy[0] != anatomy[1]:
        return _SAME if cases > 1 else 2
    if all(word.isdigit() for word in set(words[0]) ^ set(words[1])) and not inside:
        return _NUMBERED
    return _MOSTLY if inside else _LOOSELY


def _meetings(case: CaseFacts) -> Iterator[tuple[_Names, float, bool]]:
    """For each two masks that meet, their Dice and whether one lies inside the other."""
    names = dict(zip(case.label_paths, case.entry.mask_names))
    if not (names and case.overlaps) or case.swapped:
        return
    voxel = {file.path: prod(file.grid.spacing) for file in case.files}  # masks may differ in their grids
    sizes = {label.path: label.foreground * voxel[label.path] for label in case.labels}
    shared: Counter[_Names] = Counter()
    for overlap in case.overlaps:
        for files in combinations(sorted({key[0] for key in overlap.segments}), 2):
            shared[files] += overlap.spot.count
    for (first, second), count in shared.items():
        volume = count * voxel[case.overlaps[0].file]
        if smaller := min(sizes[first], sizes[second]):
            low, high = sorted((names[first], names[second]))
            yield (low, high), min(1, 2 * volume / (sizes[first] + sizes[second])), volume >= _INSIDE * smaller


def _as_rivals(case: CaseFacts, dice: float, *, measured: bool) -> CaseFacts:
    """Beside cases with true structures, the rivals' values would make a class, so they are not `measured`."""
    labels = (
        replace(label, segments=tuple(replace(own, name=None) for own in label.segments if own.count))
        for label in case.labels
        if measured
    )
    entry = replace(case.entry, mask_names=(), ambiguous=True, channels_known=True, agreement=dice)
    return replace(case, entry=entry, labels=tuple(labels), overlaps=(), appearances=())
