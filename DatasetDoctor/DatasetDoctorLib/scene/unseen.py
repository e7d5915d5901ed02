"""The voxels of a file that its node does not show: Slicer loads NaN and inf as 0, and cuts off a label's fractions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slicer_dataset_doctor.model.alignment import voxel_map
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.loaded import VolumeData

_LARGEST_LABEL = 2**31 - 128  # the last float32 below the end of int32


def as_shown(voxels: Array, *, whole: bool) -> Array:
    if voxels.dtype.kind != "f":
        return voxels
    finite = np.nan_to_num(voxels, nan=0, posinf=0, neginf=0)
    return np.trunc(np.clip(finite, -_LARGEST_LABEL, _LARGEST_LABEL)) if whole else finite


@dataclass(frozen=True)
class Unseen:
    """Where one channel of the node shows something else than is stored."""

    channel: int
    places: Array  # flat indices on the file's grid
    stored: Array
    shown: Array

    @classmethod
    def between(cls, stored: Array, shown: Array, channel: int, first_slice: int = 0) -> list[Unseen]:
        places = np.flatnonzero(stored != shown) if stored is not shown else ()
        if not len(places):
            return []
        return [cls(channel, places + first_slice * stored[0].size, stored.flat[places], shown.flat[places])]


def restored(content: VolumeData, unseen: list[Unseen], grid: Grid) -> VolumeData:
    """With the stored values back, wherever the user has not drawn over them."""
    fit = voxel_map(grid, content.grid) if unseen and grid.usable and grid.shape != content.grid.shape else None
    if not unseen or not (grid.shape == content.grid.shape or (fit and fit.keeps_axes)):
        return content
    channels = [voxels.astype(np.result_type(voxels, unseen[0].stored)) for voxels in content.channels]
    for piece in unseen:
        places = np.array(np.unravel_index(piece.places, grid.shape[::-1]))
        places += np.array(fit.offset[::-1])[:, None] if fit else 0
        inside = ((places >= 0) & (places < np.array(content.grid.shape[::-1])[:, None])).all(axis=0)
        if piece.channel < len(channels):
            voxels, at = channels[piece.channel], tuple(places[:, inside])
            voxels[at] = np.where(voxels[at] == piece.shown[inside], piece.stored[inside], voxels[at])
    return replace(content, channels=channels)
