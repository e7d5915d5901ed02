"""The `second_opinion` job: check, and then rank the labels by how far another opinion differs."""

import tempfile
import time
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.progress import Progress, silent
from ..model.same_names import SameName, name_key
from ..opinion.other_labels import OtherLabels
from ..reports.opinion_report import OpinionReport
from .advice.command_lines import CommandLines
from .case_tables import refuse_unfit_table
from .consulting import Consultation, Wishes, ask_files, ask_networks, ranked_report, with_disputes
from .option import takes
from .option_values import as_path
from .options import PathArgument, SecondOpinionOptions
from .session import Session
from .source_paths import refuse_linked_page


@dataclass
class SecondOpinionArguments(SecondOpinionOptions):
    path: PathArgument


@takes(SecondOpinionArguments)
def second_opinion(given: SecondOpinionArguments) -> OpinionReport:
    """Rank a dataset's labels by how likely they are wrong. The result's `opinion` has the worst first.

    The options are the command's flags, as in `second_opinion("data", minutes=5)` or
    `second_opinion("data", against="predictions")`. No label is changed.
    torch is imported only by a child process. An exception from `progress` cancels the job and ends that child.
    Raises DatasetDoctorError if it cannot run.
    """
    started, progress = time.time(), given.progress or silent
    session = Session.open(as_path(given.path), _with_same(given, given.same) if given.against else given)
    if given.report:
        refuse_linked_page(session, given.report)
    if given.table:
        refuse_unfit_table(session, given.table, given)
    session.check(progress)
    with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as scratch:
        if given.against:
            consultation = _against(session, given, given.against, progress)
        else:
            drawing = _seconds_to_draw(session) if given.report else 0
            wishes = Wishes(started, given.minutes, given.seed, given.device, given.python, drawing)
            consultation = ask_networks(session, wishes, Path(scratch), progress)
        judgement = consultation.judged(session, progress)
    session.diagnosis = with_disputes(session, judgement)
    checked = session.with_steps(ranked_report(session, judgement), CommandLines(session, given))
    report = OpinionReport(**vars(session.with_key_saved(checked)))
    if given.table:
        report.save_table(given.table)
    if given.report:
        report.save_html(given.report, progress)
    return report


def _with_same(given: SecondOpinionOptions, same: tuple[SameName, ...] | None) -> SecondOpinionOptions:
    """A name need not be in this dataset, since it may be the other opinion's."""
    options = copy(given)
    vars(options)["same"] = tuple(pair._replace(typed=False) for pair in same or ())
    return options


def _against(session: Session, given: SecondOpinionOptions, path: Path, progress: Progress) -> Consultation:
    real = {stand_in: name for name, stand_in in session.key.classes.items()} if session.key else {}
    unused = {name_key(real.get(name, name)) for name, _ in session.diagnosis.expected.classes.unused}
    theirs = [pair for pair in given.same or () if name_key(pair.other) in unused]
    consultation = ask_files(session, path, progress)
    assert isinstance(consultation.other, OtherLabels)
    for pair in (pair for pair in theirs if name_key(pair.other) in consultation.other.unused_names):
        raise DatasetDoctorError(setting("same") + f': neither opinion has a segment or class called "{pair.other}".')
    if theirs:
        session.configure(_with_same(given, tuple(pair for pair in given.same or () if pair not in theirs)))
        session.check(progress)
    return consultation


def _seconds_to_draw(session: Session) -> float:
    """Roughly, for a page's pictures."""
    return sum(0.02 + case.files[0].grid.voxels / 1e8 for case in session.cases.values() if case.files)
