"""What a fix does, as data that applies itself. A rule builds one beside its finding.

To add a kind, write its class here. They are applied in the order in which they stand, and a plan stores each
under its `action`, with its fields.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from .editable import EditableCase, Outcome
from .facts import CaseFacts, Overlap
from .grid import FLOAT32_MAX, Grid
from .labels import SegmentKey
from .mark import Mark
from .pieces import islands_at
from .regrid import regrid_runs
from .runs import Runs
from .sections import left_out, unseen_slices
from .slip import UNFILLED, SlipKind
from .wording import counted, listed, sized


class Edit:
    action: ClassVar[str]
    at_export: ClassVar[bool] = False  # it changes no file, but what is written of them
    change: str  # what it did, for the kinds that leave the words to their rule

    def apply(self, case: EditableCase) -> None:
        """Without an override, it changes nothing before the export."""

    def files(self, case: CaseFacts) -> list[str]:
        """The files that it changes. None, if only an export can make it."""
        return [path for path in case.paths if path == getattr(self, "file", None)]

    def done(self, outcome: Outcome) -> str:
        """What it did, for the log."""
        return self.change


@dataclass(frozen=True)
class Relist(Edit):
    """Only the dataset's lists change, and the export writes those afresh."""

    action = "relist"
    change: str = "List written afresh."


@dataclass(frozen=True)
class Renumber(Edit):
    """The classes get the values 1 to N. That takes all cases at once, and so is the export's work."""

    action = "renumber"

    def done(self, outcome: Outcome) -> str:
        values = ((key, outcome.values.get(target)) for key, target in outcome.classes.items())
        moved = (f"{key[2]} to {value} ({outcome.name_of(key)})" for key, value in values if value and value != key[2])
        return f"Renumbered: {listed(dict.fromkeys(moved)) or 'no value of this case'}."


@dataclass(frozen=True)
class Reclass(Edit):
    """One change of the class table, made in the loaded labels of all cases at once."""

    action = "reclass"
    step: int  # counts such changes
    values: tuple[tuple[str, int, int], ...]  # each class's name, old value and new value
    change: str

    def apply(self, case: EditableCase) -> None:
        for path in self.files(case.outcome.facts):
            case.labels[path].edit_segments()

    def files(self, case: CaseFacts) -> list[str]:
        return [label.path for label in case.label_maps]


@dataclass(frozen=True)
class SetGrid(Edit):
    """The header changes, and no voxel."""

    action = "set-grid"
    grids: dict[str, Grid]
    change: str = "Geometry replaced."

    def apply(self, case: EditableCase) -> None:
        for path in self.files(case.outcome.facts):
            case.files[path].grid = Grid(case.files[path].grid.shape, self.grids[path].rows)

    def files(self, case: CaseFacts) -> list[str]:
        return [file.path for file in case.files if file.path in self.grids]


@dataclass(frozen=True)
class Fill(Edit):
    """An image's NaN and infinite voxels."""

    action = "fill"
    file: str

    def apply(self, case: EditableCase) -> None:
        image = case.images[self.file]
        for voxels, intensities in zip(image.channels, image.facts.channels):
            if intensities.non_finite:
                low, high = intensities.fill_values(case.outcome.fill)
                voxels[voxels > FLOAT32_MAX] = high
                voxels[~(voxels >= -FLOAT32_MAX)] = low
        image.has_non_finite = False

    def done(self, outcome: Outcome) -> str:
        values = "the image's finite minimum, or maximum for +inf" if outcome.fill is None else f"{outcome.fill:g}"
        return f"Filled with {values}."


@dataclass(frozen=True)
class Clear(Edit):
    """A label's NaN and infinite voxels become background."""

    action = "clear"
    file: str
    change: str = "NaN and infinite voxels set to background."

    def apply(self, case: EditableCase) -> None:
        case.labels[self.file].has_non_finite = False


@dataclass(frozen=True)
class Round(Edit):
    """A label's fractions take the classes that measuring settled on."""

    action = "round"
    file: str
    change: str = "Fractions replaced by whole numbers."
    segments: tuple[SegmentKey, ...] = ()  # those whose whole number is not their class's

    def apply(self, case: EditableCase) -> None:
        case.labels[self.file].has_fractions = False
        Remap(self.segments).apply(case)


