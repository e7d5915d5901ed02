"""What `clean` would make of a checked dataset, worked out by the code that plans it."""

from __future__ import annotations

from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...export.targets import refuse_inexpressible
from ...model.errors import DatasetDoctorError
from ...model.finding import Grade
from ...model.options import OutputLayout, Trainer
from ...model.plan import Plan, PlannedCase, PlannedFix

if TYPE_CHECKING:
    from ..session import Session

_LAYOUTS: dict[Trainer | None, OutputLayout] = {
    Trainer.MONAI_LABEL: OutputLayout.MONAI_LABEL,
    Trainer.AUTO3DSEG: OutputLayout.DECATHLON,
    Trainer.NNUNET: OutputLayout.NNUNET,
}


@dataclass(frozen=True)
class Forecast:
    plan: Plan  # with the lossy fixes that keep a case in the copy
    rescued: dict[str, list[PlannedFix]]  # those fixes, by case
    to: OutputLayout | None  # if the layout has to be asked for
    unfit: OutputLayout | None = None  # that of the trainer that was asked for, if it cannot hold the dataset

    @property
    def lossy_rules(self) -> list[str]:
        return _rules(self.rescued)

    @property
    def writes(self) -> bool:
        return any(case.trained for case in self.plan.cases)

    @property
    def repairs(self) -> bool:
        return bool(self.plan.dataset_fixes or any(case.applied or not case.kept for case in self.plan.cases))


def forecast(session: Session, to: OutputLayout | None = None) -> Forecast:
    """The layout `to` is preferred, and else that of the trainer. Raises DatasetDoctorError where `clean` would."""
    trial = copy(session)
    trial.options = options = copy(session.options)
    plan = trial.plan()
    rescued = {case.id: case.blocking for case in plan.left_out if _only_lossy_fixes_block(case)}
    if rescued:
        trial.saved_plan = deepcopy(session.saved_plan)  # planning switches its fixes on
        options.allow_lossy = (*(options.allow_lossy or ()), *_rules(rescued))
        plan = trial.plan()
    usual = plan.to
    wanted = to or options.to or _LAYOUTS.get(options.trainer or session.dataset.trainer, usual)
    plan = _in_a_fit_layout(copy(plan), session, [wanted, *OutputLayout])
    unfit = wanted if options.trainer and plan.to is not wanted else None
    return Forecast(plan, rescued, None if plan.to is usual and not unfit else plan.to, unfit)


def _only_lossy_fixes_block(case: PlannedCase) -> bool:
    return case.include and bool(case.images) and all(fix.grade is Grade.LOSSY for fix in case.blocking)


def _rules(fixes: dict[str, list[PlannedFix]]) -> list[str]:
    return sorted({fix.rule for own in fixes.values() for fix in own})


def _in_a_fit_layout(plan: Plan, session: Session, layouts: list[OutputLayout]) -> Plan:
    """If none will do, the last has the say: nnU-Net's takes the most."""
    for layout in layouts[:-1]:
        plan.to = layout
        with suppress(DatasetDoctorError):
            refuse_inexpressible(plan, session.diagnosis.facts)
            return plan
    plan.to = layouts[-1]
    refuse_inexpressible(plan, session.diagnosis.facts)
    return plan
