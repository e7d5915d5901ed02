"""How one grid relates to another. Each kind of difference has its own cure."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from .grid import Grid, Index, as_index

# In voxels, at the corners. Correct real pairs differ by up to 3e-6 in direction: 0.003 over 512 voxels.
SAME_WITHIN = 0.01
ROUNDING_WITHIN = 0.1


class Alignment(Enum):
    SAME = "same"
    ROUNDING = "rounding"
    CROP = "crop"
    AXIS_ORDER = "axis-order"
    LOST_HEADER = "lost-header"
    SHIFT = "shift"
    RESOLUTION = "resolution"
    ELSEWHERE = "elsewhere"


EQUAL = frozenset({Alignment.SAME, Alignment.ROUNDING})
EXACT = EQUAL | {Alignment.CROP, Alignment.AXIS_ORDER}


@dataclass(frozen=True)
class VoxelMap:
    """A voxel-for-voxel map: target index t is `signs[t] * source[axes[t]] + offset[t]`."""

    axes: Index
    signs: Index
    offset: Index
    error: float

    @property
    def keeps_axes(self) -> bool:
        return self.axes == (0, 1, 2) and self.signs == (1, 1, 1)


def voxel_map(source: Grid, target: Grid) -> VoxelMap | None:
    """The map between two grids whose voxel centres coincide, if they do."""
    exact = source.to_voxels_of(target)
    whole = np.round(exact)
    turn = np.abs(whole[:3, :3])
    if (turn.sum(axis=0) != 1).any() or (turn.sum(axis=1) != 1).any():
        return None
    error = float(np.abs((exact - whole) @ source.corners).max())
    if error > ROUNDING_WITHIN:
        return None
    return VoxelMap(as_index(turn.argmax(axis=1)), as_index(whole[:3, :3].sum(axis=1)), as_index(whole[:3, 3]), error)


def align(source: Grid, target: Grid, *, trusted: bool = False) -> Alignment:
    """Classify the difference. A `trusted` source, such as Slicer's own file, cannot have lost its header."""
    found = voxel_map(source, target)
    same_shape = source.shape == target.shape
    if found and found.keeps_axes and same_shape and found.offset == (0, 0, 0):
        return Alignment.SAME if found.error <= SAME_WITHIN else Alignment.ROUNDING
    shared = _shared_box(source, target)
    # Equal shapes in different boxes: the arrays may match although the headers do not.
    suspect = sorted(source.shape) == sorted(target.shape) and not trusted
    if found and shared > 0 and (not suspect or shared > 0.9999):
        return Alignment.CROP if found.keeps_axes else Alignment.AXIS_ORDER
    same_voxels = np.allclose(sorted(source.spacing), sorted(target.spacing), rtol=1e-3)
    if not trusted and _header_lost(source, target, shared, same_voxels=same_voxels):
        return Alignment.LOST_HEADER
    if shared == 0:
        return Alignment.ELSEWHERE
    return Alignment.SHIFT if same_voxels else Alignment.RESOLUTION


def looks_blank(grid: Grid) -> bool:
    """Whether the affine is what a writer puts in when it is given none."""
    return bool(np.allclose(np.abs(grid.affine), np.eye(4), atol=1e-6))


def says_nothing(source: Grid, target: Grid) -> bool:
    """Whether the source's header tells nothing of where it lies in the target: it is a copy, or one is blank."""
    copied = source.shape != target.shape and source.displacement(target) <= ROUNDING_WITHIN
    no_origin = not any(source.origin) and any(target.origin)
    return (
        copied
        or no_origin
        or looks_blank(source) != looks_blank(target)
        or align(source, target) is Alignment.LOST_HEADER
    )


def _header_lost(source: Grid, target: Grid, shared: float, *, same_voxels: bool) -> bool:
    blank = looks_blank(source) != looks_blank(target)
    if source.shape != target.shape:
        return blank and shared < 0.9 and (looks_blank(source) or sorted(source.shape) == sorted(target.shape))
    no_origin = not any(source.origin) and any(target.origin) and shared < 0.9
    return blank or no_origin or not same_voxels or shared < 0.5


def _shared_box(source: Grid, target: Grid) -> float:
    """The share of the source's bounding box that lies in the target."""
    to_target = source.to_voxels_of(target)
    if voxel_map(source, target):
        to_target = np.round(to_target)
    placed = (to_target @ source.outer_corners)[:3]
    low, high = placed.min(axis=1), placed.max(axis=1)
    inside = np.minimum(high, np.array(target.shape) - 0.5) - np.maximum(low, -0.5)
    return float(np.prod(np.clip(inside, 0, None) / (high - low)))
