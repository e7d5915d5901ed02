"""A case as the networks see it: turned to R, A, S, and no finer than the time allows."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..model.editable import BlockedError, EditableCase
from ..model.errors import UnreadableError
from ..model.grid import Array, Grid, Point
from ..model.regrid import regrid
from ..model.volume import Source
from ..repair.engine import SourceChangedError, label_map
from ..training.child.opinion_job import sample_file
from .subjects import Subject, digest

_SPOTS = 32


def scan_key(subject: Subject) -> str:
    return digest([(image.digest, subject.grid_of(image.path)) for image in subject.facts.images])


def coarse_grid(grid: Grid, spacing: Point) -> Grid:
    """The same box in the patient, with its axes in the order R, A, S."""
    own = _resized(grid, spacing)
    turn, codes, order = np.diag([0.0, 0, 0, 1]), own.axis_codes, own.ras_order()
    for world, axis in enumerate(order):
        turn[axis, [world, 3]] = (1, 0) if codes[axis] in "RAS" else (-1, own.shape[axis] - 1)
    return Grid.of(np.array(own.shape)[list(order)], own.affine @ turn)


def _resized(grid: Grid, spacing: Point) -> Grid:
    wanted = np.array(spacing)[np.argsort(grid.ras_order())]
    # Blurring a scan is not worth a few percent.
    wanted = np.where(np.abs(wanted / grid.spacing - 1) < 0.05, grid.spacing, wanted)
    shape = np.maximum(1, np.round(np.multiply(grid.shape, grid.spacing) / wanted))
    scale = np.diag([*(grid.shape / shape), 1])
    scale[:3, 3] = (grid.shape / shape - 1) / 2
    return Grid.of(shape, grid.affine @ scale)


def coarse_label(case: EditableCase, subject: Subject, grid: Grid) -> Array:
    """In the subject's numbers."""
    values = subject.outcome.values
    numbers = np.zeros(max(values.values()) + 1, np.int16)
    for key, number in subject.numbers.items():
        numbers[values[key]] = number
    return np.ascontiguousarray(numbers[regrid(label_map(case)[0], case.grid, grid)])


@dataclass(frozen=True)
class Preparation:
    source: Source
    subject: Subject
    spacing: Point
    hounsfield: bool
    folder: Path
    deadline: float | None


def prepare(task: Preparation) -> str | None:
    """Writes the sample, or says why not."""
    if task.deadline and time.time() > task.deadline:
        return "There was no time to read it. The same command again goes on from here."
    try:
        case = task.subject.edited(task.source)
        resized, grid = _resized(case.grid, task.spacing), coarse_grid(case.grid, task.spacing)
        label, channels = coarse_label(case, task.subject, grid), list[Array]()
        for image in case.images.values():
            image.move_to(case.grid)
            while image.channels:
                voxels = regrid(_shrunk(image.channels.pop(0), resized), resized, grid)
                channels.append(_normalised(voxels, hounsfield=task.hounsfield and not channels))
    except BlockedError:
        return "Its label cannot be put together as it is."
    except (UnreadableError, FileNotFoundError, SourceChangedError):
        return "A file has changed since it was checked."
    undrawn = [number for key in task.subject.undrawn if (number := task.subject.numbers.get(key, 0)) > 0]
    parts = {
        "image": np.array(channels, np.float16),
        "label": label,
        "spots": _spots(label),
        "undrawn": np.array(undrawn, int),
    }
    for part, array in parts.items():
        np.save(sample_file(task.folder, scan_key(task.subject), part), array)
    return None


def _shrunk(voxels: Array, grid: Grid) -> Array:
    """Slice by slice, so that the whole scan is never held as floats."""

    def resized(plane: Array, width: int, height: int) -> Array:
        picture = Image.fromarray(np.ascontiguousarray(plane, np.float32))
        return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))

    width, height, depth = grid.shape
    slices = np.array([resized(plane, width, height).ravel() for plane in voxels])
    return resized(slices, width * height, depth).reshape(depth, height, width)


def _normalised(voxels: Array, *, hounsfield: bool) -> Array:
    voxels = np.nan_to_num(voxels).astype(np.float64)
    if hounsfield:  # soft tissue gets most of the range, and lung and bone the rest
        return np.arcsinh((voxels.clip(-1024, 3000) - 40) / 100)
    voxels = voxels.clip(*np.percentile(voxels, (0.5, 99.5)))
    return (voxels - voxels.mean()) / (voxels.std() or 1)


def _spots(label: Array) -> Array:
    """[class, spot, axis]: where to look for each structure."""
    flat = np.flatnonzero(label > 0)
    flat = flat[np.argsort(label.flat[flat], kind="stable")]
    _, firsts, counts = np.unique(label.flat[flat], return_index=True, return_counts=True)
    chosen = firsts[:, None] + (counts[:, None] * (np.arange(_SPOTS) + 0.5) / _SPOTS).astype(int)
    return np.stack(np.unravel_index(flat[chosen], label.shape), -1)
