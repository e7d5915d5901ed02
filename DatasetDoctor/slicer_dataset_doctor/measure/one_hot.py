"""A 4-D label with a mask in each volume, with or without one for the background."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model.header import DeclaredSegment, Header
from ..model.labels import default_name
from ..model.runs import Runs
from .segments import holds_the_edges


def as_masks(header: Header, layers: Sequence[Runs]) -> tuple[Header, tuple[Runs, ...]] | None:
    """Each with its class's value. None unless all volumes hold nothing but one and the same value."""
    values = np.unique(np.concatenate([np.unique(runs.values) for runs in layers]))
    # With its channels first, its first axis is a short one, and its volumes are slices.
    if len(values) != 1 or values[0] < 0 or header.grid.shape[0] < min(header.channels, *header.grid.shape[1:]):
        return None
    background = _background(layers)
    masks = [number for number in range(len(layers)) if number != background]
    segments = tuple(DeclaredSegment(layer, value, default_name(value)) for value, layer in enumerate(masks, 1))
    numbers = {own.layer: own.value for own in segments}
    numbered = (runs.with_values(np.full(len(runs), numbers.get(n, 0), np.int32)) for n, runs in enumerate(layers))
    return replace(header, one_hot=True, segments=segments), tuple(numbered)


def _background(layers: Sequence[Runs]) -> int | None:
    """That which surrounds all else or, in a tight crop, the first if it is just what the others leave."""
    for number in (0, len(layers) - 1):
        if holds_the_edges(layers[number]):
            return number
    rest = Runs.highest(layers[1:]).count
    return 0 if layers[0].count + rest == Runs.highest(layers).count == np.prod(layers[0].shape) else None
