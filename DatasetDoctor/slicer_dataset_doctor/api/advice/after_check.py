"""The steps that follow a check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...formats.stored_volume import normalised
from ...layouts.lists.cleaned import notes_of
from ...model.dataset import Split
from ...model.errors import DatasetDoctorError
from ...model.export_notes import DATALIST
from ...model.finding import Finding, Grade, Severity
from ...model.message import FILE_PATTERNS, setting
from ...model.options import OutputLayout
from ...model.verdict import NextStep
from ...reports.verdict import nothing_to_train_on
from ..settings import home_of
from .command_lines import CommandLines
from .forecast import Forecast, forecast
from .likely_flags import likely_step
from .phrases import by_hand, look_at_lossy_fixes, some
from .to_trainer import TRAINERS, to_trainer, training_step

if TYPE_CHECKING:
    from ..session import Session


def steps_after_check(
    session: Session, findings: Sequence[Finding], commands: CommandLines | None, *, tried: bool = False
) -> Iterator[NextStep]:
    """Without `commands` they are for the panel. With `tried`, a few steps of training have just been run."""
    facts = session.diagnosis.facts
    if commands and commands.selects:
        yield NextStep("Run the other checks too.", "check", commands.check_in_full())
        return
    if session.excluded and not facts.cases:
        yield NextStep("Take back the exclusion of some cases.")
        return
    yield from likely_step(session, commands)
    if not any(case.paired for case in facts.cases):
        lead = "Training needs scans with their labels. Check them together, or say which files they are with "
        yield NextStep(lead + FILE_PATTERNS + ".")
        return
    yield from (manual := list(by_hand(list(filter(_needs_a_person, findings)), "Then check again.")))
    errors = any(own.severity is Severity.ERROR for own in findings)
    # `clean` also deals with what switched-off rules found.
    faulty = any(own.edit or own.severity is Severity.ERROR for own in session.diagnosis.findings)
    if nothing_to_train_on(facts):
        if not manual:
            yield NextStep("Draw or restore the labels. Then check again.")
        return
    try:
        ahead = forecast(session) if faulty else None
        if ahead and ahead.repairs:
            yield from _copy(ahead, findings, commands) if ahead.writes else _no_copy(ahead)
        elif not errors:
            if not manual:
                yield NextStep("Look through the cases: a label can pass every check and still be drawn wrongly.")
            yield from _training(session, commands, tried=tried)
    except DatasetDoctorError as error:
        # A refusal quotes paths and names as they are.
        yield NextStep(
            "No copy can be written yet. " + ("Without --hide-names, this says why." if session.key else error.message)
        )


def _needs_a_person(finding: Finding) -> bool:
    """A lossy fix is offered only to keep a case in the copy, and a warning leaves none out."""
    return not (finding.grade is Grade.SAFE or (finding.grade is Grade.LOSSY and finding.severity is Severity.ERROR))


def _copy(ahead: Forecast, findings: Sequence[Finding], commands: CommandLines | None) -> Iterator[NextStep]:
    plan, left_out = ahead.plan, {case.id: case for case in ahead.plan.left_out}
    errors = [own for own in findings if own.severity is Severity.ERROR and _needs_a_person(own)]
    text = "If you agree, write" if ahead.rescued else "Or write" if errors else "Write"
    text += " a repaired copy" if ahead.repairs else " a copy"
    if len(plan.cases) > 1:
        text += f" of {f'{len(plan.kept):,} of the' if left_out else 'all'} {len(plan.cases):,} cases"
    text += f", for {TRAINERS[plan.to]}." if ahead.to or not ahead.repairs else "."
    if ahead.unfit:
        text += f" {TRAINERS[ahead.unfit]} cannot take this dataset."
    if left_out:
        text += f" It leaves out {some(left_out)}."
    if ahead.rescued:
        yield NextStep(look_at_lossy_fixes(ahead))
        too = " too" if left_out else ""
        text += " Without " + setting("allow_lossy") + f" it leaves out {some(ahead.rescued)}{too}."
    if stay := [own.rule for own in errors if not (own.cases and left_out.keys() >= set(own.cases))]:
        text += f" It does not cure {some(stay)}."
    command = commands.clean(ahead.to, ahead.lossy_rules) if commands else ()
    yield NextStep(text + " Your own files stay as they are.", "clean", command)


def _no_copy(ahead: Forecast) -> Iterator[NextStep]:
    if not any(case.labels and case.split is not Split.TEST for case in ahead.plan.left_out):
        yield NextStep("Add labelled cases that are not kept for testing: a copy needs some to train on.")


def _training(session: Session, commands: CommandLines | None, *, tried: bool) -> Iterator[NextStep]:
    if (
        session.path
        and not (session.reviewed_away or session.leaves_out_structures)
        and normalised(folder := home_of(session.path)) == session.dataset.root
    ):
        with suppress(DatasetDoctorError):  # a datalist.json that is not ours
            if notes := notes_of(folder / DATALIST):
                layout, ignored = OutputLayout(notes.layout), session.options.ignore or ()
                yield from to_trainer(folder, layout, ignored, commands)
                return
    cases = [case for case in session.diagnosis.facts.cases if case.paired and case.split is not Split.TEST]
    # No trainer takes a file inside a bundle, or a label that is spread over several.
    as_it_is = all(len(case.label_paths) == 1 and all(map(session.source.file, case.paths)) for case in cases)
    if session.path and cases and as_it_is and not (tried or session.leaves_out_structures):
        command = commands.train_check() if commands else ()
        yield from training_step("Try a few steps of real training.", "train-check", command, "monai")
    else:
        ahead = forecast(session)
        yield from _copy(ahead, (), commands) if ahead.writes else _no_copy(ahead)
