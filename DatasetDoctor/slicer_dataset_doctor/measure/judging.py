"""Asks the voxels about a case: how to read its labels' headers, and whether the labels then lie on the image."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..model.alignment import EQUAL, Alignment, align, looks_blank, says_nothing
from ..model.errors import UnreadableError
from ..model.facts import CaseFacts, LabelFacts, Reading
from ..model.grid import Array, Grid
from ..model.grouping import group_by
from ..model.volume import Source
from .label_fit import Layers, closer_look
from .readings import Verdict, has_readings, read_header

_MOST_VOXELS = 2**28  # of an image that is held whole


def judged(case: CaseFacts, layers: Layers, source: Source, *, doubted: bool) -> CaseFacts:
    """`doubted` is whether the glance at it, which gave its `fit`, left doubt."""
    image, *channels = case.images
    if case.ambiguous or not image.placed or image.header.dimensions < 3:
        return replace(case, fit=None)
    voxels = cache(lambda: None if image.grid.voxels > _MOST_VOXELS else _first_channel(source, image.path))
    labels = {label.path: label for label in case.labels}
    groups = group_by((own for own in case.labels if has_readings(own) and not case.swapped), lambda own: own.grid)
    for grid, group in groups.items():
        verdict = read_header(voxels(), image.grid, group, layers)
        found = verdict.grid if verdict.reading is Reading.BY_VOXELS else None
        if found and _knows_more(grid, image.grid):
            # It is the image that has lost its header, and the label that can give it back.
            others = any(own.foreground and own.grid != grid for own in case.labels)
            if channels or others or grid.voxels != image.grid.voxels:
                verdict = Verdict(Reading.OPEN)
            else:
                restored = Grid.of(image.grid.shape, grid.affine @ np.linalg.inv(found.to_voxels_of(image.grid)))
                image, verdict = replace(image, grid=restored, reading=verdict.reading), replace(verdict, grid=grid)
        labels |= {own.path: _read_as(own, verdict, image.grid) for own in group}
    for number, own in enumerate(channels):
        if own.alignment not in (None, *EQUAL) and says_nothing(own.grid, image.grid):
            channels[number] = replace(own, reading=Reading.OPEN)
    moved = {path for path, label in labels.items() if label.reading is not Reading.AS_STATED}
    appearances = tuple(own for own in case.appearances if own.segment[0] not in moved)
    case = replace(case, images=(image, *channels), labels=tuple(labels.values()), appearances=appearances)
    if any(label.reading is Reading.OPEN or not label.placed for label in case.labels) or case.swapped:
        return replace(case, fit=None)
    if not (doubted or moved) or (whole := voxels()) is None:
        return case
    fit = closer_look(whole, image.grid, case.labels, layers)
    if not (groups and fit and fit.move and fit.contradicted):
        return replace(case, fit=fit)
    # Fixing their grids by these headers may put the labels off the anatomy.
    for label in (labels[label.path] for group in groups.values() for label in group):
        if not label.rival_score:
            likely = fit.move.moved(label.grid, image.grid)
            labels[label.path] = replace(label, likely_grid=likely, rival_score=fit.moved_score)
    return replace(case, labels=tuple(labels.values()), fit=fit)


def _knows_more(label: Grid, image: Grid) -> bool:
    """Than a blank header. That same box with its axes flipped was only made from it."""
    same_box = label.voxels == image.voxels and align(label, image) is Alignment.AXIS_ORDER
    return looks_blank(image) and not looks_blank(label) and not same_box


def _read_as(label: LabelFacts, verdict: Verdict, image: Grid) -> LabelFacts:
    if verdict.grid and verdict.reading is Reading.BY_VOXELS:
        alignment = align(verdict.grid, image, trusted=True)
        return replace(label, reading=verdict.reading, grid=verdict.grid, alignment=alignment)
    return replace(label, reading=verdict.reading, likely_grid=verdict.grid, rival_score=verdict.rival_score)


def _first_channel(source: Source, path: str) -> Array | None:
    try:
        with source.open(path) as volume:
            voxels: Array | None = None
            for slab in (slab for slab in volume.slabs() if slab.channel == 0):
                if voxels is None:
                    voxels = np.empty(volume.header.grid.shape[::-1], slab.voxels.dtype)
                voxels[slab.first_slice : slab.first_slice + len(slab.voxels)] = slab.voxels
            return voxels
    except (UnreadableError, OSError, MemoryError):  # it was read a moment ago; the voxels then cannot tell
        return None
