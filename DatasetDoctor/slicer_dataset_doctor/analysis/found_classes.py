"""The classes of a dataset that declares none."""

from collections import Counter, defaultdict
from itertools import count
from statistics import median

from ..model.facts import CaseFacts, LabelFacts, Segment
from ..model.labels import BACKGROUND, LabelClass, folded_name, name_for_value
from .grey_edges import FULL_SCALE, grey_edges
from .similar_names import TypoIndex

_STRAY_VOXELS = 32  # for a value beyond a gap
_STRAY_VOXELS_NEXT_VALUE = 7  # the next free value may well be a small, rare class


def has_own_value(segment: Segment, label: LabelFacts, case: CaseFacts) -> bool:
    """Whether the stored value is meant as a class number. Each further layer or mask file starts at 1 again."""
    old_layers = label.header.channels > 1 and any(own.value is None for own in label.header.segments)
    return segment.layer == 0 and not old_layers and not case.entry.mask_names


def unnamed_values(label: LabelFacts) -> dict[Segment, int]:
    """The value by which each unnamed structure is matched. Two layers may store one value."""
    slicer_file = label.header.from_slicer and bool(label.header.segments)
    segments = [segment for segment in label.segments if segment.declared or not slicer_file]
    unnamed = [segment for segment in segments if not segment.name and segment.count]
    if len({segment.value for segment in segments}) == len(segments):
        return {segment: segment.value for segment in unnamed}
    numbers = [segment.number or 0 for segment in unnamed]
    if all(numbers) and len(set(numbers)) == len(numbers):
        return dict(zip(unnamed, numbers))
    return {segment: number for number, segment in enumerate(segments, 1) if not segment.name and segment.count}


def classes_by_name(cases: tuple[CaseFacts, ...]) -> tuple[list[LabelClass], dict[str, str]]:
    """One class for each name, at the value that most files give it, and the names that are mere variants."""
    holders: dict[str, set[str]] = defaultdict(set)
    votes: Counter[tuple[str, int]] = Counter()
    for case in cases:
        for label, segment in case.segments():
            if segment.name and folded_name(segment.name) != BACKGROUND:
                holders[segment.name].update([case.id] if segment.count else [])
                if has_own_value(segment, label, case) and segment.value > 0:
                    votes[segment.name, segment.value] += 1000 if segment.count else 1
    variants = _variants(holders)
    names = [name for name in holders if name not in variants]
    if any(case.entry.mask_names for case in cases):
        names.sort(key=str.casefold)  # so that the values do not depend on which case comes first
    values: dict[str, int] = {}
    taken = set()
    for (name, value), _ in votes.most_common():
        if name not in variants and name not in values and value not in taken:
            values[name] = value
            taken.add(value)
    taken |= {value for case in cases for label in case.label_maps for value in unnamed_values(label).values()}
    free = (value for value in count(1) if value not in taken)
    return [LabelClass(name, values.get(name) or next(free), 0) for name in names], variants


def _variants(holders: dict[str, set[str]]) -> dict[str, str]:
    """Each rarer spelling, with the usual one. Two near names that one case uses both of are two classes."""
    variants = {}
    usual: dict[str, str] = {}
    index = TypoIndex()
    for name in sorted(holders, key=lambda name: -len(holders[name])):
        folded = folded_name(name)
        typos = (other for other in index.near(name) if holders[name].isdisjoint(holders[other]))
        if meant := usual.get(folded) or (next(typos, None) if holders[name] else None):
            variants[name] = meant
        else:
            usual[folded] = name
            index.add(name)
    return variants


def classes_by_value(cases: tuple[CaseFacts, ...], named: list[LabelClass], counted: int | None) -> list[LabelClass]:
    """One class for each value that no name explains and that does not look stray."""
    sizes: dict[int, list[int]] = defaultdict(list)
    alone: Counter[int] = Counter()
    for case in cases:
        for label in case.label_maps:
            if label.header.holds_volumes:
                continue
            greys = {segment.value for segment in grey_edges(label)}
            values = {segment: value for segment, value in unnamed_values(label).items() if value not in greys}
            for segment, value in values.items():
                sizes[value].append(segment.count)
                alone[value] += len(values) == 1
    taken = {entry.stored for entry in named}
    found = {value for value in sizes if value > 0} - taken
    files = sum(len(case.label_maps) for case in cases)
    known = taken | found
    sound = {value for value in found if not _stray(value, sizes, alone, known, files)}
    if counted:
        in_range = {value for value in found if value < counted}
        usual = {value for value in sound if len(sizes[value]) * 2 >= files}
        if len(taken | in_range | usual) == counted - 1:
            sound = in_range | usual  # the count is right and only the numbering is not
        else:
            sound = in_range if named else set(range(1, counted))
    names = {entry.name for entry in named}
    return [
        LabelClass(name_for_value(value) + ("_" if name_for_value(value) in names else ""), value, 0)
        for value in sorted(sound)
    ]


def _stray(value: int, sizes: dict[int, list[int]], alone: Counter[int], known: set[int], files: int) -> bool:
    counts = sizes[value]
    if len(known) == 1:
        return False
    if value in FULL_SCALE and value - 1 not in known:
        return len(counts) * 2 <= files or alone[value] == len(counts)
    rare = len(counts) <= max(1, files // 3) and len(counts) < files
    most = _STRAY_VOXELS_NEXT_VALUE if value == 1 or value - 1 in known else _STRAY_VOXELS
    if not rare or max(counts) > most:
        return False
    typical = median([size for other in known - {value} for size in sizes.get(other, ())[:50]] or [1000])
    return max(counts) <= typical / 5
