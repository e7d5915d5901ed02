"""The `check` job."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..model.errors import DatasetDoctorError
from ..model.progress import Progress
from ..privacy.key_file import key_for_check, save_key
from ..reports.report import Report
from .examining import PathArgument, Run, as_path, explained_system_errors
from .options import CHECKING, READING


def check(path: PathArgument, *, progress: Progress | None = None, **options: Any) -> Report:
    """Say what is wrong with a folder, a datalist or one file, where, and what cures it.

    The options are the command's flags, as in `check("data", patch=(96, 96, 64), batch_size=2)`.
    `progress` is called with the stage, the cases done and the cases in all.
    Raises DatasetDoctorError if the check cannot run.
    """
    with explained_system_errors():
        run = Run.of(as_path(path), options, READING + CHECKING, progress)
        page = run.values.get("report")
        if page and (page.suffix.lower() not in (".html", ".htm") or page.is_dir()):
            raise DatasetDoctorError(f"--report: {page} should be the name of an .html file.")
        dataset, source = run.find(as_path(path))
        report = run.examine(dataset, source)
        if run.key:
            report = replace(report, key_file=key_for_check(dataset.root))
            save_key(run.key, key_for_check(dataset.root))
        if page:
            report.save_html(page, progress)
        return report
