"""Finds again the voxels that a finding is about, for whoever paints or erases them."""

import numpy as np

from ..measure.label_voxels import read_label
from ..model.facts import CaseFacts, FileFacts
from ..model.grid import FLOAT32_MAX, Array
from ..model.mark import Mark, Marked
from ..model.pieces import islands_at
from ..model.regrid import regrid
from ..model.runs import Runs
from ..model.sections import left_out
from ..model.slip import SKIPPED, UNFILLED
from ..model.volume import Source


def marked_voxels(source: Source, case: CaseFacts, file: FileFacts, mark: Mark) -> Array:
    """A [k, j, i] mask on the file's own grid. Raises what reading the file raises."""
    if mark.what in (Marked.NON_FINITE, Marked.FRACTIONS):
        return _by_value(source, file, mark.what)
    if mark.what is Marked.OUTSIDE:
        image = case.images[0].grid
        inside = regrid(np.ones(image.shape[::-1], np.uint8), image, file.grid)
        return np.any([runs.dense(bool) for runs in _layers(source, file.path)], axis=0) & (inside == 0)
    if mark.what in (Marked.SKIPPED, Marked.UNFILLED):
        return _left_out(source, case, file, mark)
    claims = np.zeros(file.grid.shape[::-1], np.uint8)
    for label in case.labels:
        if not any(path == label.path for path, _, _ in mark.segments):
            continue
        layers = _layers(source, label.path)
        for _, layer, value in (key for key in mark.segments if key[0] == label.path and key[1] < len(layers)):
            runs = layers[layer].where(layers[layer].values == value)
            if mark.what is Marked.ISLANDS:
                runs = islands_at(runs, mark.seeds)
            if len(runs):
                own = runs.with_values(np.ones(len(runs), np.uint8)).dense()
                claims += own if label.path == file.path else regrid(own, label.grid, file.grid)
                np.minimum(claims, 2, out=claims)
    return claims > (mark.what is Marked.OVERLAPS)


def _left_out(source: Source, case: CaseFacts, file: FileFacts, mark: Mark) -> Array:
    kinds = SKIPPED if mark.what is Marked.SKIPPED else UNFILLED
    labels = {label.path: (label.header.grid, _layers(source, label.path)) for label in case.labels}
    mask = np.zeros(file.grid.shape[::-1], bool)
    for label in case.labels:
        for slip in label.slips:
            if slip.kind in kinds and slip.segment in mark.segments:
                own = left_out(slip, labels).dense(bool)
                mask |= own if label.path == file.path else regrid(own.view(np.uint8), label.grid, file.grid) > 0
    return mask


def _layers(source: Source, path: str) -> tuple[Runs, ...]:
    with source.open(path) as volume:
        return read_label(volume).layers


def _by_value(source: Source, file: FileFacts, what: Marked) -> Array:
    mask = np.zeros(file.grid.shape[::-1], bool)
    with source.open(file.path) as volume:
        for _, first, voxels in volume.slabs():
            if voxels.dtype.kind == "f":
                finite = np.abs(voxels) <= FLOAT32_MAX
                faulty = ~finite if what is Marked.NON_FINITE else finite & (voxels != np.round(voxels))
                mask[first : first + len(voxels)] |= faulty
    return mask
