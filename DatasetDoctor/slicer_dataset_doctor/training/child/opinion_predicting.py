"""What a network takes each voxel of a scan to be."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch.nn.functional import max_pool3d, pad

from .opinion_job import RIVALS, STRIDE
from .opinion_network import Network

_AT_ONCE = 8192
_SURELY_BACKGROUND = 0.998


def predict(network: Network, image: Any, patch: list[int], device: Any) -> dict[str, Any]:
    """The likeliest classes at each voxel, with their chances."""
    shape = image.shape[1:]
    room = [max(size + -size % STRIDE, least) for size, least in zip(shape, patch)]
    before = [(whole - size) // 2 for whole, size in zip(room, shape)]
    margins = [own for whole, size, first in zip(room, shape, before) for own in (whole - size - first, first)]
    axes = ((torch.arange(whole) - first + 0.5) * 2 / size - 1 for whole, size, first in zip(room, shape, before))
    places = torch.stack(torch.meshgrid(*axes, indexing="ij"))[None]
    network.eval()
    with torch.no_grad():
        padded = pad(torch.from_numpy(np.array(image, np.float32))[None], margins[::-1], mode="replicate")
        seen = network.look(padded.to(device), places.to(device))

        def chances_at(voxels: Any) -> Any:
            return network.scores(seen, pad(voxels + torch.tensor(before), (1, 0)).to(device)).softmax(1)

        # Most of a scan is plainly background, which every second voxel shows.
        sparse = torch.ones([(size + 1) // 2 for size in shape])
        background = torch.cat([chances_at(2 * own)[:, 0].cpu() for own in sparse.nonzero().split(_AT_ONCE)])
        doubtful = max_pool3d((background < _SURELY_BACKGROUND).float().view(1, *sparse.shape), 3, 1, 1)[0].bool()
        doubtful = doubtful.numpy()[np.ix_(*(np.arange(size) // 2 for size in shape))]
        classes, chances = np.zeros((RIVALS, *shape), np.uint16), np.zeros((RIVALS, *shape), np.float16)
        chances[0] = 1
        for voxels in torch.from_numpy(np.argwhere(doubtful)).split(_AT_ONCE) if doubtful.any() else ():
            found = chances_at(voxels)
            best = found.topk(min(RIVALS, found.shape[1]))
            at = (slice(best.indices.shape[1]), *voxels.numpy().T)
            classes[at], chances[at] = best.indices.cpu().numpy().T, best.values.cpu().numpy().T
    if not np.isfinite(chances).all():
        raise FloatingPointError("The network's answers are not finite.")
    return {"classes": classes, "chances": np.round(chances * 1024) / 1024}  # which packs far better
