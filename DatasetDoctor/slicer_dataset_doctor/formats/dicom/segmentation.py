"""DICOM SEG: binary, fractional or a label map. Frames are read one at a time, and kept as strips."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...model.errors import UnreadableError
from ...model.grid import LPS_TO_RAS, Array, Grid, as_index
from ...model.header import Flaw, FlawKind
from ...model.labels import BACKGROUND, folded_name
from ...model.runs import Runs
from ..stored_volume import check_axes
from .drawing import Drawing, Structure, name_of, refuse_many
from .elements import as_damage, opened, text
from .frames import Frame, read_frames
from .looks import color_from_lab, terminology_of
from .pixels import Pixels
from .strips import Strips

_IN_THE_PLANE, _IN_THE_SLICE = 0.05, 0.2  # of a voxel


class _Lattice(NamedTuple):
    """How the frames' pixels lie on a grid, voxel for voxel."""

    grid: Grid
    along: Array
    down: Array
    origins: Array  # of each frame


def read_segmentation(path: Path, scan: Grid | None) -> Drawing:
    """On the scan's grid if its pixels are the scan's voxels, and otherwise on a grid of its own."""
    with as_damage(), opened(path) as elements:
        tags, frames = read_frames(elements)
        refuse_many(tags.SegmentSequence)
        declared = {int(own.SegmentNumber): own for own in tags.SegmentSequence}
        if len(declared) < len(tags.SegmentSequence):
            raise ValueError
        pixels = Pixels(elements, tags)
        lattice = (scan and _on(scan, frames, pixels.shape)) or _own_lattice(frames, pixels.shape)
        held, partly = _read_strips(tags, frames, pixels)
        names = {id: name_of(own.get("SegmentLabel"), id) for id, own in declared.items()}
        background: set[int] = {id for id, name in names.items() if not id and folded_name(name) == BACKGROUND}
        if "PixelPaddingValue" in tags or 0 not in names:
            background.add(int(tags.get("PixelPaddingValue") or 0))
        drawing = Drawing(lattice.grid)
        for id in (id for id in dict.fromkeys((*declared, *held)) if id not in background):
            name, own = names.get(id) or name_of(None, id), declared.get(id)
            runs, outside = Strips.joined(held.pop(id, [])).moved(*lattice[1:]).within(lattice.grid.shape)
            unsure = Strips.joined(partly.pop(id, [])).moved(*lattice[1:]).within(lattice.grid.shape)[0].middle_spot()
            for kind, spot in ((FlawKind.OUTSIDE, outside), (FlawKind.FRACTIONAL, unsure)):
                drawing.flaws += [Flaw(kind, name, spot.count, spot.voxel)] if spot else []
            color = color_from_lab(own.get("RecommendedDisplayCIELabValue")) if own else None
            terminology = terminology_of(own, "SegmentedPropertyTypeCodeSequence")
            drawing.structures.append(Structure(id, name, runs, color, terminology))
        refuse_many(drawing.structures)
        return drawing


def _read_strips(tags: Any, frames: list[Frame], pixels: Pixels) -> tuple[dict[int, list[Strips]], ...]:
    """For each segment, what it holds at least half of, and what it holds only partly. Their k is the frame."""
    kind, full = text(tags, "SegmentationType"), int(tags.get("MaximumFractionalValue") or 255)
    held, partly = defaultdict(list), defaultdict(list)
    for number, frame in enumerate(frames):
        values = pixels.frame(number)
        if kind == "LABELMAP":
            runs = Runs.of(values[None].astype(np.int32) + 1)  # here 0 may be a segment too
            i, j, _ = runs.first_voxels
            for value in np.unique(runs.values):
                own = runs.values == value
                held[int(value) - 1].append(Strips(i[own], j[own], np.full(own.sum(), number), runs.lengths[own]))
        elif kind == "FRACTIONAL" and values.max() > 0:
            held[frame.segment].append(Strips.of(values >= (full + 1) // 2, number))
            partly[frame.segment].append(Strips.of((values > 0) & (values < full), number))
        elif (mask := values != 0).any():
            held[frame.segment].append(Strips.of(mask, number))
    return held, partly


def _on(grid: Grid, frames: list[Frame], shape: tuple[int, int]) -> _Lattice | None:
    to_voxels = np.linalg.inv(grid.affine) @ LPS_TO_RAS
    steps = np.reshape([own.axes for own in frames], (-1, 2, 3)) @ to_voxels[:3, :3].T
    origins = np.array([own.position for own in frames]) @ to_voxels[:3, :3].T + to_voxels[:3, 3]
    whole = np.rint(steps[0])
    if not ((np.abs(whole).sum(axis=1) == 1).all() and np.abs(whole).sum(axis=0).max() == 1):
        return None
    across = int(np.abs(whole).sum(axis=0).argmin())
    allowed = np.where(np.arange(3) == across, _IN_THE_SLICE, _IN_THE_PLANE)
    drift = (np.abs(steps - whole) * np.array(shape[::-1])[:, None]).sum(axis=1)
    if not (np.abs(origins - np.rint(origins)) + drift <= allowed).all() or np.abs(origins).max() > 2**20:
        return None
    # Frames that are thicker than the scan's slices may well lie on every other one.
    thick = frames[0].spacing / grid.spacing[across]
    gaps = np.diff(np.unique(np.rint(origins[:, across])))
    if thick > 1.5 and len(gaps) and _are_whole(gaps / thick):
        return None
    return _Lattice(grid, whole[0].astype(np.int64), whole[1].astype(np.int64), np.rint(origins).astype(np.int64))


def _are_whole(values: Array) -> bool:
    return bool((np.abs(values - np.rint(values)) <= _IN_THE_SLICE).all())


def _own_lattice(frames: list[Frame], shape: tuple[int, int]) -> _Lattice:
    """With the slices that were left out."""
    axes, positions = np.reshape(frames[0].axes, (2, 3)), np.array([own.position for own in frames])
    normal = np.cross(*axes) / np.linalg.norm(np.cross(*axes))
    heights = positions @ normal
    low, high = positions[heights.argmin()], positions[heights.argmax()]
    gaps = np.diff(np.sort(heights))
    gaps = gaps[gaps > 0.01]
    steps = (frames[0].spacing, gaps.min() if len(gaps) else 0, frames[0].thickness)
    for step in (step for step in steps if step > 0.01 and _are_whole(gaps / step)):
        count, affine = int(np.rint(gaps / step).sum()), np.eye(4)
        affine[:3] = np.column_stack([*axes, (high - low) / count if count else normal * step, low])
        check_axes(size := as_index((*shape[::-1], count + 1)))
        if lattice := _on(Grid.of(size, LPS_TO_RAS @ affine), frames, shape):
            return lattice
    raise UnreadableError("Its frames lie on no regular grid, which is not supported.")