@dataclass(frozen=True)
class Rewrite(Edit):
    """Only the file's form changes. Without a file, it is that of several."""

    action = "rewrite"
    file: str | None
    change: str = "Written again in the form that every reader agrees on."

    def apply(self, case: EditableCase) -> None:
        for path in self.files(case.outcome.facts):
            if case.files[path].header.channels > 1:
                case.labels[path].edit_segments()
                case.labels[path].in_one_layer = True

    def files(self, case: CaseFacts) -> list[str]:
        file = case.file(self.file or "")
        one_volume = file and (
            file.header.channels == 1 or (not file.header.holds_volumes and file.path in case.label_paths)
        )
        return super().files(case) if one_volume else []


@dataclass(frozen=True)
class TakeAsRead(Edit):
    """A label stands as it was read, though that took a threshold or a nearest slice, or lets a region grow."""

    action = "take-as-read"
    file: str
    change: str

    def apply(self, case: EditableCase) -> None:
        """Reading has made the voxels."""


@dataclass(frozen=True)
class FillOutlines(Edit):
    """The background within these segments' unfilled outlines joins them."""

    action = "fill-outlines"
    file: str
    segments: tuple[SegmentKey, ...]

    def apply(self, case: EditableCase) -> None:
        label = case.labels[self.file]
        layers = label.edit_segments()
        labels = {path: (own.header.grid, own.layers) for path, own in case.labels.items()}
        for slip in label.facts.slips:
            if slip.kind in UNFILLED and slip.segment in self.segments:
                layers[slip.segment[1]] = Runs.merged([layers[slip.segment[1]], left_out(slip, labels)])

    def done(self, outcome: Outcome) -> str:
        return f"Outlines of {listed(map(outcome.name_of, self.segments))} filled."


@dataclass(frozen=True)
class Erase(Edit):
    """The marked islands become background."""

    action = "erase"
    erase: Mark

    def apply(self, case: EditableCase) -> None:
        for path, layer, value in self.erase.segments:
            layers = case.labels[path].edit_segments()
            islands = islands_at(layers[layer].where(layers[layer].values == value), self.erase.seeds)
            layers[layer] = layers[layer].where(~np.isin(layers[layer].starts, islands.starts))

    def files(self, case: CaseFacts) -> list[str]:
        return [path for path, _, _ in self.erase.segments if path in case.label_paths]

    def done(self, outcome: Outcome) -> str:
        names = listed(map(outcome.name_of, self.erase.segments))
        return f"{counted(len(self.erase.seeds), 'island')} of {names} erased."


@dataclass(frozen=True)
class Remap(Edit):
    """Segments take their classes: those that the outcome gives them or, with `remap`, others."""

    action = "relabel"
    segments: tuple[SegmentKey, ...] = ()
    remap: tuple[tuple[SegmentKey, str], ...] = ()

    @property
    def keys(self) -> tuple[SegmentKey, ...]:
        return (*self.segments, *dict(self.remap))

    def apply(self, case: EditableCase) -> None:
        for key in (key for key in self.keys if key[0] in case.labels):
            case.labels[key[0]].edit_segments()
            case.reassigned.append(key)

    def files(self, case: CaseFacts) -> list[str]:
        return [path for path, _, _ in self.keys if path in case.label_paths]

    def changes(self, outcome: Outcome) -> list[tuple[str, str]]:
        """Each segment's title, with the class that it takes."""
        segments = (segment for _, segment in outcome.facts.segments() if segment.key in self.keys)
        return [(segment.title, outcome.name_of(segment.key)) for segment in segments]

    def done(self, outcome: Outcome) -> str:
        changes = listed(f"{title} to {name}" for title, name in self.changes(outcome))
        return f"Assigned {changes or 'each segment to its class'}."


@dataclass(frozen=True)
class Relocate(Edit):
    """Files are taken to lie on other grids than their headers say, and from there are put on the image's."""

    action = "relocate"
    grids: dict[str, Grid]
    change: str = "Laid where it fits the image."

    def apply(self, case: EditableCase) -> None:
        SetGrid(self.grids).apply(case)
        for path in self.files(case.outcome.facts):
            case.files[path].move_to(case.grid, resample=True)

    def files(self, case: CaseFacts) -> list[str]:
        return SetGrid(self.grids).files(case)


@dataclass(frozen=True)
class Place(Edit):
    """Pads, cuts or reorders a file to the image's grid, voxel for voxel."""

    action = "place"
    file: str
    change: str = "Put on the image's grid, voxel for voxel."

    def apply(self, case: EditableCase) -> None:
        case.files[self.file].move_to(case.grid)


