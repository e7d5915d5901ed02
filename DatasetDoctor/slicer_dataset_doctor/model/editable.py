"""A case while edits are applied to it. It is the same for files and for loaded volumes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .alignment import voxel_map
from .errors import DatasetDoctorError
from .facts import CaseFacts, FileFacts, ImageFacts, LabelFacts
from .grid import Array, Grid
from .labels import BACKGROUND, SegmentKey
from .regrid import regrid, regrid_runs
from .runs import Runs


class BlockedError(DatasetDoctorError):
    """The edit would decide something that another finding asks about."""


@dataclass(frozen=True)
class Outcome:
    """What is to become of a case's voxels, as far as the dataset's classes and options settle it."""

    facts: CaseFacts
    classes: dict[SegmentKey, str | None]  # each segment's; None is the background
    names: Mapping[str, str]  # of the classes that the copy has
    values: Mapping[str | None, int]
    priority: tuple[str, ...]  # where classes overlap, the first wins
    fill: float | None
    ignore: int = 0  # the copy's value for what nobody drew, if it has one
    around: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the regions that hold a class, nearest first

    def name_of(self, key: SegmentKey) -> str:
        return self.names.get(self.classes.get(key) or "", BACKGROUND)


class EditableFile:
    """Its voxels are read when an edit first asks for them."""

    def __init__(self, facts: FileFacts, read: Callable[[], list[Array]]) -> None:
        self.path, self.header, self.grid = facts.path, facts.header, facts.grid
        self.read = read
        self.changed = False

    def move_to(self, target: Grid, *, resample: bool = False) -> None:
        """Put the voxels on another grid, each at its place in the patient."""
        if target == self.grid:
            return
        if not (resample or voxel_map(self.grid, target)):
            raise BlockedError(f"{self.path}: it would have to be resampled, which no chosen fix allows.")
        self._regrid(target)
        self.grid = target

    def _regrid(self, target: Grid) -> None:
        raise NotImplementedError


class EditableImage(EditableFile):
    def __init__(self, facts: ImageFacts, read: Callable[[], list[Array]]) -> None:
        super().__init__(facts, read)
        self.facts = facts
        self.has_non_finite = bool(facts.non_finite)

    @cached_property
    def channels(self) -> list[Array]:
        return self.read()

    def _regrid(self, target: Grid) -> None:
        if self.has_non_finite:  # blending would spread them
            raise BlockedError(f"{self.path}: first fix its NaN and infinite voxels.")
        self.channels = [
            regrid(voxels, self.grid, target, smooth=True, fill=intensities.minimum)
            for voxels, intensities in zip(self.channels, self.facts.channels)
        ]


class EditableLabel(EditableFile):
    def __init__(self, facts: LabelFacts, read: Callable[[], list[Array]], read_runs: Callable[[], list[Runs]]) -> None:
        super().__init__(facts, read)
        self.facts, self._read_runs = facts, read_runs
        self.has_non_finite = bool(facts.non_finite)
        self.has_fractions = bool(facts.fractions) or facts.scan_like  # a scan has no segments either
        self.segments_changed = self.in_one_layer = False
        self.cut_off = 0  # voxels that a move left outside

    @property
    def is_whole_numbered(self) -> bool:
        return not (self.has_non_finite or self.has_fractions)

    @cached_property
    def layers(self) -> list[Runs]:
        """As they are once the label is whole-numbered. A run's value and its layer make a segment's key."""
        return self._read_runs()

    @cached_property
    def stored(self) -> list[Array]:
        """Until then, the layers with their fractions and NaN."""
        return self.read()

    def edit_segments(self) -> list[Runs]:
        """The layers, for an edit that changes single segments."""
        if not self.is_whole_numbered:
            raise BlockedError(f"{self.path}: first fix its voxels that are not whole numbers.")
        self.changed = self.segments_changed = True
        return self.layers

    def _regrid(self, target: Grid) -> None:
        before = sum(runs.count for runs in self.layers)
        self.layers = [regrid_runs(runs, self.grid, target) for runs in self.layers]
        self.cut_off += max(0, before - sum(runs.count for runs in self.layers))
        if not self.is_whole_numbered:
            self.stored = [regrid(voxels, self.grid, target) for voxels in self.stored]

    def mapped(self, layer: int, runs: Runs, numbers: Mapping[SegmentKey, int]) -> Array:
        """For each of these runs of one layer, the number of its segment, or 0."""
        values = np.unique(runs.values)
        table = np.array([numbers.get((self.path, layer, int(value)), 0) for value in values], np.int64)
        return table[values.searchsorted(runs.values)]


class EditableCase:
    def __init__(self, outcome: Outcome, images: list[EditableImage], labels: list[EditableLabel]) -> None:
        self.outcome = outcome
        self.images = {image.path: image for image in images}
        self.labels = {label.path: label for label in labels}
        self.files: dict[str, EditableFile] = {**self.images, **self.labels}
        self.reassigned: list[SegmentKey] = []  # the segments that have been given their class
        self.undrawn_classes: list[str] = []
        self.undrawn_slices: list[tuple[int, int]] = []  # axis and number

    @property
    def grid(self) -> Grid:
        """That of the first image, on which training wants every file."""
        return next(iter(self.files.values())).grid

    @property
    def has_ignored_voxels(self) -> bool:
        return bool(self.outcome.ignore and (self.undrawn_classes or self.undrawn_slices))
