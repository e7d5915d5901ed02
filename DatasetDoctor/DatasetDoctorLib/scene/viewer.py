"""Shows one case in the views: with a finding's voxels painted, and one of its spots in the centre."""

from dataclasses import replace
from typing import Any

import numpy as np
import slicer

from slicer_dataset_doctor.model.alignment import Alignment
from slicer_dataset_doctor.model.edits import Place, Relocate, Resample, SetGrid
from slicer_dataset_doctor.model.facts import CaseFacts, FileFacts
from slicer_dataset_doctor.model.finding import Finding
from slicer_dataset_doctor.model.mark import Marked
from slicer_dataset_doctor.model.opinion import DISPUTED, Dispute

from . import views
from .highlight import IMAGE_OUTLINE, LABEL_OUTLINE, Highlight
from .loading import origin_of, shown_grid
from .pairing import data_nodes
from .read_ahead import LABEL_FILES_AT_ONCE
from .segmentation_nodes import is_segmentation, name_of, segments_of
from .spots import Spots
from .workspace import Workspace

_VOXELS_ACROSS = 96  # at most, for a small spot: one voxel is then several pixels wide
_SPECK, _PATCH = 32, 1000  # voxels: the most that are filled in, of a structure and of any other fault


def case_of(finding: Finding, workspace: Workspace, chosen: str | None = None) -> CaseFacts | None:
    """Of those that the finding names, the chosen one, or the one that holds its file, or else the first."""
    ids = [chosen] if chosen in finding.cases else finding.cases
    cases = [workspace.session.cases[id] for id in ids if id in workspace.session.cases]
    return next((case for case in cases if finding.file in case.paths), next(iter(cases), None))


