"""The `check` job."""

from __future__ import annotations

from typing import Any

from ..model.progress import Progress
from ..reports.report import Report
from .examining import PathArgument, Run, as_path, explained_system_errors
from .options import READING


def check(path: PathArgument, *, progress: Progress | None = None, **options: Any) -> Report:
    """Say what is wrong with a folder, a datalist or one file, where, and what cures it.

    The options are the command's flags, as in `check("data", patch=(96, 96, 64), batch_size=2)`.
    `progress` is called with the stage, the cases done and the cases in all.
    Raises DatasetDoctorError if the check cannot run.
    """
    with explained_system_errors():
        run = Run.of(as_path(path), options, READING, progress)
        return run.examine(*run.find(as_path(path)))
