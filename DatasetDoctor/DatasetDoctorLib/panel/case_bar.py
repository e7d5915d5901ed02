"""The case in view: its status and notes, its earlier versions, and the way to the next."""

from collections.abc import Callable
from functools import partial

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.review import CaseDecision, Note, Status
from slicer_dataset_doctor.model.wording import printable

from ..work import PanelWork
from . import widgets, wording

_KEYS = {Status.GOOD: "Alt+G", Status.NEEDS_WORK: "Alt+N", Status.EXCLUDED: "Alt+X"}
_NOTES_SHOWN = 3


class CaseBar:
    def __init__(
        self,
        step: Callable[[int], None],
        decide: Callable[[Status | None, str], None],
        restore: Callable[[str, int], None],
        edit: widgets.Slot,
    ) -> None:
        self._decide, self._restore = decide, restore
        self._status = Status.NOT_SEEN
        self._versions: list[tuple[str, int]] = []
        self._title, self._notes = widgets.label("caseTitle", bold=True), widgets.label("caseNotes")
        previous = widgets.button("previousCase", _("< Case"), _("The case before (Shift+F9)."), partial(step, -1))
        following = widgets.button("nextCase", _("Case >"), _("The next case (F9)."), partial(step, 1))
        self._edit = widgets.button("editCase", _("Edit"), _("Open the Segment Editor on this case."), edit)
        heading = widgets.row(self._title, self._edit, previous, following)
        heading.layout().setStretch(0, 1)
        texts = {Status.GOOD: _("Good"), Status.NEEDS_WORK: _("Needs work"), Status.EXCLUDED: _("Exclude")}
        tooltip = _("Mark this case, and go to the next ({keys}). Press it again to take that back.")
        self._buttons = {
            status: widgets.button(status.value, text, tooltip.format(keys=_KEYS[status]), partial(self._press, status))
            for status, text in texts.items()
        }
        self._note = widgets.line_edit(
            "caseNote", _("Add a note"), _("It is kept with the case, and in the change log.")
        )
        widgets.connect(self._note, "editingFinished()", partial(self._record, None))
        self._earlier = widgets.combo_box("versions", _("Choose a version to go back to it. None is ever deleted."), [])
        widgets.shrinkable(self._earlier)
        widgets.connect(self._earlier, "activated(int)", self._version_chosen)
        self._reviewing = widgets.column(widgets.row(*self._buttons.values(), self._note), self._notes, self._earlier)
        self.widget = widgets.framed(heading, self._reviewing)
        for keys, direction in (("F9", 1), ("Shift+F9", -1)):
            widgets.shortcut(self.widget, keys, partial(step, direction))
        for status, button in self._buttons.items():
            button.checkable = True
            widgets.shortcut(self._reviewing, _KEYS[status], partial(self._press, status))

    def show(self, work: PanelWork) -> None:
        workspace, id = work.workspace, work.viewer.case_id
        self.widget.visible = bool(workspace and id)
        if not (workspace and id):
            return
        review = workspace.session.review
        decision = review.cases[id].decision if review and id in review.cases else CaseDecision()
        self._status, self._reviewing.visible = decision.status, review is not None
        self._title.text = printable(f"{id}: {wording.status(decision.status).lower()}" if review else id)
        self._edit.enabled = work.viewer.can_edit
        for status, button in self._buttons.items():
            button.checked = status is decision.status
        widgets.say(
            self._notes, "\n".join(f"{printable(own.text)} ({_signed(own)})" for own in decision.notes[-_NOTES_SHOWN:])
        )
        self._offer_versions(work, id)

    def _offer_versions(self, work: PanelWork, id: str) -> None:
        session = work.checked.session
        self._versions, chosen = [], 0
        self._earlier.clear()
        for path in session.cases[id].paths[::-1] if session.review else ():
            if session.review and (own := session.review.correction_of(id, path)):
                texts = (
                    f"{_signed(saved.saved)}: {saved.changes[-1].done if saved.changes else ''}"
                    for saved in own.versions
                )
                chosen = chosen if self._versions else own.current
                for number, text in enumerate([_("as in the dataset"), *texts]):
                    self._versions.append((path, number))
                    self._earlier.addItem(printable(f"{path.rpartition('/')[2]}, {text}"))
        self._earlier.currentIndex, self._earlier.visible = chosen, bool(self._versions)

    def _version_chosen(self) -> None:
        self._restore(*self._versions[self._earlier.currentIndex])

    def _press(self, status: Status) -> None:
        self._record(Status.NOT_SEEN if status is self._status else status)

    def keep_note(self) -> None:
        """Before another case is shown."""
        self._record(None)

    def _record(self, status: Status | None) -> None:
        note, self._note.text = self._note.text.strip(), ""
        try:
            if status or note:
                self._decide(status, note)
        except BaseException:
            self._note.text = note
            raise


def _signed(note: Note) -> str:
    return printable(" ".join(filter(None, (note.who, note.when[:16].replace("T", " ")))))
