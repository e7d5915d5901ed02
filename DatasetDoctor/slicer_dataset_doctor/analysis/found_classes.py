"""The classes of a dataset that declares none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from itertools import count

from ..model.facts import CaseFacts
from ..model.labels import BACKGROUND, LabelClass, folded_name, name_for_value
from .grey_edges import FULL_SCALE
from .scaled_masks import lone_values, one_value_each
from .similar_names import TypoIndex
from .value_census import ValueCensus, has_own_value, unnamed_values

_WELL_DRAWN = 32  # voxels


def classes_by_name(
    cases: tuple[CaseFacts, ...], class_of: Callable[[str], str], questioned: Collection[str]
) -> tuple[list[LabelClass], dict[str, str]]:
    """One class for each name, at the value that most cases give it, and the names that are mere variants."""
    holders: dict[str, set[str]] = defaultdict(set)
    votes: Counter[tuple[str, int]] = Counter()
    for case in cases:
        own: Counter[tuple[str, int]] = Counter()  # one vote for the case, however many rival files it has
        for label, segment in case.segments():
            if segment.name and folded_name(name := class_of(segment.name)) != BACKGROUND:
                holders[name].update([case.id] if segment.count else [])
                if has_own_value(segment, label, case) and segment.value > 0:
                    own[name, segment.value] = max(own[name, segment.value], 1000 if segment.count else 1)
        votes.update(own)
    variants = _variants(holders)
    names = [name for name in holders if name not in variants and name not in questioned]
    if any(case.entry.mask_names for case in cases):
        names.sort(key=str.casefold)  # so that the values do not depend on which case comes first
    if any(case.entry.dicom_labels for case in cases):
        names.sort(key=_dicom_order(cases, class_of).__getitem__)
    values: dict[str, int] = {}
    taken = set()
    for (name, value), _ in votes.most_common():
        if name not in variants and name not in questioned and name not in values and value not in taken:
            values[name] = value
            taken.add(value)
    taken |= {value for case in cases for label in case.label_maps for value in unnamed_values(label).values()}
    free = (value for value in count(1) if value not in taken)
    return [LabelClass(name, values.get(name) or next(free), 0) for name in names], variants


def _dicom_order(cases: tuple[CaseFacts, ...], class_of: Callable[[str], str]) -> dict[str, tuple[int, str]]:
    """By their numbers if all files agree on those, and otherwise by name."""
    numbered = {(class_of(own.name), own.value) for case in cases for _, own in case.segments() if own.name}
    agree = len(numbered) == len(dict(numbered)) == len({value for _, value in numbered})
    return {name: (value * agree, name.casefold()) for name, value in numbered}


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


def classes_by_value(census: ValueCensus, named: list[LabelClass], outputs: int | None) -> list[LabelClass]:
    """One class for each value that no name explains and that does not look stray."""
    taken, sizes = set(census.known), census.sizes
    found = {value for value in sizes if value > 0} - taken
    sound = found & census.well_formed
    for value in sound.intersection(FULL_SCALE):
        others = (taken | sound) - {value}
        if others and value - 1 not in others:
            alone = sum(own == value for own in lone_values(census).values())
            speck = max(sizes[value]) <= _WELL_DRAWN  # even where there is no other case to tell by
            sound -= {value} if alone or speck or 2 * len(sizes[value]) <= len(census.labels) else set()
    if outputs:
        sound = _for_outputs(census, found, sound, outputs)
    names = {entry.name for entry in named}
    return [
        LabelClass(name_for_value(value) + ("_" if name_for_value(value) in names else ""), value, 0)
        for value in sorted(sound)
    ]


def _for_outputs(census: ValueCensus, found: set[int], sound: set[int], outputs: int) -> set[int]:
    """The number of outputs says how many classes there are, unless most files plainly hold more."""
    taken, sizes = set(census.known), census.sizes
    in_range = {value for value in found if value < outputs}
    usual = {value for value in sound if len(sizes[value]) * 2 >= len(census.labels)}
    if len(taken | in_range | usual) == outputs - 1 and (usual - in_range or not sound - in_range):
        return in_range | usual  # the count is right and only the numbering is not
    drawn = {value for value in sound - set(FULL_SCALE) if len(sizes[value]) > 1 or max(sizes[value]) > _WELL_DRAWN}
    beyond = drawn - in_range
    holders = sum(not beyond.isdisjoint(values) for values in census.by_file.values())
    if len(taken | in_range | drawn) >= outputs and 2 * holders > len(census.labels) and not one_value_each(census):
        return in_range | drawn
    return in_range if taken else set(range(1, outputs))
