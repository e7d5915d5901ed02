"""What ties the panel to a folder's review: where it is saved, its settings, and where the work stopped."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.viewing import OpenReview, review_of
from slicer_dataset_doctor.model.errors import DatasetDoctorError, UnwritableReviewError

from . import desktop
from .settings import REVIEWED, Settings

_LAST = "lastCase"


def write_or_move(review: OpenReview, change: Callable[[], object]) -> object:
    """Where the review cannot be written, it asks for another folder."""
    question = _("Your edits and decisions cannot be saved in {folder}. Choose another place for them?")
    name = review.folder.path.name
    while True:
        try:
            return change()
        except UnwritableReviewError as error:
            agreed = desktop.confirm(question.format(folder=review.folder.path))
            if not (folder := desktop.ask_folder(_("Choose where the review goes")) if agreed else None):
                raise DatasetDoctorError(_("It was not saved. Edits stay in the scene until they are.")) from error
            with suppress(UnwritableReviewError):
                review.move_to(folder if folder.name == name else folder / name)


def show_settings(settings: Settings, review: OpenReview) -> None:
    for name in review.stored.settings.keys() & REVIEWED:
        settings.show_option(name, review.stored.settings[name])


def take_settings(settings: Settings, dataset: Path) -> None:
    """The fields show the review's settings, and it gets those that it lacks."""
    show_settings(settings, review := review_of(dataset))
    _configure(review, {name: settings.option(name) for name in REVIEWED if name not in review.stored.settings})


def keep_setting(settings: Settings, dataset: Path, name: str) -> None:
    _configure(review_of(dataset), {name: settings.option(name)})


def keep_choice(settings: Settings, dataset: Path, name: str) -> None:
    _configure(review_of(dataset), {name: settings.export_choices()[name]})


def keep_export_form(review: OpenReview, settings: Settings) -> None:
    """So that `clean` writes what the panel does."""
    _configure(review, {name: text for name in ("to", "file_format") if (text := settings.get(name))})


def _configure(review: OpenReview, options: dict[str, object]) -> None:
    with suppress(UnwritableReviewError):  # the fields still have them
        review.configure(options)


class LastCase(NamedTuple):
    dataset: Path
    case: str

    def remember(self) -> None:
        desktop.remember(_LAST, json.dumps([str(self.dataset), self.case]))


def last_case() -> LastCase | None:
    with suppress(ValueError, TypeError, OSError):
        dataset, case = json.loads(desktop.remembered(_LAST))
        return LastCase(Path(dataset), str(case)) if Path(dataset).exists() else None
    return None
