"""Advances long work between Qt's events, with a progress bar and Cancel."""

from collections.abc import Callable
from typing import Any, TypeVar

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.progress import Step, Work

from . import widgets

_Result = TypeVar("_Result")
_POLL_MILLISECONDS = 50


class Runner:
    def __init__(self, name: str, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._work: Work[Any] | None = None
        self._done: Callable[[Any], object] | None = None
        self._stage = widgets.label(f"{name}Stage")
        self._bar = widgets.named(qt.QProgressBar(), f"{name}Progress")
        self._bar.format = "%v / %m"
        self._cancel = widgets.button(f"{name}Cancel", _("Cancel"), _("Stop this work."), self.cancel)
        self.widget = widgets.row(self._stage, self._bar, self._cancel)
        self.widget.visible = False
        self._timer = widgets.timer(self.widget, self._advance)

    def rename_cancel(self, text: str, tooltip: str) -> None:
        """For work that is meant to go on until the user ends it."""
        self._cancel.text, self._cancel.toolTip = text, widgets.as_tooltip(tooltip)

    @property
    def busy(self) -> bool:
        return self._work is not None

    def start(self, stage: str, work: Work[_Result], done: Callable[[_Result], object] | None = None) -> None:
        """`done` gets the result. An error is shown instead, and after Cancel neither happens."""
        self.cancel()
        self._work, self._done = work, done
        self._show(Step(stage))
        self.widget.visible = True
        self._timer.start(0)
        self._changed()

    def cancel(self) -> None:
        if self._work is not None:
            self._work.close()
            self._stop()

    def _advance(self) -> None:
        if self._work is None:
            return
        try:
            step = next(self._work)
        except StopIteration as end:
            self._stop()
            if self._done:
                self._done(end.value)
        except Exception:
            self._stop()
            raise
        else:
            if step:
                self._show(step)
            self._timer.start(0 if step else _POLL_MILLISECONDS)

    def _show(self, step: Step) -> None:
        self._stage.text = step.stage
        self._bar.setRange(0, step.total)
        self._bar.value = step.done

    def _stop(self) -> None:
        self._timer.stop()
        self._work = None
        self.widget.visible = False
        self._changed()
