"""Saves the table of cases, and never at the cost of the dataset."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.errors import DatasetDoctorError
from ..reports.case_table import HEADER_START
from .option import as_given
from .option_values import as_path
from .options import ReadingOptions
from .source_paths import source_places

if TYPE_CHECKING:
    from .session import Session


def save_table(session: Session, path: Path) -> Path:
    """For a viewer, after a check. It reads no volume, and so needs no background job."""
    refuse_unfit_table(session, path)
    session.report_on(session.diagnosis).save_table(path)
    return path


def refuse_unfit_table(session: Session, path: Path, given: ReadingOptions | None = None) -> None:
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise DatasetDoctorError(f"{path}: the table needs the name of a .csv file.")
    source = source_places(session)
    held = bool(source and source.hold(path))
    if held and session.path and session.path.is_dir():
        raise DatasetDoctorError(
            f"{path}: it lies inside the dataset, where a later check could take it for a list of splits. "
            "Save the table outside."
        )
    if path.is_file() and not _is_a_table_of_cases(path):
        read = (own for own in _text_files(session, given) if os.path.isfile(own))  # noqa: PTH113 (a name may be too long)
        if held or any(map(path.samefile, read)):
            raise DatasetDoctorError(f"{path}: this file belongs to the dataset. Choose another name for the table.")


def _text_files(session: Session, given: ReadingOptions | None) -> list[Path]:
    """Those that were read, wherever they lie."""
    real = {stand_in: name for name, stand_in in session.key.files.items()} if session.key else {}
    files = [session.dataset.root / real.get(name, name) for name in session.dataset.side_files]
    labels = as_given(given, "labels") if given and given.labels else None
    if isinstance(labels, str | os.PathLike):
        files.append(as_path(labels))
    return [*files, session.path] if session.path else files


def _is_a_table_of_cases(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(HEADER_START)) == HEADER_START
