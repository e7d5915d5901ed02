"""Folders and text files, read without the leniency of the layouts."""

import codecs
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...model.dataset import Case, Dataset, Split
from ...model.trainer_view import Concern, Objection
from ..inventory.tree import natural_order


def names_in(folder: Path) -> list[str]:
    """With the litter that `Tree` leaves out. A folder that cannot be listed shows a trainer nothing."""
    try:
        return sorted(os.listdir(folder), key=natural_order)  # noqa: PTH208 - a path for each name is slow
    except (OSError, ValueError):
        return []


def trained(dataset: Dataset) -> list[Case]:
    """The cases that training should get. What is wrong with the others is for the pairing rules."""
    return [
        case
        for case in dataset.cases
        if case.images and case.labels and not case.ambiguous and case.split is not Split.TEST
    ]


def ids(cases: Iterable[Case]) -> tuple[str, ...]:
    return tuple(case.id for case in cases)


def ids_in(dataset: Dataset, cases: Iterable[Case]) -> tuple[str, ...]:
    """Of cases that another reading of the same folder gave."""
    images = {path for case in cases for path in case.images}
    return ids(case for case in dataset.cases if images.intersection(case.images))


def encoding_objections(path: Path, name: str) -> Iterator[Objection]:
    """The trainers open JSON in the system's encoding, which is UTF-8 except on Windows."""
    data = path.read_bytes()
    if data.startswith(codecs.BOM_UTF8):
        fault = "begins with a byte order mark, as some Windows editors write"
    elif b"\0" in data or data.decode(errors="ignore").encode() != data:
        fault = "is not saved as UTF-8"
    else:
        return
    yield Objection(Concern.SETTINGS, "encoding", f"The file {fault}.", "The trainer cannot parse it.", file=name)
