"""What a structure's shape says about the hand that drew it. Whether it is a fault is for the rules to say."""

from dataclasses import dataclass
from enum import Enum

from .grid import Index
from .labels import SegmentKey


class SlipKind(Enum):
    SPARSE = "sparse"  # single slices are drawn, with empty ones between them
    GAP = "gap"  # it stops bluntly, and goes on alike a few slices further
    OUTLINE = "outline"  # a thin ring on some slices, and solid beside them
    OUTLINES = "outlines"  # a line one voxel wide on every slice
    HOLLOW = "hollow"  # a thin wall, as some organs have
    BOX = "box"


SKIPPED = SlipKind.SPARSE, SlipKind.GAP
UNFILLED = SlipKind.OUTLINE, SlipKind.OUTLINES, SlipKind.HOLLOW


@dataclass(frozen=True)
class Slip:
    kind: SlipKind
    segment: SegmentKey
    axis: int
    slices: tuple[int, ...]  # those that are empty, unfilled or rectangular
    count: int  # the voxels that are missing, or the box's
    voxel: Index  # one of them
