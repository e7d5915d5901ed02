"""Where a session's source lies, for whatever must not be written there."""

from __future__ import annotations

import os
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.reading import stored_in
from ..formats.stored_volume import normalised
from ..layouts.inventory.source_places import SourcePlaces
from ..model.errors import DatasetDoctorError

if TYPE_CHECKING:
    from .session import Session


def source_folder(session: Session) -> Path | None:
    """For a datalist, the folder that its volumes share. None for a scene."""
    if session.path is None or normalised(session.path).is_dir():
        return session.path
    root = session.dataset.root
    try:
        common = Path(os.path.commonpath([file.parent for file in _files(session)]))
    except ValueError:  # several drives
        return root
    return root if root.is_relative_to(common) else common


def source_places(session: Session) -> SourcePlaces | None:
    if session.parts:
        return reduce(or_, filter(None, map(source_places, session.parts)))
    folder = source_folder(session)
    return SourcePlaces(folder, _files(session), whole=folder == session.path) if folder else None


def refuse_linked_page(session: Session, page: Path) -> None:
    """A person may keep a report with the data, but no link may put it there, or over a scan."""
    if (source := source_places(session)) and source.hold_through_a_link(page):
        raise DatasetDoctorError(
            f"{page}: through a link, the report would land inside the source. Choose another place."
        )


def _files(session: Session) -> list[Path]:
    paths = (path for case in session.dataset.cases for path in case.files)
    return [file for path in paths for file in stored_in(session.unreviewed, path)[:1]] if session.unreviewed else []
