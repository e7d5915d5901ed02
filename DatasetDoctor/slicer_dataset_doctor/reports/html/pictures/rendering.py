"""One picture, from its planes to its finished pictures."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from PIL import Image

from ....model.facts import ImageFacts
from ....model.grid import Array, as_index
from ....model.wording import commas
from ..colors import NO_CLASS, Color
from ..numbers import round_step, rounded
from .case_reader import Cut
from .framing import Framing
from .layers import touched_on, values_on
from .painting import data_url, grey, intensities_on, paint
from .plane import Plane, View
from .requests import SLICE_PIXELS, Key, Slice, Strip, Thumbnail
from .windows import Window, window_for

_RING = 0.04  # of the picture's width, at the least
_RULER = 0.1


class Palette:
    """Numbers a case's classes from 2. What belongs to no class is 1."""

    def __init__(self, colors: Mapping[str, Color]) -> None:
        self.numbers = {name: number for number, name in enumerate(colors, 2)}
        self.colors = [NO_CLASS, *colors.values()]


class Rendering:
    def __init__(self, frame: Framing, views: Sequence[View], size: int, palette: Palette, margin: float = 0) -> None:
        self.frame, self._palette = frame, palette
        self._planes = [Plane.through(frame.point, view, frame.base.grid, frame.framed, size, margin) for view in views]
        self.cuts: list[Cut] = [(frame.channel, plane.axis, plane.index) for plane in self._planes]

    @cached_property
    def _structures(self) -> list[Array]:
        return [values_on(plane, self.frame.labels) for plane in self._planes]

    @property
    def key(self) -> Key:
        seen = {int(number) for own in self._structures for number in np.flatnonzero(np.bincount(own.ravel()))}
        classes = tuple(name for name, number in self._palette.numbers.items() if number in seen)
        return Key(classes, 1 in seen, bool(self.frame.fault), bool(self.frame.by_index))

    def _sides(self, view: View) -> str:
        return view.sides if self.frame.base.placed else ""

    def thumbnail(self, slices: Mapping[Cut, Array], ct: bool) -> Thumbnail:
        (scan,), _ = self._scans(slices, self._structures, ct=ct)
        painted = Image.alpha_composite(scan.convert("RGBA"), paint(self._structures[0], self._palette.colors))
        return Thumbnail(data_url(painted.convert("RGB")), self._sides(self._planes[0].view), self.key)

    def strip(self, case: str, slices: Mapping[Cut, Array], ct: bool) -> Strip:
        frame = self.frame
        scans, window = self._scans(slices, self._structures, ct=ct)
        pictures = tuple(
            Slice(
                view=plane.view.name if frame.base.placed else f"Across {'ijk'[plane.axis]}",
                sides=self._sides(plane.view),
                scan=data_url(scan),
                paint=data_url(self._paint(plane, own, self._palette.colors), exact=True),
                ring=self._ring(plane),
                boxes=tuple(" ".join(f"{x:.1f},{y:.1f}" for x, y in plane.outline(grid)) for grid in frame.boxes),
                ruler=_ruler(plane) if frame.base.placed else None,
                misses_scan=window is not None and cut not in slices,
            )
            for plane, cut, scan, own in zip(self._planes, self.cuts, scans, self._structures)
        )
        return Strip(case, pictures, self._caption(window), self.key)

    def _scans(
        self, slices: Mapping[Cut, Array], structures: Sequence[Array], *, ct: bool
    ) -> tuple[list[Image.Image], Window | None]:
        base = self.frame.base
        if not isinstance(base, ImageFacts):
            return [grey(own, None) for own in structures], None
        channel = base.channels[self.frame.channel]
        scans = [
            intensities_on(plane, base.grid, slices.get(cut), channel.minimum)
            for plane, cut in zip(self._planes, self.cuts)
        ]
        labelled = np.concatenate([scan[(own > 0) & np.isfinite(scan)] for scan, own in zip(scans, structures)])
        window = window_for(channel, labelled, ct=ct and self.frame.channel == 0)
        return [grey(scan, window) for scan in scans], window

    def _paint(self, plane: Plane, structures: Array, palette: Sequence[Color]) -> Image.Image:
        frame = self.frame
        fault = touched_on(plane, frame.fault) if frame.fault else None
        if fault is not None:
            x, y = np.clip(plane.project(frame.point), 0, plane.size - 1).astype(int)
            fault[y, x] = True  # however small the voxel is in this picture
        return paint(structures, palette, fault, values_on(plane, frame.by_index) if frame.by_index else None)

    def _ring(self, plane: Plane) -> tuple[float, float, float] | None:
        if self.frame.spot is None:
            return None
        x, y = plane.project(self.frame.point)
        voxel = np.linalg.norm(
            plane.project(self.frame.point + self.frame.spot.affine[:3, :3].T) - (x, y), axis=1
        ).max()
        return round(float(x), 1), round(float(y), 1), round(max(_RING * plane.size, 1.3 * float(voxel)), 1)

    def _caption(self, window: Window | None) -> str:
        grid = self.frame.spot or self.frame.base.grid
        voxel = as_index(np.round(np.linalg.solve(grid.affine, (*self.frame.point, 1))[:3]))
        sentences = [f"Through voxel {commas(voxel)}." if self.frame.spot else "", f"{window}." if window else ""]
        if not self.frame.base.placed:
            sentences.append("The file does not say how it lies in the patient: sides and proportions are unknown.")
        return " ".join(filter(None, sentences))


def _ruler(plane: Plane) -> tuple[float, str]:
    millimetres = round_step(_RULER * plane.size * plane.pixel)
    return round(millimetres / plane.pixel * SLICE_PIXELS / plane.size, 1), f"{rounded(millimetres)} mm"
