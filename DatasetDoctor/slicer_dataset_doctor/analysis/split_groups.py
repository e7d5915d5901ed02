"""Cases that must stay on one side of every split: copies of one scan, and scans of one patient."""

from collections.abc import Callable, Hashable, Iterable

from ..model.facts import CaseFacts
from ..model.grouping import group_by
from .likeness import look_alikes


def scan_key(case: CaseFacts) -> str | None:
    """Equal for cases with identical image voxels or, where these cannot be read, one path."""
    if case.ambiguous or not case.image_paths:
        return None
    if not case.images:
        return case.image_paths[0]
    first = case.images[0]
    blank = all(channel.minimum == channel.maximum for channel in first.channels)
    # A mask in an image's place is a fault of its own, and two cases may well have the same one.
    return first.path if blank or case.swapped else first.digest


def grouped(cases: Iterable[CaseFacts], key: Callable[[CaseFacts], Hashable | None]) -> list[list[CaseFacts]]:
    return [group for value, group in group_by(cases, key).items() if value is not None]


def split_groups(cases: Iterable[CaseFacts], *, likely: bool = False, named: bool = False) -> list[list[CaseFacts]]:
    """With `named`, patients that were guessed from names count too, and with `likely` mere likeness as well."""
    cases = list(cases)
    groups = grouped(cases, scan_key) + grouped(cases, lambda case: case.entry.group)
    if likely or named:
        groups += grouped(cases, lambda case: case.entry.likely_group)
    if likely:
        groups += list(map(list, look_alikes(cases)))
    links = [(first.id, other.id) for first, *others in groups for other in others]
    if not links:  # as in most datasets, which are spared the import
        return [[case] for case in cases]
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet(case.id for case in cases)
    for link in links:
        joined.merge(*link)
    return grouped(cases, lambda case: joined[case.id])
