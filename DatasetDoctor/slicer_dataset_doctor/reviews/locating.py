"""Finds a dataset's review: beside it or, after a rename or a move, by what the dataset holds."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import xxhash

from ..formats.stored_volume import normalised
from ..layouts.inventory.tree import relative
from ..model.errors import DatasetDoctorError
from ..model.review import REVIEW_PREFIX
from ..tables.user_folder import user_folder
from ..tables.whole_file import write_whole
from .records import Review
from .store import ReviewFolder

_SAMPLES, _SAMPLE_BYTES = 8, 1 << 16


def find_review(home: Path) -> ReviewFolder:
    """If it has none, where it will be."""
    home = normalised(home)
    beside = ReviewFolder(home.parent / f"{REVIEW_PREFIX}{home.name}")
    elsewhere = list(_remembered())
    # One that was chosen because the folder beside could not be written has the later work.
    for folder in (folder for folder, dataset in elsewhere if dataset == home and folder.exists):
        return folder
    if beside.exists:
        return beside
    orphans = (folder for folder, dataset in elsewhere if not os.path.lexists(dataset))
    return next((own for own in (*_neighbours(home), *orphans) if _belongs(own, home)), beside)


def note_place(review: Review, folder: ReviewFolder, home: Path, files: Iterable[Path]) -> None:
    """In the review, and in the user's own folder: a dataset may be moved without its review."""
    home = normalised(home)
    review.dataset = relative(home, folder.path)
    samples = ((relative(file, home), sample) for file in files if (sample := _sample(file)))
    review.samples = dict(islice(samples, _SAMPLES))
    pointer = _pointers() / xxhash.xxh3_64_hexdigest(os.fsencode(home))
    with suppress(OSError):
        pointer.parent.mkdir(parents=True, exist_ok=True)
        write_whole(pointer, b"\0".join(map(os.fsencode, (normalised(folder.path), home))), private=True)


def _pointers() -> Path:
    return user_folder() / "reviews"


def _remembered() -> Iterator[tuple[ReviewFolder, Path]]:
    with suppress(OSError):
        for pointer in sorted(_pointers().iterdir()):
            folder, _, dataset = os.fsdecode(pointer.read_bytes()).partition("\0")
            yield ReviewFolder(Path(folder)), Path(dataset)


def _neighbours(home: Path) -> list[ReviewFolder]:
    with suppress(OSError):
        return [ReviewFolder(path) for path in sorted(home.parent.glob(f"{REVIEW_PREFIX}*"))]
    return []


def _belongs(folder: ReviewFolder, home: Path) -> bool:
    """A copy of a dataset does not get its review: the dataset has to be gone from where it was."""
    try:
        review = folder.read()
    except (DatasetDoctorError, OSError):
        return False
    dataset = normalised(folder.path / review.dataset)
    if dataset == home or os.path.lexists(dataset):
        return dataset == home
    return 2 * sum(_sample(home / path) == own for path, own in review.samples.items()) > len(review.samples)


def _sample(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        file = min(path.iterdir()) if path.is_dir() else path  # a DICOM series
        if file.is_file():
            with file.open("rb") as opened:
                opened.seek(max(0, (size := file.stat().st_size) - _SAMPLE_BYTES) // 2)
                return xxhash.xxh3_64_hexdigest(opened.read(_SAMPLE_BYTES), seed=size)
    return None
