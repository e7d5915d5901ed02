"""The second opinion's network: a small U-Net at half resolution, which is asked about single voxels.

Training asks about a sample of each patch, so a hundred classes cost little more than two.
"""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai.networks.nets import DynUNet
from torch import nn

_FEATURES = 24


class Network(nn.Module):
    def __init__(self, channels: int, classes: int, filters: list[int]) -> None:
        super().__init__()
        levels = len(filters)
        self.context = DynUNet(
            3,
            channels + 3,
            _FEATURES,
            [3] * levels,
            [2] * levels,
            [2] * (levels - 1),
            filters,
            norm_name="batch",
            act_name="relu",
        )
        self.detail = nn.Linear(27 * channels, _FEATURES)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(_FEATURES, 48), nn.ReLU(), nn.Linear(48, classes))

    def look(self, image: Any, places: Any) -> tuple[Any, Any]:
        """What `scores` needs of a batch. `places` says where in its scan each voxel lies."""
        both = torch.cat([image, places], 1).contiguous(memory_format=torch.channels_last_3d)
        padded = nn.functional.pad(image, [1] * 6, mode="replicate")
        return self.context(both).permute(0, 2, 3, 4, 1).contiguous(), padded.permute(0, 2, 3, 4, 1).contiguous()

    def scores(self, seen: tuple[Any, Any], voxels: Any) -> Any:
        """For each class, at voxels that are rows of sample, k, j and i."""
        features, padded = seen
        lower = torch.cat([voxels[:, :1], voxels[:, 1:] // 2], 1)
        # An odd index lies half way between two cells, unless it is the last.
        between = (voxels[:, 1:] % 2) * (lower[:, 1:] + 1 < voxels.new_tensor(features.shape[1:4]))
        corners = voxels.new_tensor(list(product((0, 1), repeat=3)))
        steps = _steps(features, voxels)
        cells = (lower * steps).sum(1, keepdim=True) + ((between * steps[1:])[:, None] * corners).sum(2)
        context = _rows(features, cells).mean(1)
        steps = _steps(padded, voxels)
        around = (voxels.new_tensor(list(product(range(3), repeat=3))) * steps[1:]).sum(1)
        detail = _rows(padded, (voxels * steps).sum(1, keepdim=True) + around).flatten(1)
        return self.head(context + self.detail(detail))

    def save(self, path: Path) -> None:
        """As plain arrays, since torch's own format can run code."""
        np.savez(path, **{name: own.cpu().numpy() for name, own in self.state_dict().items()})

    def load(self, path: Path) -> None:
        with np.load(path, allow_pickle=False) as arrays:
            self.load_state_dict({name: torch.from_numpy(arrays[name]) for name in arrays.files})


def _steps(volumes: Any, like: Any) -> Any:
    _, depth, height, width, _ = volumes.shape
    return like.new_tensor([depth * height * width, height * width, width, 1])


def _rows(volumes: Any, index: Any) -> Any:
    return volumes.flatten(0, 3).index_select(0, index.flatten()).unflatten(0, index.shape)
