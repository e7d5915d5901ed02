"""Clicks through the whole module, and fails on any error that is shown or logged. It clears the scene.

"Reload and Test" runs it. A fresh Slicer lacks our packages, so nothing here imports them before it has installed them.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import qt
import slicer

from . import desktop

_PATIENCE_SECONDS = 600
_SETTLING_ROUNDS = 5
_ERROR_LEVELS = ("Error", "Critical", "Fatal")


class _Clicker:
    def __init__(self, say: Callable[[str], object]) -> None:
        self.shown_errors: list[str] = []
        self._say, self._logged_before = say, len(desktop.log_entries())
        self.module = desktop.open_module()

    def find(self, name: str) -> Any:
        return next((own for own in _descendants(self.module.parent) if own.objectName == name), None)

    def click(self, *names: str) -> None:
        for name in names:
            self._say(f"Clicking {name}")
            button = self.find(name)
            assert button is not None and button.enabled, f"{name} cannot be pressed."
            button.click()
            self.settle()

    def type(self, name: str, text: object) -> None:
        self.find(name).text = str(text)
        for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
            qt.QApplication.sendEvent(self.find(name), qt.QKeyEvent(kind, qt.Qt.Key_Return, qt.Qt.NoModifier))
        self.settle()

    def settle(self) -> None:
        deadline, idle = time.monotonic() + _PATIENCE_SECONDS, 0
        while idle < _SETTLING_ROUNDS:
            assert time.monotonic() < deadline, "The panel never became idle."
            desktop.keep_responsive()
            time.sleep(0.01)
            idle = 0 if self.module.panel and self.module.panel.busy else idle + 1
        logged = (text for level, text in desktop.log_entries()[self._logged_before :] if level in _ERROR_LEVELS)
        errors = [*self.shown_errors, *logged]
        assert not errors, "\n".join(errors)

    @property
    def rules(self) -> set[str]:
        return {finding.rule for finding in self.module.panel.work.checked.report.findings}


def _descendants(widget: Any) -> Iterator[Any]:
    for child in widget.children():
        yield child
        yield from _descendants(child)


def click_through(say: Callable[[str], object]) -> None:
    slicer.mrmlScene.Clear(0)
    user = _Clicker(say)
    if not user.module.panel:
        user.find("install").click()  # it asks first, unless Slicer was started with --testing
        assert user.module.panel, "The packages were not installed."
        user = _Clicker(say)  # pip's remarks count as errors in the log
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name, "M\u00fcller (1)")
        folder.mkdir()
        with mock.patch.multiple(
            desktop,
            confirm=lambda text: True,
            show_error=lambda text, details=None: user.shown_errors.append(details or text),
            ask_new_file=lambda *arguments: folder / "report.html",
            open_outside=lambda path: None,
            remember=lambda name, value: None,  # the user's last dataset stays the last
        ):
            _review_the_demo(user, folder)
            _check_the_scene(user, folder / "copy")
        slicer.mrmlScene.Clear(0)
        user.settle()


def _review_the_demo(user: _Clicker, folder: Path) -> None:
    from slicer_dataset_doctor.api.jobs import demo

    user.click("folder")
    user.type("path", f'"{demo(folder / "demo")}"')
    user.click("check")
    viewer, findings = user.module.panel.work.viewer, user.module.panel.work.checked.report.findings
    faulty = next(own.count for own in findings if own.rule == "image-not-finite")
    assert viewer.spots and viewer.spots.counts.sum() == faulty, "The first fault is not painted."
    user.click(*["next"] * len(findings), "fixAll")
    assert "image-not-finite" not in user.rules, "The safe fixes were not made."
    user.click("undo")
    assert "image-not-finite" in user.rules, "Undo did not take the fixes back."
    user.click("fixAll", "editCase", "editDone", "good", "nextCase", "previousCase", "report")
    assert (folder / "report.html").is_file(), "The report was not saved."
    user.type("out", folder / "copy")
    user.click("allow-segments-overlap", "allow-label-out-of-range", "export")
    assert "No errors" in user.find("exportVerdict").text, "The copy has errors."
    listed = json.loads((folder / "copy/datalist.json").read_bytes())
    assert len(listed["training"]) == len(user.module.panel.work.checked.session.cases), "The copy lacks a case."
    user.click("export")


def _check_the_scene(user: _Clicker, copy: Path) -> None:
    slicer.mrmlScene.Clear(0)
    user.settle()
    desktop.load_case(copy / "case_01.nii.gz", copy / "labels/final/case_01.nii.gz")
    user.settle()
    user.click("scene", "check")
    assert user.module.panel.work.checked.report.ok, "A cleaned case has errors once Slicer has loaded it."
