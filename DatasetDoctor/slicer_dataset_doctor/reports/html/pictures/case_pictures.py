"""All the pictures of one case. This runs in a worker."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ....formats.reading import Source
from ....model.facts import FileFacts, ImageFacts
from ....model.grid import Grid
from ..colors import NO_CLASS
from .case_reader import CaseReader
from .exposure import Exposure
from .orders import SLICE_PIXELS, CaseOrder, CasePictures, Strip, Subject
from .plane import VIEWS, main_view
from .shots import Shot, aim

_MARGIN = 0.065  # room for the side letters
_File = TypeVar("_File", bound=FileFacts)


def draw_case(source: Source, order: CaseOrder) -> CasePictures:
    case = replace(order.case, images=_drawable(order.case.images), labels=_drawable(order.case.labels))
    reader = CaseReader(source, case)
    palette = list(dict.fromkeys([NO_CLASS, *order.colors.values()]))
    numbers = {key: palette.index(color) + 1 for key, color in order.colors.items()}
    labels = {label.path: reader.layers(label, numbers) for label in case.label_maps}

    plain = aim(case, Subject(), labels, None)
    view = main_view(plain.base.grid)
    cover = Exposure(plain, [view], order.thumbnail_pixels)
    exposures = []
    for subject in order.subjects:
        file = case.file(subject.file) if subject.file else None
        marked = reader.marked(file, subject.mark) if file and subject.mark else None
        exposures.append(Exposure(aim(case, subject, labels, marked), VIEWS, SLICE_PIXELS, _MARGIN))

    slices = {
        image.path: reader.slices(image, cuts)
        for image in case.images
        if (cuts := [cut for each in (cover, *exposures) if each.shot.base is image for cut in each.cuts])
    }
    notes = tuple(reader.notes.values())

    def is_ct(exposure: Exposure) -> bool:
        return order.ct and exposure.shot.base is case.files[0]

    def shows_something(shot: Shot) -> bool:
        return shot.base.path not in reader.notes and bool(
            isinstance(shot.base, ImageFacts) or shot.labels or shot.fault
        )

    def strip(subject: Subject, exposure: Exposure) -> Strip:
        if subject.file in reader.notes or not shows_something(exposure.shot):
            return Strip(case.id, notes=notes)
        own = slices.get(exposure.shot.base.path, {})
        return replace(exposure.strip(case.id, own, palette, ct=is_ct(exposure)), notes=notes)

    own = slices.get(plain.base.path, {})
    return CasePictures(
        thumbnail=cover.thumbnail(own, palette, ct=is_ct(cover)) if shows_something(plain) else None,
        sides=cover.sides(view),
        strips=tuple(map(strip, order.subjects, exposures)),
        notes=notes,
    )


def _drawable(files: tuple[_File, ...]) -> tuple[_File, ...]:
    """A file with a broken affine is drawn as its array is stored."""
    return tuple(
        file if file.grid.usable else replace(file, grid=Grid.of(file.grid.shape, np.eye(4))) for file in files
    )
