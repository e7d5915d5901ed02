"""Random patches of the prepared scans, turned and stretched, with the voxels that a step learns from."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import grid_sample

from .opinion_job import IGNORED, Recipe, sample_file

_BATCH = 2
_ASKED_SHARE = 1 / 16
_ON_A_STRUCTURE = 0.7
_TURN, _STRETCH, _JITTER = 0.065, 0.07, 0.05


class Batch(NamedTuple):
    image: Any
    places: Any  # from -1 to 1 across the scan
    voxels: Any  # rows of sample, k, j and i
    classes: Any  # at those
    undrawn: Any  # [sample, class]: what its background may hold
    favour: Any  # how much more likely a voxel of each class was to be chosen


class Patches:
    def __init__(self, folder: Path, scans: list[str], recipe: Recipe, chance: np.random.Generator) -> None:
        self._folder, self._scans, self._recipe, self._chance = folder, scans, recipe, chance
        axes = (torch.arange(size) - (size - 1) / 2 for size in recipe.patch)
        self._offsets = torch.stack(torch.meshgrid(*axes, indexing="ij"), -1)

    def batch(self) -> Batch:
        images, places, labels, undrawn = (torch.stack(own) for own in zip(*(self._patch() for _ in range(_BATCH))))
        shifted = labels.numpy().ravel() - IGNORED
        # Small structures would hardly be met among evenly chosen voxels.
        favour = np.maximum(np.bincount(shifted, minlength=self._recipe.classes + 1), 30) ** -0.5
        favour[0] = 0
        running, count = np.cumsum(favour[shifted]), round(len(shifted) * _ASKED_SHARE)
        chosen = running.searchsorted((np.arange(count) + self._chance.random(count)) * running[-1] / count)
        chosen = chosen[shifted[chosen] > 0]
        voxels = np.stack(np.unravel_index(chosen, labels.shape), 1)
        classes = torch.from_numpy(shifted[chosen] + IGNORED)
        return Batch(images, places, torch.from_numpy(voxels), classes, undrawn, _floats(favour[1:]))

    def _patch(self) -> tuple[Any, Any, Any, Any]:
        chance = self._chance
        scan = self._scans[chance.integers(len(self._scans))]
        image, label = (np.load(sample_file(self._folder, scan, own), mmap_mode="r") for own in ("image", "label"))
        spots, shape, patch = (
            np.load(sample_file(self._folder, scan, "spots")),
            np.array(label.shape),
            self._recipe.patch,
        )
        centre = chance.random(3) * shape
        if len(spots) and chance.random() < _ON_A_STRUCTURE:
            centre = chance.choice(chance.choice(spots)) + chance.uniform(-0.25, 0.25, 3) * patch
        half = np.minimum(patch, shape) / 2
        centre = np.clip(centre, half - 0.5, shape - half - 0.5) + chance.uniform(-2, 2, 3)
        turn = chance.normal(0, _TURN, (3, 3))
        warp = np.diag(chance.normal(1, _STRETCH, 3)) + turn - turn.T
        where = self._offsets @ _floats(warp.T) + _floats(centre + 0.5)

        reach = np.abs(warp) @ patch / 2 + 2
        low = np.clip(centre - reach, 0, shape - 1).astype(int)
        high = np.clip(centre + reach, low + 1, shape).astype(int)
        box = tuple(map(slice, low, high))
        within = ((where - _floats(low)) * _floats(2 / (high - low)) - 1).flip(-1)[None]
        seen = grid_sample(_floats(image[(..., *box)])[None], within, padding_mode="border", align_corners=False)
        drawn = grid_sample(_floats(label[box])[None, None] - IGNORED, within, mode="nearest", align_corners=False)
        seen = seen[0] * float(chance.lognormal(0, 0.1)) + float(chance.normal(0, 0.1))
        places = where * _floats(2 / shape) + _floats(chance.normal(-1, _JITTER, 3))
        undrawn = np.isin(range(self._recipe.classes), np.load(sample_file(self._folder, scan, "undrawn")))
        return seen, places.permute(3, 0, 1, 2), drawn[0, 0].long() + IGNORED, torch.from_numpy(undrawn)


def _floats(values: Any) -> Any:
    return torch.from_numpy(np.array(values, np.float32))
