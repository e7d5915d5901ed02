"""The training section's work. It runs in a child of Slicer, so it imports neither Qt nor Slicer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import slicer_dataset_doctor as doctor
from slicer_dataset_doctor.model.errors import NothingToResumeError
from slicer_dataset_doctor.model.finding import Finding, Severity
from slicer_dataset_doctor.model.progress import Progress
from slicer_dataset_doctor.model.wording import counted, listed, sized


class Answer(NamedTuple):
    headline: str
    advice: tuple[str, ...] = ()
    details: str = ""  # as the command line has it
    findings: tuple[Finding, ...] = ()  # those that explain the headline


def check_training(path: Path, options: dict[str, Any], progress: Progress) -> Answer:
    report = doctor.train_check(path, progress=progress, **options)
    trial = report.trial
    advice = [f"{len(trial.cases_tried):,} of {counted(trial.cases, 'case')} tried on the {trial.device_name}."]
    if trial.patch and "model" in options:
        size = f"{sized(trial.patch)} voxels" + (f" of {sized(trial.spacing)} mm" if trial.spacing else "")
        advice.append(f'"Start training" uses the same settings: {size}, {trial.batch_size} at a time.')
    if trial.device_remark:
        advice.append('The graphics card could not be used, so training will be slow. "Details" says why.')
    if trial.largest_batch is not None:
        advice.append(f"The largest batch that fits is {trial.largest_batch}.")
    return Answer(report.conclusion, tuple(advice), report.to_text(), _telling(report.findings))


def hand_off(path: Path, options: dict[str, Any], on_serving: Callable[[Answer], None], progress: Progress) -> Answer:
    """While its server runs it cannot return, so it gives its answers to `on_serving`."""

    notices: list[str] = []

    def ready(url: str) -> None:
        if options["train"]:
            on_serving(Answer(f"MONAI Label is training, at {url}.", (*notices, "Keep Slicer open.")))

    start = partial(doctor.handoff, path, progress=progress, on_ready=ready, on_notice=notices.append)
    try:
        report = start(**options)
    except NothingToResumeError:
        report = start(**{**options, "resume": False})
    with report:
        details, findings = report.to_text(), _telling(report.findings)
        if not report.ok:
            report.stop()
            headline = "MONAI Label met errors." if report.url else "Nothing was started: the dataset has errors."
            return Answer(headline, (), details, findings)
        headline = "Training has finished, and the model is ready." if options["train"] else "MONAI Label is ready."
        advice = (
            f"To use it, open the MONAI Label module and enter {report.url} as the server.",
            *_about_weights(report.delivery),
        )
        if not report.serving:
            return Answer(headline, advice, details, findings)
        on_serving(Answer(headline, advice, details, findings))
        progress(f"Serving at {report.url}", 1, 1)
        report.wait()
    return Answer("MONAI Label has stopped by itself.", ('"Details" names the folder that has its log.',), details)


def _about_weights(delivery: Any) -> Iterator[str]:
    if delivery.app and not delivery.weights:
        yield "The model is not trained yet, so its answers are random."
    if delivery.kept_weights:
        yield f"The earlier weights are kept in {delivery.kept_weights}."


def explain(log: str, path: Path | None, options: dict[str, Any], progress: Progress) -> Answer:
    explanation = doctor.explain_log(log, path, progress=progress, **options)
    advice = [f"{number}. {cause.text}" for number, cause in enumerate(explanation.causes, start=1)]
    advice = ["Likely causes, in order:", *advice] if advice else []
    if explanation.findings:
        advice.append(f"At fault: {listed(explanation.cases, most=12) or 'the dataset as a whole'}.")
    elif advice and path:
        advice.append("None of these was found in the dataset.")
    headline = explanation.meaning or "This error is not known."
    return Answer(headline, tuple(advice), explanation.to_text(), explanation.findings)


def _telling(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """What only a trainer can show, and the errors."""
    return tuple(finding for finding in findings if finding.observed or finding.severity is Severity.ERROR)
