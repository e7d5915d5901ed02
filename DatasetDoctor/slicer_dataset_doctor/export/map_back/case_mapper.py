"""Maps one prediction back, and writes it. This runs in a worker."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

import numpy as np

from ...formats.reading import Folder
from ...formats.slicer_segments import segment_fields
from ...formats.writing import geometry_for, layered_nrrd, write_volume
from ...measure.segments import beyond
from ...model.alignment import voxel_map
from ...model.errors import DatasetDoctorError, UnreadableError
from ...model.grid import Array, Grid
from ...model.mapped import MappedStructure
from ...model.options import FileFormat, LabelFormat
from ...model.regrid import regrid_runs
from ...model.runs import Runs, narrowest_type
from ..change_log import Geometry
from .forms import LabelFile
from .geometry import geometry_from_files, grown, header_for, scan_was_resampled
from .history import LoggedCase
from .prediction_voxels import read_prediction


class Event(Enum):
    RESAMPLED = auto()
    GROWN = auto()
    HEADER_REPAIRED = auto()
    GRID_UNKNOWN = auto()


@dataclass(frozen=True)
class MapJob:
    case: LoggedCase
    prediction: Path
    files: list[LabelFile]
    names: Mapping[str, int]  # the copy's value for each folded class name
    values: Collection[int]  # all that the copy has
    nested: Mapping[int, list[int]]
    copy: Path
    source: Path | None  # these two only for a log without geometry
    checksums: Mapping[str, str | None]


def map_case(folder: Path, job: MapJob) -> tuple[tuple[MappedStructure, ...], set[Event]]:
    case, in_copy, events = job.case, _grid_in_copy(job), set()
    geometry = case.geometry or (job.source and geometry_from_files(case, job.source, job.checksums, in_copy)) or {}
    if case.scan not in geometry:
        events.add(Event.GRID_UNKNOWN)
    scan = geometry.get(case.scan, Geometry(in_copy))
    runs, number = read_prediction(job.prediction, (in_copy, scan.stated or scan.placed), job.values, job.names)
    # Unless it was resampled, the copy's scan is the source's voxel for voxel, whatever became of its header.
    resampled = not number and (scan_was_resampled(case) or in_copy.shape != scan.placed.shape)
    grid = in_copy if resampled else scan.placed
    structures: list[MappedStructure] = []
    for file in job.files:
        label = geometry.get(file.like or "", scan)
        held = [own for value in file.segments for own in job.nested.get(value, [value])]
        own, target = runs.where(np.isin(runs.values, held)), label.placed
        if label is not scan and beyond(own, grid, target):
            target = grown(target, grid)
            events.add(Event.GROWN)
        if not voxel_map(grid, target):
            events.add(Event.RESAMPLED)
        if label.stated and not scan.stated:
            events.add(Event.HEADER_REPAIRED)
        structures += _write(folder, file, regrid_runs(own, grid, target), header_for(label, scan, target), job.nested)
    return tuple(structures), events


def _grid_in_copy(job: MapJob) -> Grid:
    try:
        with Folder(job.copy).open(job.case.image) as volume:
            if not volume.header.grid.usable:
                raise UnreadableError("Its geometry is broken.")
            return volume.header.grid
    except (FileNotFoundError, UnreadableError) as error:
        cause = error if isinstance(error, UnreadableError) else "It is gone."
        raise DatasetDoctorError(f"{job.copy / job.case.image}: {cause} Its prediction cannot be placed.") from error


def _write(
    folder: Path, file: LabelFile, runs: Runs, grid: Grid, nested: Mapping[int, list[int]]
) -> list[MappedStructure]:
    path, segments = folder / file.path, list(file.segments.values())
    path.parent.mkdir(parents=True, exist_ok=True)
    dtype = narrowest_type([own.value or 1 for own in segments])
    present, each = np.unique(runs.values, return_inverse=True)
    # In a label map a value is its own, and in a mask or a layer it is that of the region around it.
    regions = sorted(file.segments, key=lambda value: len(nested.get(value, ())))

    def layer(number: int) -> Array:
        outer_first = (value for value in reversed(regions) if file.segments[value].layer == number)
        stored = {own: file.segments[value].value for value in outer_first for own in nested.get(value, [value])}
        return runs.with_values(np.array([stored.get(own, 0) for own in present.tolist()], dtype)[each]).dense(dtype)

    if file.file_format is LabelFormat.SEGMENTATION:
        layers = sorted({own.layer for own in segments}) or [0]
        segments = [replace(own, layer=layers.index(own.layer)) for own in segments]
        path.write_bytes(layered_nrrd(list(map(layer, layers)), grid, segment_fields(segments, grid.shape)))
    else:
        file_format = FileFormat(file.file_format.value)
        write_volume(path, layer(0), geometry_for(grid, file_format), file_format)
    counts = dict(zip(present.tolist(), np.bincount(each, runs.lengths).tolist()))
    return [
        MappedStructure(
            own.name,
            file.path,
            own.layer,
            own.value or 1,
            int(sum(counts.get(each, 0) for each in nested.get(value, [value]))),
        )
        for value, own in zip(file.segments, segments)
    ]
