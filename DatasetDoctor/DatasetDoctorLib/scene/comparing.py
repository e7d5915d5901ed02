"""Whether a node that Slicer loaded still stands for its file.

Slicer's own flag is not enough: it misses edits made through NumPy, and showing a segmentation in 3D sets it.
"""

from typing import NamedTuple

import numpy as np
import xxhash

from slicer_dataset_doctor.model.alignment import voxel_map
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.header import DeclaredSegment, Header
from slicer_dataset_doctor.model.labels import default_number
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.regrid import regrid
from slicer_dataset_doctor.model.runs import Runs
from slicer_dataset_doctor.model.volume import Volume

from .unseen import Unseen, as_shown


class _Outline(NamedTuple):
    name: str
    voxels: int
    digest: int


def compare(
    shown: VolumeData, file: Volume, *, untouched: bool, hides_non_finite: bool, made_here: bool
) -> tuple[bool, list[Unseen]]:
    """Whether they are the same, and what the node does not show.

    `untouched` is Slicer's opinion of a node that it read from this file. A node `made_here` was filled by the module.
    """
    header = file.header
    placed = _on_grid_of(header, shown, untouched or made_here)
    if placed is None or header.holds_volumes:
        trusted = untouched or (made_here and not shown.from_slicer)
        return trusted and (_read_in_many_ways(header) or header.dimensions > 3), []
    layers, same_place = placed
    if header.from_slicer and shown.segments and header.segments:
        own = VolumeData.of(header, file.load(), header.grid)
        stored, drawn = _outlines(own.segments, own.channels), _outlines(shown.segments, layers)
        return same_place and (drawn == stored or (untouched and _only_lost(drawn, stored))), []
    whole = shown.from_slicer
    same, unseen = _compare_voxels(layers[0], file, whole=whole, hides=hides_non_finite or whole)
    own_names = {segment.name for segment in header.segments}
    named = any(own.name not in own_names and default_number(own.name) is None for own in shown.segments)
    return same and same_place and len(layers) == 1 and not named, unseen


def _read_in_many_ways(header: Header) -> bool:
    return bool(header.faults or header.qform or not header.grid.usable or header.grid.skew > 1e-5)


def _on_grid_of(header: Header, shown: VolumeData, trusted: bool) -> tuple[list[Array], bool] | None:
    """The node's voxels in the file's order, and whether they all lie where the file puts them."""
    grid = header.grid
    fit = voxel_map(shown.grid, grid) if grid.usable and shown.grid.usable else None
    if fit and shown.from_slicer and not _read_in_many_ways(header):
        layers = [regrid(voxels, shown.grid, grid) for voxels in shown.channels]
        return layers, list(map(np.count_nonzero, layers)) == list(map(np.count_nonzero, shown.channels))
    if shown.grid.shape != grid.shape:
        return None
    return shown.channels, _same_place(shown.grid, grid) or (trusted and _read_in_many_ways(header))


def _same_place(first: Grid, second: Grid) -> bool:
    return first.usable and second.usable and first.displacement(second) < 1e-3


def _compare_voxels(shown: Array, file: Volume, *, whole: bool, hides: bool) -> tuple[bool, list[Unseen]]:
    same, unseen = True, []
    for _, first, stored in file.slabs():
        own = shown[first : first + len(stored)]
        if np.array_equal(own, stored):
            continue
        expected = as_shown(stored, whole=whole) if hides else stored
        unseen += Unseen.between(stored, expected, 0, first)
        # Slicer scales a NIfTI's voxels in single precision.
        slack = 1e-6 * float(np.abs(as_shown(stored, whole=False)).max()) if own.dtype == "f4" != stored.dtype else 0
        same = same and bool(np.allclose(own, expected, rtol=0, atol=slack, equal_nan=True))
    return same, unseen


def _outlines(segments: tuple[DeclaredSegment, ...], channels: list[Array]) -> list[_Outline]:
    """Each segment's name, size and voxels, whatever its layer and value."""
    outlines, layers = [], [Runs.of(as_shown(voxels, whole=True)) for voxels in channels]
    for segment in segments:
        runs = layers[min(segment.layer, len(layers) - 1)]
        runs = runs.where(runs.values == segment.value)
        digest = xxhash.xxh3_64_intdigest(runs.starts.tobytes() + runs.lengths.tobytes())
        outlines.append(_Outline(segment.name, runs.count, digest))
    return outlines


def _only_lost(drawn: list[_Outline], stored: list[_Outline]) -> bool:
    """While loading, Slicer drops what lies outside a segment's stated extent."""
    return len(drawn) == len(stored) and all(
        own == full or (own.name == full.name and own.voxels < full.voxels) for own, full in zip(drawn, stored)
    )
