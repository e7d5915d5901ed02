"""The `explain_log` job: from a trainer's error to its causes and, given the dataset, the cases at fault."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.errors import DatasetDoctorError, explained_system_errors
from ..model.finding import Finding, Severity
from ..model.message import setting
from ..model.options import ReportFormat
from ..model.wording import commas
from ..reports.log_explanation import LogExplanation
from ..reports.report import Report
from ..tables.decoding import decode
from ..training.logs.clues import cases_named, missing_settings
from ..training.logs.reading import Reading, read_log, without_free_text
from .option import takes
from .option_values import as_path
from .options import PathArgument, ReadingOptions
from .session import Session

_LOG_BYTES = 64 << 20
_LINES_AROUND = 12


@dataclass
class ExplainArguments(ReadingOptions):
    log: str
    path: PathArgument | None = None


@takes(ExplainArguments)
def explain_log(given: ExplainArguments) -> LogExplanation:
    """Find the first real error in the text `log`, and say what causes it.

    With the dataset's `path`, and the options of `check`, it names the cases at fault.
    """
    reading = read_log(given.log)
    return _without_dataset(reading, given) if given.path is None else _traced(reading, as_path(given.path), given)


def log_text(file: PathArgument) -> str:
    """Of a very long log the end is read, where a run that died has its error. "-" is standard input."""
    if file == "-":
        return decode(sys.stdin.buffer.read())
    file = as_path(file)
    with explained_system_errors(), file.open("rb") as stream:
        if stream.seekable():
            stream.seek(max(0, file.stat().st_size - _LOG_BYTES) // 2 * 2)
        text = decode(stream.read(_LOG_BYTES + 1))
    if "\0" in text[:1000]:
        raise DatasetDoctorError(f"{file}: it is not a text file.")
    return text


def _without_dataset(reading: Reading, options: ReadingOptions) -> LogExplanation:
    error = without_free_text(reading.line) if reading.line and options.hide_names else reading.line
    explanation = LogExplanation(error, reading.number, None, _format=options.format or ReportFormat.TEXT)
    known = reading.signature
    return (
        replace(explanation, meaning=known.meaning, origin=known.origin, causes=known.causes) if known else explanation
    )


def _traced(reading: Reading, path: Path, given: ExplainArguments) -> LogExplanation:
    session, log = Session.checked(path, given, given.progress), given.log
    explanation = _without_dataset(reading, session.options)
    report = session.report
    facts, source = session.diagnosis.facts, session.source
    session.exact_grids = any("exact_grids" in cause.settings for cause in explanation.causes)
    if (assumed := missing_settings(session.diagnosis.expected, log, reading, facts)) or session.exact_grids:
        session.configure(replace(given, **assumed))
        report = session.check()
    rules = list(dict.fromkeys(rule for cause in explanation.causes for rule in cause.rules))
    at_fault = _at_fault(report, rules)
    skipped = tuple(entry for entry in report.not_checked if entry.rule in rules)
    others = dict.fromkeys(finding.rule for finding in report.errors if finding.rule not in rules)
    start = (reading.number or 1) - 1
    near = "\n".join(log.split("\n")[max(0, start - _LINES_AROUND) : start + _LINES_AROUND]) if reading.line else ""
    real = {name: (source.file(name) or Path(name)).as_posix() for case in facts.cases for name in case.paths}
    report = session.with_key_saved(replace(report, findings=at_fault, not_checked=skipped))
    return replace(
        explanation,
        report=report,
        key_file=report.key_file,
        named_cases=cases_named(near, facts, real),
        assumed=tuple(_as_flag(name, value) for name, value in assumed.items()),
        other_errors=tuple(others),
    )


def _at_fault(report: Report, rules: list[str]) -> tuple[Finding, ...]:
    """Mere notes, such as an empty label, explain an error only where nothing worse does."""
    found = tuple(finding for rule in rules for finding in report.findings if finding.rule == rule)
    return tuple(finding for finding in found if finding.severity is not Severity.INFO) or found


def _as_flag(name: str, value: object) -> str:
    return str(setting(name, commas(value) if isinstance(value, tuple) else value))
