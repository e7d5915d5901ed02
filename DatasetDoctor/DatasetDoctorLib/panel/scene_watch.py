"""Keeps the panel true to the scene while nodes come and go."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import slicer
import vtk

from ..scene.pairing import is_data_node
from . import widgets

if TYPE_CHECKING:
    from .panel import Panel

_FIRST = 100.0  # an observer's priority


class SceneWatch:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._work = panel, panel.work
        self._added: list[Any] = []
        # A node is named and filled after it is added, so the panel is redrawn once Slicer has finished.
        self._later = widgets.timer(panel.widget, self._redraw)
        scene = slicer.mrmlScene
        observers = {
            scene.NodeAddedEvent: self._node_added,
            scene.NodeAboutToBeRemovedEvent: self._node_leaving,
            scene.NodeRemovedEvent: self._node_removed,
            scene.StartCloseEvent: self._closing,
            scene.StartImportEvent: self._start_afresh,
            scene.EndCloseEvent: self._redraw_later,
            scene.EndImportEvent: self._redraw_later,
        }
        # Before the subject hierarchy, which empties a segmentation that is being removed.
        self._tags = [scene.AddObserver(event, observer, _FIRST) for event, observer in observers.items()]

    def stop(self) -> None:
        self._later.stop()
        while self._tags:
            slicer.mrmlScene.RemoveObserver(self._tags.pop())

    @vtk.calldata_type(vtk.VTK_OBJECT)  # type: ignore[untyped-decorator]
    def _node_added(self, scene: Any, event: str, node: Any) -> None:
        if is_data_node(node):
            self._added.append(node)
            self._redraw_later()

    @vtk.calldata_type(vtk.VTK_OBJECT)  # type: ignore[untyped-decorator]
    def _node_leaving(self, scene: Any, event: str, node: Any) -> None:
        if node is self._panel.editor.label:
            self._panel.editor.close()
        if self._work.workspace and self._work.workspace.holds(node):
            self._panel.put_down()

    @vtk.calldata_type(vtk.VTK_OBJECT)  # type: ignore[untyped-decorator]
    def _node_removed(self, scene: Any, event: str, node: Any) -> None:
        self._work.forget(node)
        if is_data_node(node):
            workspace = self._work.workspace
            if workspace.holds(node) if workspace else self._panel.folder is None:
                self._start_afresh()
            self._redraw_later()

    def _closing(self, *event: object) -> None:
        self._start_afresh()
        self._work.fixer.clear()
        self._work.opinion = None

    def _start_afresh(self, *event: object) -> None:
        """Results that are no longer about this scene could be a wrong all clear."""
        self._panel.put_down()
        if workspace := self._work.workspace:
            workspace.ahead.stop()
            widgets.soon(lambda: workspace.unload_all_but(()))  # or edits on them would be saved by nobody
        self._work.workspace = None
        self._work.viewer.clear()
        self._panel.cancel_scene_work()

    def _redraw_later(self, *event: object) -> None:
        self._later.start(0)

    def _redraw(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            self._later.start(100)
            return
        # Many of Slicer's functions add a node for a moment only.
        added, self._added = self._added, []
        workspace = self._work.workspace
        news = [node for node in added if node.GetScene() and not (workspace and workspace.holds(node))]
        for node in news:
            self._work.links.of(node)  # it notes the segments' values, before drawing can change them
        if workspace and workspace.session.path is None and any(map(is_data_node, news)):
            self._start_afresh()
        self._panel.changed()
