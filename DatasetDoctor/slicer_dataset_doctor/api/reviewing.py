"""The `review` job: list the cases and what was decided, or record a decision."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.review import Status
from ..model.wording import did_you_mean
from ..reports.review_list import ReviewList
from .option import takes
from .option_values import as_path
from .options import PathArgument, ReviewOptions
from .session import Session


@dataclass
class ReviewArguments(ReviewOptions):
    path: PathArgument


@takes(ReviewArguments)
def review(given: ReviewArguments) -> ReviewList:
    """List a dataset's cases with what was decided about each, after recording the decisions that are given.

    The options are the command's flags, as in `review("data", exclude="case_07", note="Motion artefact.")`.
    The review is kept beside the dataset, which is never written to. Raises DatasetDoctorError if it cannot run.
    """
    session = Session.checked(as_path(given.path), given, given.progress)
    if _record(session, given):
        session.check(given.progress)
    return ReviewList(session.with_key_saved(session.report), tuple(session.cases))


def _record(session: Session, given: ReviewOptions) -> bool:
    """Nothing is recorded unless all that is named exists."""
    findings, cases, note = session.diagnosis.findings, session.cases, given.note or ""
    accepted, reopen = session.acceptances(), given.reopen or ()
    wanted = {Status.GOOD: given.good, Status.NEEDS_WORK: given.needs_work, Status.EXCLUDED: given.exclude}
    statuses: dict[str, Status] = {}
    for status, ids in (*wanted.items(), (Status.NOT_SEEN, [id for id in reopen if id not in accepted])):
        for id in _known(ids, cases, "case"):
            if statuses.setdefault(id, status) is not status:
                raise DatasetDoctorError(f'"{id}" cannot be both {statuses[id]} and {status}.')
    accept = _known(given.accept, {own.id for own in findings}, "finding")
    in_conflict = {id for id, own in session.review.cases.items() if any(own.conflicts)} if session.review else ()
    corrected = {id for id, own in session.review.cases.items() if own.in_use} if session.review else ()
    keep = _known(given.keep_edit, in_conflict, "case with a conflict")
    drop = _known(given.drop_edit, {*in_conflict, *corrected}, "case with a correction")
    for id in set(keep) & set(drop):
        raise DatasetDoctorError(f'The correction of "{id}" cannot be both kept and dropped.')
    if not (statuses or accept or reopen or keep or drop):
        if note:
            raise DatasetDoctorError(setting("note") + " needs a case or a finding, as in " + setting("good", "CASE."))
        return False
    if session.review is None:
        raise DatasetDoctorError("With " + setting("no_review") + ", nothing can be recorded.")
    for id in (*keep, *drop):
        session.review.settle(id, keep=id in keep)
    session.review.decide({**dict.fromkeys((*keep, *drop)), **statuses}, note)
    for ids, text in ((accept, note), ([id for id in reopen if id in accepted], None)):
        if ids:
            session.review.accept(ids, text, findings, cases)
    return True


def _known(ids: Iterable[str] | None, known: Collection[str], kind: str) -> list[str]:
    ids = [id if id in known else id.strip() for id in ids or ()]
    for id in (id for id in ids if id not in known):
        hint = did_you_mean(id, known) or ' "datasetdoctor review" lists them; a finding\'s id changes with its data.'
        raise DatasetDoctorError(f'There is no {kind} "{id}".{hint}')
    return ids
