"""Keeps a plan from erasing a whole structure, once its classes and priority are final."""

from __future__ import annotations

from collections.abc import Mapping

from ..analysis.overlap_losses import erased_classes, flattening_cure
from ..model.editable import BlockedError, Outcome
from ..model.edits import Flatten
from ..model.facts import CaseFacts
from ..model.finding import Finding, Grade
from ..model.plan import Plan


def grade_flattening(plan: Plan, facts: Mapping[str, CaseFacts]) -> None:
    """The rule knew the priority of the options, but not that of an edited plan or class table."""
    outcome_for = plan.outcomes()
    for case in plan.cases:
        for fix in (
            fix for fix in case.fixes if isinstance(fix.edit, Flatten) and not (fix.edit.nested and plan.regions)
        ):
            grade, summary = flattening_cure(_erased(outcome_for(facts[case.id], case.classes)))
            if grade is not fix.grade:
                fix.grade, fix.apply = grade, fix.apply and grade is Grade.LOSSY
            fix.summary = summary


def inner_regions_first(plan: Plan) -> None:
    """Whatever the priority, a class must win over those whose regions hold it, or it would be erased."""
    around = plan.regions_around
    ranks = {key: rank for rank, key in enumerate(plan.priority)}
    plan.priority.sort(
        key=lambda key: (
            min(ranks.get(own, len(ranks)) for own in (key, *around.get(key, ()))),
            -len(around.get(key, ())),
        )
    )


def refuse_erasing(finding: Finding, outcome: Outcome) -> None:
    """A manual fix has said what it erases, and a person has agreed."""
    if isinstance(finding.edit, Flatten) and finding.grade is Grade.LOSSY and (erased := _erased(outcome)):
        raise BlockedError(flattening_cure(erased)[1])


def _erased(outcome: Outcome) -> list[str]:
    """By the names in the copy, under which merged classes are one and a dropped class is none."""
    names = outcome.names
    classes = {key: names.get(name or "") for key, name in outcome.classes.items()}
    order = dict.fromkeys(names[key] for key in outcome.priority if key in names)
    return erased_classes(outcome.facts, classes, {name: rank for rank, name in enumerate(order)})
