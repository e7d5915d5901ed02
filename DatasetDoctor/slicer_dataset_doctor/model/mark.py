"""Which voxels a finding is about."""

from msgspec import Struct, field

from .grid import Index
from .labels import SegmentKey
from .options import Word


class Marked(Word):
    NON_FINITE = "non-finite"
    FRACTIONS = "fractions"
    SEGMENTS = "parts"
    OVERLAPS = "overlaps"
    OUTSIDE = "outside"
    ISLANDS = "islands"
    SKIPPED = "skipped"  # what the segments lack on the slices that they skip
    UNFILLED = "unfilled"


class Mark(Struct, frozen=True, forbid_unknown_fields=True):
    """Which voxels of a finding's file are at fault, for a viewer to paint."""

    what: Marked
    segments: tuple[SegmentKey, ...] = field(default=(), name="parts")
    seeds: tuple[Index, ...] = ()  # one voxel of each island
