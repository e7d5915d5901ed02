"""For Slicer's Python console. The options are those of `slicer_dataset_doctor.check` and `clean`."""

import time
from pathlib import Path
from typing import Any, TypeVar

from slicer_dataset_doctor import CleanResult, Report
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.jobs import clean
from slicer_dataset_doctor.api.options import PathArgument
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.progress import Work
from slicer_dataset_doctor.model.shell import pasted_path

from . import desktop
from .scene import workspace
from .scene.link import Link, Links
from .scene.loading import origin_of
from .scene.pairing import data_nodes

_Result = TypeVar("_Result")


def check_scene(**options: Any) -> Report:
    """Check what is loaded, as it is now, paired as in the panel."""
    session = finish(workspace.check_scene(Links(), options)).session
    return session.with_steps(session.report)


def clean_folder(path: PathArgument, out: PathArgument, **options: Any) -> CleanResult:
    """Write a repaired copy of a folder or datalist, and check the copy. Slicer stays responsive meanwhile.

    What was edited in the panel is part of the copy. Other edits of its files must be saved first.
    """
    if not options.get("no_review"):
        _secure_edits(pasted_path(str(path)).absolute())
    return finish(in_child(clean, path, out, **options))


def _secure_edits(dataset: Path) -> None:
    for own in workspace.OPEN_WORKSPACES:
        own.save_edits()
    home = (dataset if dataset.is_dir() else dataset.parent).resolve()
    for node in data_nodes():
        link = Link(node)
        file, origin = link.stored.file() if link.stored else None, origin_of(node)
        unsaved = origin and node.GetSaveWithScene() and Path(origin).resolve().is_relative_to(home)
        if unsaved or (file and file.resolve().is_relative_to(home) and link.edits()):
            raise DatasetDoctorError(
                f'"{node.GetName()}" has edits that the copy would lack. Save it, or check the folder in the panel. '
                "To take the files as they are, give no_review=True."
            )


def finish(work: Work[_Result]) -> _Result:
    try:
        while True:
            if next(work) is None:
                desktop.keep_responsive()
                time.sleep(0.02)
    except StopIteration as end:
        return end.value
    finally:
        work.close()
