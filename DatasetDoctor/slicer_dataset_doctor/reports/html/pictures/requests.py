"""What goes to a worker, and what comes back."""

from dataclasses import dataclass, field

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
    classes: dict[SegmentKey, str]
    colors: dict[str, Color]  # of those classes
    ct: bool
    thumbnail_pixels: int
    view_pixels: int  # 0 for a case that gets no three views
    each_structure: bool  # whether those that the three views miss get a slice each


@dataclass(frozen=True)
class Key:
    """What is to be seen in a picture."""

    classes: tuple[str, ...] = ()
    no_class: bool = False
    fault: bool = False
    by_index: bool = False


@dataclass(frozen=True)
class Thumbnail:
    url: str
    sides: str
    key: Key


@dataclass(frozen=True)
class Slice:
    """Lengths and places are in the pixels of a picture of SLICE_PIXELS."""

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
    key: Key = Key()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CasePictures:
    thumbnail: Thumbnail | None = None
    views: Strip | None = None
    elsewhere: dict[str, Thumbnail | None] = field(default_factory=dict)  # the classes that the views miss
    strips: tuple[Strip, ...] = ()  # one for each subject
    notes: tuple[str, ...] = ()
