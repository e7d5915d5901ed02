"""Labelled voxels in the patient: what a picture shows of them, and where they are best seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....model.grid import Array, Grid, Point, as_point
from ....model.runs import Runs
from .plane import Plane, main_view

_RUNS_WEIGHED = 20_000


@dataclass(frozen=True)
class Layer:
    runs: Runs
    grid: Grid


def values_on(plane: Plane, layers: Sequence[Layer]) -> Array:
    """The value under each pixel. Where layers overlap, the smaller one shows."""
    positions = {grid: plane.positions(grid).ravel() for grid in {layer.grid for layer in layers}}
    shown = np.zeros(plane.size**2, np.int32)
    for layer in sorted(layers, key=lambda layer: -layer.runs.count):
        runs, under = layer.runs, positions[layer.grid]
        if len(runs):  # of a hundred masks, most are far from most pixels
            near = np.flatnonzero((under >= runs.starts[0]) & (under < runs.starts[-1] + runs.lengths[-1]))
            values = runs.values_at(under[near])
            shown[near[values != 0]] = values[values != 0]
    return shown.reshape(plane.size, plane.size)


def touched_on(plane: Plane, layer: Layer) -> Array:
    """Each pixel that holds any of the layer, even a voxel smaller than itself."""
    fine = plane.finer(layer.grid)
    factor = fine.size // plane.size
    return values_on(fine, [layer]).reshape(plane.size, factor, plane.size, factor).max(axis=(1, 3)) > 0


def heart_of(layers: Sequence[Layer], grid: Grid) -> Point | None:
    """A labelled voxel, on the slice of `grid` that shows the most of the most structures."""
    sampled = [_sample(layer) for layer in layers if len(layer.runs)]
    if not sampled:
        return None
    points, lengths, areas, values = (np.concatenate(column) for column in zip(*sampled))
    across = np.linalg.inv(grid.affine)[grid.ras_order()[main_view(grid).across]]
    _, slices = np.unique(np.round(points @ across), return_inverse=True)
    kinds = int(values.max()) + 1
    pairs, pair = np.unique(slices * kinds + values, return_inverse=True)
    # The root keeps a large organ from outvoting the small ones.
    best = np.bincount(pairs // kinds, np.sqrt(np.bincount(pair, areas))).argmax()
    # Short runs lie on a rim, where the other two views would only graze the structure.
    inner = points[(slices == best) & (lengths >= np.median(lengths[slices == best])), :3]
    return as_point(inner[np.linalg.norm(inner - inner.mean(axis=0), axis=1).argmin()])


def _sample(layer: Layer) -> tuple[Array, Array, Array, Array]:
    step = len(layer.runs) // _RUNS_WEIGHED + 1
    runs = layer.runs.where(np.arange(0, len(layer.runs), step))
    i, j, k = runs.first_voxels
    middles = np.column_stack([i + runs.lengths // 2, j, k, np.ones(len(runs))])
    return middles @ layer.grid.affine.T, runs.lengths, runs.lengths * float(step), runs.values
