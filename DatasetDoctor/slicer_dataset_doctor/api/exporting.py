"""An export, stage by stage: check, plan, write, log, and check the copy."""

from __future__ import annotations

import os
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..export.change_log import change_log
from ..export.dataset_writer import still_known, write_dataset
from ..export.staging import StagingFolder, is_copy, refuse_unfit_output
from ..export.targets import refuse_inexpressible
from ..export.written_cache import WrittenCache
from ..formats.reading import Folder
from ..layouts.discover import discover
from ..measure.cache import FactsCache
from ..model.diagnosis import Accepted, Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.export_notes import CHANGE_LOG
from ..model.message import setting
from ..model.options import OutputLayout, Trainer
from ..model.plan import Plan
from ..model.progress import Progress
from ..privacy.key_file import key_beside
from ..repair.class_steps import with_vanished
from ..repair.folds import assign_folds
from ..repair.log import logged_plan
from ..repair.plan_faults import source_checksums, verify_plan
from ..repair.plan_file import save_plan
from ..reports.clean_result import CleanResult
from ..reports.report import Report
from ..tables.cache_file import cache_folder
from ..tables.stored import write_json
from . import option_values
from .advice.likely_flags import as_settings, likely_flags
from .like import noted_settings
from .settings import home_of, plan_settings
from .source_paths import source_places
from .updating import Updating

if TYPE_CHECKING:
    from .session import Session


def export(session: Session, out: Path, progress: Progress) -> CleanResult:
    refuse_unfit_paths(session, out)
    options, checked, made = session.options, session.check(progress), session.changes
    diagnosis = session.diagnosis
    of_source = session.diagnosis_of_source()
    checksums = session.with_true_checksums(source_checksums(diagnosis.facts, session.source))
    updating = Updating(session, out, checksums) if options.update and is_copy(out) else None
    plan = _verified_plan(session, checksums)
    notes = session.acceptances()
    accepted = tuple((own, notes[own.id]) for own in diagnosis.findings if own.id in notes)
    log = logged_plan(plan, diagnosis, of_source, made)
    log.classes = with_vanished(log.classes, session.made_fixes)
    settings = noted_settings(options, plan, log, of_source, session.dataset.table)
    if session.key:  # they may hold names
        session.key.settings = settings
    else:
        plan.shaped_by = settings
    folds = updating.follow(log) if updating else options.folds
    assign_folds(log, of_source.facts, folds, options.seed or 0)  # by the source, so that no fix moves a case
    for case, logged in zip(plan.cases, log.cases):
        case.split, case.fold = logged.split, logged.fold
    if options.save_plan:
        save_plan(plan, options.save_plan)
    if (options.dry_run and not updating) or not any(case.trained for case in log.cases):
        return CleanResult(out, checked, None, log, bool(options.dry_run))

    cache = WrittenCache(out) if _may_cache(session, out) else None  # for the next update, like the copy's facts
    with StagingFolder(out).opened() as stage:
        if updating:
            written = updating.write(plan, log, stage, cache, progress)
        else:
            written = write_dataset(plan, diagnosis, session.source, stage, session.workers, progress)
        update = updating.summary if updating else None
        if options.dry_run:  # only writing shows what differs
            return CleanResult(out, checked, None, log, True, update=update)
        by_case = {job.outcome.facts.id: files for job, files in written}
        more = session.log_entries | (updating.log_entries if updating else {})
        write_json(stage.folder / CHANGE_LOG, change_log(log, of_source, by_case, accepted) | more)
        of_copy = _session_on(stage.folder, session, plan.to)
        as_written = [pair for pair in written if not (update and pair[0].outcome.facts.id in update.kept)]
        known = {job.paths.images[0]: own for job, files in as_written if (own := still_known(job, files))}
        of_copy.check(progress, known, FactsCache(stage.out, Folder(stage.folder), "copy") if cache else None)
        if cache:
            cache.save(written)
        checked = session.with_key_saved(checked, out)
        if updating:
            updating.publish(stage)
        else:
            stage.publish()
    of_copy.dataset, of_copy.unreviewed = replace(of_copy.dataset, root=stage.out), Folder(stage.out)
    moved = replace(of_copy.diagnosis, facts=replace(of_copy.diagnosis.facts, dataset=of_copy.dataset))
    # A trainer goes by the folder's name and by absolute paths, which are right only now.
    report = of_copy.check() if of_copy.options.trainer else of_copy.report_on(moved)
    return CleanResult(out, checked, _accepting(report, accepted, diagnosis), log, update=update)


