"""qMRMLSegmentEditorWidget, reduced to the real node in which it keeps what is being edited."""

from PySide6 import QtCore, QtWidgets


def _stored(name, kind):
    return QtCore.Property(
        kind, lambda self: vars(self)[f"_{name}"], lambda self, new: vars(self).update({f"_{name}": new})
    )


class SegmentEditor(QtWidgets.QLabel):
    segmentationNodeSelectorVisible = _stored("segmentations", bool)
    sourceVolumeNodeSelectorVisible = _stored("volumes", bool)
    switchToSegmentationsButtonVisible = _stored("switch", bool)
    maximumNumberOfUndoStates = _stored("undo", int)

    def __init__(self):
        super().__init__("Slicer's Segment Editor is here, in the application.", objectName="segmentEditor")
        self.node = self.scene = None
        self.has_shortcuts = False

    def setMRMLSegmentEditorNode(self, node):
        self.node = node

    def setMRMLScene(self, scene):
        assert self.node, "The real one would choose nodes by itself, and keep them nowhere."
        self.scene = scene

    def setSegmentationNode(self, node):
        self.node.SetAndObserveSegmentationNode(node)

    def setSourceVolumeNode(self, node):
        self.node.SetAndObserveSourceVolumeNode(node)

    def setCurrentSegmentID(self, id):
        self.node.SetSelectedSegmentID(id)

    def setActiveEffect(self, effect):
        self.node.SetActiveEffectName(effect.name if effect else "")

    def installKeyboardShortcuts(self):
        self.has_shortcuts = True

    def uninstallKeyboardShortcuts(self):
        self.has_shortcuts = False

    def removeViewObservations(self):
        """It has no effects that would watch the views."""
