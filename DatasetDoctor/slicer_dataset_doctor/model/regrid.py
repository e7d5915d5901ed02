"""Puts voxels on another grid, without moving them in the patient."""

from dataclasses import replace

import numpy as np

from .alignment import VoxelMap, voxel_map
from .grid import Array, Grid
from .runs import Runs, narrowest_type


def regrid(voxels: Array, source: Grid, target: Grid, *, smooth: bool = False, fill: float = 0) -> Array:
    """Voxel for voxel where the grids share a lattice; else by nearest neighbour or, if smooth, linearly."""
    if exact := voxel_map(source, target):
        return _voxel_for_voxel(voxels, exact, target, fill)
    from scipy import ndimage

    backwards = [2, 1, 0, 3]  # arrays are [k, j, i]
    to_source = target.to_voxels_of(source)[np.ix_(backwards, backwards)]
    shape = target.shape[::-1]
    if not smooth:
        return ndimage.affine_transform(voxels, to_source, output_shape=shape, order=0, mode="grid-constant", cval=fill)
    # Blending with the fill would darken the outermost half voxel, so the edge is extended and then cut.
    blended = ndimage.affine_transform(
        voxels, to_source, output_shape=shape, output=np.float32, order=1, mode="nearest"
    )
    blended[regrid(np.ones(voxels.shape, np.uint8), source, target) == 0] = fill
    return blended


def regrid_runs(runs: Runs, source: Grid, target: Grid) -> Runs:
    exact = voxel_map(source, target)
    if not len(runs) or (exact and exact.keeps_axes and not any(exact.offset) and source.shape == target.shape):
        return replace(runs, shape=target.shape)
    return Runs.of(regrid(runs.dense(narrowest_type(runs.values)), source, target))


def _voxel_for_voxel(voxels: Array, exact: VoxelMap, target: Grid, fill: float) -> Array:
    turned = voxels.T.transpose(exact.axes)[tuple(slice(None, None, sign) for sign in exact.signs)]
    starts = [
        offset if sign > 0 else offset - size + 1 for offset, sign, size in zip(exact.offset, exact.signs, turned.shape)
    ]
    if turned.shape == target.shape and not any(starts):
        return turned.T
    placed = np.full(target.shape[::-1], fill, voxels.dtype)
    spans = [(max(start, 0), min(start + size, room)) for start, size, room in zip(starts, turned.shape, target.shape)]
    if all(low < high for low, high in spans):
        placed.T[tuple(slice(low, high) for low, high in spans)] = turned[
            tuple(slice(low - start, high - start) for (low, high), start in zip(spans, starts))
        ]
    return placed
