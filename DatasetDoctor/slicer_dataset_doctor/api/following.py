"""--update: OUT takes the place of --like, so that the copy keeps its own values, folds and options."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..export.staging import StagingFolder, is_copy
from ..layouts.lists.cleaned import notes_of
from ..model.errors import DatasetDoctorError
from ..model.export_notes import DATALIST
from ..model.message import Message, Setting, setting
from ..privacy.key_file import earlier_key
from .options import CleaningOptions
from .settings import settled_options

if TYPE_CHECKING:
    from .session import Session

_Options = TypeVar("_Options", bound=CleaningOptions)


def options_following(given: _Options, out: Path) -> _Options:
    """To open a session with. They are the given ones where there is nothing to update."""
    if not _updates(given, out):
        return given
    following = copy(given)
    following.like = out
    return following


def session_following(session: Session, out: Path) -> Session:
    """For a session that may have been opened before OUT was known."""
    if not _updates(session.options, out):
        return session
    notes = notes_of(out / DATALIST)
    if notes and notes.hidden != bool(session.key):
        cure = "Give " if notes.hidden else "Leave out "
        state = "hides" if notes.hidden else "does not hide"
        raise DatasetDoctorError(f"{out}: it {state} names. " + cure + setting("hide_names") + " to update it.")
    if session.options.like == out:
        return session
    if session.key and not earlier_key(out).files.items() <= session.key.files.items():
        raise DatasetDoctorError(f"{out}: it has other stand-ins for the names. Update it with datasetdoctor clean.")
    following = copy(session)
    following.options = settled_options(options_following(session.options, out), None, session.saved_plan)
    following.options.assumptions, following.options.given = session.options.assumptions, session.options.given
    # The person has seen the files read one way, and the copy holds what they saw.
    if "labels" in following.options.carried:
        del vars(following.options)["labels"]
    return following


def _updates(options: CleaningOptions, out: Path) -> bool:
    if options.update:
        StagingFolder(out).recover()
    return bool(options.update) and is_copy(out)


@contextmanager
def worded_for_update(options: CleaningOptions) -> Iterator[None]:
    """Errors name the option that was given."""
    try:
        yield
    except DatasetDoctorError as error:
        pieces = getattr(error.message, "pieces", ())
        likes = [isinstance(piece, Setting) and piece.name == "like" for piece in pieces]
        if not (options.update and any(likes) and options.like is None):
            raise
        worded = (setting("update") if like else piece for piece, like in zip(pieces, likes))
        raise DatasetDoctorError(Message(*worded)) from error
