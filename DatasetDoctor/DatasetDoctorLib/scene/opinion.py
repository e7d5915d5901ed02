"""A second opinion that follows the edits: a changed label is judged again, and nothing is trained."""

import shutil
import tempfile
import weakref
from pathlib import Path

from slicer_dataset_doctor.api.consulting import Consultation, with_disputes
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.model.opinion import CaseOpinion, Dispute, Judgement
from slicer_dataset_doctor.model.progress import Work


class Opinion:
    consultation: Consultation  # from the job that `scratch` is for

    def __init__(self) -> None:
        self.judgement = Judgement("", (), {}, ())
        self.cases: dict[str, CaseOpinion] = {}
        self.scratch = Path(tempfile.mkdtemp(prefix="datasetdoctor-"))  # for the networks, where no cache may be used
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)

    def follow(self, session: Session) -> Work[None]:
        """After each check. It adds its findings to the session's."""
        self.cases = {}
        self.judgement = yield from self.consultation.judging(session)
        self.cases = {own.case: own for own in self.judgement.cases}
        session.diagnosis = with_disputes(session, self.judgement)
        session.report = session.report_on(session.diagnosis)

    def dispute(self, id: str | None) -> Dispute | None:
        """The case's worst."""
        return next(iter(self.cases[id].disputes), None) if id in self.cases else None
