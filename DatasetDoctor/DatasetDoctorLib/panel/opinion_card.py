"""What the second opinion doubts in the case in view, and the three answers to that."""

from slicer.i18n import tr as _

from ..work import PanelWork
from . import widgets
from .controls import plain


class OpinionCard:
    def __init__(self, keep: widgets.Slot, edit: widgets.Slot, take: widgets.Slot) -> None:
        self._title, self._message = widgets.label("opinionTitle", bold=True), widgets.label("opinionMessage")
        self._edit = widgets.button("editDisputed", _("Edit"), _("Open the Segment Editor at this spot."), edit)
        tooltip = _("For the magenta region only. Your own files are not changed, and Undo takes it back.")
        self._answers = widgets.column(
            widgets.label("opinionKey", _("The other opinion is cyan, and the region in doubt is magenta.")),
            widgets.row(
                widgets.button("keepMine", _("Keep mine"), _("The label stays as it is. Go on to the next."), keep),
                self._edit,
                widgets.button("takeOther", _("Take the other opinion"), tooltip, take),
            ),
        )
        self.widget = widgets.framed(self._title, self._message, self._answers)

    def show(self, work: PanelWork) -> None:
        opinion, viewer = work.workspace and work.workspace.opinion, work.viewer
        own = opinion.cases.get(viewer.case_id or "") if opinion else None
        self.widget.visible = own is not None
        if own is None:
            return
        self._answers.visible, self._edit.enabled = viewer.dispute is not None, viewer.can_edit
        if own.not_checked:
            self._title.text, self._message.text = _("Second opinion: not checked"), plain(own.not_checked)
            return
        self._title.text = _("Second opinion: suspicion {suspicion:.2f}").format(suspicion=own.suspicion)
        parts = [own.message or _("Nothing is disputed.")]
        if own.disputes and not own.disputes[0].clear:
            parts.append(_("That is no clear outlier."))
        if others := [f'"{dispute.structure}"' for dispute in own.disputes[1:]]:
            parts.append(_("Also disputed: {names}.").format(names=", ".join(others)))
        self._message.text = plain(" ".join(parts))
