"""The stages of an export that differ where OUT is an earlier copy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from ..export.case_writer import CaseJob, WrittenCase
from ..export.dataset_writer import case_job, write_cases, write_lists
from ..export.side_files import ExportedCase
from ..export.staging import StagingFolder
from ..export.targets import paths_for
from ..export.update.earlier_copy import CORRECTED, EarlierCopy
from ..export.update.matching import match_cases, refuse_other_dataset
from ..export.update.next_copy import Answers, NextCopy
from ..export.update.own_labels import OwnLabels
from ..export.update.swap import swap
from ..export.written_cache import WrittenCache
from ..model.dataset import Split
from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.plan import Plan
from ..model.progress import Progress
from ..model.update import Update
from ..model.wording import did_you_mean
from ..repair.earlier import Earlier

if TYPE_CHECKING:
    from .session import Session


class Updating:
    """Call `follow` with the plan, then `write`, then `publish`."""

    summary: Update
    log_entries: dict[str, Any]  # for the change log

    def __init__(self, session: Session, out: Path, checksums: dict[str, str | None]) -> None:
        self._session, self._earlier = session, EarlierCopy.read(out)
        facts = session.diagnosis.facts
        self._scans = {case.id: checksums.get(case.image_paths[0]) for case in facts.cases if case.image_paths}
        refuse_other_dataset(self._earlier, facts, session.source, set(self._scans.values()))
        self._like = Earlier.read(out)
        self._answers = Answers(self._answered("take_source"), self._answered("take_copy"))
        for id in sorted(set(self._answers.source).intersection(self._answers.copy)):
            raise DatasetDoctorError(
                f"Case {id}: give " + setting("take_source") + " or " + setting("take_copy") + ", not both."
            )

    def _answered(self, option: str) -> set[str]:
        """An answer to no question is no error, or the command could not be repeated."""
        stand_ins = self._session.key.cases if self._session.key else {}
        known = {*self._scans, *(case.id for case in self._earlier.cases)}
        ids = {id if id in known else stand_ins.get(id, id) for id in getattr(self._session.options, option) or ()}
        for id in sorted(ids - known):
            raise DatasetDoctorError(setting(option) + f': there is no case "{id}".{did_you_mean(id, known)}')
        return ids

    def follow(self, log: Plan) -> int | None:
        """Make training cases of the scans that got their label in the copy. Returns how many folds to draw."""
        earlier = self._earlier
        for option, was, asked in (
            ("to", earlier.layout, log.to),
            ("file_format", earlier.file_format, log.file_format),
        ):
            if asked is not was:
                raise DatasetDoctorError(
                    f"{earlier.folder}: it was written with " + setting(option, was) + ", which an update keeps. "
                    f"For {asked}, choose a new folder."
                )
        self._matched = match_cases(earlier, {case.id: self._scans[case.id] for case in log.kept})
        self._labels = OwnLabels(earlier, self._matched, [case.id for case in log.kept])
        for case in log.kept:
            if not case.labels and case.id not in self._answers.source and (own := self._labels.of(case.id)):
                case.labels = own[:1]
                case.split = Split.TEST if case.split is Split.TEST else Split.TRAINING
                self._like.keep_folds([case], self._session.cases)
        # The command that wrote the copy can be repeated without moving a case.
        folds = self._session.options.folds
        return None if folds == len(set(self._like.folds.values()) - {None}) else folds

    def write(
        self, plan: Plan, log: Plan, stage: StagingFolder, cache: WrittenCache | None, progress: Progress
    ) -> list[tuple[CaseJob, WrittenCase]]:
        """What the source gives for each case, whether or not it had to be written."""
        session, facts, outcome_for = self._session, self._session.cases, plan.outcomes()
        paths = {case.id: paths_for(case, facts[case.id].channels, plan) for case in log.kept}
        self._volumes = [path for own in paths.values() for path in own.all]
        self._earlier.refuse_linked_folders(self._volumes)
        jobs = {
            own.id: case_job(own, outcome_for(facts[own.id], own.classes), paths[own.id], plan) for own in plan.kept
        }
        written = self._still_there(jobs, cache)
        waiting = {id: job for id, job in jobs.items() if id not in written}
        written.update(
            zip(waiting, write_cases(list(waiting.values()), session.source, stage, session.workers, progress))
        )

        copy = NextCopy(self._earlier, self._labels, stage.folder, plan, self._answers)
        paths = {id: copy.add(id, own, written[id], self._matched.get(id)) for id, own in paths.items()}
        continued = set(self._matched.values())
        for gone in (case for case in self._earlier.cases if case not in continued):
            copy.remove(gone)
        cases = [
            ExportedCase(case, paths[case.id], facts[case.id].entry.group, facts[case.id].entry.source)
            for case in log.kept
        ]
        write_lists(structs.replace(plan, cases=log.cases), cases, session.diagnosis, stage)
        copy.finish()
        self.summary = structs.replace(copy.update, refolded=self._refolded(log))
        self.log_entries = {CORRECTED: copy.corrections} if copy.corrections else {}
        return [(job, written[id]) for id, job in jobs.items()]

    def _still_there(self, jobs: dict[str, CaseJob], cache: WrittenCache | None) -> dict[str, WrittenCase]:
        """The cases that would be written just as they are, and that nobody has touched."""
        untouched = {id: job for id, job in jobs.items() if not self._labels.of(id)}
        remembered = zip(untouched, cache.get(untouched.values()) if cache else ())
        return {id: case for id, case in remembered if case and all(map(self._earlier.holds, case.files))}

    def _refolded(self, log: Plan) -> list[str]:
        """Folds are numbered without gaps, so one that empties moves those after it."""
        before = {id: self._like.folds.get(case.id) for id, case in self._matched.items()}
        return [case.id for case in log.kept if case.trained and before.get(case.id) not in (None, case.fold)]

    def publish(self, stage: StagingFolder) -> None:
        swap(stage, self._earlier, self._volumes)
