"""Asks which label is right, where a case has changed both here and in the copy."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.wording import printable

from . import widgets


class ConflictChoice:
    def __init__(self, answer: Callable[[Mapping[str, Sequence[str]]], None]) -> None:
        """`answer` gets the update's option, with the cases that it is for."""
        self._answer = answer
        self._ids: list[str] = []
        self._cases = widgets.combo_box("conflictCases", _("The cases that your answer is for."), [])
        tooltip = _("The copy's label is set aside, not deleted.")
        source = widgets.button(
            "takeSource", _("Use this dataset's label"), tooltip, partial(self._take, "take_source")
        )
        tooltip = _("As it was corrected there, for example in MONAI Label.")
        copy = widgets.button("takeCopy", _("Keep the copy's label"), tooltip, partial(self._take, "take_copy"))
        self.widget = widgets.row(self._cases, source, copy)

    def show(self, ids: list[str]) -> None:
        self.widget.visible = bool(ids)
        if ids != self._ids:
            self._ids = ids
            self._cases.clear()
            self._cases.addItems([*map(printable, ids), *[_("All of them")] * (len(ids) > 1)])

    def _take(self, option: str) -> None:
        chosen = self._cases.currentIndex
        self._answer({option: self._ids[chosen : chosen + 1] or self._ids})
