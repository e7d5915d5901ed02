"""The stages of an export that differ where OUT is an earlier copy."""

from __future__ import annotations

from collections.abc import Iterable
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
from ..export.update.next_copy import NextCopy, refuse_linked_folders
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
        self._take_source, self._take_copy = self._answered("take_source"), self._answered("take_copy")
        for id in sorted(self._take_source & self._take_copy):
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
        like, facts = Earlier.read(earlier.folder), self._session.cases
        for case in log.kept:
            if not case.labels and case.id not in self._take_source and (own := self._labels.of(case.id)):
                case.labels = own[:1]
                case.split = Split.TEST if case.split is Split.TEST else Split.TRAINING
                like.keep_folds([case], facts)
        # The command that wrote the copy can be repeated without moving a case.
        folds = self._session.options.folds
        return None if folds == len(set(like.folds.values()) - {None}) else folds

    def write(
        self, plan: Plan, log: Plan, stage: StagingFolder, progress: Progress
    ) -> list[tuple[CaseJob, WrittenCase]]:
        """What the source gives for each case, whether or not it had to be written."""
        session, earlier, outcome_for = self._session, self._earlier, plan.outcomes()
        paths = [paths_for(case, session.cases[case.id].channels, plan) for case in log.kept]
        jobs = [
            case_job(case, outcome_for(session.cases[case.id], case.classes), own, plan)
            for case, own in zip(plan.kept, paths)
        ]
        refuse_linked_folders(earlier, [path for own in paths for path in own.all])
        known = self._still_there(jobs, stage.out)
        waiting = [job for job in jobs if job.outcome.facts.id not in known]
        known.update(
            zip(
                (job.outcome.facts.id for job in waiting),
                write_cases(waiting, session.source, stage, session.workers, progress),
            )
        )

        copy = NextCopy(earlier, self._labels, stage.folder, plan, self._take_source, self._take_copy)
        cases = [
            ExportedCase(
                case,
                copy.add(case, own, known[case.id], self._matched.get(case.id)),
                session.cases[case.id].entry.group,
            )
            for case, own in zip(log.kept, paths)
        ]
        continued = {id(case) for case in self._matched.values()}
        for case in earlier.cases:
            if id(case) not in continued:
                copy.remove(case)
        write_lists(structs.replace(plan, cases=log.cases), cases, session.diagnosis, stage)
        copy.finish()
        self.summary, self.log_entries = copy.update, {CORRECTED: copy.corrections} if copy.corrections else {}
        return [(job, known[job.outcome.facts.id]) for job in jobs]

    def _still_there(self, jobs: Iterable[CaseJob], out: Path) -> dict[str, WrittenCase]:
        """The cases that would be written just as they are, and that nobody has touched."""
        untouched = [job for job in jobs if not self._labels.of(job.outcome.facts.id)]
        remembered = [] if self._session.options.no_cache else WrittenCache(out).get(untouched)
        return {
            job.outcome.facts.id: written
            for job, written in zip(untouched, remembered)
            if written and all(map(self._earlier.holds, written.files))
        }

    def publish(self, stage: StagingFolder) -> None:
        swap(stage, self._earlier)
