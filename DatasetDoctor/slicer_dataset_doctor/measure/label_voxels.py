"""Reads a label into whole-numbered runs. Measuring and repairing both start here, so they cannot disagree."""

from dataclasses import dataclass, replace

import numpy as np
import xxhash

from ..model.facts import Fractions, Spot
from ..model.grid import Array, Grid, Index
from ..model.header import Header
from ..model.loaded import VolumeData
from ..model.runs import Runs, narrowest_type
from ..model.volume import ArrayVolume, Volume
from .blends import settle_fractions
from .one_hot import as_masks

_LARGEST_VALUE = 2.0**62
_SCAN_VALUES = 24  # a scan has more than this; so has many a label, but in long runs
_DECIDE_BY_RUNS = 500_000  # early, so that a scan is never held as runs


@dataclass(frozen=True)
class LabelVoxels:
    layers: tuple[Runs, ...]
    digest: str
    non_finite: Spot | None = None
    non_finite_touches: bool = False
    fractions: Fractions | None = None
    scan_like: bool = False  # then there are no layers
    one_hot: Header | None = None  # takes the place of the file's own


def read_label(volume: Volume) -> LabelVoxels:
    shape = volume.header.grid.shape
    if ready := volume.as_runs():
        return LabelVoxels(tuple(ready), _digest(ready, shape))
    pieces: list[list[Runs]] = [[] for _ in range(volume.header.channels)]
    slabs = volume.slabs()
    held, next_look = 0, _DECIDE_BY_RUNS
    for slab in slabs:
        runs = Runs.of(_comparable(slab.voxels), shape, slab.first_slice)
        pieces[slab.channel].append(runs)
        held += len(runs)
        if held > next_look:
            next_look *= 4
            if not volume.header.from_slicer and _is_scan(runs, slab.voxels.size):
                for _ in slabs:  # damage further on must still show
                    pass
                return LabelVoxels((), volume.checksum(), scan_like=True)
    layers = [Runs.joined(pieces.pop(0)) for _ in range(len(pieces))]
    digest = _digest(layers, shape)
    if not volume.header.from_slicer and _is_scan(layers[0], volume.header.grid.voxels):
        return LabelVoxels((), digest, scan_like=True)
    label = _settled(layers, digest) if layers[0].values.dtype.kind == "f" else LabelVoxels(tuple(layers), digest)
    if (
        volume.header.holds_volumes
        and not (label.fractions or label.non_finite)
        and (masks := as_masks(volume.header, label.layers))
    ):
        return replace(label, one_hot=masks[0], layers=masks[1])
    whole_layers = {segment.layer for segment in volume.header.segments if segment.value is None}
    return replace(
        label,
        layers=tuple(
            runs.with_values(np.ones(len(runs), np.uint8)) if n in whole_layers else runs
            for n, runs in enumerate(label.layers)
        ),
    )


def label_data(volume: Volume, grid: Grid) -> VolumeData:
    """For a viewer, which must number the masks of a one-hot label as the check does."""
    channels = volume.load()
    if volume.header.holds_volumes and (label := read_label(ArrayVolume(volume.header, channels))).one_hot:
        layers = [label.layers[own.layer] for own in label.one_hot.segments]
        segments = tuple(replace(own, layer=number) for number, own in enumerate(label.one_hot.segments))
        return VolumeData(grid, [runs.dense(narrowest_type(runs.values)) for runs in layers], segments, True)
    return VolumeData.of(volume.header, channels, grid)


def _comparable(voxels: Array) -> Array:
    """NaN differs from itself, which would make each such voxel a run."""
    if voxels.dtype.kind == "f" and np.isnan(voxels.max()):
        return np.where(np.isnan(voxels), np.inf, voxels)
    return voxels


def _is_scan(runs: Runs, voxels: int) -> bool:
    if runs.count * 10 < voxels or int(runs.lengths[runs.lengths <= 2].sum()) * 2 < runs.count:
        return False
    if 4 * np.count_nonzero(runs.starts[1:] == runs.stops[:-1]) < len(runs):
        return False  # a scan's runs adjoin; these are a label's, drawn on every other slice across the rows
    ripples = np.abs(runs.values) < 0.1  # cubic resampling spreads them over a label's background
    return bool(ripples.mean() < 0.25) and len(np.unique(np.round(runs.values))) > _SCAN_VALUES


def _digest(layers: list[Runs], shape: Index) -> str:
    digest = xxhash.xxh3_128(repr(shape).encode())
    for runs in layers:
        for array in (runs.starts, runs.lengths, runs.values.astype(np.float64)):
            digest.update(array.data)
        digest.update(b"|")
    return digest.hexdigest()


def _settled(layers: list[Runs], digest: str) -> LabelVoxels:
    broken = [runs.where(~np.isfinite(runs.values)) for runs in layers]
    finite = [runs.where(np.isfinite(runs.values)) for runs in layers]
    settled = [settle_fractions(runs) for runs in finite]
    found = [fractions for _, fractions in settled if fractions]
    return LabelVoxels(
        layers=tuple(
            runs.with_values(np.clip(runs.values, -_LARGEST_VALUE, _LARGEST_VALUE).astype(np.int64))
            for runs, _ in settled
        ),
        digest=digest,
        non_finite=total([runs.spot() for runs in broken]),
        non_finite_touches=any(bad.touches(runs) for bad, runs in zip(broken, finite)),
        fractions=_all_fractions(found) if found else None,
    )


def _all_fractions(found: list[Fractions]) -> Fractions:
    return Fractions(
        Spot(sum(each.spot.count for each in found), found[0].spot.voxel),
        found[0].examples,
        all(each.near_whole for each in found),
        sum(each.changed for each in found),
        any(each.rings for each in found),
        any(each.levels for each in found),
        found[0].scale if len(found) == 1 else None,
    )


def total(spots: list[Spot | None]) -> Spot | None:
    found = [spot for spot in spots if spot]
    return Spot(sum(spot.count for spot in found), found[0].voxel) if found else None
