"""Carries out a plan in the staging folder."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ..analysis.modality import modality_named
from ..formats.reading import narrowed
from ..model.dataset import usual_contrasts
from ..model.diagnosis import Diagnosis
from ..model.editable import Outcome
from ..model.edits import Remap
from ..model.facts import CaseFacts
from ..model.finding import Fix, Grade
from ..model.options import Modality, OutputLayout
from ..model.plan import Plan, PlannedCase
from ..model.progress import Progress
from ..model.volume import Source
from ..model.words import contrast_in
from ..processes.workers import Workers
from .auto3dseg_task import write_task
from .case_writer import CaseJob, WrittenCase, write_case
from .side_files import ExportedCase, write_side_files
from .staging import StagingFolder
from .targets import CasePaths, paths_for

_BYTES_PER_VOXEL = 16  # a float image is held twice while it is put together
_CHANNEL_NAMES = {Modality.CT: "CT", Modality.MR: "MRI"}


def write_dataset(
    plan: Plan, diagnosis: Diagnosis, source: Source, stage: StagingFolder, workers: Workers, progress: Progress
) -> list[tuple[CaseJob, WrittenCase]]:
    facts, outcome_for = diagnosis.facts.by_id, plan.outcomes()
    cases, jobs = [], []
    for case in plan.kept:
        own = facts[case.id]
        cases.append(ExportedCase(case, paths_for(case, own.channels, plan), own.entry.group, own.entry.source))
        jobs.append(case_job(case, outcome_for(own, case.classes), cases[-1].paths, plan))
    written = write_cases(jobs, source, stage, workers, progress)
    write_lists(plan, cases, diagnosis, stage)
    return list(zip(jobs, written))


def case_job(case: PlannedCase, outcome: Outcome, paths: CasePaths, plan: Plan) -> CaseJob:
    fixes = tuple(Fix(fix.grade, "", fix.edit) for fix in case.applied)
    return CaseJob(outcome, fixes, paths if case.labels else replace(paths, label=None), plan.file_format)


def write_cases(
    jobs: list[CaseJob], source: Source, stage: StagingFolder, workers: Workers, progress: Progress
) -> list[WrittenCase]:
    """Afterwards the staging folder holds these, and nothing else."""
    stage.keep_only({path for job in jobs for path in job.paths.all})
    if not jobs:
        return []
    tasks = [(narrowed(source, job.outcome.facts.paths), job) for job in jobs]
    largest = max(job.outcome.facts.files[0].grid.voxels * job.outcome.facts.channels for job in jobs)
    workers = replace(workers, bytes_each=workers.bytes_each + _BYTES_PER_VOXEL * largest)
    return workers.each(partial(_finish, stage), tasks, lambda task: task[1].outcome.facts.id, "Writing", progress)


def write_lists(plan: Plan, cases: list[ExportedCase], diagnosis: Diagnosis, stage: StagingFolder) -> None:
    channels = channel_names(diagnosis, len(cases[0].paths.images))
    write_side_files(stage.folder, plan, cases, channels, dict(diagnosis.facts.dataset.kept_keys))
    if plan.to is OutputLayout.DECATHLON:
        write_task(stage.folder, Path(stage.out.name) if plan.hidden else stage.out, plan, diagnosis.expected.modality)


def still_known(job: CaseJob, written: WrittenCase) -> CaseFacts | None:
    """An image that was copied and verified need not be read again, if its label covers the same voxels."""
    facts = job.outcome.facts
    values = {key: value for key, name in job.outcome.classes.items() if (value := job.outcome.values[name])}
    reshaped = any(fix.grade is not Grade.SAFE and not isinstance(fix.edit, Remap) for fix in job.fixes)
    copied = all(file.copied for file in written.files if file.path != job.paths.label)
    if reshaped or facts.entry.channel_order or len(set(values.values())) < len(values) or not copied:
        return None
    kept = (own for own in facts.appearances if own.segment in values)
    appearances = (replace(own, segment=(job.paths.label or "", 0, values[own.segment])) for own in kept)
    return replace(facts, appearances=tuple(appearances))


def _finish(stage: StagingFolder, task: tuple[Source, CaseJob]) -> WrittenCase:
    source, job = task
    if written := stage.finished(job):
        return written
    written = write_case(source, stage.folder, job)
    stage.record(job, written)
    return written


def channel_names(diagnosis: Diagnosis, channels: int) -> list[str]:
    stated, modality = diagnosis.facts.dataset.modalities, diagnosis.expected.modality
    if len(stated) == channels and modality_named(stated[0]) == modality:
        return list(stated)
    usual = usual_contrasts(case.entry for case in diagnosis.facts.cases if len(case.entry.contrasts) == channels)
    if usual and modality_named(usual[0]) == modality and all(contrast_in([name]) for name in usual):
        return [name.upper() for name in usual]
    first = _CHANNEL_NAMES.get(modality or Modality.OTHER, "other")
    # nnU-Net normalises every channel called CT as one, which a PET beside it is not.
    return [first, *(f"channel_{number}" for number in range(1, channels))]
