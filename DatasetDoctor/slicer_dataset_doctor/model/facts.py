"""What one pass over a case's voxels leaves behind. Rules see nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from .alignment import Alignment
from .dataset import Case, Dataset, Split
from .fit import Fit
from .grid import Grid, Index, Point
from .header import Flaw, Header
from .labels import SegmentKey
from .slip import Slip

THUMBNAIL_SIDE = 12


@dataclass(frozen=True)
class Spot:
    """Some voxels of a file: how many, and one of them."""

    count: int
    voxel: Index


class Placement(Enum):
    """Where a file's grid came from."""

    OWN = "own"
    PARTNER = "partner"  # the header is broken or says two things, and the case's other file settles it
    UNDECIDED = "undecided"  # the header says two things
    UNKNOWN = "unknown"


class Reading(Enum):
    """Of a header that can be read in several ways."""

    AS_STATED = "as-stated"
    BY_VOXELS = "by-voxels"  # they showed another grid than the header's, and that is the file's `grid`
    OPEN = "open"


@dataclass(frozen=True, kw_only=True)
class FileFacts:
    path: str
    header: Header
    grid: Grid
    placement: Placement = Placement.UNKNOWN
    alignment: Alignment | None = None  # against the case's first image; None where that cannot be told
    reading: Reading = Reading.AS_STATED
    checksum: str  # of the stored bytes
    digest: str  # of the voxel values, whatever their format and type

    @property
    def placed(self) -> bool:
        return self.placement is not Placement.UNKNOWN

    @property
    def stated_grid(self) -> Grid:
        return self.header.grid if self.reading is Reading.BY_VOXELS else self.grid


@dataclass(frozen=True)
class Intensities:
    """One channel's finite values. The percentiles come from a sample."""

    minimum: float
    maximum: float
    low: float  # 0.5%
    median: float
    high: float  # 99.5%
    non_finite: int
    quantiles: tuple[float, ...] = ()  # the middles of equal shares of the voxels

    def share(self, low: float, high: float) -> float:
        """Of the voxels, those from `low` to `high`."""
        return sum(low <= value <= high for value in self.quantiles) / max(1, len(self.quantiles))

    def fill_values(self, fill: float | None) -> tuple[float, float]:
        """What NaN and -inf become, and what +inf becomes."""
        return (self.minimum, self.maximum) if fill is None else (fill, fill)


@dataclass(frozen=True, kw_only=True)
class ImageFacts(FileFacts):
    channels: tuple[Intensities, ...]
    non_finite: Spot | None
    nan_count: int
    mask_like: bool
    thumbnail: bytes = b""  # the ranks, 0 to 255, of a cube of evenly spread voxels, indexed [R, A, S]


@dataclass(frozen=True)
class Island:
    """A small piece of a structure, apart from the rest."""

    count: int
    voxel: Index
    box: tuple[Index, Index]
    distance: float  # in voxels


@dataclass(frozen=True)
class Segment:
    """One structure of a label file: all voxels of one value in one layer."""

    file: str
    layer: int
    value: int
    count: int = 0
    voxel: Index | None = None
    box: tuple[Index, Index] | None = None  # inclusive
    name: str | None = None
    number: int | None = None  # the N of a default name Segment_N
    color: Point | None = None
    terminology: str | None = None
    declared: bool = False  # the file's header lists it
    centre: Point = (0.0, 0.0, 0.0)  # in voxels
    pieces: int = 0
    islands: tuple[Island, ...] = ()
    body: tuple[Index, Index] | None = None  # the box without the islands
    surrounds: bool = False  # it holds the twelve edges of the array, as a background does

    @property
    def key(self) -> SegmentKey:
        return self.file, self.layer, self.value

    @property
    def spot(self) -> Spot | None:
        return Spot(self.count, self.voxel) if self.voxel else None

    @property
    def title(self) -> str:
        if self.name:
            return f'"{self.name}"'
        return f"value {self.value}" if self.number is None else f"Segment_{self.number}"


@dataclass(frozen=True)
class Fractions:
    spot: Spot
    examples: tuple[float, ...]
    near_whole: bool  # a few values, each close to an integer of its own
    changed: int  # voxels that the repair sets, blends that landed on an integer included
    rings: bool = False  # overshoots, as after cubic interpolation; then its classes are unknown
    levels: bool = False  # each fills a region, as classes do that were scaled; its whole numbers are then a guess
    scale: float | None = None  # the factor that gives those numbers, if one does


@dataclass(frozen=True)
class Resampled:
    foreground: int  # on the image's grid
    changed: int  # the voxels that differ from its own by index or, for another shape, all of its own


