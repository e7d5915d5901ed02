"""What a merge does not decide by itself."""

from collections.abc import Mapping

from ..model.edits import Ignore
from ..model.errors import DatasetDoctorError
from ..model.facts import CaseFacts
from ..model.grouping import group_by
from ..model.message import setting
from ..model.plan import Plan, PlannedCase
from ..model.wording import counted, listed
from ..repair.undrawn import undrawn_in
from .classes import MergedClasses

_CHOICES = (
    setting("undrawn", "ignore") + ", " + setting("undrawn", "leave-out") + " or " + setting("undrawn", "background")
)


def ask_about_undrawn(plan: Plan, facts: Mapping[str, CaseFacts], classes: MergedClasses) -> None:
    def is_open(case: PlannedCase) -> bool:
        """A slice here and there is only warned of."""
        edits = (fix.edit for fix in undrawn_in(case, plan))
        return any(isinstance(edit, Ignore) and (edit.classes or edit.sparse) for edit in edits)

    if cases := list(filter(is_open, plan.kept)):
        lacks = (
            f"{source} does not draw "
            + listed(sorted({name for case in own for name in case.undrawn or ["every slice"]}), last="or")
            for source, own in group_by(cases, lambda case: facts[case.id].entry.source).items()
        )
        told = f"In {counted(len(cases), 'case')}, {'; '.join(lacks)}. Say what becomes of that, with "
        raise DatasetDoctorError(told + _CHOICES + "." + classes.advice())
