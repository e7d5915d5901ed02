"""For a viewer that offers a place for the copy, and has to know whether one is there already."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count
from pathlib import Path

from ..formats.stored_volume import normalised
from ..layouts.lists.cleaned import notes_of
from ..model.errors import DatasetDoctorError
from ..model.export_notes import DATALIST
from ..model.options import FileFormat, OutputLayout

_LONGEST_NAME = 50


def layout_of_copy(folder: Path) -> OutputLayout | None:
    """None unless `clean` wrote the folder."""
    form = form_of_copy(folder)
    return form[0] if form else None


def form_of_copy(folder: Path) -> tuple[OutputLayout, FileFormat] | None:
    with suppress(OSError, ValueError, DatasetDoctorError):
        status = (folder / DATALIST).stat()
        return _form(folder / DATALIST, (status.st_mtime_ns, status.st_size))
    return None


@lru_cache(maxsize=8)
def _form(datalist: Path, version: tuple[int, int]) -> tuple[OutputLayout, FileFormat] | None:
    """A viewer asks at every change, and the list can be long."""
    if (notes := notes_of(datalist)) is None:
        return None
    nrrd = bool(notes.cases) and notes.cases[0].image.endswith(".nrrd")
    return OutputLayout(notes.layout), FileFormat.NRRD if nrrd else FileFormat.NIFTI


def usual_place(source: Path, taken: Collection[Path]) -> Path:
    """Beside the source's folder, or at home if nothing can be written there. It is free, or holds a copy."""
    source = normalised(source)
    parent = source.parent if source.name and os.access(source.parent, os.W_OK) else Path.home()
    # With a prefix, since nnU-Net would take Dataset001_X-cleaned for a second dataset 1.
    stem = f"cleaned-{source.name[:_LONGEST_NAME]}"
    places = (parent / name for name in chain([stem], (f"{stem}-{number}" for number in count(2))))
    return next(own for own in places if own not in taken and (not os.path.lexists(own) or layout_of_copy(own)))
