"""Puts the next copy in the place of the earlier one, by two renames. `StagingFolder.recover` mends a kill between."""

import stat
from collections.abc import Collection
from contextlib import suppress

from ...model.errors import DatasetDoctorError
from ...model.export_notes import CHANGE_LOG, SET_ASIDE
from ...tables.whole_file import rename
from ..side_files import side_file_names
from ..staging import StagingFolder
from .earlier_copy import EarlierCopy
from .files import carry, listing_of
from .own_labels import is_label


def swap(stage: StagingFolder, earlier: EarlierCopy, volumes: Collection[str]) -> None:
    """`volumes` are the paths of the next copy's cases."""
    for folder in ("", *(path for path, state in earlier.listing.items() if not state)):
        with suppress(OSError):  # the folder has gone, or the file system has no modes
            (stage.folder / folder).chmod(stat.S_IMODE((stage.out / folder).stat().st_mode) | stat.S_IRWXU)
    stage.mark_as_ready()
    try:
        _move_away(stage)  # from here on, nobody writes to it
        _catch_up(stage, earlier, {*volumes, *earlier.written, CHANGE_LOG, *side_file_names(earlier.layout)})
        rename(stage.folder, stage.out)
    finally:
        stage.settle()


def _move_away(stage: StagingFolder) -> None:
    try:
        rename(stage.out, stage.previous)
    except PermissionError as error:  # as on Windows, while any file in it is open
        raise DatasetDoctorError(
            f"{stage.out}: it cannot be replaced ({error.strerror}), and stays as it was. "
            "Stop whatever is using it, such as MONAI Label, and run the update again."
        ) from error


def _catch_up(stage: StagingFolder, earlier: EarlierCopy, ours: set[str]) -> None:
    """With what a running server has written meanwhile."""
    now = listing_of(stage.previous)
    for path in [path for path in {**earlier.listing, **now} if earlier.listing.get(path) != now.get(path)]:
        to = stage.folder / path
        if path in ours or is_label(path, earlier.layout) or path.startswith(f"{SET_ASIDE}/"):
            raise DatasetDoctorError(
                f"{stage.out / path}: it changed during the update, so the copy stays as it was. Run the update again."
            )
        if now.get(path):
            carry(stage.previous / path, to, as_link=True)
        elif path in now:
            to.mkdir(parents=True, exist_ok=True)
        elif earlier.listing[path]:
            to.unlink(missing_ok=True)
