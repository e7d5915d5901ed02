"""The result of `explain --log`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model.finding import Finding
from ..model.options import ReportFormat
from ..model.result import Result
from ..model.wording import listed
from . import as_csv, as_json
from .as_text import finding_groups, hanging, paragraphs, unchecked, wrapped
from .report import Report


@dataclass(frozen=True)
class Cause:
    text: str
    rules: tuple[str, ...]  # those that find it
    settings: tuple[str, ...] = ()  # without which they cannot, or may err


@dataclass(frozen=True, repr=False)
class LogExplanation(Result):
    """A log's first real error, its likely causes and, given the dataset, the cases at fault."""

    error: str | None  # None if the log shows none
    line: int | None
    meaning: str | None  # None if the error is not known
    origin: str | None = None
    causes: tuple[Cause, ...] = ()
    report: Report | None = None  # only the findings that would explain it
    named_cases: tuple[str, ...] = ()  # those whose files the log mentions at the error
    assumed: tuple[str, ...] = ()  # the settings that were taken from the log
    other_errors: tuple[str, ...] = ()  # rules with errors that do not explain it
    _format: ReportFormat = ReportFormat.TEXT
    key_file: Path | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.report.findings if self.report else ()

    @property
    def cases(self) -> tuple[str, ...]:
        """The ids of the cases at fault."""
        return tuple(dict.fromkeys(id for finding in self.findings for id in finding.cases))

    @property
    def ok(self) -> bool:
        """False if the dataset holds a fault that explains the error, or any other error."""
        return not (self.findings or self.other_errors)

    def to_dict(self) -> dict[str, Any]:
        rest = {"schema": as_json.SCHEMA, "cases": [], "findings": [], "not_checked": []}
        log = {
            "known": self.meaning is not None,
            "error": self.error,
            "line": self.line,
            "origin": self.origin,
            "meaning": self.meaning,
            "causes": [{"text": cause.text, "rules": list(cause.rules)} for cause in self.causes],
            "cases_at_fault": list(self.cases),
            "cases_named": list(self.named_cases),
            "assumed": list(self.assumed),
            "other_errors": list(self.other_errors),
        }
        return {**(self.report.to_dict() if self.report else rest), "log": log}

    def to_text(self, *, everything: bool = False) -> str:
        groups = finding_groups(self.findings, everything=everything)
        return paragraphs(self._error(), self._causes(), self._lead_in(), *groups, self._closing())

    def to_csv(self) -> str:
        return as_csv.findings_table(self.findings, self.report.not_checked if self.report else ())

    def _error(self) -> Iterator[str]:
        if self.error is None:
            yield "DatasetDoctor does not know of any error in this log. Give it all that the trainer printed."
            return
        yield f"The first real error, in line {self.line}:"
        yield wrapped(self.error, "  ")
        yield wrapped(
            f"From {self.origin}: {self.meaning}" if self.meaning else "DatasetDoctor does not know this error."
        )

    def _causes(self) -> Iterator[str]:
        if self.causes:
            yield "Likely causes, in order:"
        for number, cause in enumerate(self.causes, start=1):
            yield wrapped(
                f"{number}. {cause.text}" + (f" ({', '.join(cause.rules)})" if cause.rules else ""), "  ", " " * 5
            )

    def _lead_in(self) -> Iterator[str]:
        if self.assumed:
            yield hanging(f"Taken from the log: {' '.join(self.assumed)}")
        if self.named_cases:
            yield wrapped(f"The log names {listed(self.named_cases)} at the error.")
        if self.findings:
            yield hanging(f"At fault: {listed(self.cases, most=12) or 'the dataset as a whole'}.")

    def _closing(self) -> Iterator[str]:
        if self.report is None:
            if self.error:
                yield 'Give the dataset too, to learn the cases at fault: "datasetdoctor explain --log FILE PATH".'
            return
        if self.meaning and not self.findings:
            yield "None of these causes was found in the dataset."
        if not self.findings:
            yield from unchecked(self.report.not_checked)
        sized = any("spacing" in cause.settings for cause in self.causes)
        if sized and not self.report._diagnosis.expected.spacing:
            yield "Sizes were judged as stored. If training resamples, add its --spacing."
        if self.other_errors:
            yield wrapped(
                f'The dataset has other errors, which "datasetdoctor check" shows: {listed(self.other_errors)}.'
            )
        elif not self.findings:
            yield 'Next: "datasetdoctor train-check" sends every case through real MONAI.'
