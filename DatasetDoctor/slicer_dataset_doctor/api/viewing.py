"""What a viewer needs to step through a folder's cases, and to keep what is drawn on them."""

from __future__ import annotations

from copy import copy
from pathlib import Path
from typing import NamedTuple

from ..analysis.sources import summarise_sources
from ..formats.overlay import spilled
from ..formats.reading import Overlay, narrowed
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.facts import CaseFacts
from ..model.loaded import Handle, Stored, VolumeData
from ..model.progress import Progress, Work
from ..model.volume import Source
from ..reports.clean_result import CleanResult
from ..reports.review_list import ReviewList
from ..reports.sources import source_lines
from ..reviews.hand_edits import as_edited_from
from ..reviews.locating import find_review, reviewed_home
from ..reviews.open_review import OpenReview
from ..tables.whole_file import write_whole
from .background import in_child
from .session import Session
from .source_paths import refuse_linked_page

__all__ = ["OpenReview"]


def review_of(path: Path) -> OpenReview:
    """For its settings, before the dataset is checked."""
    return OpenReview(find_review(home := reviewed_home(path, None)), home)


class Base(NamedTuple):
    """The version of a file that a loaded volume was made from."""

    source: Source
    number: int

    @classmethod
    def of(cls, session: Session, path: str) -> Base:
        assert session.folder
        return cls(narrowed(session.folder, (path,)), session.version_of(path))


def keep_edit(review: OpenReview, case: CaseFacts, path: str, base: Base, edited: VolumeData) -> Base:
    """Save a volume that was changed by hand, and return what its next change starts from."""
    if not review.keep_hand_edit(case.id, path, as_edited_from(base.source, case, path), edited, base.number):
        return base
    saved = review.corrected[path]
    return Base(Overlay(None, {path: saved}), saved.number)


def save_case_table(session: Session, path: Path) -> None:
    """What `review --format csv` prints, with the mark by which a spreadsheet knows UTF-8."""
    refuse_linked_page(session, path)
    as_a_command = copy(session)
    as_a_command.in_viewer = False
    table = ReviewList(as_a_command.report_on(session.diagnosis), tuple(session.cases)).to_csv()
    write_whole(path, table.encode("utf-8-sig", "backslashreplace"))


def read_ahead(source: Source, paths: tuple[str, ...], folder: Path) -> Work[Source]:
    """A child unpacks these files into the folder, from where they load at once."""
    handles = yield from in_child(_unpacked, narrowed(source, paths), paths, folder)
    return Overlay(source, handles)


def _unpacked(source: Source, paths: tuple[str, ...], folder: Path, progress: Progress) -> dict[str, Handle]:
    try:
        return {path: spilled(Stored(source, path), folder / str(number)) for number, path in enumerate(paths)}
    except UnreadableError as error:
        raise DatasetDoctorError(str(error)) from error


def source_lines_of(result: CleanResult) -> list[str]:
    """How the sources of a merge differ."""
    diagnosis = result.source._diagnosis
    return list(source_lines(summarise_sources(diagnosis.facts, diagnosis.expected.classes), everything=False))
