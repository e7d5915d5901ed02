"""The structures of a label file, and how much of them lies beyond the image."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError
from ..model.facts import Segment, Spot
from ..model.grid import Grid, as_index, as_point
from ..model.header import Header
from ..model.labels import default_number
from ..model.runs import Runs
from ..model.selection import Selection
from .islands import find_islands

RunsBySegment = dict[tuple[int, int], Runs]  # by layer and value
_OF_THE_EDGES = 0.9  # a structure may leave the scan through one


def structures_in(layers: tuple[Runs, ...]) -> RunsBySegment:
    return {(layer, value): own for layer, runs in enumerate(layers) for value, own in _by_value(runs).items()}


def find_segments(
    path: str, structures: RunsBySegment, header: Header, mask_name: str | None, kept: Selection | None
) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """Those that are kept, and the others, which are only counted."""
    found: tuple[list[Segment], list[Segment]] = [], []
    segments = _listed(path, structures, header, mask_name)
    by_value = len({own.value for own in segments}) == len(segments)
    for own in segments:
        if kept and not kept.holds(own.name, own.value if by_value else own.number or own.value):
            found[1].append(own)
        else:
            found[0].append(_measured(own, structures[own.layer, own.value]) if own.count else own)
    return tuple(found[0]), tuple(found[1])


def without(layers: Sequence[Runs], segments: Sequence[Segment]) -> list[Runs]:
    gone = [[own.value for own in segments if own.layer == number] for number in range(len(layers))]
    return [runs.where(~np.isin(runs.values, values)) if values else runs for runs, values in zip(layers, gone)]


def _listed(path: str, structures: RunsBySegment, header: Header, mask_name: str | None) -> tuple[Segment, ...]:
    """Declared segments in their own order, empty ones too, and then whatever else is stored."""
    stored = {key: Segment(path, *key, runs.count) for key, runs in structures.items()}
    if mask_name is not None:
        return tuple(replace(segment, name=mask_name) for segment in list(stored.values()) or [Segment(path, 0, 1)])
    listed: dict[tuple[int, int], Segment] = {}
    for declared in header.segments:
        key = declared.layer, 1 if declared.value is None else declared.value
        if key in listed and key in stored:
            raise UnreadableError(
                f'Its header is damaged: segment "{declared.name}" has the layer and value of another.'
            )
        number = default_number(declared.name)
        if key in stored or header.from_slicer:
            listed[key] = replace(
                stored.get(key, Segment(path, *key)),
                name=declared.name if number is None else None,
                number=number,
                color=declared.color,
                terminology=declared.terminology,
                declared=True,
            )
    return (*listed.values(), *(segment for key, segment in stored.items() if key not in listed))


def _by_value(runs: Runs) -> dict[int, Runs]:
    if not len(runs):
        return {}
    order = np.argsort(runs.values, kind="stable")
    values = runs.values[order]
    firsts = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))
    if len(firsts) > limits.SEGMENTS:
        raise TooLargeError(f"It holds {len(firsts):,} different values; the limit is {limits.SEGMENTS:,}.")
    return {int(values[first]): runs.where(chosen) for first, chosen in zip(firsts, np.split(order, firsts[1:]))}


def _measured(segment: Segment, runs: Runs) -> Segment:
    i, j, k = runs.first_voxels
    weights = runs.lengths / runs.count
    pieces, islands, body = find_islands(runs)
    box = runs.box()
    return replace(
        segment,
        voxel=as_index((i[0], j[0], k[0])),
        box=box,
        centre=as_point((weights @ (i + (runs.lengths - 1) / 2), weights @ j, weights @ k)),
        pieces=pieces,
        islands=islands,
        body=body.box() if islands else None,
        surrounds=not any(box[0]) and box[1] == tuple(size - 1 for size in runs.shape) and holds_the_edges(runs),
    )


def holds_the_edges(runs: Runs) -> bool:
    ends = [(0, size - 1) for size in runs.shape]
    edges = [np.ix_(*ends[:axis], range(size), *ends[axis + 1 :]) for axis, size in enumerate(runs.shape)]
    positions = np.concatenate([np.ravel_multi_index(own, runs.shape, order="F").ravel() for own in edges])
    return bool(np.count_nonzero(runs.values_at(positions)) >= _OF_THE_EDGES * len(positions))


def beyond(runs: Runs, grid: Grid, image: Grid) -> Spot | None:
    """The voxels whose centres lie outside the image."""
    to_image = grid.to_voxels_of(image)
    i, j, k = runs.first_voxels
    # Along each run, the steps from `enter` up to `leave` are inside.
    enter, leave = np.zeros(len(runs)), runs.lengths.astype(float)
    for (step, per_j, per_k, offset), size in zip(to_image, image.shape):
        start = step * i + per_j * j + per_k * k + offset
        if abs(step) < 1e-9:
            leave[(start < -0.5) | (start > size - 0.5)] = 0
        else:
            ends = (-0.5 - start) / step, (size - 0.5 - start) / step
            enter = np.maximum(enter, np.ceil(np.minimum(*ends)))
            leave = np.minimum(leave, np.floor(np.maximum(*ends)) + 1)
    inside = np.clip(leave - enter, 0, None).astype(np.int64)
    cut = np.flatnonzero(inside < runs.lengths)
    if not len(cut):
        return None
    run = cut[0]
    along = leave[run] if inside[run] and enter[run] == 0 else 0
    return Spot(runs.count - int(inside.sum()), as_index((i[run] + along, j[run], k[run])))
