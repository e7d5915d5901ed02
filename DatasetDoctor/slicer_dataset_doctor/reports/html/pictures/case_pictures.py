"""All the pictures of one case. This runs in a worker."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ....model.facts import FileFacts, ImageFacts
from ....model.grid import Grid
from ....model.volume import Source
from ..colors import NO_CLASS
from .case_reader import CaseReader
from .framing import Framing, aim
from .plane import VIEWS, main_view
from .rendering import Rendering
from .requests import SLICE_PIXELS, CasePictures, PictureRequest, Strip, Subject

_MARGIN = 0.065  # room for the side letters
_File = TypeVar("_File", bound=FileFacts)


def draw_case(source: Source, request: PictureRequest) -> CasePictures:
    case = replace(request.case, images=_drawable(request.case.images), labels=_drawable(request.case.labels))
    reader = CaseReader(source, case)
    palette = list(dict.fromkeys([NO_CLASS, *request.colors.values()]))
    numbers = {key: palette.index(color) + 1 for key, color in request.colors.items()}
    labels = {label.path: reader.layers(label, numbers) for label in case.label_maps}

    plain = aim(case, Subject(), labels, None)
    view = main_view(plain.base.grid)
    cover = Rendering(plain, [view], request.thumbnail_pixels)
    renderings = []
    for subject in request.subjects:
        file = case.file(subject.file) if subject.file else None
        marked = reader.marked(file, subject.mark) if file and subject.mark else None
        renderings.append(Rendering(aim(case, subject, labels, marked), VIEWS, SLICE_PIXELS, _MARGIN))

    slices = {
        image.path: reader.slices(image, cuts)
        for image in case.images
        if (cuts := [cut for each in (cover, *renderings) if each.frame.base is image for cut in each.cuts])
    }
    notes = tuple(reader.notes.values())

    def is_ct(rendering: Rendering) -> bool:
        return request.ct and rendering.frame.base is case.files[0]

    def shows_something(frame: Framing) -> bool:
        return frame.base.path not in reader.notes and bool(
            isinstance(frame.base, ImageFacts) or frame.labels or frame.fault
        )

    def strip(subject: Subject, rendering: Rendering) -> Strip:
        if subject.file in reader.notes or not shows_something(rendering.frame):
            return Strip(case.id, notes=notes)
        own = slices.get(rendering.frame.base.path, {})
        return replace(rendering.strip(case.id, own, palette, ct=is_ct(rendering)), notes=notes)

    own = slices.get(plain.base.path, {})
    return CasePictures(
        thumbnail=cover.thumbnail(own, palette, ct=is_ct(cover)) if shows_something(plain) else None,
        sides=cover.sides(view),
        strips=tuple(map(strip, request.subjects, renderings)),
        notes=notes,
    )


def _drawable(files: tuple[_File, ...]) -> tuple[_File, ...]:
    """A file with a broken affine is drawn as its array is stored."""
    return tuple(
        file if file.grid.usable else replace(file, grid=Grid.of(file.grid.shape, np.eye(4))) for file in files
    )
