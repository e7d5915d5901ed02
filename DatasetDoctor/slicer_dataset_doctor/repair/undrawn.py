"""--undrawn: what a plan does about the classes and slices that nobody looked at."""

from ..model.edits import Ignore
from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.options import OutputLayout, Undrawn
from ..model.plan import Plan, PlannedCase, PlannedClass, PlannedFix

_IGNORE = "ignore"  # nnU-Net knows its label by this name


def settle_undrawn(plan: Plan, choice: Undrawn | None) -> None:
    """Without a choice, a saved plan's own switches stand."""
    fixes = [fix for case in plan.cases for fix in undrawn_in(case, plan)]
    for fix in fixes if choice else ():
        fix.apply, fix.required = choice is Undrawn.IGNORE, choice is Undrawn.LEAVE_OUT
    wanted = plan.to is OutputLayout.NNUNET and any(fix.apply for case in plan.kept for fix in undrawn_in(case, plan))
    if wanted and not any(entry.ignore and entry.value for entry in plan.classes):
        if any(_IGNORE in (entry.key, entry.name) for entry in plan.classes):
            raise DatasetDoctorError(setting("undrawn") + f': a class is called "{_IGNORE}" already. Rename it.')
        plan.classes.append(PlannedClass(_IGNORE, _IGNORE, len(plan.output_classes) + 1, ignore=True))
        plan.priority.append(_IGNORE)


def undrawn_in(case: PlannedCase, plan: Plan) -> list[PlannedFix]:
    """A class that the copy drops cannot be missed."""
    edits = [(fix, fix.edit) for fix in case.fixes if isinstance(fix.edit, Ignore)]
    values = plan.values if edits else {}
    return [fix for fix, edit in edits if not edit.classes or any(map(values.get, edit.classes))]


def ignores_undrawn(plan: Plan) -> bool:
    return any(isinstance(fix.edit, Ignore) for case in plan.kept for fix in case.applied)


def left_out_as_asked(case: PlannedCase) -> bool:
    return any(isinstance(fix.edit, Ignore) for fix in case.blocking)
