"""The result of a check."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..model.dataset import Case
from ..model.diagnosis import Accepted, Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.finding import Finding, NotChecked, Severity
from ..model.opinion import NO_JUDGEMENT, Judgement
from ..model.options import FailOn, ReportFormat
from ..model.progress import Progress, silent
from ..model.result import Result
from ..model.verdict import NextStep, Verdict
from ..model.volume import Source
from ..processes.workers import Workers
from ..tables.whole_file import write_whole
from . import as_csv, as_json, as_text, case_table
from .verdict import verdict_on


@dataclass(frozen=True, repr=False)
class Report(Result):
    """What `check` found."""

    findings: tuple[Finding, ...]
    not_checked: tuple[NotChecked, ...]
    _diagnosis: Diagnosis = field(compare=False)
    _format: ReportFormat = field(default=ReportFormat.TEXT, compare=False)
    _source: Source | None = field(default=None, compare=False)  # of a page's pictures, if it may have any
    _workers: Workers = field(default=Workers(), compare=False)
    key_file: Path | None = field(default=None, compare=False)
    _steps: tuple[NextStep, ...] = field(default=(), compare=False)
    _accepted: Accepted = field(default=(), compare=False)
    _fail_on: FailOn = field(default=FailOn.ERROR, compare=False)
    _judgement: Judgement = field(default=NO_JUDGEMENT, compare=False)  # of a second opinion

    @property
    def cases(self) -> tuple[Case, ...]:
        """Each has an `id`, `images` and `labels`."""
        return self._diagnosis.facts.dataset.cases

    @property
    def layout(self) -> str:
        return self._diagnosis.facts.dataset.layout

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.ERROR)

    @property
    def ok(self) -> bool:
        """No errors, or with `fail_on` no warnings either, among the rules that ran. See also `not_checked`."""
        return not self._fails(self.findings)

    def _fails(self, findings: tuple[Finding, ...]) -> bool:
        return any(own.severity in (Severity.ERROR, Severity(self._fail_on.value)) for own in findings)

    @property
    def _shown(self) -> Diagnosis:
        """Without the findings that were switched off."""
        return replace(self._diagnosis, findings=self.findings, not_checked=self.not_checked, accepted=self._accepted)

    @property
    def _verdict(self) -> Verdict:
        return verdict_on(self._shown, self._steps)

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row for each case, as in `pandas.DataFrame(report.table)`."""
        return case_table.case_table(self._shown, self._judgement.suspicions)

    def save_table(self, path: str | PathLike[str]) -> None:
        """As CSV. Its byte order mark tells a spreadsheet that it is UTF-8."""
        _save(Path(path), case_table.as_csv(self.table).encode("utf-8-sig", errors="backslashreplace"), "table")

    def to_dict(self) -> dict[str, Any]:
        return {**as_json.report_object(self._shown), "table": self.table}

    def to_csv(self) -> str:
        return as_csv.findings_table(self.findings, self.not_checked, self._diagnosis.assumptions)

    def to_text(self, *, everything: bool = False) -> str:
        return as_text.report_text(self._shown, self._verdict, everything=everything)

    def to_html(self, progress: Progress | None = None) -> str:
        """One page that opens offline. The files are read again for its pictures."""
        from .html import render_page

        return render_page(self._shown, self._source, self._workers, progress or silent, self._steps, self._judgement)

    def save_html(self, path: str | PathLike[str], progress: Progress | None = None) -> None:
        _save(Path(path), self.to_html(progress).encode(errors="replace"), "report")

    def _repr_html_(self) -> str:
        from .html import notebook_frame

        return notebook_frame(self.to_html())


def _save(path: Path, content: bytes, what: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    except OSError as error:
        raise DatasetDoctorError(f"{path}: the {what} cannot be saved ({error.strerror}).") from error