@dataclass(frozen=True)
class Resample(Edit):
    """One file to the image's grid or, if `grids` gives the image a new one, all files to that."""

    action = "resample"
    file: str
    grids: dict[str, Grid] = field(default_factory=dict)

    def apply(self, case: EditableCase) -> None:
        target = self.grids.get(self.file, case.grid)
        for path in self.files(case.outcome.facts):
            case.files[path].move_to(target, resample=True)

    def files(self, case: CaseFacts) -> list[str]:
        return [file.path for file in case.files] if self.file in self.grids else super().files(case)

    def done(self, outcome: Outcome) -> str:
        own = self.grids.get(self.file)
        return f"Resampled to {sized(own.shape)} voxels." if own else "Resampled to the image's grid."


@dataclass(frozen=True)
class Flatten(Edit):
    """Where segments overlap, the class that comes first keeps the voxel. What is no class is left alone."""

    action = "flatten"
    file: str
    nested: bool = False  # the copy's regions give the outer classes their voxels back

    def apply(self, case: EditableCase) -> None:
        outcome = case.outcome
        grid = case.files[self._overlaps(outcome.facts)[0].file].grid
        places = {name: place for place, name in enumerate(outcome.priority)}
        order = sorted((-places[name], key) for key, name in outcome.classes.items() if name in places)
        ranks = {key: rank for rank, (_, key) in enumerate(order, 1)}
        labels = [case.labels[path] for path in self.files(outcome.facts)]
        layers = [(label, number, runs) for label in labels for number, runs in enumerate(label.edit_segments())]
        claims = [regrid_runs(runs.with_values(own.mapped(n, runs, ranks)), own.grid, grid) for own, n, runs in layers]
        highest = Runs.highest(claims)
        for label, number, runs in layers:
            winners = regrid_runs(highest, grid, label.grid)
            pieces = runs.cut_by(winners)
            own = label.mapped(number, pieces, ranks)
            label.layers[number] = pieces.where((own == 0) | (own >= winners.values_at(pieces.starts)))

    def files(self, case: CaseFacts) -> list[str]:
        return list(dict.fromkeys(key[0] for overlap in self._overlaps(case) for key in overlap.segments))

    def _overlaps(self, case: CaseFacts) -> list[Overlap]:
        """All that were counted on one grid with the file's: with a mask for each structure, those of the case."""
        grids = {own.file for own in case.overlaps if self.file in (own.file, *(key[0] for key in own.segments))}
        return [overlap for overlap in case.overlaps if overlap.file in grids]

    def done(self, outcome: Outcome) -> str:
        if self.nested:
            return "Nested structures written as regions."
        keys = {outcome.classes.get(key): key for overlap in outcome.facts.overlaps for key in overlap.segments}
        names = dict.fromkeys(outcome.name_of(keys[name]) for name in outcome.priority if name in keys)
        return f"Each shared voxel given to the first of {listed(names)} that holds it."


@dataclass(frozen=True)
class Ignore(Edit):
    """Nobody looked for these classes, or at the slices that these segments skip. That is not to be learnt."""

    action = "ignore"
    at_export = True
    classes: tuple[str, ...] = ()
    gaps: tuple[SegmentKey, ...] = ()
    sparse: bool = False  # every structure that is drawn on only every few slices

    def apply(self, case: EditableCase) -> None:
        case.undrawn_classes += self.classes
        case.undrawn_slices += self.slices(case.outcome.facts)

    def slices(self, case: CaseFacts) -> list[tuple[int, int]]:
        """Each one's axis and number, in the case's image."""
        return [
            own
            for label in case.label_maps
            for slip in label.slips
            if (self.sparse and slip.kind is SlipKind.SPARSE)
            or (slip.kind is SlipKind.GAP and slip.segment in self.gaps)
            for own in unseen_slices(slip, label.grid, case.files[0].grid)
        ]

    def done(self, outcome: Outcome) -> str:
        what = listed(outcome.names.get(key, key) for key in self.classes) or "the skipped slices"
        how = "has the ignore label" if outcome.ignore else "is left out of the hand-off's loss"
        return f"What is not known, for want of {what}, {how}."


def edit_kinds() -> list[type[Edit]]:
    return Edit.__subclasses__()
