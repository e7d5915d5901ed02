"""The `train_check` job: check, then send every case through real MONAI in another process."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..model.errors import DatasetDoctorError
from ..model.finding import NotChecked
from ..model.progress import Progress
from ..reports.train_report import TrainReport, Trial
from ..training.causes import with_observations
from ..training.child.job import Job
from ..training.fitting import trained_cases
from ..training.interpreter import choose_interpreter
from ..training.trial import planning
from ..training.trial.outcome import Outcome
from ..training.trial.supervising import run_trial
from .examining import PathArgument, Run, as_path, explained_system_errors
from .options import READING
from .training_names import discreet, with_key_saved
from .training_options import TRAIN_CHECK

_UNTRIABLE = "Bundles, and labels with one file for each structure, need clean first."


def train_check(path: PathArgument, *, progress: Progress | None = None, **options: Any) -> TrainReport:
    """Load, batch and train a few steps with real MONAI, and name every case that fails.

    The options are the command's flags, as in `train_check("data", patch=(96, 96, 64), device="cpu")`.
    torch is imported only by a child process. An exception from `progress` cancels the job and ends that child.
    Raises DatasetDoctorError if it cannot run.
    """
    path = as_path(path)
    with explained_system_errors():
        run = Run.of(path, options, READING + TRAIN_CHECK, progress)
        python = choose_interpreter(run.values.get("python"), "monai")
        dataset, source = run.find(path)
        diagnosis = run.examine(dataset, source)._diagnosis
        trained = len(trained_cases(diagnosis))
        cases = planning.triable_cases(diagnosis, source)[: run.values.get("max_cases")]
        if not cases and not any(finding.severity == "error" for finding in diagnosis.findings):
            raise DatasetDoctorError(
                f"{path}: no case can be tried. {_UNTRIABLE if trained else 'No image has a label.'}"
            )
        pipeline = planning.pipeline_for(diagnosis, source, run.values.get("workers", 0))
        candidates = list(planning.candidates(cases, diagnosis.facts.dataset, source))
        search = run.values.get("find_batch_size", False)
        job = Job(pipeline, [candidate.item for candidate in candidates], run.values.get("device", "auto"), search, {})
        outcome = Outcome(run_trial(python, job, run.progress), candidates, source)
        trial = outcome.summary(pipeline, trained)
        seen = [discreet(observation, run.key) for observation in outcome.observations()]
        skipped = _not_checked(trial, run.values.get("max_cases"), search=search)
        report = run.report(with_observations(diagnosis, seen, skipped), source)
        return TrainReport(**vars(with_key_saved(report, run)), trial=trial)


def _not_checked(trial: Trial, most: int | None, *, search: bool) -> Iterator[NotChecked]:
    tried = len(trial.cases_tried)
    if tried < trial.cases:
        why = "--max-cases was given." if tried == most else f"{_UNTRIABLE} Repeated crashes end the run."
        for rule in ("train-load-failed", "train-bad-sample", "train-batch-failed"):
            yield NotChecked(rule, f"Only {tried:,} of {trial.cases:,} cases were tried. {why}")
    if not trial.steps:
        for rule in ("train-not-finite", "train-loss-flat"):
            yield NotChecked(rule, "No training step was completed.")
    if search and trial.device == "cpu":
        yield NotChecked("train-out-of-memory", "The largest batch is only searched for on a GPU.")
