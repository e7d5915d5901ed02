"""The training sections' work. It runs in a child of Slicer, so it imports neither Qt nor Slicer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from slicer_dataset_doctor.model.finding import Finding
from slicer_dataset_doctor.model.progress import Progress


class Answer(NamedTuple):
    headline: str
    text: str
    findings: tuple[Finding, ...] = ()  # those that only a trainer can show


def check_training(path: Path, options: dict[str, Any], progress: Progress) -> Answer:
    from slicer_dataset_doctor import train_check

    report = train_check(path, progress=progress, **options)
    trial = report.trial
    tried = f"{len(trial.cases_tried):,} of {trial.cases:,} tried on the {trial.device_name}."
    return Answer(f"{report._verdict.summary} {tried}", report.to_text(), _seen(report.findings))


def hand_off(path: Path, options: dict[str, Any], on_serving: Callable[[Answer], None], progress: Progress) -> Answer:
    """While its server runs it cannot return, so it gives its answer to `on_serving`."""
    from slicer_dataset_doctor import handoff

    with handoff(path, progress=progress, **options) as report:
        if not report.ok:
            report.stop()
            headline = "The hand-off met errors." if report.url else "Nothing was handed off: the dataset has errors."
            return Answer(headline, report.to_text(), _seen(report.findings))
        answer = Answer(f"Enter {report.url} in the MONAI Label module.", report.to_text(), _seen(report.findings))
        if not report.serving:
            return answer
        on_serving(answer)
        progress(f"Serving at {report.url}", 1, 1)
        report.wait()
    return Answer("MONAI Label has stopped by itself. See server.log in its app folder.", answer.text)


def explain(log: str, path: Path | None, options: dict[str, Any], progress: Progress) -> Answer:
    from slicer_dataset_doctor import explain_log

    explanation = explain_log(log, path, progress=progress, **options)
    return Answer(explanation.meaning or "This error is not known.", explanation.to_text(), explanation.findings)


def _seen(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.observed)
