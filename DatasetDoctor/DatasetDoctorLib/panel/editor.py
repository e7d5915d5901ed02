"""Slicer's Segment Editor, inside the panel."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from .. import desktop
from . import widgets

_UNDO_STATES = 10


class Editor:
    def __init__(self, done: widgets.Slot) -> None:
        self._editor: Any = None  # made on first use, since it loads every effect
        self.label: Any = None
        button = widgets.button("editDone", _("Done"), _("Keep the edits, and go on to the next finding."), done)
        button.font = widgets.bold_font()
        self.widget = widgets.named(widgets.column(button), "editor")
        self.widget.visible = False

    def open(self, label: Any, volume: Any, segment_id: str | None) -> None:
        if self._editor is None:
            self._editor = desktop.new_segment_editor()
            self._editor.segmentationNodeSelectorVisible = self._editor.sourceVolumeNodeSelectorVisible = False
            self._editor.switchToSegmentationsButtonVisible = False
            self._editor.maximumNumberOfUndoStates = _UNDO_STATES
            self.widget.layout().insertWidget(0, self._editor)
        self._editor.setMRMLSegmentEditorNode(_parameter_node())
        self._editor.setMRMLScene(slicer.mrmlScene)
        self._editor.setSegmentationNode(label)
        self._editor.setSourceVolumeNode(volume)
        if segment_id:
            self._editor.setCurrentSegmentID(segment_id)
        self._editor.installKeyboardShortcuts()
        self.label, self.widget.visible = label, True

    def close(self) -> None:
        if self.label is not None:
            self._editor.setActiveEffect(None)
            self._editor.uninstallKeyboardShortcuts()
            self._editor.removeViewObservations()
            self._editor.setSegmentationNode(None)  # it would keep the case in memory
        self.label, self.widget.visible = None, False


def _parameter_node() -> Any:
    """Our own, so that the Segment Editor module keeps what it was editing."""
    node = slicer.mrmlScene.GetSingletonNode("DatasetDoctor", "vtkMRMLSegmentEditorNode")
    if node is None:
        node = slicer.vtkMRMLSegmentEditorNode()
        node.SetSingletonTag("DatasetDoctor")
        node.SetSaveWithScene(False)
        node = slicer.mrmlScene.AddNode(node)
    return node
