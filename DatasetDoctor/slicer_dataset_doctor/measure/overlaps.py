"""Where the structures of several layers or mask files share voxels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.facts import Overlap, Spot
from ..model.runs import Runs, voxel_at


class Layer(NamedTuple):
    file: str
    number: int
    runs: Runs


def find_overlaps(layers: list[Layer], grid_of: str) -> tuple[Overlap, ...]:
    """One entry for each set of structures that meet, so that any priority's cost follows exactly."""
    layers = [layer for layer in layers if len(layer.runs)]
    if len(layers) < 2:
        return ()
    starts = np.sort(np.concatenate([layer.runs.starts for layer in layers]))
    stops = np.sort(np.concatenate([layer.runs.stops for layer in layers]))
    if (starts[1:] >= stops[:-1]).all():
        return ()
    edges = np.union1d(starts, stops)
    depth = np.searchsorted(starts, edges, side="right") - np.searchsorted(stops, edges, side="right")
    shared = np.flatnonzero(depth > 1)
    positions, lengths = edges[shared], edges[shared + 1] - edges[shared]
    # Number the sets one layer at a time: a table of layers by intervals could be huge.
    sets = np.zeros(len(shared), np.int64)
    for layer in layers:
        values, which = np.unique(layer.runs.values_at(positions), return_inverse=True)
        _, firsts, sets = np.unique(sets * len(values) + which, return_index=True, return_inverse=True)
    counts = np.bincount(sets, weights=lengths)
    members = [layer.runs.values_at(positions[firsts]) for layer in layers]
    return tuple(
        Overlap(
            tuple((layer.file, layer.number, int(at[n])) for layer, at in zip(layers, members) if at[n]),
            grid_of,
            Spot(int(counts[n]), voxel_at(int(positions[firsts[n]]), layers[0].runs.shape)),
        )
        for n in np.argsort(firsts)
    )
