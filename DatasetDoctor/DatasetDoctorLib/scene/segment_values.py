"""Keeps the values of segments through editing.

Slicer gives a segment a new value whenever it moves it between layers. For a segment without a name the value is its
class, so drawing on it could turn it into another organ.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from slicer_dataset_doctor.model.header import DeclaredSegment
from slicer_dataset_doctor.model.labels import default_name, default_number, folded_name
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.runs import Runs


def with_segments(content: VolumeData) -> VolumeData:
    """A plain label map gets a segment for each value. In Slicer's own files a value without one stays hidden."""
    if content.from_slicer and content.segments:
        return content
    declared = {(segment.layer, segment.value) for segment in content.segments}
    others = (
        DeclaredSegment(layer, int(value), default_name(int(value)))
        for layer, voxels in enumerate(content.channels)
        for value in np.unique(Runs.of(voxels).values)
        if (layer, value) not in declared
    )
    return replace(content, segments=(*content.segments, *others))


def values_by_name(segments: tuple[DeclaredSegment, ...]) -> dict[str, int]:
    """What each is known by in a check: its value or, where layers share values, the N of Segment_N."""
    names = Counter(segment.name for segment in segments)
    distinct = len({segment.value for segment in segments}) == len(segments)
    values = {
        own.name: own.value if distinct else default_number(own.name) or (None if own.layer else own.value)
        for own in segments
    }
    return {name: value for name, value in values.items() if value and names[name] == 1}


def joined(content: VolumeData, classes: Collection[str]) -> VolumeData:
    """Segments that share one of these default names are one, or the second would get a value of its own."""
    firsts: dict[str, DeclaredSegment] = {}
    for own in content.segments:
        first = firsts.setdefault(own.name, own)
        if first is not own and own.name in classes:
            channels = [voxels.copy() for voxels in content.channels]
            drawn = channels[own.layer] == own.value
            channels[own.layer][drawn] = 0
            if np.isin(channels[first.layer][drawn], (0, first.value or 0)).all():
                channels[first.layer][drawn] = first.value
                segments = tuple(other for other in content.segments if other is not own)
                content = replace(content, channels=channels[: 1 + max(s.layer for s in segments)], segments=segments)
    return content


def values_for_new(names: Iterable[str], classes: Mapping[str, int], taken: Iterable[int]) -> dict[str, int]:
    """Slicer gives a new segment a value that is free in its own label. In other cases that may be another organ."""
    of_classes = {folded_name(name): value for name, value in classes.items()}
    free = count(max((*classes.values(), *taken), default=0) + 1)
    return {name: of_classes.get(folded_name(name)) or next(free) for name in names if not default_number(name)}


def with_values(content: VolumeData, known: dict[str, int], *, plain: bool) -> VolumeData:
    """In a `plain` label map, Segment_N is value N."""
    wanted = [known.get(own.name) or (default_number(own.name) if plain else None) for own in content.segments]
    if all(value in (None, own.value) for value, own in zip(wanted, content.segments)):
        return content
    free = count(max(abs(value or 0) for value in (*wanted, *(own.value for own in content.segments))) + 1)
    values: dict[int, int] = {}
    for number in sorted(range(len(wanted)), key=lambda number: wanted[number] is None):
        value = wanted[number] or content.segments[number].value or 1
        values[number] = next(free) if value in values.values() else value
    dtype = np.result_type(content.channels[0], *map(np.min_scalar_type, values.values()))
    channels = [voxels.astype(dtype) for voxels in content.channels]
    for number, own in enumerate(content.segments):
        if values[number] != own.value:
            channels[own.layer][content.channels[own.layer] == own.value] = values[number]
    segments = tuple(replace(own, value=values[number]) for number, own in enumerate(content.segments))
    return replace(content, channels=channels, segments=segments)
