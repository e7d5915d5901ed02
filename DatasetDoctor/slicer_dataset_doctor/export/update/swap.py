"""Puts the next copy in the place of the earlier one, by two renames. `StagingFolder.recover` mends a kill between."""

import shutil
from contextlib import suppress

from ...model.errors import DatasetDoctorError
from ...model.export_notes import CHANGE_LOG, SET_ASIDE
from ..side_files import side_file_names
from ..staging import StagingFolder
from .earlier_copy import EarlierCopy
from .files import carry, listing_of
from .own_labels import is_label


def swap(stage: StagingFolder, earlier: EarlierCopy) -> None:
    for folder in ("", *(path for path, state in earlier.listing.items() if not state)):
        with suppress(OSError):  # the folder has gone, or the file system has no modes
            shutil.copymode(stage.out / folder, stage.folder / folder)
    stage.mark_as_ready()
    try:
        stage.out.rename(stage.previous)
        _catch_up(stage, earlier)  # only now can nobody write to it any more
        stage.folder.rename(stage.out)
    finally:
        stage.settle()


def _catch_up(stage: StagingFolder, earlier: EarlierCopy) -> None:
    """With what a running server has written meanwhile."""
    now, lists = listing_of(stage.previous), (CHANGE_LOG, *side_file_names(earlier.layout))
    for path in [path for path in {**earlier.listing, **now} if earlier.listing.get(path) != now.get(path)]:
        to = stage.folder / path
        ours = path in earlier.written or path in lists or path.startswith(f"{SET_ASIDE}/")
        if ours or is_label(path, earlier.layout) or (to.is_file() and path not in earlier.listing):
            raise DatasetDoctorError(
                f"{stage.out / path}: it changed during the update, so the copy stays as it was. Run the update again."
            )
        if now.get(path):
            carry(stage.previous / path, to, as_link=True)
        elif path in now:
            to.mkdir(parents=True, exist_ok=True)
        elif earlier.listing[path]:
            to.unlink(missing_ok=True)
