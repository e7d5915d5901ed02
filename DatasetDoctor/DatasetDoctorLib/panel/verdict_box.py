"""The verdict of the check, with what was assumed. The rest is folded away."""

from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.model.verdict import Verdict

from ..scene.workspace import Workspace
from . import widgets, wording
from .controls import plain
from .folded import folded


class VerdictBox:
    def __init__(self) -> None:
        self._shown: tuple[Report | None, dict[str, str]] | None = None
        self._headline, self._summary = widgets.label("headline", bold=True), widgets.label("verdict")
        self._assumed, self._review = widgets.label("assumed"), widgets.label("reviewLine")
        self._skipped, self._steps = widgets.label("notChecked"), widgets.label("nextSteps")
        self.details = folded("checkDetails", _("Details"), self._review, self._skipped, self._steps)
        self._outdated = widgets.label("outdated", bold=True)
        self.widget = widgets.column(self._outdated, self._headline, self._summary, self._assumed)

    def show(self, workspace: Workspace | None, accepted: dict[str, str]) -> bool:
        """Whether anything was new."""
        report = workspace.report if workspace else None
        outdated = workspace and not workspace.is_checked_unasked and workspace.is_stale
        widgets.say(self._outdated, _("This is from before your last changes. Press Check again.") if outdated else "")
        if self._shown and self._shown[0] is report and self._shown[1] == accepted:
            return False
        self._shown, self.details.visible = (report, accepted), report is not None
        verdict = workspace.session.verdict(accepted) if workspace else Verdict(None, "", "")
        diagnosis = workspace.session.diagnosis if workspace else None
        widgets.say(self._headline, verdict.headline)
        widgets.say(self._summary, verdict.summary)
        widgets.say(self._steps, wording.next_steps(verdict))
        widgets.say(self._skipped, wording.not_checked(report) if report else "")
        widgets.say(self._assumed, wording.assumptions(diagnosis.assumptions if diagnosis else ()))
        review = workspace.session.review if workspace else None
        where = _("Your edits and decisions are saved in {folder}.")
        widgets.say(self._review, plain(where.format(folder=review.folder.path)) if review else "")
        self._skipped.toolTip = widgets.as_tooltip(wording.not_checked_in_full(report) if report else "")
        return True
