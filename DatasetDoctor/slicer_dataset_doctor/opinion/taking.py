"""One disputed region: to show it, and to give it to the other opinion."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy import ndimage

from ..model.editable import BlockedError
from ..model.facts import Reading
from ..model.grid import Array, Grid
from ..model.header import DeclaredSegment
from ..model.labels import ClassMap, SegmentKey, default_name, name_for_value
from ..model.loaded import VolumeData
from ..model.opinion import Dispute, Fault
from ..model.regrid import regrid
from ..model.runs import narrowest_type
from ..model.same_names import name_key
from .pairing import Pairing, box_of, part_of, span_on
from .subjects import Structure, Subject

_ALL_ROUND = (Fault.UNDRAWN, Fault.NOT_THERE, Fault.TOO_TIGHT, Fault.TOO_GENEROUS)


@dataclass(frozen=True)
class DisputedRegion:
    """Masks on one grid."""

    grid: Grid
    mask: Array
    drawn: dict[Structure, Array]
    other: dict[Structure, Array]


def disputed_region(pairing: Pairing, dispute: Dispute, structures: Sequence[Structure]) -> DisputedRegion:
    numbers = {own.name: number for number, own in enumerate(structures, start=1)}
    box = pairing.boxes[numbers[dispute.structure]]
    own = pairing.outlines(numbers[dispute.structure])
    worst = own.worst(dispute.difference)
    assert worst
    mask = own.differences[dispute.difference] if dispute.fault in _ALL_ROUND else worst.mask
    both = {structures[numbers[name] - 1]: pairing.outlines(numbers[name], box) for name in dispute.structures}
    return DisputedRegion(
        own.grid,
        own.drawn != own.other if dispute.fault is Fault.SHIFTED else mask,
        {structure: outlines.drawn for structure, outlines in both.items()},
        {structure: outlines.other for structure, outlines in both.items()},
    )


def files_of(region: DisputedRegion, subject: Subject, classes: ClassMap) -> list[str]:
    """Those that taking the region may change."""
    homes = (path for structure in region.other for path in _homes(structure, subject, classes))
    return list(dict.fromkeys(homes))


def taken(
    region: DisputedRegion, subject: Subject, classes: ClassMap, volumes: Mapping[str, VolumeData]
) -> dict[str, VolumeData]:
    """The files that change. No structure but the disputed ones gains or loses a voxel."""
    canvases = {path: _Canvas(volume, subject, path, region) for path, volume in volumes.items()}
    for structure in region.other:
        for path, layer, value in _segments(structure, subject, classes):
            canvases[path].erase(layer, value, structure)
    for structure in (own for own, other in region.other.items() if (other & region.mask).any()):
        canvas = canvases[_homes(structure, subject, classes)[0]]
        _, layer, value = next(_segments(structure, subject, classes), None) or canvas.new_segment(structure)
        canvas.draw(layer, value, structure)
    return {path: canvas.volume for path, canvas in canvases.items() if canvas.changed}


def _segments(structure: Structure, subject: Subject, classes: ClassMap) -> Iterator[SegmentKey]:
    """The largest first, and so the empty ones last."""
    for _, own in sorted(subject.facts.segments(), key=lambda pair: -pair[1].count):
        match = classes.matches.get(own.key)
        if subject.outcome.classes.get(own.key, match and match.target) in structure.keys:
            yield own.key


def _homes(structure: Structure, subject: Subject, classes: ClassMap) -> list[str]:
    entry, names = subject.facts.entry, set(map(name_key, structure.keys))
    named = (path for path, name in zip(entry.labels, entry.mask_names) if name_key(name) in names)
    homes = [key[0] for key in _segments(structure, subject, classes)] or list(
        named if entry.mask_names else entry.labels
    )
    if not homes:
        raise BlockedError(
            f'{subject.id} has a file for each structure, and none for "{structure.name}". Add an empty one.'
        )
    return homes


class _Canvas:
    """A copy of one file, grown if the region reaches beyond it but not beyond the scan."""

    def __init__(self, volume: VolumeData, subject: Subject, path: str, region: DisputedRegion) -> None:
        label = next(own for own in subject.facts.labels if own.path == path)
        if label.fractions or label.non_finite:
            raise BlockedError(f"{path}: first fix its voxels that are not whole numbers.")
        if label.reading is not Reading.AS_STATED or subject.grid_of(path).displacement(volume.grid) > 0.01:
            raise BlockedError(f"{path}: first fix its geometry.")
        self._path, self._region, self.changed = path, region, False
        self._box = box_of(region.mask, 2)
        low = [own.start for own in self._box[::-1]]
        self._part = part_of(region.grid, low, region.mask[self._box].shape[::-1])
        first, last = self._reach(volume.grid, subject)
        before, after = np.maximum(0, -first), np.maximum(0, last - volume.grid.shape)
        grid = (
            part_of(volume.grid, -before, before + after + volume.grid.shape) if (before + after).any() else volume.grid
        )
        margins = np.column_stack([before, after])[::-1]
        self.volume = replace(volume, grid=grid, channels=[np.pad(own, margins) for own in volume.channels])
        first, last = (np.clip(own, 0, grid.shape) for own in span_on(grid, self._part))
        self._target, self._within = part_of(grid, first, last - first), tuple(map(slice, first[::-1], last[::-1]))

    def _reach(self, grid: Grid, subject: Subject) -> tuple[Array, Array]:
        region = self._region
        box = box_of(region.mask)
        low, high = span_on(grid, part_of(region.grid, [own.start for own in box[::-1]], region.mask[box].shape[::-1]))
        if subject.facts.images and subject.facts.images[0].placed:
            first, last = span_on(grid, subject.grid_of(subject.facts.images[0].path))
            return np.maximum(low, first), np.minimum(high, last)
        return low, high

    def _opinion(self, structure: Structure) -> tuple[Array, Array]:
        """Where the other opinion is to hold, and what it is there. From coarser voxels, its edge is smoothed."""
        region = self._region
        mask, drawn, other = (own[self._box] for own in (region.mask, region.drawn[structure], region.other[structure]))
        # Finer voxels may differ a little beyond the region, where the coarse ones agree.
        zone = mask | (ndimage.binary_dilation(mask, np.ones((3, 3, 3))) & (drawn == other))
        zone = zone if self._part.voxel_volume > 1.2 * self._target.voxel_volume else mask
        inside = regrid(other.astype(np.float32), self._part, self._target, smooth=True) >= 0.5
        return regrid(zone.astype(np.uint8), self._part, self._target) > 0, inside

    def erase(self, layer: int, value: int, structure: Structure) -> None:
        if layer < len(self.volume.channels):
            zone, inside = self._opinion(structure)
            voxels = self.volume.channels[layer][self._within]
            self._set(voxels, zone & ~inside & (voxels == value), 0)

    def draw(self, layer: int, value: int, structure: Structure) -> None:
        channels, (zone, inside) = self.volume.channels, self._opinion(structure)
        channels[layer] = channels[layer].astype(np.promote_types(channels[layer].dtype, narrowest_type([value])))
        voxels = channels[layer][self._within]
        self._set(voxels, zone & inside & (voxels == 0), value)

    def _set(self, voxels: Array, where: Array, value: int) -> None:
        voxels[where] = value
        self.changed |= bool(where.any())

    def new_segment(self, structure: Structure) -> SegmentKey:
        """In a file that names its segments it goes by its name, and else by the dataset's value."""
        volume, value = self.volume, structure.stored or 1
        if volume.from_slicer or volume.segments:
            name = default_name(value) if structure.keys[0] == name_for_value(value) else structure.keys[0]
            used = {own.value for own in volume.segments} | set(np.unique(volume.channels[0]).tolist())
            value = next(own for own in count(value) if own not in used)
            self.volume = replace(volume, segments=(*volume.segments, DeclaredSegment(0, value, name)))
        return self._path, 0, value
