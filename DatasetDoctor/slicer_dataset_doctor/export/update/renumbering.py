"""Keeps a label that a person made in the copy right when the classes get other values."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np

from ...formats.reading import open_volume
from ...formats.writing import geometry_for, write_volume
from ...model.errors import DatasetDoctorError, UnreadableError
from ...model.grid import Array, Grid
from ...model.labels import BACKGROUND, folded_name, name_for_value
from ...model.loaded import VolumeData
from ...model.message import setting
from ...model.options import FileFormat
from ...model.plan import Plan, PlannedClass
from ...model.wording import listed
from .earlier_copy import LoggedClass

_VALUES = 2**16


class Renumbering:
    """From the values of the earlier copy to those of the plan."""

    def __init__(self, earlier: list[LoggedClass], plan: Plan) -> None:
        self._names = {entry.value: entry.name for entry in plan.output_classes} | {0: BACKGROUND}
        self._by_name = {folded_name(own.name): own.new for own in reversed(earlier)}
        self._successors: dict[int, list[int]] = {0: [0]}  # several, where merged classes are parted again
        for own in earlier:
            if own.new and (entry := _successor(own, plan)):
                values = self._successors.setdefault(own.new, [])
                values += [] if entry.value in values else [entry.value]
        # A new class counts too, since its value may have been drawn as something else.
        self._changes = any(self._successors.get(value) != [value] for value in {*self._successors, *self._names})
        self.moves = any(values != [value] for value, values in self._successors.items())

    def counts(self, voxels: dict[int, int]) -> dict[int, int]:
        counted: Counter[int] = Counter()
        for value, count in voxels.items():
            counted[self._new(value)] += count
        return {value: count for value, count in sorted(counted.items()) if value}

    def _new(self, value: int) -> int:
        return self._successors.get(value, [value])[0]

    def rewrite(self, file: Path, to: Path, file_format: FileFormat, *, convert: bool, case: str, sure: bool) -> bool:
        """Write the label with the new values, unless it is right as it is and need not be converted.

        With `sure`, a value whose meaning is in doubt is taken as it comes.
        """
        if not (self._changes or convert):
            return False
        cure = " Nothing was changed. Correct or remove that file"
        cure += ", or give " + setting("take_source", case) + "." if case else "."
        try:
            layers, grid, names = _read(file)
        except (UnreadableError, FileNotFoundError) as error:
            if not (self.moves or convert):  # the check of the copy reports it
                return False
            raise DatasetDoctorError(f"{file}: this label has to be rewritten. {error}" + cure) from error
        tables, moved = [], False
        for number, voxels in enumerate(layers):
            present = np.zeros(_VALUES, bool)
            present[voxels] = True
            stored: list[int] = np.flatnonzero(present).tolist()
            # A segment goes by its name, as everywhere.
            earlier = [self._by_name.get(folded_name(names.get((number, value), "")), value) for value in stored]
            if not sure and (doubt := next(filter(None, map(self._doubt, earlier)), None)):
                agree = "; if that is right, give " + setting("take_copy", case) + "." if case else "."
                raise DatasetDoctorError(f"{file}: {doubt}" + agree + cure)
            tables.append((stored, list(map(self._new, earlier))))
            moved |= tables[-1][1] != earlier
        if not (moved or convert):
            return False
        merged = np.zeros(layers[0].shape, np.uint8 if max(max(new) for _, new in tables) < 256 else np.uint16)
        for voxels, (stored, new) in zip(layers, tables):
            table = np.zeros(_VALUES, merged.dtype)
            table[stored] = new
            layer = table[voxels]
            if ((merged != layer) & (merged != 0) & (layer != 0)).any():
                raise DatasetDoctorError(f"{file}: this label has to be rewritten, but its segments overlap." + cure)
            np.maximum(merged, layer, out=merged)
        to.parent.mkdir(parents=True, exist_ok=True)
        to.unlink(missing_ok=True)
        write_volume(to, merged, geometry_for(grid, file_format), file_format)
        return True

    def _doubt(self, value: int) -> str | None:
        successors = self._successors.get(value, [])
        if len(successors) > 1:
            names = [f'"{self._names[own]}"' for own in successors]
            return f"its value {value} stood for {listed(names)}, which are now apart. All of it would be {names[0]}"
        if not successors and value in self._names:
            return f'its value {value} was no class of the copy, and would now mean "{self._names[value]}"'
        return None


def _successor(earlier: LoggedClass, plan: Plan) -> PlannedClass | None:
    """The key comes first, since a class table can rename a class."""
    unnamed = earlier.old is not None and earlier.name == name_for_value(earlier.old)
    candidates = (
        *(entry for entry in plan.classes if entry.key == (earlier.key or earlier.name)),
        *(entry for entry in plan.classes if entry.name == earlier.name),
        *(entry for entry in plan.classes if folded_name(entry.name) == folded_name(earlier.name)),
        *(entry for entry in plan.classes if unnamed and entry.source_value == earlier.old),
    )
    return next(iter(candidates), None)


def _read(file: Path) -> tuple[list[Array], Grid, dict[tuple[int, int | None], str]]:
    """The layers, their grid, and the name of each layer's values."""
    with open_volume(file) as volume:
        header = volume.header
        if header.holds_volumes or not header.grid.usable:
            raise UnreadableError("It is not one label map on a usable grid.")
        data = VolumeData.of(header, volume.load(), header.grid)
    layers = [voxels.astype(np.uint16) for voxels in data.channels if voxels.min() >= 0 and voxels.max() < _VALUES]
    if len(layers) < len(data.channels) or not all(map(np.array_equal, layers, data.channels)):
        raise UnreadableError("Not all of its values are whole numbers from 0 to 65,535.")
    return layers, data.grid, {(own.layer, own.value): own.name for own in data.segments}
