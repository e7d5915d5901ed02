"""The `explain_log` job: from a trainer's error to its causes and, given the dataset, the cases at fault."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model.errors import DatasetDoctorError
from ..model.expectations import Expectations
from ..model.finding import Finding, Severity
from ..model.progress import Progress
from ..model.wording import commas
from ..reports.log_explanation import LogExplanation
from ..reports.report import Report
from ..tables.text import decode
from ..training.logs.clues import cases_named, with_clues
from ..training.logs.reading import Reading, read_log, without_free_text
from .examining import PathArgument, Run, as_path, explained_system_errors
from .options import READING, read_options
from .training_names import with_key_saved

_LOG_BYTES = 64 << 20
_LINES_AROUND = 12
_FROM_LOG = ("num_classes", "patch", "batch_size", "window", "trainer")


def explain_log(
    log: str, path: PathArgument | None = None, *, progress: Progress | None = None, **options: Any
) -> LogExplanation:
    """Find the first real error in the text `log`, and say what causes it.

    With the dataset's `path`, and the options of `check`, it names the cases at fault.
    """
    reading = read_log(log)
    with explained_system_errors():
        if path is None:
            return _without_dataset(reading, read_options(options, READING))
        run = Run.of(as_path(path), options, READING, progress)
        return _traced(log, reading, run, as_path(path))


def log_text(file: Path) -> str:
    """Of a very long log the end is read, where a run that died has its error."""
    with explained_system_errors(), file.open("rb") as stream:
        if stream.seekable():
            stream.seek(max(0, file.stat().st_size - _LOG_BYTES) // 2 * 2)
        text = decode(stream.read(_LOG_BYTES + 1))
    if "\0" in text[:1000]:
        raise DatasetDoctorError(f"{file}: it is not a text file.")
    return text


def _without_dataset(reading: Reading, values: dict[str, Any]) -> LogExplanation:
    error = without_free_text(reading.line) if reading.line and values.get("hide_names") else reading.line
    explanation = LogExplanation(error, reading.number, None, _format=values.get("format", "text"))
    known = reading.signature
    return (
        replace(explanation, meaning=known.meaning, origin=known.origin, causes=known.causes) if known else explanation
    )


def _traced(log: str, reading: Reading, run: Run, path: Path) -> LogExplanation:
    explanation = _without_dataset(reading, run.values)
    dataset, source = run.find(path)
    report = run.examine(dataset, source)
    facts = report._diagnosis.facts
    expected = with_clues(run.expected, log, reading, facts)
    assumed = _changes(run.expected, expected)
    if assumed:
        run = replace(run, values={**run.values, **{name: getattr(expected, name) for name in assumed}})
        report = run.examine(dataset, source)
    rules = list(dict.fromkeys(rule for cause in explanation.causes for rule in cause.rules))
    at_fault = _at_fault(report, rules)
    skipped = tuple(entry for entry in report.not_checked if entry.rule in rules)
    others = dict.fromkeys(finding.rule for finding in report.errors if finding.rule not in rules)
    start = (reading.number or 1) - 1
    near = "\n".join(log.split("\n")[max(0, start - _LINES_AROUND) : start + _LINES_AROUND]) if reading.line else ""
    real = {name: (source.file(name) or Path(name)).as_posix() for case in facts.cases for name in case.paths}
    return replace(
        explanation,
        report=with_key_saved(replace(report, findings=at_fault, not_checked=skipped), run),
        named_cases=cases_named(near, facts, real),
        assumed=tuple(assumed.values()),
        other_errors=tuple(others),
    )


def _at_fault(report: Report, rules: list[str]) -> tuple[Finding, ...]:
    """Mere notes, such as an empty label, explain an error only where nothing worse does."""
    found = tuple(finding for rule in rules for finding in report.findings if finding.rule == rule)
    return tuple(finding for finding in found if finding.severity is not Severity.INFO) or found


def _changes(given: Expectations, taken: Expectations) -> dict[str, str]:
    """Each setting that the log supplied, as a flag."""
    changed = {name: getattr(taken, name) for name in _FROM_LOG if getattr(taken, name) != getattr(given, name)}
    return {
        name: f"--{name.replace('_', '-')} {commas(value) if isinstance(value, tuple) else value}"
        for name, value in changed.items()
    }
