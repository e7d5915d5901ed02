"""The jobs that read or write whole folders."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from slicer_dataset_doctor.api.cleaning import carry_out, choices_of
from slicer_dataset_doctor.api.examining import Run
from slicer_dataset_doctor.api.options import READING
from slicer_dataset_doctor.model.facts import DatasetFacts
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Progress
from slicer_dataset_doctor.model.volume import Source
from slicer_dataset_doctor.repair.choices import apply_choices
from slicer_dataset_doctor.repair.plan_file import source_checksums, verify_plan
from slicer_dataset_doctor.reports.clean_result import CleanResult
from slicer_dataset_doctor.reports.report import Report


def measure_folder(path: Path, options: dict[str, Any], progress: Progress) -> tuple[DatasetFacts, Source]:
    run = Run.of(path, options, READING, progress)
    dataset, source = run.find(path)
    return run.examine(dataset, source)._diagnosis.facts, source


def export(run: Run, report: Report, source: Source, plan: Plan, out: Path, progress: Progress) -> CleanResult:
    run, facts = replace(run, progress=progress), report._diagnosis.facts
    plan.source = source_checksums(facts, source)
    # What the panel shows has been chosen since the dataset's own settings were applied, and wins over them.
    apply_choices(plan, replace(choices_of(run), to=None, file_format=None, priority=(), like=None), facts)
    verify_plan(plan, facts, plan.source, "The class table")
    return carry_out(run, plan, report, source, out)


def save_page(run: Run, report: Report, source: Source, path: Path, progress: Progress) -> Path:
    run.report(report._diagnosis, source).save_html(path, progress)
    return path
