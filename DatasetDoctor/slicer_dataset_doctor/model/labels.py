"""Classes: as a table declares them, and as one map for the whole dataset."""

import re
import unicodedata
from collections.abc import Iterable
from colorsys import hsv_to_rgb
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache

from .assumption import Assumption
from .grid import Point, as_point

BACKGROUND = "background"
_DEFAULT_NAME = re.compile(r"Segment[_ ](\d{1,9})(_\d+)*")
_GOLDEN_TURN = 0.618034  # each next hue lies far from all before it
_SIDES = {
    **dict.fromkeys(("left", "l", "lt", "links", "gauche", "sinister", "sinistra"), "left"),
    **dict.fromkeys(("right", "r", "rt", "rechts", "droit", "droite", "dexter", "dextra"), "right"),
}

SegmentKey = tuple[str, int, int]  # file, layer, value


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def folded_name(name: str) -> str:
    """A name without its letter case and separators."""
    return re.sub(r"[\s_\-]+", "", name).casefold() or name


def default_number(name: str) -> int | None:
    """The N of Slicer's default name Segment_N."""
    match = _DEFAULT_NAME.fullmatch(name)
    return int(match[1]) if match else None


def default_name(value: int) -> str:
    return f"Segment_{value}" if value > 0 else f"Segment_0_{-value}"  # Slicer's own Segment_-1 would pass for a name


def name_for_value(value: int) -> str:
    return f"label_{value}"


@lru_cache(4096)  # every case asks about the same names
def side_of(name: str) -> tuple[str, str] | None:
    """ "left" or "right", and the rest of a name that has one side in it."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])\d*|[^\W_][^\WA-Z_]*", name)]
    sides = [word for word in words if word in _SIDES]
    return (_SIDES[sides[0]], " ".join(word for word in words if word != sides[0])) if len(sides) == 1 else None


def as_color(words: Iterable[str], full: int = 1) -> Point | None:
    """From three numbers between 0 and `full`. A colour that is not so is merely left out."""
    try:
        color = as_point(float(word.replace(",", ".")) / full for word in words)
    except ValueError:
        return None
    return color if all(0 <= share <= 1 for share in color) else None


def default_color(value: int) -> Point:
    return hsv_to_rgb((0.3 + (value - 1) * _GOLDEN_TURN) % 1, 0.6, 0.9)


@dataclass(frozen=True)
class LabelClass:
    name: str
    stored: int  # its value in the source's files
    value: int  # its value in a cleaned copy
    color: Point | None = None
    terminology: str | None = None
    ignore: bool = False  # nnU-Net's mark for voxels that nobody labelled


@dataclass(frozen=True)
class Regions:
    """nnU-Net's nested targets, in stored values."""

    members: tuple[tuple[str, tuple[int, ...]], ...]
    class_order: tuple[int, ...] | None


@dataclass(frozen=True)
class LabelTable:
    """Declared classes, without the background."""

    source: str
    classes: tuple[LabelClass, ...]
    regions: Regions | None = None
    assumptions: tuple[Assumption, ...] = ()


class Mismatch(Enum):
    """Why a structure does not simply belong to a class."""

    OTHER_VALUE = "other-value"  # the name is known, the value differs from the dataset's
    FULL_SCALE = "full-scale"  # 255 where the others have 1
    BLENDED = "blended"  # a grey value at the edge of a mask of 255
    UNDECLARED = "undeclared"
    STRAY = "stray"
    NO_SEGMENT = "no-segment"  # a value in a .seg.nrrd that belongs to no segment
    SIMILAR_NAME = "similar-name"
    REPEATED_NAME = "repeated-name"
    UNNAMED = "unnamed"  # among named segments that agree on what its value means
    UNNAMED_UNKNOWN = "unnamed-unknown"  # among named segments that do not


@dataclass(frozen=True)
class Match:
    """The class that a structure takes once any doubt is settled. None is the background."""

    target: str | None
    mismatch: Mismatch | None = None


@dataclass(frozen=True)
class ClassMap:
    source: str = "the values found"
    classes: tuple[LabelClass, ...] = ()
    matches: dict[SegmentKey, Match] = field(default_factory=dict)
    regions: Regions | None = None
    declared: bool = False
    priority: tuple[str, ...] = ()  # where classes overlap, the first wins

    def named(self, name: str | None) -> LabelClass | None:
        return self._by_name.get(name)

    @cached_property
    def _by_name(self) -> dict[str | None, LabelClass]:
        return {entry.name: entry for entry in reversed(self.classes)}

    @cached_property
    def quoted_names(self) -> list[str]:
        return [f'"{entry.name}"' for entry in self.classes]

    @cached_property
    def stored_values(self) -> list[int]:
        """The background's, and then the classes' in rising order."""
        return [0, *sorted(entry.stored for entry in self.classes)]

    @cached_property
    def trained(self) -> list[LabelClass]:
        return [entry for entry in self.classes if not entry.ignore]
