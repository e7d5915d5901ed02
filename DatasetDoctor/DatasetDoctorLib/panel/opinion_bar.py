"""Asks for a second opinion. The panel stays usable while the networks train."""

import tempfile
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.api.consulting import consult
from slicer_dataset_doctor.model.progress import Work

from .. import desktop
from ..scene.opinion import Opinion
from . import widgets
from .controls import plain
from .panel import Panel, Section
from .training_python import chosen_python, training_work, when_ready

_LONGEST_REMARK = 240


class OpinionBar:
    def __init__(self, panel: Panel, section: Section, given: widgets.Slot) -> None:
        self._panel, self._work, self._given = panel, panel.work, given
        part = panel.add_part("opinion", section, independent=True)
        self._runner = part.runner
        self._about: Path | None = None  # the dataset of the work that is under way
        tooltip = _("Trains small networks on these cases, and ranks the labels by how likely they are wrong.")
        self._ask = widgets.button("secondOpinion", _("Second opinion"), tooltip, self._from_networks)
        self._minutes = widgets.named(qt.QSpinBox(), "opinionMinutes", _("The time that it may take. More is finer."))
        self._minutes.setRange(1, 24 * 60)
        self._minutes.value, self._minutes.suffix = 10, _(" min")
        tooltip = _("Take the second opinion from a folder: another rater's labels, or a model's predictions.")
        self._files = widgets.button("otherLabels", _("Other labels..."), tooltip, self._from_files)
        self._said = widgets.label("opinionSummary")
        row = widgets.row(self._ask, self._minutes, self._files)
        row.layout().setStretch(0, 1)
        part.layout.addWidget(row)
        self.widget = widgets.column(part.body, self._runner.widget, self._said)
        panel.on_change(self._update)

    def _update(self) -> None:
        if self._runner.busy and self._work.dataset != self._about:
            self._runner.cancel()
        workspace = self._work.workspace
        self._ask.enabled = self._files.enabled = workspace is not None
        judgement = workspace.opinion.judgement if workspace and workspace.opinion else None
        if not (judgement and judgement.origin):
            widgets.say(self._said, "")
            return
        clear = sum(own.disputes[0].clear for own in judgement.cases if own.disputes)
        text = _("Second opinion: a clear outlier (suspicion 0.5 or more) in {clear} of {judged} cases.")
        lines = [text.format(clear=f"{clear:,}", judged=f"{len(judgement.suspicions):,}")]
        remarks = " ".join(map(plain, judgement.not_checked))
        if remarks:
            short = remarks if len(remarks) <= _LONGEST_REMARK else remarks[:_LONGEST_REMARK] + "..."
            lines.append(_("Not checked: {what}").format(what=short))
        widgets.say(self._said, "\n".join(lines))
        self._said.toolTip = widgets.as_tooltip(f"{plain(judgement.origin)}\n{remarks}".strip())

    def _from_networks(self) -> None:
        def start() -> None:
            self._start(None, minutes=self._minutes.value, device=self._panel.training_device(), python=chosen_python())

        self._about = self._work.dataset
        when_ready(self._runner, "monai", start)

    def _from_files(self) -> None:
        if folder := desktop.ask_folder(_("The other labels")):
            self._start(folder)

    def _start(self, against: Path | None, **wishes: Any) -> None:
        self._panel.put_down()
        self._about = self._work.dataset
        self._runner.start(_("Starting"), self._consulting(against, wishes), self._done)

    def _consulting(self, against: Path | None, wishes: dict[str, Any]) -> Work[Opinion]:
        opinion = Opinion()
        with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as folder:
            # In one go, since the scene is not locked for this work.
            with widgets.wait_cursor():
                _finish(self._work.refresh())
                self._work.plan_for_fixes()  # which hands the class table to the session
                session = _finish(self._work.checked.session.detached(Path(folder)))
            self._panel.changed()
            opinion.consultation = yield from training_work(consult, session, opinion.scratch, against, **wishes)
        return opinion

    def _done(self, opinion: Opinion) -> None:
        self._work.opinion = opinion
        self._given()


def _finish(work: Work[Any]) -> Any:
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
