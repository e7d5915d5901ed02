"""Streams an image into a few numbers. Memory does not grow with the volume."""

from collections.abc import Sequence
from math import gcd, inf

import numpy as np
import xxhash

from ..model.facts import Appearance, ImageFacts, Intensities, Spot
from ..model.grid import FLOAT32_MAX, Array, Grid, as_index
from ..model.volume import Slab, Volume
from .label_voxels import total
from .sampling import SegmentVoxels, VoxelSampler

_SAMPLE_SIZE = 50_000
_QUANTILES = 50
_MASK_VALUES = 128
_BLOCK = 1 << 16  # voxels; their float32 copy stays in the processor's cache


class _Channel:
    def __init__(self, grid: Grid, samples: int) -> None:
        self.minimum, self.maximum = inf, -inf
        self.non_finite: Spot | None = None
        self.nan_count = 0
        self.digest = xxhash.xxh3_128(repr(grid.shape).encode())
        self._samples: list[Array] = []
        self._slice = grid.shape[0] * grid.shape[1]
        self._stride = max(1, grid.voxels // samples)
        while gcd(self._stride, self._slice) > 1:  # or the sample would keep to a few columns
            self._stride += 1

    def add(self, slab: Slab) -> None:
        flat = slab.voxels.reshape(-1)
        # As float32, which is what training sees: a scan saved in another type is the same scan.
        for start in range(0, flat.size, _BLOCK):
            self.digest.update(np.ascontiguousarray(flat[start : start + _BLOCK], np.float32).data)
        self._samples.append(flat[-slab.first_slice * self._slice % self._stride :: self._stride].astype(np.float32))
        low, high = float(flat.min()), float(flat.max())
        if not -FLOAT32_MAX <= low <= high <= FLOAT32_MAX:
            seen = flat.astype(np.float32, copy=False)
            finite = np.isfinite(seen)
            k, j, i = np.unravel_index(finite.argmin(), slab.voxels.shape)
            spot = Spot(flat.size - int(finite.sum()), as_index((i, j, k + slab.first_slice)))
            self.non_finite = total([self.non_finite, spot if spot.count else None])
            self.nan_count += int(np.isnan(seen).sum())
            low, high = (float(flat.min(where=finite, initial=inf)), float(flat.max(where=finite, initial=-inf)))
        self.minimum, self.maximum = min(self.minimum, low), max(self.maximum, high)

    def sample(self) -> Array:
        values = np.concatenate(self._samples)
        return np.sort(values[np.isfinite(values)])

    def intensities(self, sample: Array) -> Intensities:
        broken = self.non_finite.count if self.non_finite else 0
        minimum, maximum = (self.minimum, self.maximum) if self.minimum <= self.maximum else (0.0, 0.0)
        low, median, high = (
            float(sample[round(share * (len(sample) - 1))]) if len(sample) else minimum for share in (0.005, 0.5, 0.995)
        )
        middles = ((np.arange(_QUANTILES if len(sample) else 0) + 0.5) * len(sample) / _QUANTILES).astype(np.int64)
        return Intensities(minimum, maximum, low, median, high, broken, tuple(sample[middles].tolist()))


def read_image(
    path: str, volume: Volume, structures: Sequence[SegmentVoxels], wanted: Array
) -> tuple[ImageFacts, tuple[Appearance, ...], Array]:
    """With the first channel's values at the `wanted` positions."""
    sampler = VoxelSampler(volume.header.grid, structures, wanted)
    count = volume.header.channels
    channels = [_Channel(volume.header.grid, max(1000, _SAMPLE_SIZE // count)) for _ in range(count)]
    with np.errstate(over="ignore", invalid="ignore"):  # what float32 cannot hold is counted as infinite
        for slab in volume.slabs():
            channels[slab.channel].add(slab)
            if slab.channel == 0:
                sampler.add(slab)
    samples = [channel.sample() for channel in channels]
    thumbnail, appearances = sampler.results(samples[0])
    return (
        ImageFacts(
            path=path,
            header=volume.header,
            grid=volume.header.grid,
            checksum=volume.checksum(),
            channels=tuple(channel.intensities(sample) for channel, sample in zip(channels, samples)),
            digest=xxhash.xxh3_128_hexdigest(b"".join(channel.digest.digest() for channel in channels)),
            non_finite=total([channel.non_finite for channel in channels]),
            nan_count=sum(channel.nan_count for channel in channels),
            mask_like=_mask_like(samples[0]),
            thumbnail=thumbnail,
        ),
        appearances,
        sampler.wanted_values,
    )


def _mask_like(sample: Array) -> bool:
    """Few whole values, and a background of 0."""
    if not len(sample) or sample[0] != 0 or sample[len(sample) // 4] != 0:
        return False
    values = np.unique(sample)
    return len(values) <= _MASK_VALUES and bool((values == np.round(values)).all())
