"""The `demo` job."""

from __future__ import annotations

from pathlib import Path

from ..model.errors import DatasetDoctorError
from ..phantoms import write_demo
from .examining import PathArgument, as_path, explained_system_errors


def demo(out: PathArgument) -> Path:
    """Write a small dataset with planted faults to the new folder `out`."""
    folder = as_path(out)
    with explained_system_errors():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise DatasetDoctorError(f"{folder}: it is not empty. Choose a new or empty folder.")
        write_demo(folder)
    return folder
