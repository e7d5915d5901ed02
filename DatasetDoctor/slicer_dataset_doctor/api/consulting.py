"""A second opinion on a session's labels: getting one, keeping it up to date with edits, and acting on it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..formats.reading import narrowed
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.finding import NotChecked, Severity
from ..model.loaded import VolumeData
from ..model.message import setting
from ..model.opinion import DISPUTED, Dispute, Judgement
from ..model.options import Modality
from ..model.progress import Progress, Step, Work
from ..model.review import Status
from ..model.same_names import name_key
from ..model.volume import Source
from ..opinion.comparing import Comparison, compare
from ..opinion.judging import Docket, judge
from ..opinion.learning import Learning, NoNetworks, Wishes
from ..opinion.networks import Networks
from ..opinion.other_labels import OtherLabels
from ..opinion.pairing import Pairer, UnjudgedError
from ..opinion.store import read_compared, save_compared
from ..opinion.subjects import Subjects, digest, subjects_of
from ..opinion.taking import DisputedRegion, disputed_region, files_of, taken
from ..reports.report import Report
from ..reviews.hand_edits import as_edited_from
from ..rules.engine import with_ids
from ..rules.labels.label_disputed import disputed_finding
from ..tables.cache_file import cache_folder
from .options import ReadingOptions
from .session import Session
from .source_paths import refuse_linked_page, source_places

__all__ = ["DisputedRegion", "Wishes"]


@dataclass
class Consultation:
    """A case is compared again only once its label has changed."""

    other: Networks | NoNetworks | OtherLabels
    compared: dict[str, Comparison | str] = field(default_factory=dict)
    last: Docket | None = None  # behind the viewer's judgement

    def judged(self, session: Session, progress: Progress) -> Judgement:
        docket = self._docket(session)
        waiting = self._waiting(session, docket)
        results = session.workers.each(compare, list(waiting.values()), _case_of, "Comparing", progress)
        self.compared |= zip(waiting, results)
        if isinstance(self.other, Networks) and waiting:
            save_compared(self.other.store, {own.key: self.compared[own.key] for own in docket.pairers.values()})
        return judge(docket, self.compared)

    def judging(self, session: Session) -> Work[Judgement]:
        """The same in a viewer."""
        docket = self._docket(session)
        waiting = self._waiting(session, docket)
        for number, (key, task) in enumerate(waiting.items()):
            yield Step("Comparing", number, len(waiting))
            self.compared[key] = compare(task)
        self.last = docket
        return judge(docket, self.compared)

    def region(self, session: Session, id: str, dispute: Dispute) -> DisputedRegion:
        assert self.last
        try:
            return disputed_region(self.last.pairers[id].pair(session.source), dispute, self.last.subjects.structures)
        except (UnjudgedError, UnreadableError) as error:
            raise DatasetDoctorError(f"{id}: {error}") from error

    def taken(self, session: Session, id: str, dispute: Dispute) -> dict[str, tuple[VolumeData, VolumeData]]:
        """Each file that changes if the region goes to the other opinion, before and after."""
        region, classes = self.region(session, id, dispute), session.diagnosis.expected.classes
        assert self.last
        subject = self.last.pairers[id].subject
        read = (
            (path, as_edited_from(session.source, subject.facts, path)) for path in files_of(region, subject, classes)
        )
        before = {path: volume for path, volume in read if volume}
        if len(before) < len(files_of(region, subject, classes)):
            raise DatasetDoctorError(f"{id}: its label can no longer be read. Check again.")
        return {path: (before[path], after) for path, after in taken(region, subject, classes, before).items()}

    def _docket(self, session: Session) -> Docket:
        subjects = _subjects(session, with_scans=not isinstance(self.other, OtherLabels))
        return self.other.docket(subjects, _reversed(session.key.cases) if session.key else {})

    def _waiting(self, session: Session, docket: Docket) -> dict[str, tuple[Source, Pairer]]:
        new = (own for own in docket.pairers.values() if own.key not in self.compared)
        return {own.key: (narrowed(session.source, own.subject.facts.paths), own) for own in new}


def _case_of(task: tuple[Source, Pairer]) -> str:
    return task[1].subject.id


def _reversed(stand_ins: Mapping[str, str]) -> dict[str, str]:
    return {stand_in: real for real, stand_in in stand_ins.items()}


def _subjects(session: Session, *, with_scans: bool) -> Subjects:
    real = _reversed(session.key.classes) if session.key else {}
    return subjects_of(session.plan(like=False), session.cases, real, with_scans=with_scans)


def ask_networks(session: Session, wishes: Wishes, scratch: Path, progress: Progress) -> Consultation:
    """They are kept in the user's cache or, where that may not be used, under `scratch`."""
    diagnosis, key = session.diagnosis, session.key
    if not any(case.paired for case in diagnosis.facts.cases):
        cure = "To compare labels with other labels, give " + setting("against") + "."
        raise DatasetDoctorError(
            f"{session.path or 'The scene'}: no scan has a label, so there is nothing to learn from. " + cure
        )
    learning = Learning(
        _subjects(session, with_scans=True),
        session.plan(like=False),
        diagnosis.facts,
        diagnosis.expected.modality is Modality.CT,
        _reversed(key.cases) | _reversed(key.patients) if key else {},
        session.source,
        replace(session.workers, scheduler=None),  # the samples are for a child on this computer
        wishes,
        progress,
    )
    networks = learning.networks(_shelf(session, scratch))
    return Consultation(networks, dict(read_compared(networks.store)) if isinstance(networks, Networks) else {})


