"""Gives predictions on a cleaned copy the names, values and grids of its source."""

import os
import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..export.map_back.case_mapper import Event, MapJob, map_case
from ..export.map_back.forms import Forms
from ..export.map_back.history import History
from ..export.map_back.predictions import find_predictions
from ..export.map_back.remarks import remarks_on
from ..export.map_back.source_folder import given_source, places_around, source_nearby
from ..export.staging import StagingFolder, is_copy, refuse_unfit_output
from ..layouts.pairing.case_ids import unique_ids
from ..model.errors import DatasetDoctorError
from ..model.labels import BACKGROUND, folded_name
from ..model.mapped import MappedCase, MappedStructure
from ..model.options import ReportFormat
from ..model.progress import Progress, Work, silent
from ..processes.workers import Workers
from ..reports.map_back_result import MapBackResult
from .background import in_child
from .option import takes
from .option_values import as_path
from .options import MapBackOptions, PathArgument


@dataclass
class MapBackArguments(MapBackOptions):
    predictions: PathArgument
    cleaned: PathArgument
    out: PathArgument


@takes(MapBackArguments)
def map_back(given: MapBackArguments) -> MapBackResult:
    """Write predictions on the copy `cleaned` to the new folder `out`, with the source's names, values and grids.

    `predictions` is a folder, or one file, as MONAI Label, nnU-Net or Auto3DSeg wrote it.
    The options are the command's flags, as in `map_back("predicted", "cleaned", "out", file_format="seg.nrrd")`.
    Raises DatasetDoctorError, and writes nothing, if any prediction cannot be mapped.
    """
    predictions, cleaned, out = map(as_path, (given.predictions, given.cleaned, given.out))
    history = History.read(cleaned)
    found = find_predictions(predictions, history)
    source = given_source(history, given.source) if given.source else source_nearby(history)
    _refuse_unfit(out, predictions, history, source)
    parts = [(folder, own, Forms(own, given.file_format)) for folder, own in history.by_source()]
    jobs = [job for folder, own, forms in parts for job in _jobs(own, found, forms, source, folder)]
    written = _write_all(jobs, out, Workers(given.jobs), given.progress or silent)
    done = [(job, events) for job, (_, events) in zip(jobs, written)]
    remarks = (
        remark
        for folder, own, forms in parts
        for remark in remarks_on(own, forms, [pair for pair in done if pair[0].files[0].path.startswith(folder)])
    )
    start = predictions.parent if predictions.is_file() else predictions
    return MapBackResult(
        out,
        tuple(
            MappedCase(
                job.case.id,
                job.prediction.relative_to(start.absolute()).as_posix(),
                tuple(own.path for own in job.files),
                structures,
            )
            for job, (structures, _) in zip(jobs, written)
        ),
        tuple(dict.fromkeys(remarks)),
        tuple(case.id for id, case in history.cases.items() if id not in found),
        _format=given.format or ReportFormat.TEXT,
    )


def map_back_in_background(
    predictions: Path, cleaned: Path, out: Path, *, file_format: str | None = None, source: Path | None = None
) -> Work[MapBackResult]:
    """For a viewer, which must not wait."""
    return in_child(map_back, predictions, cleaned, out, file_format=file_format, source=source)


def _refuse_unfit(out: Path, predictions: Path, history: History, source: Path | None) -> None:
    for folder, what in ((history.folder, "the cleaned copy"), (predictions, "the folder of predictions")):
        if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(folder)):
            raise DatasetDoctorError(f"{out}: it lies inside {what}. Choose a folder outside.")
    if is_copy(out):
        raise DatasetDoctorError(f"{out}: it is not empty. Choose a new or empty folder.")
    for places in (*places_around(history, out, source), None):
        refuse_unfit_output(out, places)


def _jobs(history: History, found: dict[str, Path], forms: Forms, source: Path | None, folder: str) -> list[MapJob]:
    names = {BACKGROUND: 0}
    names |= {folded_name(name): own.value for own in history.notes.values() for name in (*own.other_names, own.name)}
    names |= {folded_name(own.name): own.new for own in history.classes if own.new}
    file_names = dict(zip(history.cases, unique_ids([[case.id] for case in history.cases.values()])))
    copy, source = history.folder.absolute(), source and source.absolute()  # a worker has its own working directory
    jobs = []
    values = {own.new for own in history.classes} - {0}
    for id, prediction in ((id, file) for id, file in found.items() if id in history.cases):
        case = history.cases[id]
        checksums = {path: history.checksums.get(path) for path in (case.scan, *case.labels)}
        files = [replace(own, path=folder + own.path) for own in forms.files_for(case, file_names[id])]
        jobs.append(MapJob(case, prediction.absolute(), files, names, values, history.nested, copy, source, checksums))
    return jobs


def _write_all(
    jobs: list[MapJob], out: Path, workers: Workers, progress: Progress
) -> list[tuple[tuple[MappedStructure, ...], set[Event]]]:
    """All or nothing. Unlike an export it is quick, so a failed run keeps no work for the next."""
    with StagingFolder(out).opened() as stage:
        try:
            stage.keep_only(set())
            written = workers.each(
                partial(map_case, stage.folder), jobs, lambda job: job.case.id, "Mapping back", progress
            )
            stage.publish()
        except BaseException as error:
            shutil.rmtree(stage.root, ignore_errors=True)
            if isinstance(error, OSError):
                raise DatasetDoctorError(f"{out}: it could not be written ({error.strerror or error}).") from error
            raise
    return written
