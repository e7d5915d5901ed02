"""Notices that loaded volumes change: it saves a folder's edits, and checks again once the hand rests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import qt
import slicer

from . import widgets

if TYPE_CHECKING:
    from .panel import Panel

_SAVE_MILLISECONDS = 50_000  # which leaves the saving time to end within the minute
_REST_MILLISECONDS = 1500


def _events(node: Any) -> list[int]:
    if node.IsA("vtkMRMLSegmentationNode"):
        kinds = slicer.vtkSegmentation
        own = [kinds.SourceRepresentationModified, kinds.SegmentModified, kinds.SegmentAdded, kinds.SegmentRemoved]
    else:
        own = [node.ImageDataModifiedEvent]
    return [node.TransformModifiedEvent, *own]


class EditWatch:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._work = panel, panel.work
        self._tags: dict[Any, list[int]] = {}
        self._resting = widgets.named(widgets.timer(panel.widget, self._rested), "resting")
        self._saving = widgets.named(widgets.timer(panel.widget, self._save), "saving")
        self._saving.start(_SAVE_MILLISECONDS)
        panel.on_change(self.follow_nodes)

    def follow_nodes(self) -> None:
        nodes = self._work.workspace.nodes if self._work.workspace else []
        self._forget([node for node in self._tags if node not in nodes])
        for node in (node for node in nodes if node not in self._tags):
            self._tags[node] = [node.AddObserver(event, self.check_soon) for event in _events(node)]

    def stop(self) -> None:
        self._resting.stop()
        self._saving.stop()
        self._forget(list(self._tags))

    def _forget(self, nodes: list[Any]) -> None:
        for node in nodes:
            for tag in self._tags.pop(node):
                node.RemoveObserver(tag)

    def check_soon(self, *event: object) -> None:
        self._resting.start(_REST_MILLISECONDS)

    @property
    def _disturbs(self) -> bool:
        application = qt.QApplication
        return self._panel.scene_busy or application.activeModalWidget() or application.mouseButtons() != qt.Qt.NoButton

    def _rested(self) -> None:
        if self._disturbs:
            self.check_soon()
        elif self._panel.entered and self._work.workspace and self._work.workspace.is_stale:
            (self._panel.check_edits if self._work.workspace.is_checked_unasked else self._panel.changed)()

    def _save(self) -> None:
        """Also while another module is open."""
        try:
            self._work.save_edits()
        finally:
            self._saving.start(_SAVE_MILLISECONDS)
