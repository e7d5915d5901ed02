"""The steps that follow a clean, or a dry run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ...model.errors import DatasetDoctorError
from ...model.finding import Severity
from ...model.verdict import NextStep
from ...reports.clean_result import CleanResult
from ...reports.update_lines import question
from ...reports.verdict import nothing_to_train_on
from .command_lines import CommandLines
from .forecast import forecast
from .likely_flags import likely_step
from .phrases import by_hand, look_at_lossy_fixes, some
from .to_trainer import to_trainer

if TYPE_CHECKING:
    from ..session import Session


def steps_after_clean(session: Session, result: CleanResult, commands: CommandLines | None) -> Iterator[NextStep]:
    report, plan = result.report, result._plan
    if commands and not report and any(case.trained for case in plan.cases):
        yield NextStep("If this is what you want, write the copy.", "clean", commands.clean_in_earnest(result.out))
        return
    asks = bool(result.update and result.update.conflicts)
    if result.update and asks:
        yield NextStep(question(result.update))
    if result._lost:
        yield from likely_step(session, commands)
        yield from _keeping_more(session, result, commands)
    if report is None:
        return
    yield from by_hand((*report.findings, *result._unfixed), _again(session))
    if commands and session.options.select:
        copy = commands.path(result.out, "COPY", "the folder of the copy")
        yield NextStep("Run all checks on the copy.", "check", ("datasetdoctor", "check", copy))
    elif not report.errors and not asks and not nothing_to_train_on(report._diagnosis.facts):
        lead = "Or give" if any(own.severity is Severity.ERROR for own in result._unfixed) else "Give"
        lead = f"If you can do without {some(result._lost)}, give" if result._lost else lead
        yield from to_trainer(result.out, plan.to, session.options.ignore or (), commands, lead, hidden=plan.hidden)


def _again(session: Session) -> str:
    return "Then update the copy." if session.options.update else "Then write a new copy."


def _keeping_more(session: Session, result: CleanResult, commands: CommandLines | None) -> Iterator[NextStep]:
    lost = {case.id for case in result._plan.left_out if case.include and case.id in result._lost}
    with suppress(DatasetDoctorError):  # with those cases, no layout would take the dataset
        ahead = forecast(session, result._plan.to)
        if ahead.rescued and ahead.writes:
            lost -= ahead.rescued.keys()
            command = commands.clean(ahead.to, ahead.lossy_rules, result.out) if commands else ()
            action = "update the copy so that it" if session.options.update else "write a new copy that"
            text = f"{look_at_lossy_fixes(ahead)} If you agree, {action} keeps {some(ahead.rescued)}."
            yield NextStep(text, "clean", command)
    if lost:
        cases = some(id for id in result._lost if id in lost)
        yield NextStep(f"To keep {cases}, put right what is said above. {_again(session)}")
