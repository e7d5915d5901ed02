"""The `train_check` job: check, then send every case through real MONAI in another process."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..model.errors import DatasetDoctorError
from ..model.finding import NotChecked, Severity
from ..model.message import setting
from ..model.options import Trainer
from ..model.progress import silent
from ..reports.train_report import TrainReport, Trial
from ..training.causes import with_observations
from ..training.child.job import Job
from ..training.fitting import labels_of, refuse_unfit_for_monai_label, trained_cases
from ..training.interpreter import choose_interpreter
from ..training.monai_label.app_folder import AppFolder
from ..training.trial import planning
from ..training.trial.outcome import Outcome
from ..training.trial.supervising import run_trial
from .advice.command_lines import CommandLines
from .option import takes
from .option_values import as_path
from .options import PathArgument, TrainCheckOptions
from .session import Session
from .training_names import discreet

_UNTRIABLE = "Bundles, corrections in a review, and labels with one file for each structure, need clean first."


@dataclass
class TrainCheckArguments(TrainCheckOptions):
    path: PathArgument


@takes(TrainCheckArguments)
def train_check(given: TrainCheckArguments) -> TrainReport:
    """Load, batch and train a few steps with real MONAI, and name every case that fails.

    The options are the command's flags, as in `train_check("data", patch=(96, 96, 64), device="cpu")`.
    torch is imported only by a child process. An exception from `progress` cancels the job and ends that child.
    Raises DatasetDoctorError if it cannot run.
    """
    if given.refit and not given.model:
        raise DatasetDoctorError(setting("refit") + " needs " + setting("model") + ".")
    if given.model:
        if given.trainer not in (None, Trainer.MONAI_LABEL):
            raise DatasetDoctorError(
                setting("model") + f" is one of MONAI Label's, and does not go with {given.trainer}."
            )
        given.trainer = Trainer.MONAI_LABEL
    session = Session.open(as_path(given.path), given)
    python = choose_interpreter(given.python, "monailabel" if given.model else "monai")
    session.trainer_reads_folder = False
    session.check(given.progress)
    diagnosis, source = session.diagnosis, session.source
    trained, cases = len(trained_cases(diagnosis)), planning.triable_cases(diagnosis, source)[: given.max_cases]
    if not cases and not any(finding.severity is Severity.ERROR for finding in diagnosis.findings):
        cause = _UNTRIABLE if trained else "No image has a label."
        raise DatasetDoctorError(f"{session.path}: no case can be tried. {cause}")
    if given.model:
        if session.report.ok:  # as in the hand-off, errors come first
            refuse_unfit_for_monai_label(diagnosis)
        app = AppFolder.beside(session.dataset.root, given.model)
        kept = None if given.refit else app.kept_fit(given.model, None if session.key else labels_of(diagnosis))
        pipeline = planning.handoff_pipeline(diagnosis, source, given.workers or 0, given.model, kept)
    else:
        pipeline = planning.pipeline_for(diagnosis, source, given.workers or 0)
    candidates, search = list(planning.candidates(cases, diagnosis.facts.dataset, source)), bool(given.find_batch_size)
    job = Job(pipeline, [candidate.item for candidate in candidates], given.device or "auto", search, {})
    outcome = Outcome(run_trial(python, job, given.progress or silent), candidates, source)
    trial = outcome.summary(pipeline, trained)
    seen = [discreet(observation, session.key) for observation in outcome.observations()]
    report = session.report_on(with_observations(diagnosis, seen, _not_checked(trial, given.max_cases, search=search)))
    report = session.with_steps(report, CommandLines(session, given), tried=True)
    return TrainReport(**vars(session.with_key_saved(report)), trial=trial)


def _not_checked(trial: Trial, most: int | None, *, search: bool) -> Iterator[NotChecked]:
    tried = len(trial.cases_tried)
    if tried < trial.cases:
        why = setting("max_cases") + " was given." if tried == most else f"{_UNTRIABLE} Repeated crashes end the run."
        for rule in ("train-load-failed", "train-bad-sample", "train-batch-failed"):
            yield NotChecked(rule, f"Only {tried:,} of {trial.cases:,} cases were tried. " + why)
    if not trial.steps:
        for rule in ("train-not-finite", "train-loss-flat"):
            yield NotChecked(rule, "No training step was completed.")
    if search and trial.device == "cpu":
        yield NotChecked("train-out-of-memory", "The largest batch is only searched for on a GPU.")
