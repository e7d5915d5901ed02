"""Carries out a plan in the staging folder."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from ..analysis.modality import modality_named
from ..formats.reading import narrowed
from ..model.dataset import usual_contrasts
from ..model.diagnosis import Diagnosis
from ..model.facts import CaseFacts
from ..model.plan import Plan
from ..model.progress import Progress
from ..model.volume import Source
from ..processes.workers import Workers
from ..repair.recipe import recipe_for
from ..tables.stored import write_json
from .auto3dseg_task import write_task
from .case_writer import CaseJob, WrittenCase, write_case
from .change_log import CHANGE_LOG, change_log
from .side_files import ExportedCase, write_side_files
from .staging import StagingFolder
from .targets import paths_for

_BYTES_PER_VOXEL = 16  # a float image is held twice while it is put together
_CHANNEL_NAMES = {"ct": "CT", "mr": "MRI"}


def write_dataset(
    plan: Plan, diagnosis: Diagnosis, source: Source, stage: StagingFolder, workers: Workers, progress: Progress
) -> dict[str, CaseFacts]:
    """Returns the facts that still hold for copied images, by the path of each case's first."""
    facts = {case.id: case for case in diagnosis.facts.cases}
    kept = [case for case in plan.cases if case.kept]
    cases = [
        ExportedCase(case, paths_for(case, facts[case.id].channels, plan), facts[case.id].entry.group) for case in kept
    ]
    jobs = [
        CaseJob(recipe_for(case.planned, facts[case.planned.id], plan), case.paths, plan.file_format) for case in cases
    ]
    stage.keep_only({path for case in cases for path in case.paths.all})
    written: dict[str, WrittenCase] = {}
    tasks = [(narrowed(source, job.recipe.facts.paths), job) for job in jobs]
    largest = max(job.recipe.target.voxels * job.recipe.facts.channels for job in jobs)
    workers = replace(workers, bytes_each=workers.bytes_each + _BYTES_PER_VOXEL * largest)
    for index, result in workers.each(partial(_finish, stage), tasks):
        written[kept[index].id] = result
        progress("Writing", len(written), len(jobs))
    write_side_files(stage.folder, plan, cases, _channel_names(diagnosis, len(cases[0].paths.images)))
    if plan.to == "decathlon":
        write_task(stage.folder, Path(stage.out.name) if plan.hidden else stage.out, plan, diagnosis.expected.modality)
    write_json(stage.folder / CHANGE_LOG, change_log(plan, facts, written))
    return {job.paths.images[0]: known for job in jobs if (known := _still_known(job, written[job.recipe.facts.id]))}


def _still_known(job: CaseJob, written: WrittenCase) -> CaseFacts | None:
    """An image that was copied and verified need not be read again, if its label covers the same voxels."""
    recipe, facts = job.recipe, job.recipe.facts
    if recipe.reshapes or not all(file.copied for file in written.files if file.path != job.paths.label):
        return None
    kept = ((fit, recipe.values[fit.segment]) for fit in facts.appearances)
    appearances = (replace(fit, segment=(job.paths.label or "", 0, value)) for fit, value in kept if value)
    return replace(facts, appearances=tuple(appearances))


def _finish(stage: StagingFolder, task: tuple[Source, CaseJob]) -> WrittenCase:
    source, job = task
    if written := stage.finished(job):
        return written
    written = write_case(source, stage.folder, job)
    stage.record(job, written)
    return written


def _channel_names(diagnosis: Diagnosis, channels: int) -> list[str]:
    stated, modality = diagnosis.facts.dataset.modalities, diagnosis.expected.modality
    if len(stated) == channels and modality_named(stated[0]) == modality:
        return list(stated)
    usual = usual_contrasts(case.entry for case in diagnosis.facts.cases if len(case.entry.contrasts) == channels)
    if usual and modality_named(usual[0]) == modality:
        return [name.upper() for name in usual]
    first = _CHANNEL_NAMES.get(modality or "", "other")
    # nnU-Net normalises every channel called CT as one, which a PET beside it is not.
    return [first, *(f"channel_{number}" for number in range(1, channels))]
