"""Classes: as a table declares them, and as one map for the whole dataset."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from colorsys import hsv_to_rgb
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, lru_cache

from .assumption import Assumption
from .grid import Point, as_point
from .message import Message, setting
from .shell import command_line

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
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-zß-ÿ])\d*|[^\W_][^\WA-Z_]*", name)]
    sides = [word for word in words if word in _SIDES]
    return (_SIDES[sides[0]], " ".join(word for word in words if word != sides[0])) if len(sides) == 1 else None


def table_setting(option: str, entries: Iterable[tuple[str, int]], *, of: str = "") -> Message:
    """Such as --labels liver=1,spleen=2, ready to paste."""
    return setting(option, command_line(",".join(f"{name}={value}" for name, value in entries)), of=of)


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
    other_names: tuple[str, ...] = ()  # by --same

    def renamed(self, name: Callable[[str], str]) -> LabelClass:
        return replace(self, name=name(self.name), terminology=None, other_names=tuple(map(name, self.other_names)))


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
    zero: str | None = None  # its name for 0, if that is no word for the background
    column: int = 0  # that its values are from, counted from 1
    headed: bool = False  # that column's heading says so
    rivals: tuple[LabelTable, ...] = ()  # the same, read by the other columns that could hold the values

    def renamed(self, name: Callable[[str], str]) -> LabelTable:
        """With nothing else that could hold a name, but for its source."""
        return LabelTable(self.source, tuple(entry.renamed(name) for entry in self.classes), column=self.column)


@dataclass(frozen=True)
class TableClash:
    """Two of a dataset's tables give one value different names."""

    value: int
    tables: tuple[int, int]
    names: tuple[str, str]
    may_join: bool  # they are not of different sides or numbers


class Mismatch(Enum):
    """Why a structure does not simply belong to a class."""

    OTHER_VALUE = "other-value"  # the name is known, the value differs from the dataset's
    FULL_SCALE = "full-scale"  # a mask's one value, such as 255, where the one class has another
    SHIFTED = "shifted"  # as many values as classes, but other ones
    BLENDED = "blended"  # a grey value at the edge of a mask of 255
    UNDECLARED = "undeclared"
    STRAY = "stray"
    NO_SEGMENT = "no-segment"  # a value in a .seg.nrrd that belongs to no segment
    SIMILAR_NAME = "similar-name"
    OTHER_NAME = "other-name"  # it stands where other cases have a class of another name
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
    assumptions: tuple[Assumption, ...] = ()
    # What rules and assumptions have to tell:
    readings: tuple[LabelTable, ...] = ()  # of a table with several columns of numbers, those that remain
    zero: str | None = None  # as in the table
    overruled: tuple[LabelClass, ...] = ()  # the dataset's own table, where --labels was given too
    clashes: tuple[TableClash, ...] = ()
    shift: dict[int, str] = field(default_factory=dict)  # the class of each value, if all files are numbered otherwise
    one_value_each: bool = False  # the classes that were found may be one, scaled from file to file
    apart: tuple[str, ...] = ()  # classes that stand in for usual ones, but look like none of them
    parents: dict[str, str] = field(default_factory=dict)  # by --regions, the class that each nested one lies in
    missed: dict[SegmentKey, str] = field(default_factory=dict)  # what --keep leaves out, with the class it may be
    unused: tuple[tuple[str, bool], ...] = ()  # names of --same that nothing has, and whether they were typed

    def renamed(self, name: Callable[[str], str]) -> ClassMap:
        """With every name replaced. The table's come first, so that they get the same stand-ins without --labels."""
        return replace(
            self,
            overruled=tuple(entry.renamed(name) for entry in self.overruled),
            regions=self.regions
            and replace(self.regions, members=tuple((name(n), v) for n, v in self.regions.members)),
            classes=tuple(entry.renamed(name) for entry in self.classes),
            matches={key: replace(own, target=own.target and name(own.target)) for key, own in self.matches.items()},
            priority=tuple(map(name, self.priority)),
            readings=tuple(table.renamed(name) for table in self.readings),
            zero=self.zero and name(self.zero),
            clashes=tuple(replace(own, names=(name(own.names[0]), name(own.names[1]))) for own in self.clashes),
            shift={value: name(own) for value, own in self.shift.items()},
            apart=tuple(map(name, self.apart)),
            parents={name(inner): name(outer) for inner, outer in self.parents.items()},
            missed={key: name(own) for key, own in self.missed.items()},
            unused=tuple((name(own), typed) for own, typed in self.unused),
        )

    def named(self, name: str | None) -> LabelClass | None:
        return self._by_name.get(name)

    @cached_property
    def _by_name(self) -> dict[str | None, LabelClass]:
        return {entry.name: entry for entry in reversed(self.classes)}

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {name: rank for rank, name in enumerate(self.priority)}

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
