"""Decides what a picture looks at: which scan, through which point, with what on top."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ....model.alignment import EQUAL, Alignment
from ....model.facts import CaseFacts, FileFacts, ImageFacts, Reading
from ....model.grid import Grid, Point
from ....model.mark import Marked
from ....model.runs import Runs
from .layers import Layer, heart_of
from .requests import Subject

_SMALL_FAULT = 100  # voxels. A finding names the first one, which in a larger fault is on the rim.


@dataclass(frozen=True)
class Framing:
    base: FileFacts  # the scan or, in a case without one, the label
    point: Point
    labels: tuple[Layer, ...]
    framed: tuple[Grid, ...]
    fault: Layer | None = None
    spot: Grid | None = None  # if the point is a faulty voxel, its grid
    boxes: tuple[Grid, ...] = ()
    by_index: tuple[Layer, ...] = ()  # a misplaced label where a trainer would put it

    @property
    def channel(self) -> int:
        channels = self.base.channels if isinstance(self.base, ImageFacts) and self.fault else ()
        return next((number for number, channel in enumerate(channels) if channel.non_finite), 0)


def aim(case: CaseFacts, subject: Subject, labels: Mapping[str, list[Runs]], marked: Runs | None) -> Framing:
    file = case.file(subject.file) if subject.file else None
    base = _base(case, file)
    # An ambiguous case's labels are rivals, so only one is shown.
    shown = [file if file in case.labels else case.labels[0]] if case.ambiguous and case.labels else case.labels
    layers = tuple(
        Layer(runs, grid)
        for label in shown
        if label and (grid := _grid_beside(label, base))
        for runs in labels.get(label.path, ())
    )
    inside = [layer for layer in layers if not _astray(case, layer)] if isinstance(base, ImageFacts) else layers
    centre = base.grid.ras(np.array(base.grid.shape) // 2)
    # Labels alone may each be cropped to their own structure.
    framed = (base.grid, *(() if isinstance(base, ImageFacts) else {layer.grid for layer in layers}))
    frame = Framing(base, heart_of(inside, base.grid) or centre, layers, framed)
    if file is None:
        return frame
    misplaced = file.alignment not in (None, *EQUAL) or file.reading is Reading.BY_VOXELS
    if misplaced and (subject.mark is None or subject.mark.what is Marked.OUTSIDE):
        frame = _with_both_grids(frame, case.images[0].grid, file, labels.get(file.path, []))
    return _at_fault(frame, subject, _grid_beside(file, base) or file.grid, marked)


def _base(case: CaseFacts, file: FileFacts | None) -> FileFacts:
    if file and (isinstance(file, ImageFacts) or not case.images or not _grid_beside(file, case.images[0])):
        return file
    return case.files[0]


def _grid_beside(file: FileFacts, base: FileFacts) -> Grid | None:
    """The grid on which to draw a file over the base, if the two can be shown together."""
    if file is base or (file.placed and base.placed):
        return file.grid
    return base.grid if file.grid.shape == base.grid.shape else None


def _astray(case: CaseFacts, layer: Layer) -> bool:
    """Whether a slice through the layer may well miss the scan."""
    return any(
        label.grid == layer.grid and label.outside and label.outside.count * 2 > label.foreground
        for label in case.labels
    )


def _with_both_grids(frame: Framing, image: Grid, file: FileFacts, own: list[Runs]) -> Framing:
    by_index = tuple(Layer(runs, image) for runs in own if file.grid.shape == image.shape)
    frame = replace(frame, boxes=(image, file.stated_grid), by_index=by_index)
    if file.reading is Reading.BY_VOXELS:  # it is drawn where it will be laid
        return frame
    if file.alignment is Alignment.LOST_HEADER and by_index:
        # Its place means nothing. What is to be judged is whether the arrays match.
        return replace(frame, point=heart_of(by_index, image) or frame.point)
    return replace(frame, framed=frame.boxes)


def _at_fault(frame: Framing, subject: Subject, grid: Grid, marked: Runs | None) -> Framing:
    fault = Layer(marked, grid) if marked else None
    point = grid.ras(subject.voxel) if subject.voxel else None
    if fault and (point is None or fault.runs.count > _SMALL_FAULT):
        point = heart_of([fault], frame.base.grid)
    if point is None:
        return frame
    voxel = np.linalg.solve(frame.base.grid.affine, (*point, 1))[:3] + 0.5
    inside = ((voxel >= 0) & (voxel < frame.base.grid.shape)).all()
    return replace(frame, point=point, fault=fault, spot=grid, framed=frame.framed if inside else (*frame.framed, grid))