def _accepting(of_copy: Report, accepted: Accepted, source: Diagnosis) -> Report:
    """What was accepted in the source is so in the copy, where its id may be another."""
    notes = {(own.rule, own.kind, own.cases): note for own, note in accepted}
    ids = {own.id for own, _ in accepted}
    for standing in (own for own in source.findings if own.id not in ids):
        notes.pop((standing.rule, standing.kind, standing.cases), None)
    found = {own: notes.get((own.rule, own.kind, own.cases)) for own in of_copy.findings}
    return replace(
        of_copy,
        findings=tuple(own for own, note in found.items() if note is None),
        _accepted=tuple((own, note) for own, note in found.items() if note is not None),
    )


def refuse_unfit_paths(session: Session, out: Path) -> None:
    options, source = session.options, source_places(session)
    refuse_unfit_output(out, source, update=bool(options.update))
    if (options.take_source or options.take_copy) and not options.update:
        answer = setting("take_source" if options.take_source else "take_copy")
        raise DatasetDoctorError(answer + " answers a question of " + setting("update") + ". Give that too.")
    if options.save_plan and options.plan:
        raise DatasetDoctorError("Give --save-plan or --plan, not both.")
    if (plan := options.save_plan) and (
        (source and source.hold(plan)) or Path(os.path.realpath(plan)).is_relative_to(out.resolve())
    ):
        raise DatasetDoctorError(f"{plan}: save the plan outside both the source and the output folder.")
    if session.key and source and source.hold(key := key_beside(out)):
        raise DatasetDoctorError(
            f"{key}: the key to the hidden names would land inside the source. Choose another OUT."
        )


def _may_cache(session: Session, out: Path) -> bool:
    cache, source = cache_folder(), source_places(session)
    return not (
        session.options.no_cache or cache.resolve().is_relative_to(out.resolve()) or (source and source.hold(cache))
    )


def _verified_plan(session: Session, checksums: dict[str, str | None]) -> Plan:
    options, facts = session.options, session.diagnosis.facts
    settings = plan_settings(options, home_of(session.path or Path()), session.diagnosis.expected.classes)
    if session.saved_plan:
        verify_plan(session.saved_plan, facts, checksums, str(options.plan))
        if any(pair.typed for pair in options.same or ()) and _joined(settings) != _joined(session.saved_plan.settings):
            raise DatasetDoctorError(
                f"{options.plan}: it was saved with another " + setting("same") + ". Save a new plan."
            )
    plan = session.plan()
    session.refuse_open_questions(plan)
    if not session.saved_plan:
        plan.source, plan.settings = checksums, settings
    if session.class_table or (session.review and session.review.stored.classes):
        verify_plan(plan, facts, checksums, "The class table")
    if not any(case.paired for case in facts.cases) and (flags := likely_flags(session)):
        lead = f"{facts.dataset.root}: no image has a label. The names suggest: "
        raise DatasetDoctorError(lead + as_settings(flags))
    refuse_inexpressible(plan, facts)
    return plan


def _joined(settings: dict[str, Any]) -> set[tuple[str, str]]:
    return {(pair.name, pair.other) for pair in option_values.same(settings.get("same", ()))}


def _session_on(folder: Path, session: Session, to: OutputLayout) -> Session:
    """The copy names its own classes under their new values, and has nothing left to hide."""
    options = copy(session.options)
    for name in ("labels", "same", "keep", "regions"):
        vars(options).pop(name, None)
    if to is OutputLayout.NNUNET:
        options.trainer = options.trainer or Trainer.NNUNET
    from .session import Session

    return Session(folder, discover(folder), options, None)