@dataclass(frozen=True, kw_only=True)
class LabelFacts(FileFacts):
    segments: tuple[Segment, ...]  # as they will be once non-finite and fractional voxels are settled
    non_finite: Spot | None
    non_finite_touches: bool
    slips: tuple[Slip, ...] = ()
    flaws: tuple[Flaw, ...] = ()  # of the structures that are kept
    not_kept: tuple[Segment, ...] = ()  # by --keep; nothing else here knows of them
    fractions: Fractions | None
    scan_like: bool
    outside: Spot | None = None  # foreground beyond the image
    likely_grid: Grid | None = None  # where it fits better than by its header, though not beyond doubt
    rival_score: float = 0.0  # of the fit there, if its header says something
    resampled: Resampled | None = None  # where only that can bring it to the image's grid

    @property
    def all_segments(self) -> tuple[Segment, ...]:
        return self.segments + self.not_kept

    @property
    def foreground(self) -> int:
        return sum(segment.count for segment in self.segments)

    @property
    def has_scaled_classes(self) -> bool:
        return bool(self.fractions and self.fractions.levels)


@dataclass(frozen=True)
class Overlap:
    """The voxels that exactly these structures share. The spot is on the grid of `file`."""

    segments: tuple[SegmentKey, ...]
    file: str
    spot: Spot


@dataclass(frozen=True)
class Appearance:
    """The image under one structure, in ranks from 0 to 1."""

    segment: SegmentKey
    brightness: float
    spread: float
    edge: float  # the step across its outline


class Failure(Enum):
    MISSING = "missing"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too-large"
    WARPED = "warped"
    NO_SCAN = "no-scan"  # contours whose scan is absent or unreadable


@dataclass(frozen=True)
class FailedFile:
    path: str
    failure: Failure
    reason: str
    ras: Point | None = None  # where a slice is missing


@dataclass(frozen=True)
class CaseFacts:
    entry: Case  # as the dataset lists it
    images: tuple[ImageFacts, ...] = ()
    labels: tuple[LabelFacts, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    failed: tuple[FailedFile, ...] = ()
    appearances: tuple[Appearance, ...] = ()
    fit: Fit | None = None  # of the labels on the first image; None where it cannot be told
    numbers_offset: int = 0  # by how much the labels' numbers run ahead of the scans', where that may have mispaired it

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def image_paths(self) -> tuple[str, ...]:
        """These and the other paths include the files that could not be read."""
        return self.entry.images

    @property
    def label_paths(self) -> tuple[str, ...]:
        return self.entry.labels

    @property
    def paths(self) -> tuple[str, ...]:
        return self.entry.files

    @property
    def paired(self) -> bool:
        return bool(self.entry.images and self.entry.labels)

    @property
    def ambiguous(self) -> bool:
        return self.entry.ambiguous

    @property
    def has_rival_labels(self) -> bool:
        """Whether its labels are candidates for one place, rather than a mask for each structure."""
        return self.ambiguous and len(self.label_paths) > 1 and not self.entry.mask_names

    @property
    def has_rival_images(self) -> bool:
        """Whether its images may be candidates for one place, rather than channels."""
        return self.ambiguous and len(self.image_paths) > 1

    @property
    def split(self) -> Split:
        return self.entry.split

    @property
    def files(self) -> tuple[FileFacts, ...]:
        return (*self.images, *self.labels)

    @property
    def channels(self) -> int:
        return sum(image.header.channels for image in self.images)

    @cached_property
    def swapped(self) -> bool:
        """Whether a label holds a scan. Rules about label values then have nothing to add."""
        image_is_mask = any(image.mask_like for image in self.images)
        return any(
            label.scan_like
            or any(label.checksum == image.checksum for image in self.images)
            or (image_is_mask and label.fractions and label.fractions.spot.count * 2 > label.grid.voxels)
            for label in self.labels
        )

    @property
    def label_maps(self) -> tuple[LabelFacts, ...]:
        return () if self.swapped else self.labels

    @property
    def grid(self) -> Grid | None:
        """The grid that training sees, where that is known."""
        first = next(iter(self.files), None)
        return first.grid if first and first.placed and first.header.dimensions >= 3 else None

    def file(self, path: str) -> FileFacts | None:
        return next((file for file in self.files if file.path == path), None)

    def segments(self) -> Iterator[tuple[LabelFacts, Segment]]:
        return ((label, segment) for label in self.label_maps for segment in label.segments)


@dataclass(frozen=True)
class DatasetFacts:
    dataset: Dataset
    cases: tuple[CaseFacts, ...]
    before_fixes: tuple[CaseFacts, ...] = ()  # of the cases that were fixed in a viewer

    @cached_property
    def by_id(self) -> dict[str, CaseFacts]:
        return {case.id: case for case in self.cases}

    @property
    def has_images(self) -> bool:
        return any(case.image_paths for case in self.cases)

    @property
    def has_labels(self) -> bool:
        return any(case.label_paths for case in self.cases)

    @cached_property
    def memo(self) -> dict[str, Any]:
        """What several rules need and one has worked out, under the name of its module."""
        return {}

    @cached_property
    def labelled(self) -> tuple[CaseFacts, ...]:
        """The cases whose labels count. Among pairs, a label without an image may be foreign."""
        has_pairs = any(case.paired for case in self.cases)
        return tuple(case for case in self.cases if case.label_maps and (case.image_paths or not has_pairs))

    @property
    def unfixed(self) -> tuple[CaseFacts, ...]:
        """The labelled cases before any fix, which must not change what a value means in the next case."""
        before = {case.id: case for case in self.before_fixes}
        return tuple(before.get(case.id, case) for case in self.labelled)
