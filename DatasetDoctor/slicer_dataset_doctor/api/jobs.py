"""The public jobs that need no trainer."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ..model.errors import DatasetDoctorError, explained_system_errors
from ..reports.clean_result import CleanResult
from ..reports.report import Report
from .advice.command_lines import CommandLines
from .case_tables import refuse_unfit_table
from .option import takes
from .option_values import as_path
from .options import CheckOptions, CleaningOptions, PathArgument
from .session import Session
from .source_paths import refuse_linked_page


@dataclass
class CheckArguments(CheckOptions):
    path: PathArgument


@dataclass
class CleanArguments(CleaningOptions):
    path: PathArgument
    out: PathArgument


@dataclass
class MergeArguments(CleaningOptions):
    paths: Sequence[PathArgument]
    out: PathArgument


@takes(CheckArguments)
def check(given: CheckArguments) -> Report:
    """Say what is wrong with a folder, a datalist or one file, where, and what cures it.

    The options are the command's flags, as in `check("data", patch=(96, 96, 64), batch_size=2)`.
    `progress` is called with the stage, the cases done and the cases in all.
    Raises DatasetDoctorError if the check cannot run.
    """
    session = Session.open(as_path(given.path), given)
    if given.report:
        refuse_linked_page(session, given.report)
    if given.table:
        refuse_unfit_table(session, given.table, given)
    report = session.with_key_saved(session.with_steps(session.check(given.progress), CommandLines(session, given)))
    if given.table:
        report.save_table(given.table)
    if given.report:
        report.save_html(given.report, given.progress)
    return report


@takes(CleanArguments)
def clean(given: CleanArguments) -> CleanResult:
    """Write a repaired copy of a dataset to the new folder `out`, and check the copy.

    The options are the command's flags, as in `clean("data", "out", allow_lossy=["segments-overlap"])`.
    With `update=True`, `out` may be an earlier copy, which is brought up to date.
    The source is never written to, and the scans are not de-identified.
    Raises DatasetDoctorError if it cannot run.
    """
    from .following import options_following, worded_for_update  # here, so that a check need not load the export

    out = as_path(given.out)
    with worded_for_update(given):
        session = Session.open(as_path(given.path), options_following(given, out))
        return session.export(out, given.progress, CommandLines(session, given))


@takes(MergeArguments)
def merge(given: MergeArguments) -> CleanResult:
    """Clean several datasets, of any layouts, into one copy in the new folder `out`, and check the copy.

    The options are those of `clean`, as in `merge(["site_a", "site_b"], "out", undrawn="ignore")`.
    Classes and channels go by name. Raises DatasetDoctorError, and writes nothing, if it cannot run.
    """
    from .following import options_following, worded_for_update
    from .merged_session import MergedSession

    out = as_path(given.out)
    paths = [given.paths] if isinstance(given.paths, str | PathLike) else given.paths
    with worded_for_update(given):
        session = MergedSession(list(map(as_path, paths)), options_following(given, out))
        return session.export(out, given.progress, CommandLines(session, given))


def demo(out: PathArgument) -> Path:
    """Write a small dataset with planted faults to the new folder `out`."""
    from ..phantoms import write_demo

    folder = as_path(out)
    with explained_system_errors():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise DatasetDoctorError(f"{folder}: it is not empty. Choose a new or empty folder.")
        write_demo(folder)
    return folder