class Viewer:
    def __init__(self) -> None:
        self._highlight, self._other_opinion = Highlight(), Highlight()
        self._changed_visibility: list[tuple[Any, bool]] = []
        self.clear()

    def clear(self) -> None:
        self.clear_highlight()
        self._other_opinion.clear()  # it stays while the label is edited, as a guide
        while self._changed_visibility:
            display, visible = self._changed_visibility.pop()
            display.SetVisibility(visible)
        self.case_id: str | None = None
        self.volume: Any = None
        self.label: Any = None
        self.segment_id: str | None = None

    def clear_highlight(self) -> None:
        """The case stays in view."""
        self._highlight.clear()
        self.spots: Spots | None = None
        self.spot = 0
        self.outlined = False
        self.dispute: Dispute | None = None

    def show(self, workspace: Workspace, finding: Finding, chosen: str | None = None) -> None:
        self._show(workspace, case_of(finding, workspace, chosen), finding)

    def show_case(self, workspace: Workspace, id: str) -> None:
        self._show(workspace, workspace.session.cases[id], Finding(""))

    def _show(self, workspace: Workspace, case: CaseFacts | None, finding: Finding) -> None:
        self.clear()
        workspace.unload_all_but(case.paths if case else ())
        if case is None:
            return
        dispute = workspace.opinion.dispute(case.id) if workspace.opinion and finding.rule in ("", DISPUTED) else None
        finding = replace(finding, file=dispute.file) if dispute else finding
        self.case_id, file = case.id, case.file(finding.file) if finding.file else None
        self._show_case(workspace, case, finding, file)
        if not case.files:
            return
        grids = [shown_grid(case, each) for each in (case.files[0], file or case.files[0])]
        centre, self._case_width = views.whole_of(grids)
        if dispute:
            self._show_dispute(workspace, case, dispute)
            return
        if file and _is_about_grids(finding, file):
            self.outlined = True
            self._highlight.outline(grids[0], IMAGE_OUTLINE, 5)
            self._highlight.outline(grids[1], LABEL_OUTLINE, 2)
        if file and (finding.mark or finding.voxel):
            self._paint(workspace, case, finding, file)
        if self.spots:
            self.go_to(0)
        elif self.outlined:
            views.look_at(centre, self._case_width)
        else:
            views.look_at((file and finding.ras) or _middle_of_label(case) or centre, self._case_width)

    @property
    def can_edit(self) -> bool:
        return bool(self.label and (is_segmentation(self.label) or self.label.IsA("vtkMRMLLabelMapVolumeNode")))

    def go_to(self, number: int) -> None:
        assert self.spots
        self.spot = number
        centre, spacing = self.spots.ras(number), self.spots.grid.spacing
        size = float(self.spots.radii[number]) + max(spacing)
        near = min(max(0.75 * self._case_width, 3 * size), max(_VOXELS_ACROSS * min(spacing), 6 * size))
        width = self._case_width if self.outlined else min(near, self._case_width)
        if self.spots.is_small(number, self._case_width):
            self._highlight.ring(centre, max(1.3 * size, width / 16))
        else:
            self._highlight.hide_ring()
        views.look_at(centre, width)

    def _show_case(self, workspace: Workspace, case: CaseFacts, finding: Finding, file: FileFacts | None) -> None:
        concerned = {finding.file, *(key[0] for key in (finding.mark.segments if finding.mark else ()))}
        labels = sorted(case.labels, key=lambda label: (label is not file, label.path not in concerned))
        images = sorted(case.images, key=lambda image: image is not file)[:1]
        volumes = [workspace.load(case, image.path).node for image in images]
        nodes = [workspace.load(case, label.path).node for label in labels[:LABEL_FILES_AT_ONCE]]
        label_maps = [node for node in nodes if node.IsA("vtkMRMLLabelMapVolumeNode")]
        volumes += [node for node in nodes if not is_segmentation(node) and node not in label_maps]
        self.volume, self.label = next(iter(volumes), None), next(iter(nodes), None)
        slicer.util.setSliceViewerLayers(
            background=self.volume,
            foreground=volumes[1] if len(volumes) > 1 else None,
            label=next(iter(label_maps), None),
            foregroundOpacity=0.5 if len(volumes) > 1 else None,
        )
        for node in filter(is_segmentation, data_nodes()):
            display, visible = node.GetDisplayNode(), node in nodes
            if display and bool(display.GetVisibility()) != visible:
                display.SetVisibility(visible)
                if not origin_of(node):  # the user's own nodes get their visibility back
                    self._changed_visibility.append((display, not visible))
        if self.label and is_segmentation(self.label):
            self.segment_id = _segment_id(self.label, case, finding)

    def _show_dispute(self, workspace: Workspace, case: CaseFacts, dispute: Dispute) -> None:
        assert workspace.opinion
        region = workspace.opinion.consultation.region(workspace.session, case.id, dispute)
        for mask in (mask for mask in region.other.values() if mask.any()):
            self._other_opinion.trace(mask, region.grid)
        self._highlight.paint(region.mask, region.grid, solid=False)
        self.dispute, self.spots = dispute, Spots.around(dispute.ras, region.mask, region.grid)
        if self.label and is_segmentation(self.label):
            self.segment_id = self.label.GetSegmentation().GetSegmentIdBySegmentName(dispute.structures[0]) or None
        self.go_to(0)

    def _paint(self, workspace: Workspace, case: CaseFacts, finding: Finding, file: FileFacts) -> None:
        grid = shown_grid(case, file)
        if finding.mark:
            mask = workspace.session.marked_voxels(case, file, finding.mark)
        else:
            assert finding.voxel
            mask = np.zeros(grid.shape[::-1], bool)
            mask[finding.voxel[::-1]] = True
        self.spots = Spots.of(mask, grid)
        if self.spots:
            # To judge a structure, one has to see its colour and the scan under it.
            drawn = finding.mark and finding.mark.what in (Marked.SEGMENTS, Marked.OVERLAPS)
            self._highlight.paint(mask, grid, solid=bool(self.spots.counts[0] <= (_SPECK if drawn else _PATCH)))


def _is_about_grids(finding: Finding, file: FileFacts) -> bool:
    elsewhere = not finding.edit and not finding.mark and file.alignment not in (None, Alignment.SAME)
    return elsewhere or isinstance(finding.edit, Place | Relocate | Resample | SetGrid)


def _middle_of_label(case: CaseFacts) -> tuple[float, float, float] | None:
    segments = [(segment.count, label, segment.box) for label, segment in case.segments() if segment.box]
    if not segments:
        return None
    _, label, box = max(segments, key=lambda entry: entry[0])
    return shown_grid(case, label).ras(np.sum(box, axis=0) // 2)


def _segment_id(node: Any, case: CaseFacts, finding: Finding) -> str | None:
    keys = finding.mark.segments if finding.mark else ()
    marked = [segment for label, segment in case.segments() if segment.key in keys and label.path == finding.file]
    segmentation = node.GetSegmentation()
    for segment in marked:
        for shown in segments_of(segmentation):
            if segment.name:
                found = name_of(shown) == segment.name
            else:
                found = name_of(shown) == segment.title if segment.number else shown.GetLabelValue() == segment.value
            if found:
                return str(segmentation.GetSegmentIdBySegment(shown))
    return None
