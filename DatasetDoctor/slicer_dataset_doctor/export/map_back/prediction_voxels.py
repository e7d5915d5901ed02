"""Reads one prediction, and refuses what is no label map of its case."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from ...formats.reading import open_volume
from ...measure.label_voxels import read_label
from ...measure.segments import beyond
from ...model.alignment import EXACT, align
from ...model.errors import DatasetDoctorError, UnreadableError
from ...model.grid import Grid
from ...model.header import Header
from ...model.labels import default_number, folded_name
from ...model.regrid import regrid_runs
from ...model.runs import Runs
from ...model.wording import commas, listed, sized


def read_prediction(
    file: Path, grids: Sequence[Grid], values: Collection[int], names: Mapping[str, int]
) -> tuple[Runs, int]:
    """In the copy's `values`, on the first of the `grids` that it fits, and the number of that grid.

    `names` has the value of each class by its folded name.
    """
    try:
        with open_volume(file) as volume:
            header = volume.header
            if header.holds_volumes:
                raise UnreadableError(f"It holds {header.channels} volumes. Give one label map, not probabilities.")
            voxels = read_label(volume)
        if voxels.scan_like or voxels.fractions or voxels.non_finite:
            raise UnreadableError("It holds a scan, probabilities or NaN, and not the whole numbers of a label map.")
        layers = [_in_copys_values(runs, n, header, values, names) for n, runs in enumerate(voxels.layers)]
        merged = Runs.highest(layers)
        if merged.count < sum(runs.count for runs in layers):
            raise UnreadableError("Its segments overlap, which those of a prediction do not.")
        return _placed(merged, header, grids)
    except FileNotFoundError as error:
        raise DatasetDoctorError(f"{file}: it does not exist.") from error
    except UnreadableError as error:
        raise DatasetDoctorError(f"{file}: {error}") from error


def _in_copys_values(runs: Runs, layer: int, header: Header, values: Collection[int], names: Mapping[str, int]) -> Runs:
    """A segment's name counts for more than its value, which Slicer may have changed on saving."""
    named = {own.value or 1: own.name for own in header.segments if own.layer == layer}

    def value_for(stored: int) -> int:
        name = named.get(stored)
        if name and folded_name(name) in names:
            return names[folded_name(name)]
        if name and default_number(name) != stored:
            raise UnreadableError(f'Its segment "{name}" is no class of the copy.')
        if stored not in values:
            raise UnreadableError(
                f"It holds the value {stored}, and the copy's classes are {listed([0, *sorted(values)])}. "
                "Was it predicted by a model of another dataset, or mapped back already?"
            )
        return stored

    stored, each = np.unique(runs.values, return_inverse=True)
    return runs.with_values(np.array([value_for(int(own)) for own in stored], np.int64)[each])


def _placed(runs: Runs, header: Header, grids: Sequence[Grid]) -> tuple[Runs, int]:
    own = header.grid
    if header.from_slicer and not len(runs):  # its geometry may mean nothing
        return Runs.none(grids[0].shape), 0
    for number, grid in enumerate(grids):
        # Only Slicer crops. Any other part of the scan may as well be the whole of another case.
        whole = header.from_slicer or own.voxels == grid.voxels
        exact = own.usable and align(own, grid, trusted=header.from_slicer) in EXACT
        if whole and exact and not beyond(runs, own, grid):
            return regrid_runs(runs, own, grid), number
    raise UnreadableError(
        f"It does not lie on its scan: it has {_described(own)}, and the scan {_described(grids[0])}. "
        "Save predictions on the grid of the image that they were made from."
    )


def _described(grid: Grid) -> str:
    if not grid.usable:
        return "a broken geometry"
    return f"{sized(grid.shape)} voxels of {sized(grid.spacing)} mm ({grid.axis_codes} from {commas(grid.origin)})"
