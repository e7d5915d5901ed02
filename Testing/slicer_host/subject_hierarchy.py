"""What the application's subject hierarchy does about segmentations, which the wheel leaves out.

See qSlicerSubjectHierarchyPluginLogic.cxx and qSlicerSubjectHierarchySegmentationsPlugin.cxx in Slicer's source.
"""

import slicer
import vtk


class SubjectHierarchy:
    def __init__(self, scene, log):
        self.removed_one_by_one = 0
        self._log = log
        scene.AddObserver(scene.NodeAddedEvent, self._added)
        scene.AddObserver(scene.NodeAboutToBeRemovedEvent, self._leaving)

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _added(self, scene, event, node):
        """A hidden node gets no item, but its segments are watched all the same."""
        if node.IsA("vtkMRMLSegmentationNode") and node.GetHideFromEditors() and not scene.IsImporting():
            for change in ("SegmentAdded", "SegmentRemoved", "SegmentModified"):
                node.AddObserver(getattr(slicer.vtkSegmentation, change), self._has_no_item)

    def _has_no_item(self, node, event):
        self._log.post("Critical", f"Failed to access subject hierarchy item for segmentation node {node.GetName()}")

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _leaving(self, scene, event, node):
        """Each segment has an item, and goes with it."""
        if node.IsA("vtkMRMLSegmentationNode") and not (node.GetHideFromEditors() or scene.IsClosing()):
            for id in node.GetSegmentation().GetSegmentIDs():
                node.GetSegmentation().RemoveSegment(id)
                self.removed_one_by_one += 1
