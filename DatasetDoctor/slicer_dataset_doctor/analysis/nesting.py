"""--regions: which classes lie within which, as their overlaps show."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations

from ..model.facts import CaseFacts
from ..model.labels import ClassMap, Regions
from .class_extents import class_extents

_WITHIN = 0.8  # of a class, over the cases in which the two meet


def volumes_and_meetings(case: CaseFacts, classes: ClassMap) -> tuple[dict[str, float], dict[tuple[str, str], float]]:
    """In cubic millimetres: each class, and what each two share."""
    matches = ((own.key, classes.matches.get(own.key)) for _, own in case.segments())
    names = {key: match.target for key, match in matches if match and match.target}
    voxel = {file.path: file.grid.voxel_volume for file in case.files}
    shared: dict[tuple[str, str], float] = {}
    for overlap in case.overlaps:
        for pair in permutations({names[key] for key in overlap.segments if key in names}, 2):
            shared[pair] = shared.get(pair, 0) + overlap.spot.count * voxel[overlap.file]
    return class_extents(case, names, lambda file: voxel[file.path]), shared


def parents_in(cases: Iterable[CaseFacts], classes: ClassMap) -> dict[str, str]:
    """For each nested class, the smallest that holds it."""
    shared, inner, outer = (Counter[tuple[str, str]]() for _ in range(3))
    for case in (case for case in cases if case.overlaps and not case.has_rival_labels):
        volumes, meetings = volumes_and_meetings(case, classes)
        shared.update(meetings)
        inner.update({pair: volumes[pair[0]] for pair in meetings})
        outer.update({pair: volumes[pair[1]] for pair in meetings})
    nested = [pair for pair in shared if shared[pair] >= _WITHIN * inner[pair] and inner[pair] < outer[pair]]
    parents: dict[str, str] = {}
    for child, parent in sorted(nested, key=lambda pair: (outer[pair] / inner[pair], pair)):
        if child not in parents and child not in ancestors(parent, parents):
            parents[child] = parent
    return parents


def ancestors(name: str, parents: dict[str, str]) -> list[str]:
    found = []
    while name in parents:
        found.append(name := parents[name])
    return found


def with_regions(classes: ClassMap, parents: dict[str, str]) -> ClassMap:
    """Each class is a region with all that it holds. nnU-Net paints them in order, so the outer come first."""
    if not parents:
        return classes
    around = {entry.name: ancestors(entry.name, parents) for entry in classes.trained}
    ordered = sorted(classes.trained, key=lambda entry: len(around[entry.name]))
    members = tuple(
        (entry.name, tuple(own.stored for own in ordered if own is entry or entry.name in around[own.name]))
        for entry in ordered
    )
    return replace(classes, regions=Regions(members, tuple(entry.stored for entry in ordered)), parents=parents)


def are_nested(names: Sequence[str], parents: dict[str, str]) -> bool:
    """Whether the innermost one's value says that a voxel is in all of them."""
    return any({name, *ancestors(name, parents)}.issuperset(names) for name in names)
