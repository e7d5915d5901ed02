"""Turns slices and masks into pixels."""

import io
from base64 import b64encode
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ....model.grid import Array, Grid
from ..colors import BY_INDEX, FAULT, Color
from .plane import Plane
from .windows import Window

_LARGEST = 1e30  # leaves float32 room for interpolation
_LABEL_OPACITY = 56
_FAULT_OPACITY = 120
_DASH = 4


def intensities_on(plane: Plane, grid: Grid, voxels: Array | None, lowest: float) -> Array:
    """A slice of the grid as the picture shows it. Pixels outside it are NaN."""
    if voxels is None:
        return np.full((plane.size, plane.size), np.nan, np.float32)
    finite = np.clip(np.where(np.isfinite(voxels), voxels, np.float64(lowest)), -_LARGEST, _LARGEST)
    fine = plane.finer(grid)
    to_slice = np.delete(fine.to_voxels(grid), plane.axis, axis=0)
    picture = Image.fromarray(finite.astype(np.float32)).transform(
        (fine.size, fine.size),
        Image.Transform.AFFINE,
        to_slice.ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=np.nan,
    )
    return np.asarray(picture.reduce(fine.size // plane.size))


def grey(intensities: Array, window: Window | None) -> Image.Image:
    if window is None:
        return Image.new("L", intensities.shape)
    shares = (intensities.astype(float) - window.low) / (window.high - window.low)
    return Image.fromarray((np.fmin(np.fmax(shares, 0), 1) * 255).astype(np.uint8))


def paint(
    structures: Array, palette: Sequence[Color], fault: Array | None = None, by_index: Array | None = None
) -> Image.Image:
    """Structures are numbered from 1 by the palette. Beside a fault they are outlines, so that it alone is filled."""
    filling = _LABEL_OPACITY if fault is None else 0
    shades = [(0, 0, 0, 0)] * 2 + [(*color, opacity) for color in palette for opacity in (filling, 255)]
    pixels = np.array(shades, np.uint8).take(structures * 2 + _edges(structures), axis=0)
    if by_index is not None:
        y, x = np.indices(by_index.shape) // _DASH
        pixels[(by_index > 0) & _thicker(_edges(by_index)) & ((x + y) % 2 == 0)] = (*BY_INDEX, 255)
    if fault is not None:
        pixels[fault] = (*FAULT, _FAULT_OPACITY)
        pixels[_edges(fault)] = (*FAULT, 255)
    return Image.fromarray(pixels)


def data_url(picture: Image.Image, *, exact: bool = False) -> str:
    stored = io.BytesIO()
    picture.save(stored, "WEBP", lossless=exact, quality=20 if exact else 78, method=1)
    return f"data:image/webp;base64,{b64encode(stored.getvalue()).decode()}"


def _neighbours(values: Array) -> tuple[Array, ...]:
    padded = np.pad(values, 1)
    return padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]


def _edges(values: Array) -> Array:
    return np.any([values != other for other in _neighbours(values)], axis=0)


def _thicker(mask: Array) -> Array:
    return np.any([mask, *_neighbours(mask)], axis=0)
