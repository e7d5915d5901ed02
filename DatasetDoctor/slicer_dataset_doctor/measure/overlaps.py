"""Where the structures of several layers or mask files share voxels."""

from typing import NamedTuple

import numpy as np

from ..model.alignment import EQUAL, align
from ..model.facts import ImageFacts, LabelFacts, Overlap, Spot
from ..model.grid import Grid
from ..model.regrid import regrid
from ..model.runs import Runs, voxel_at


class Layer(NamedTuple):
    file: str
    number: int
    runs: Runs


def overlaps_in(
    labels: list[LabelFacts], layers: dict[str, tuple[Runs, ...]], image: ImageFacts | None, *, related: bool
) -> tuple[Overlap, ...]:
    """Across a case's label files where they can be laid on one grid, and otherwise within each."""

    def layers_of(label: LabelFacts, onto: Grid | None = None) -> list[Layer]:
        return [
            Layer(label.path, number, Runs.of(regrid(runs.dense(), label.grid, onto)) if onto else runs)
            for number, runs in enumerate(layers[label.path])
        ]

    if not related or len(labels) < 2 or not all(label.placed for label in labels):
        return tuple(overlap for label in labels for overlap in find_overlaps(layers_of(label), label.path))
    if all(align(label.grid, labels[0].grid) in EQUAL for label in labels):
        return find_overlaps([layer for label in labels for layer in layers_of(label)], labels[0].path)
    common = image if image and image.placed else labels[0]
    return find_overlaps([layer for label in labels for layer in layers_of(label, common.grid)], common.path)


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
