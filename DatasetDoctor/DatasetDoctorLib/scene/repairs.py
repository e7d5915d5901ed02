"""What a fix makes of a case's volumes. It follows the fix's action and the finding's mark, never the rule."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from slicer.i18n import tr as _

from slicer_dataset_doctor.measure.label_voxels import read_label
from slicer_dataset_doctor.model.facts import CaseFacts, FileFacts, ImageFacts, LabelFacts
from slicer_dataset_doctor.model.finding import Action, Finding, Marked
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.labels import ClassMap
from slicer_dataset_doctor.model.regrid import regrid
from slicer_dataset_doctor.model.volume import Source
from slicer_dataset_doctor.repair.recipe import Recipe
from slicer_dataset_doctor.repair.voxels import repaired_channels

from .content import Content
from .loading import shown_grid
from .relabelling import BlockedError, Relabelling, targets_of
from .unseen import as_shown


def changes_nodes(finding: Finding, case: CaseFacts | None, classes: ClassMap) -> bool:
    """False for a fix that only an export can make, such as one numbering for all cases."""
    action = finding.fix.action if finding.fix else None
    if case is None or finding.fix is None or action in (None, Action.RELIST):
        return False
    if finding.fix.grids or finding.fix.remap:
        return True
    file = case.file(finding.file) if finding.file else None
    if action is Action.RELABEL and (finding.mark is None or finding.mark.what is Marked.SEGMENTS):
        return bool(targets_of(finding, case, classes))
    return file is not None and (action is not Action.REWRITE or file.header.channels == 1 or file.header.from_slicer)


def repaired(
    source: Source, finding: Finding, case: CaseFacts, classes: ClassMap, priority: list[str], fill: float | None
) -> dict[str, Content]:
    """The new content of each file that the fix changes."""
    fix, mark = finding.fix, finding.mark
    assert fix
    file = case.file(finding.file) if finding.file else None
    grids = {path: grid for path, grid in fix.grids if case.file(path)}
    if fix.action is Action.SET_GRID:
        files = [each for each in case.files if each.path in grids]
        return {own.path: Content.read(source, own.path, Grid(own.grid.shape, grids[own.path].rows)) for own in files}
    if fix.action in (Action.PLACE, Action.RESAMPLE):
        target = grids.get(case.files[0].path, case.files[0].grid)
        return {own.path: _regridded(source, own, target) for own in case.files if grids or own is file}
    if isinstance(file, ImageFacts) and fix.action is Action.FILL:
        grid = shown_grid(case, file)
        recipe = Recipe(case, {file.path: grid}, grid, {}, (), {}, fill, may_resample=False, may_lose_voxels=False)
        return {file.path: Content(grid, repaired_channels(source, file, recipe))}
    if isinstance(file, LabelFacts) and mark and mark.what in (Marked.NON_FINITE, Marked.FRACTIONS):
        return {file.path: _settled(source, Content.read(source, file.path, shown_grid(case, file)), file, mark.what)}
    labels = Relabelling(source, case, classes)
    if fix.action is Action.REWRITE and file:
        if file.header.channels == 1:
            return {file.path: Content.read(source, file.path, file.grid)}
        labels.structures(file.path)
        if len(labels.contents()[file.path].channels) > 1:
            raise BlockedError(
                _("{file}: its segments overlap. Fix that, and the layers go too.").format(file=file.path)
            )
    elif fix.action is Action.ERASE and isinstance(file, LabelFacts) and mark:
        labels.erase(file, mark)
    elif mark and mark.what is Marked.OVERLAPS and file:
        labels.separate(mark.segments, file.grid, priority)
    else:
        labels.reassign(targets_of(finding, case, classes))
    return labels.contents()


def _regridded(source: Source, file: FileFacts, target: Grid) -> Content:
    content = Content.read(source, file.path, file.grid)
    if isinstance(file, ImageFacts):
        if file.non_finite:  # blending would spread them
            raise BlockedError(_("{file}: first fix its NaN and infinite voxels.").format(file=file.path))
        channels = [
            regrid(voxels, file.grid, target, smooth=True, fill=intensities.minimum)
            for voxels, intensities in zip(content.channels, file.channels)
        ]
    else:
        channels = [regrid(voxels, file.grid, target) for voxels in content.channels]
    return replace(content, grid=target, channels=channels)


def _settled(source: Source, content: Content, label: LabelFacts, what: Marked) -> Content:
    if what is Marked.NON_FINITE:
        return replace(content, channels=[as_shown(voxels, whole=False) for voxels in content.channels])
    with source.open(label.path) as volume:
        layers = read_label(volume).layers
    channels = [runs.dense(np.int32) for runs in layers]
    if label.non_finite:  # those have a finding of their own
        channels = [np.where(np.isfinite(old), new, old) for old, new in zip(content.channels, channels)]
    return replace(content, channels=channels)
