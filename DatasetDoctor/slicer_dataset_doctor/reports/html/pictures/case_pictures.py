"""All the pictures of one case. This runs in a worker."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ....model.facts import FileFacts, ImageFacts
from ....model.grid import Array, Grid
from ....model.volume import Source
from .case_reader import CaseReader, Cut
from .framing import Framing, aim
from .layers import Layer, heart_of
from .plane import VIEWS, View, main_view
from .rendering import Palette, Rendering
from .requests import SLICE_PIXELS, CasePictures, PictureRequest, Strip, Subject, Thumbnail

_MARGIN = 0.065  # room for the side letters
_File = TypeVar("_File", bound=FileFacts)


def draw_case(source: Source, request: PictureRequest) -> CasePictures:
    case = replace(request.case, images=_drawable(request.case.images), labels=_drawable(request.case.labels))
    reader, palette = CaseReader(source, case), Palette(request.colors)
    numbers = {key: palette.numbers[name] for key, name in request.classes.items()}
    labels = {label.path: reader.layers(label, numbers) for label in case.label_maps}

    plain = aim(case, Subject(), labels, None)
    view = main_view(plain.base.grid)
    cover = Rendering(plain, [view], request.thumbnail_pixels, palette)
    views = Rendering(plain, VIEWS, request.view_pixels, palette, _MARGIN) if request.view_pixels else None
    unseen = dict(_through_the_unseen(views, view, request, palette)) if views else {}
    renderings = []
    for subject in request.subjects:
        file = case.file(subject.file) if subject.file else None
        marked = reader.marked(file, subject.mark) if file and subject.mark else None
        renderings.append(Rendering(aim(case, subject, labels, marked), VIEWS, SLICE_PIXELS, palette, _MARGIN))

    wanted = [own for own in (cover, views, *unseen.values(), *renderings) if own]
    slices = {
        image.path: reader.slices(image, cuts)
        for image in case.images
        if (cuts := [cut for each in wanted if each.frame.base is image for cut in each.cuts])
    }
    notes = tuple(reader.notes.values())

    def scan_of(rendering: Rendering) -> tuple[dict[Cut, Array], bool]:
        base = rendering.frame.base
        return slices.get(base.path, {}), request.ct and base is case.files[0]

    def shows_something(frame: Framing) -> bool:
        return frame.base.path not in reader.notes and bool(
            isinstance(frame.base, ImageFacts) or frame.labels or frame.fault
        )

    def strip(subject: Subject, rendering: Rendering) -> Strip:
        if subject.file in reader.notes or not shows_something(rendering.frame):
            return Strip(case.id, notes=notes)
        return replace(rendering.strip(case.id, *scan_of(rendering)), notes=notes)

    def thumbnail(rendering: Rendering | None) -> Thumbnail | None:
        return rendering.thumbnail(*scan_of(rendering)) if rendering and shows_something(plain) else None

    return CasePictures(
        thumbnail=thumbnail(cover),
        views=strip(Subject(), views) if views else None,
        elsewhere={name: thumbnail(own) for name, own in unseen.items()},
        strips=tuple(map(strip, request.subjects, renderings)),
        notes=notes,
    )


def _through_the_unseen(
    views: Rendering, view: View, request: PictureRequest, palette: Palette
) -> Iterator[tuple[str, Rendering | None]]:
    """For each structure that the three views miss, a slice that shows it alone."""
    frame, seen = views.frame, views.key.classes
    for name, number in palette.numbers.items():
        if name in seen:
            continue
        parts = ((layer.runs.values == number, layer) for layer in frame.labels)
        layers = tuple(Layer(layer.runs.where(own), layer.grid) for own, layer in parts if own.any())
        if layers and request.each_structure and (point := heart_of(layers, frame.base.grid)):
            alone = replace(frame, labels=layers, point=point)
            yield name, Rendering(alone, [view], request.thumbnail_pixels, palette)
        elif layers:
            yield name, None


def _drawable(files: tuple[_File, ...]) -> tuple[_File, ...]:
    """A file with a broken affine is drawn as its array is stored."""
    return tuple(
        file if file.grid.usable else replace(file, grid=Grid.of(file.grid.shape, np.eye(4))) for file in files
    )