def _shelf(session: Session, scratch: Path) -> Path:
    cache, source = cache_folder() / "opinions", source_places(session)
    name = digest(session.path and str(session.path.resolve()))
    if not (session.options.no_cache or (source and source.hold(cache))):
        try:
            (cache / name).mkdir(parents=True, exist_ok=True, mode=0o700)
            return cache / name
        except OSError:
            pass
    return scratch / name


def ask_files(session: Session, path: Path, progress: Progress) -> Consultation:
    options = session.options
    given = ReadingOptions(jobs=options.jobs, no_cache=options.no_cache, scheduler=options.scheduler, hide_names=False)
    vars(given)["same"] = tuple(pair._replace(typed=False) for pair in options.same or ())
    try:
        other = Session.checked(path, given, progress)
    except DatasetDoctorError as error:
        raise DatasetDoctorError(setting("against") + ": " + error.message) from error
    if not any(case.label_paths for case in other.cases.values()):
        raise DatasetDoctorError(setting("against") + f": {path} holds no labels.")
    unused = frozenset(name_key(name) for name, _ in other.diagnosis.expected.classes.unused)
    consultation = Consultation(OtherLabels(other.source, _subjects(other, with_scans=False), unused))
    docket = consultation._docket(session)
    if not docket.pairers:
        reason = next(iter((docket.unjudged | docket.subjects.unfit).items()), None)
        cause = " ".join([f"{reason[0]}: {reason[1]}", *docket.not_checked]) if reason else "The dataset has no labels."
        raise DatasetDoctorError(setting("against") + f": nothing in {path} can be compared. {cause}")
    return consultation


def consult(session: Session, scratch: Path, against: Path | None, progress: Progress, **wishes: Any) -> Consultation:
    """A viewer's job in a child process, for a detached session."""
    if against:
        consultation = ask_files(session, against, progress)
    else:
        consultation = ask_networks(session, Wishes(time.time(), **wishes), scratch, progress)
    consultation.judged(session, progress)
    return consultation


def with_disputes(session: Session, judgement: Judgement) -> Diagnosis:
    """Whoever marked a case as good has had the last word on that label."""
    diagnosis, reviewed = session.diagnosis, session.review.cases if session.review else {}
    clear = (own for own in judgement.cases if own.disputes and own.disputes[0].clear)
    clear = (own for own in clear if not (own.case in reviewed and reviewed[own.case].decision.status is Status.GOOD))
    disputed = [disputed_finding(session.cases[own.case], own, judgement.usual) for own in clear]
    findings = [*diagnosis.findings, *with_ids(disputed, diagnosis.facts)]
    findings.sort(key=lambda finding: list(Severity).index(finding.severity or Severity.ERROR))
    return replace(
        diagnosis,
        facts=replace(diagnosis.facts, dataset=diagnosis.facts.dataset.assuming(*judgement.assumptions))
        if judgement.assumptions
        else diagnosis.facts,
        findings=tuple(findings),
        observed=(DISPUTED,) if judgement.suspicions else (),
        not_checked=(*diagnosis.not_checked, *(NotChecked(DISPUTED, reason) for reason in judgement.not_checked)),
    )


def ranked_report(session: Session, judgement: Judgement) -> Report:
    return replace(session.report_on(session.diagnosis), _judgement=judgement)


def save_ranked_page(session: Session, path: Path, judgement: Judgement, progress: Progress) -> Path:
    refuse_linked_page(session, path)
    session.with_steps(ranked_report(session, judgement)).save_html(path, progress)
    return path
