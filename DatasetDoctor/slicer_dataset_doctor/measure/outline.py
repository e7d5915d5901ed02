"""Small patches of a label's surface, spread over its segments. They are found on the runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.grid import Array
from ..model.runs import Runs

_AXES = np.eye(3, dtype=np.int64)
_BESIDE = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])  # the faces of a patch, across its direction
_SLOPE = np.array([0, -1, 1, -2, 2])  # how far the surface may rise or fall from one face to the next
_FEWEST_VOXELS = 20


@dataclass(frozen=True)
class Outline:
    """In the label's own voxels. Any first few patches are a fair sample of all."""

    faces: Array  # [patch, face, axis]: the middle of each, between a voxel inside and one outside
    outwards: Array  # [patch, axis]
    segments: Array  # [patch]: a number for each segment

    def __len__(self) -> int:
        return len(self.faces)

    def first(self, count: int) -> Outline:
        return Outline(self.faces[:count], self.outwards[:count], self.segments[:count])

    @classmethod
    def of_all(cls, labels: Sequence[tuple[Outline, Array]], patches: int) -> Outline:
        """Each with the affine that takes it to their common voxels."""
        faces = np.concatenate([own.faces @ to[:3, :3].T + to[:3, 3] for own, to in labels])
        outwards = np.concatenate([own.outwards @ to[:3, :3].T for own, to in labels])
        segments = np.concatenate([own.segments * len(labels) + n for n, (own, _) in enumerate(labels)])
        chosen = np.random.default_rng(0).permutation(len(faces))[:patches]
        return cls(faces[chosen], (outwards / np.abs(outwards).max(axis=1, keepdims=True))[chosen], segments[chosen])


def outline_of(layers: Sequence[Runs], patches: int) -> Outline:
    """Of the layers of one grid. Where the label's array ends, it has no surface."""
    chance = np.random.default_rng(0)
    layers = [runs for runs in layers if runs.count >= _FEWEST_VOXELS]
    shares = np.sqrt([runs.count for runs in layers])
    found = [_patches(runs, 1 + int(2 * patches * share / shares.sum()), chance) for runs, share in zip(layers, shares)]
    if not found:
        return Outline(np.zeros((0, len(_BESIDE), 3)), np.zeros((0, 3)), np.zeros(0, int))
    faces, outwards, values = (np.concatenate(arrays) for arrays in zip(*found))
    segments = values * len(found) + np.repeat(np.arange(len(found)), [len(own[0]) for own in found])
    # A patch that was hit twice would count as more evidence than it is.
    _, distinct = np.unique(np.round(2 * faces[:, 0]).astype(np.int64) @ (1, 1 << 20, 1 << 40), return_index=True)
    chosen = chance.permutation(distinct)[:patches]
    return Outline(faces[chosen], outwards[chosen], np.unique(segments[chosen], return_inverse=True)[1])


def _patches(runs: Runs, count: int, chance: np.random.Generator) -> tuple[Array, Array, Array]:
    # By runs, not by voxels, so that a large organ does not crowd out the small ones.
    run = chance.integers(len(runs), size=count)
    start = np.column_stack(np.unravel_index(runs.starts[run] + chance.integers(runs.lengths[run]), runs.shape, "F"))
    values, axis = runs.values[run], np.arange(count) % 3
    outwards = _AXES[axis] * np.where(np.arange(count) % 2, 1, -1)[:, None]

    def inside(voxels: Array) -> Array:
        flat = voxels @ (1, runs.shape[0], runs.shape[0] * runs.shape[1])
        own = values == runs.values_at(flat.ravel()).reshape(flat.shape).T
        return own.T & ((voxels >= 0) & (voxels < runs.shape)).all(axis=-1)

    # Halving the way from a voxel inside to the array's end finds a place where the segment ends.
    room = np.where(outwards > 0, np.subtract(runs.shape, start), np.where(outwards < 0, start + 1, 0)).sum(axis=1)
    near, far = np.zeros(count, np.int64), room
    while (far - near > 1).any():
        middle = (near + far) // 2
        within = inside(start + outwards * middle[:, None])
        near, far = np.where(within, middle, near), np.where(within, far, middle)
    last = (start + outwards * near[:, None])[:, None]
    beside = last + _BESIDE[:, :1] * _AXES[(axis + 1) % 3][:, None] + _BESIDE[:, 1:] * _AXES[(axis + 2) % 3][:, None]
    tried = beside[:, :, None] + _SLOPE[:, None] * outwards[:, None, None]
    ends: Array = inside(tried) & ~inside(tried + outwards[:, None, None])
    voxels = np.where(
        ends.any(axis=2, keepdims=True), beside + _SLOPE[ends.argmax(axis=2), None] * outwards[:, None], last
    )
    kept = far < room
    return (voxels + outwards[:, None] / 2)[kept], outwards[kept], values[kept].astype(np.int64)
