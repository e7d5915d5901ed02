"""The one measure of how well a label's surface follows its image's edges, wherever the label is laid."""

from itertools import product

import numpy as np

from ..model.grid import Array, Grid, Index, as_index
from .outline import Outline

_DEPTHS = np.array([-1.0, 0, 0, 1]), np.array([-0.5, -0.5, 0.5, 0.5])  # two voxels on either side of a face
_EDGE_MILLIMETRES = 1.5  # finer voxels than this see the blur of an edge, not the edge
_SAMPLES_AT_ONCE = 400_000
_COARSE_PATCHES, _COARSE_SHIFTS, _CLIMBS = 48, 1200, 4
_AROUND = np.array(list(product((-1, 0, 1), repeat=3)))
_AWAY = 3 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1), (1, 1, -1), (-1, -1, -1)])


def steps_in(image: Grid) -> Array:
    return np.maximum(1, np.round(_EDGE_MILLIMETRES / np.array(image.spacing)))


def shifted(placement: Array, shifts: Array) -> Array:
    placements = np.repeat(placement[None], len(shifts), axis=0)
    placements[:, :3, 3] += shifts
    return placements


def by_chance(placement: Array, image: Grid) -> Array:
    """Placements that are near enough to meet the same tissues, and too far to meet the same edges."""
    return shifted(placement, _AWAY * steps_in(image))


def sample_positions(outline: Outline, placements: Array, shape: Index, steps: Array) -> Array:
    """Flat indices by placement, depth, face and patch, and -1 outside. A placement gives the image's voxels."""
    turns = placements[:, :3, :3].astype(np.float32)
    outwards = turns @ outline.outwards.T.astype(np.float32)
    outwards /= np.abs(outwards).max(axis=1, keepdims=True)
    faces = (turns @ outline.faces.T.reshape(3, -1).astype(np.float32)).reshape(len(turns), 3, 1, -1, len(outline))
    depths = (_DEPTHS[0] * steps[:, None] + _DEPTHS[1]).astype(np.float32)
    offsets = depths[:, :, None] * outwards[:, :, None] + placements[:, :3, 3, None, None].astype(np.float32)
    i, j, k = np.rint(faces + offsets[:, :, :, None]).astype(np.int32).swapaxes(0, 1)
    # As unsigned numbers, those below 0 are too large as well.
    inside = (i.view(np.uint32) < shape[0]) & (j.view(np.uint32) < shape[1]) & (k.view(np.uint32) < shape[2])
    return np.where(inside, i + shape[0] * (j + shape[1] * k.astype(np.int64)), -1)


def noise_in(values: Array) -> float:
    """The usual difference between neighbours. Against it, every scale of intensities gives the same scores."""
    differences = np.abs(np.diff(values, axis=1)).ravel()[::7]
    differences = differences[differences > 0]
    return float(np.median(differences)) if len(differences) else 1.0


def scores_of(values: Array, outline: Outline, noise: float) -> Array:
    """One for each placement, from the values at `sample_positions`, which are NaN outside the image."""
    inner, outer = values.reshape(len(values), 2, -1, len(outline)).swapaxes(0, 1)
    step = np.abs(inner.mean(axis=1) - outer.mean(axis=1))
    contrast = step / (step + 2 * inner.std(axis=1) + 2 * outer.std(axis=1) + noise)
    # An organ is of one tissue all round. A label that merely meets some edges is not.
    tissue, members = values[:, 0].mean(axis=1), np.equal.outer(outline.segments, np.unique(outline.segments))
    usual = np.nan_to_num(tissue) @ members / np.maximum(np.isfinite(tissue) @ members.astype(np.float32), 1)
    patches = np.nan_to_num(contrast / (1 + np.abs(tissue - usual @ members.T) / (step + noise)))
    # Every side counts: it is easy to lay one side of any shape along some edge.
    sides = outline.outwards.round() @ (1, 2, 4)
    on_side = np.equal.outer(sides, np.unique(sides))
    return np.exp(np.log(patches @ on_side / on_side.sum(axis=0) + 0.01) @ on_side.mean(axis=0)) - 0.01


class Witness:
    """An image in memory, and the outline of a label to lay on it."""

    def __init__(self, voxels: Array, image: Grid, outline: Outline, likely: Array) -> None:
        """The noise is measured round the `likely` placements."""
        self._voxels, self.image, self._outline, self._steps = voxels.reshape(-1), image, outline, steps_in(image)
        self._noise = noise_in(self._values(outline.first(_COARSE_PATCHES), likely, self._steps))

    def _values(self, outline: Outline, placements: Array, steps: Array) -> Array:
        positions = sample_positions(outline, placements, self.image.shape, steps)
        values = self._voxels[positions].astype(np.float32)
        values[(positions < 0) | np.isinf(values)] = np.nan
        return values

    def scores(self, placements: Array, patches: int | None = None, stride: Array | int = 1) -> Array:
        """A larger `stride` blurs the edges, so that a placement that is as far off still scores."""
        outline, steps = self._outline.first(patches or len(self._outline)), np.maximum(self._steps, stride)
        batches = np.array_split(placements, 1 + len(placements) * outline.faces.size // _SAMPLES_AT_ONCE)
        return np.concatenate([scores_of(self._values(outline, own, steps), outline, self._noise) for own in batches])

    def score(self, placement: Array) -> float:
        return float(self.scores(placement[None])[0])

    def chance(self, placement: Array) -> float:
        return float(np.median(self.scores(by_chance(placement, self.image))))

    def best_neighbour(self, placement: Array, low: Array, high: Array) -> float:
        """The best score one voxel away, among the shifts from `low` to `high`."""
        steps = _AROUND[((low <= _AROUND) & (high >= _AROUND)).all(axis=1) & _AROUND.any(axis=1)]
        return float(self.scores(shifted(placement, steps)).max()) if len(steps) else 0.0

    def best_shift(self, placement: Array, low: Array, high: Array) -> tuple[Index, float]:
        """Among the shifts from `low` to `high`: on a coarse grid first, and then uphill from its best points."""
        stride = np.ones(3, int)
        while np.prod((high - low) // stride + 1) > _COARSE_SHIFTS:
            stride[np.argmax((high - low) // stride)] += 1
        grid = np.array(list(product(*map(range, low + (high - low) % stride // 2, high + 1, stride))))
        coarse = self.scores(shifted(placement, grid), _COARSE_PATCHES, stride)
        starts = [*grid[np.argsort(-coarse)[:_CLIMBS]], np.clip(0, low, high)]
        peaks = np.unique([self._climb(placement, start, stride, low, high) for start in starts], axis=0)
        best = self._climb(placement, peaks[self.scores(shifted(placement, peaks)).argmax()], 1, low, high, None)
        return as_index(best), self.score(shifted(placement, best[None])[0])

    def _climb(
        self, placement: Array, shift: Array, stride: Array | int, low: Array, high: Array, patches: int | None = 96
    ) -> Array:
        for _ in range(20):
            stride = (np.asarray(stride) + 1) // 2
            shifts = np.unique(np.clip(shift + _AROUND * stride, low, high), axis=0)
            best = shifts[self.scores(shifted(placement, shifts), patches, stride).argmax()]
            if (best == shift).all() and (stride == 1).all():
                break
            shift = best
        return shift
