"""Makes a case's repaired voxels from its recipe."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..measure.image_voxels import FLOAT32_MAX
from ..measure.label_voxels import read_label
from ..model.alignment import voxel_map
from ..model.errors import DatasetDoctorError
from ..model.facts import FileFacts, ImageFacts, Intensities, LabelFacts
from ..model.grid import Array
from ..model.header import Header
from ..model.pieces import islands_at
from ..model.regrid import regrid
from ..model.runs import Runs
from ..model.volume import Source, Volume
from .recipe import Recipe


class SourceChangedError(DatasetDoctorError):
    def __init__(self, path: str) -> None:
        super().__init__(path)

    def __str__(self) -> str:
        return f"{self.args[0]}: it changed while it was being cleaned. Run the command again."


def repaired_channels(source: Source, image: ImageFacts, recipe: Recipe) -> list[Array]:
    with source.open(image.path) as volume:
        channels = volume.load()
        _verify(volume, image)
    repaired = []
    for voxels, intensities in zip(channels, image.channels):
        voxels = _plain_type(_filled(voxels, intensities, recipe.fill), image.header)
        repaired.append(_placed(voxels, image, recipe, smooth=True, fill=intensities.minimum))
    return repaired


def fill_values(intensities: Intensities, fill: float | None) -> tuple[float, float]:
    """What NaN and -inf become, and what +inf becomes."""
    return (intensities.minimum, intensities.maximum) if fill is None else (fill, fill)


def _filled(voxels: Array, intensities: Intensities, fill: float | None) -> Array:
    if intensities.non_finite:
        low, high = fill_values(intensities, fill)
        voxels[voxels > FLOAT32_MAX] = high
        voxels[~(voxels >= -FLOAT32_MAX)] = low
    return voxels


def _plain_type(voxels: Array, header: Header) -> Array:
    """No 64-bit integers, and no wider a type than a scaled file needs."""
    stored = header.dtype
    scaled = voxels.dtype != stored or header.modality is not None  # DICOM is rescaled slice by slice
    if not scaled and not (voxels.dtype.kind in "iu" and voxels.itemsize == 8):
        return voxels
    for dtype in (np.int16, np.int32):
        if np.iinfo(dtype).min <= voxels.min() and voxels.max() <= np.iinfo(dtype).max:
            narrow = voxels.astype(dtype)
            if (narrow == voxels).all():
                return narrow
    return voxels.astype(np.float32 if np.dtype(stored).itemsize <= 2 or stored == "float32" else np.float64)


def repaired_label(source: Source, recipe: Recipe) -> tuple[Array, dict[int, int]]:
    """One label map on the target grid, and the voxels of each of its values."""
    dtype = np.uint8 if max(recipe.names, default=0) < 256 else np.uint16
    rank = np.zeros(max(recipe.names, default=0) + 1, dtype)
    rank[list(recipe.priority)] = np.arange(len(recipe.priority), 0, -1)
    merged: Array | None = None
    for label in recipe.facts.labels:
        for runs in _relabelled(source, label, recipe) if label.foreground else ():
            if len(runs):
                layer = _placed(runs.dense(dtype), label, recipe)
                merged = layer if merged is None else _merge(merged, layer, rank)
    if merged is None:
        merged = np.zeros(recipe.target.shape[::-1], dtype)
    runs = Runs.of(merged)
    counts = {value: int(count) for value, count in enumerate(np.bincount(runs.values, runs.lengths)) if count}
    if not recipe.may_lose_voxels and counts != expected_counts(recipe):
        raise DatasetDoctorError(
            f"Case {recipe.facts.id}: its label would lose voxels that no allowed fix accounts for, so nothing "
            "was written. If the plan was edited, check the classes of its overlapping segments."
        )
    return merged, counts


def expected_counts(recipe: Recipe) -> dict[int, int]:
    """The voxels of each output value, if none is cut off, resampled or lost to another class."""
    counts: Counter[int] = Counter()
    for _, segment in recipe.facts.segments():
        counts[recipe.values.get(segment.key, 0)] += segment.count
    for overlap in recipe.facts.overlaps:
        for value, times in Counter(recipe.values[key] for key in overlap.segments).items():
            counts[value] -= (times - 1) * overlap.spot.count
    return {value: count for value, count in sorted(counts.items()) if value and count}


def _relabelled(source: Source, label: LabelFacts, recipe: Recipe) -> list[Runs]:
    with source.open(label.path) as volume:
        layers = read_label(volume).layers
        _verify(volume, label)
    relabelled = []
    for number, runs in enumerate(layers):
        for mark in recipe.erase:
            for value in (key[2] for key in mark.segments if key[:2] == (label.path, number)):
                islands = islands_at(runs.where(runs.values == value), mark.seeds)
                runs = runs.where(~np.isin(runs.starts, islands.starts))
        stored = np.unique(runs.values)
        table = np.array([recipe.values[label.path, number, int(value)] for value in stored], np.int64)
        relabelled.append(runs.with_values(table[stored.searchsorted(runs.values)]))
    return relabelled


def _merge(merged: Array, layer: Array, rank: Array) -> Array:
    claimed = np.nonzero(layer)
    new, old = layer[claimed], merged[claimed]
    merged[claimed] = np.where(rank[new] > rank[old], new, old)
    return merged


def _placed(voxels: Array, file: FileFacts, recipe: Recipe, *, smooth: bool = False, fill: float = 0) -> Array:
    grid = recipe.grids[file.path]
    if not (recipe.may_resample or voxel_map(grid, recipe.target)):
        raise DatasetDoctorError(f"{file.path}: it would have to be resampled, which no fix in the plan allows.")
    return regrid(voxels, grid, recipe.target, smooth=smooth, fill=fill)


def _verify(volume: Volume, file: FileFacts) -> None:
    if volume.checksum() != file.checksum:
        raise SourceChangedError(file.path)
