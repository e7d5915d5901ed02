"""A case's labels taken apart into structures, so that a fix can change some and leave the others as they are."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

import numpy as np

from slicer_dataset_doctor.analysis.found_classes import unnamed_values
from slicer_dataset_doctor.measure.label_voxels import read_label
from slicer_dataset_doctor.model.facts import LabelFacts, Segment
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.header import DeclaredSegment
from slicer_dataset_doctor.model.labels import SegmentKey
from slicer_dataset_doctor.model.runs import Runs
from slicer_dataset_doctor.model.volume import Source

from .content import Content
from .segment_values import default_name


@dataclass
class Structure:
    segment: Segment  # as it was
    name: str | None
    value: int
    places: Array  # flat indices
    claims_value: bool = False  # a named structure that has the same value gives way


def take_apart(source: Source, label: LabelFacts) -> dict[SegmentKey, Structure]:
    with source.open(label.path) as volume:
        layers = read_label(volume).layers
    # An unnamed segment is known by a number that need not be its value in its layer.
    meanings = unnamed_values(label)
    structures = {}
    for segment in label.segments:
        runs = layers[min(segment.layer, len(layers) - 1)]
        places = _places(runs.where(runs.values == segment.value))
        structures[segment.key] = Structure(segment, segment.name, meanings.get(segment, segment.value), places)
    return structures


def _places(runs: Runs) -> Array:
    before = np.cumsum(runs.lengths, dtype=np.int64) - runs.lengths
    return np.repeat(runs.starts - before, runs.lengths) + np.arange(runs.count)


def put_together(structures: list[Structure], label: LabelFacts, grid: Grid) -> Content:
    """In one layer, unless structures overlap."""
    values = _distinct_values(structures)
    dtype = np.result_type(np.uint8, *map(np.min_scalar_type, values))
    layers = [np.zeros(grid.voxels, dtype)]
    segments = []
    for own, value in zip(structures, values):
        number = next((n for n, layer in enumerate(layers) if not layer[own.places].any()), len(layers))
        if number == len(layers):
            layers.append(np.zeros(grid.voxels, dtype))
        layers[number][own.places] = value
        if own.name or own.segment.declared:
            kept = own.segment.number is not None and (value == own.segment.value or value == own.segment.number)
            name = own.name or default_name((own.segment.number if kept else None) or value)
            segments.append(DeclaredSegment(number, value, name, own.segment.color, own.segment.terminology))
    channels = [layer.reshape(grid.shape[::-1]) for layer in layers]
    return Content(grid, channels, tuple(segments), label.header.from_slicer or len(layers) > 1)


def _distinct_values(structures: list[Structure]) -> list[int]:
    """The value is all that tells what an unnamed structure is, so those keep theirs."""

    def precedence(number: int) -> tuple[bool, ...]:
        own = structures[number]
        return not len(own.places), own.name is not None, not own.claims_value, own.segment.layer > 0

    values = [0] * len(structures)
    wanted = {own.value for own in structures}
    free = (value for value in count(1) if value not in wanted)
    for number in sorted(range(len(structures)), key=precedence):
        value = structures[number].value
        values[number] = next(free) if value in values else value
    return values
