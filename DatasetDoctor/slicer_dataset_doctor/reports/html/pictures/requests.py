"""What goes to a worker, and what comes back."""

from dataclasses import dataclass

from ....model.facts import CaseFacts
from ....model.grid import Index
from ....model.labels import SegmentKey
from ....model.mark import Mark
from ..colors import Color

SLICE_PIXELS = 384


@dataclass(frozen=True)
class Subject:
    """What three slices are to show: a fault of a file or, with nothing set, just the case."""

    file: str | None = None
    voxel: Index | None = None
    mark: Mark | None = None


@dataclass(frozen=True)
class PictureRequest:
    case: CaseFacts
    subjects: tuple[Subject, ...]
    colors: dict[SegmentKey, Color]
    ct: bool
    thumbnail_pixels: int


@dataclass(frozen=True)
class Slice:
    """Lengths and places are in pixels."""

    view: str
    sides: str  # left, right, top, bottom; empty where the file does not say
    scan: str  # data URLs
    paint: str
    ring: tuple[float, float, float] | None  # x, y, radius
    boxes: tuple[str, ...]  # as polygon points: the image's, then the other file's
    ruler: tuple[float, str] | None
    misses_scan: bool


@dataclass(frozen=True)
class Strip:
    """Three slices through one point."""

    case: str
    slices: tuple[Slice, ...] = ()
    caption: str = ""
    colors: frozenset[Color] = frozenset()  # those that are seen
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CasePictures:
    thumbnail: str | None = None
    sides: str = ""
    strips: tuple[Strip, ...] = ()  # one for each subject
    notes: tuple[str, ...] = ()
