"""Finds a dataset's review: beside it or, after a rename or a move, by what the dataset holds."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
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
_LIST_DEPTH = 3  # as in scans/splits/fold_0/list.json


def find_review(home: Path) -> ReviewFolder:
    """If it has none, where it will be."""
    home = normalised(home)
    places = (usual_place(home, number) for number in count(1))
    beside = next(folder for folder in places if not _is_anothers(folder, home))
    elsewhere = list(_remembered())
    for folder in (folder for folder, dataset in elsewhere if _same(dataset, home) and folder.exists):
        if not _is_anothers(folder, home) and (not beside.exists or _read(folder).moved):  # then it has the later work
            return folder
    if beside.exists:
        return beside
    orphans = (folder for folder, dataset in elsewhere if not os.path.lexists(dataset))
    neighbours = (*_neighbours(home), *_neighbours(Path(os.path.realpath(home))))
    return next((own for own in (*dict.fromkeys(neighbours), *orphans) if _belongs(own, home)), beside)


def usual_place(home: Path, number: int = 1) -> ReviewFolder:
    home = normalised(home)
    return ReviewFolder(home.parent / f"{REVIEW_PREFIX}{home.name}{f'-{number}' * (number > 1)}")


def reviewed_home(path: Path, data_root: Path | None) -> Path:
    """The folder whose review holds for a path. A list shares that of its files, or of a folder that it lies in."""
    if path.is_dir():
        return path
    homes = [*filter(None, [data_root]), *normalised(path).parents[:_LIST_DEPTH]]
    return next((home for home in homes if home.name and find_review(home).exists), homes[0])


def samples_of(home: Path, files: Iterable[Path]) -> dict[str, str]:
    samples = ((relative(file, normalised(home)), sample) for file in files if (sample := _sample(file)))
    return dict(islice(samples, _SAMPLES))


def note_place(review: Review, folder: ReviewFolder, home: Path, samples: dict[str, str]) -> None:
    """In the review, and in the user's own folder: a dataset may be moved without its review."""
    home = normalised(home)
    review.dataset, review.samples = relative(home, folder.path), samples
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


def _read(folder: ReviewFolder) -> Review:
    """A damaged one is reported when it is opened."""
    with suppress(DatasetDoctorError, OSError):
        return folder.read()
    return Review()


def _same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _fits(review: Review, home: Path) -> bool:
    return 2 * sum(_sample(home / path) == own for path, own in review.samples.items()) > len(review.samples)


def _belongs(folder: ReviewFolder, home: Path) -> bool:
    """A copy of a dataset does not get its review: the dataset has to be gone from where it was."""
    review = _read(folder)
    dataset = normalised(folder.path / review.dataset)
    if _same(dataset, home):
        return not _is_anothers(folder, home)
    return _fits(review, home) and not _fits(review, dataset)


def _is_anothers(folder: ReviewFolder, home: Path) -> bool:
    """Its dataset was renamed, and `home` has taken the name."""
    review = _read(folder)
    if not review.samples or _fits(review, home):
        return False
    with suppress(OSError):
        return any(_fits(review, other) for other in (folder.path / review.dataset, *home.parent.iterdir()))
    return False


def _sample(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        file = min(path.iterdir()) if path.is_dir() else path  # a DICOM series
        if file.is_file():
            with file.open("rb") as opened:
                opened.seek(max(0, (size := file.stat().st_size) - _SAMPLE_BYTES) // 2)
                return xxhash.xxh3_64_hexdigest(opened.read(_SAMPLE_BYTES), seed=size)
    return None
