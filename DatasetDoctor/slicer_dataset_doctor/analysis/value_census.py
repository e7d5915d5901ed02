"""The values without a name, over all label files. What a value means is decided from these, once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice
from statistics import median

from ..model.facts import CaseFacts, LabelFacts, Segment
from .grey_edges import grey_edges

_STRAY_VOXELS = 32  # for a value beyond a gap
_STRAY_VOXELS_NEXT_VALUE = 7  # the next free value may well be a small, rare class


def has_own_value(segment: Segment, label: LabelFacts, case: CaseFacts) -> bool:
    """Whether the stored value is meant as a class number. Each further layer or mask file starts at 1 again."""
    old_layers = label.header.channels > 1 and any(own.value is None for own in label.header.segments)
    return segment.layer == 0 and not old_layers and not (case.entry.mask_names or case.entry.dicom_labels)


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


class ValueCensus:
    """`known` are the values that a table or a name accounts for."""

    def __init__(self, cases: Iterable[CaseFacts], known: Collection[int], without: Collection[str] = ()) -> None:
        self.known = known
        self.labels = [label for case in cases for label in case.label_maps if label.path not in without]
        if any(label.foreground and not label.has_scaled_classes for label in self.labels):
            # A guess at what a scaled label's values were must not make a class.
            self.labels = [label for label in self.labels if not label.has_scaled_classes]
        self.sizes: dict[int, list[int]] = defaultdict(list)  # in each file that holds the value
        self._values: dict[str, list[int]] = {}
        for label in self.labels:
            greys = {segment.value for segment in grey_edges(label)}
            held = [] if label.header.holds_volumes else unnamed_values(label).items()
            self._values[label.path] = [value for _, value in held if value not in greys]
            for segment, value in held:
                if value not in greys:
                    self.sizes[value].append(segment.count)

    @cached_property
    def well_formed(self) -> set[int]:
        """All but the specks: a few voxels in a few files, of a value that nothing accounts for."""
        values = {value for value in self.sizes if value > 0}.union(self.known)
        return {value for value in self.sizes if value in self.known or not self._is_speck(value, values)}

    @cached_property
    def by_file(self) -> dict[str, set[int]]:
        """The well-formed values of each file that has some."""
        held = ((path, self.well_formed.intersection(values)) for path, values in self._values.items())
        return {path: values for path, values in held if values}

    def _is_speck(self, value: int, values: set[int]) -> bool:
        counts, files = self.sizes[value], len(self.labels)
        rare = len(counts) <= max(1, files // 3) and len(counts) < files
        most = _STRAY_VOXELS_NEXT_VALUE if value == 1 or value - 1 in values else _STRAY_VOXELS
        if values == {value} or not rare or max(counts) > most:
            return False
        others = islice((other for other in values if other != value), 200)
        return (
            max(counts) <= median([size for other in others for size in self.sizes.get(other, ())[:50]] or [1000]) / 5
        )
