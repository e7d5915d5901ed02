"""For Slicer's Python console. The options are those of `slicer_dataset_doctor.check` and `clean`."""

import time
from typing import Any, TypeVar

from slicer_dataset_doctor import CleanResult, Report
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.jobs import clean
from slicer_dataset_doctor.api.options import PathArgument
from slicer_dataset_doctor.model.progress import Work

from . import desktop
from .scene import workspace
from .scene.link import Links

_Result = TypeVar("_Result")


def check_scene(**options: Any) -> Report:
    """Check what is loaded, as it is now, paired as in the panel."""
    session = finish(workspace.check_scene(Links(), options)).session
    return session.with_steps(session.report)


def clean_folder(path: PathArgument, out: PathArgument, **options: Any) -> CleanResult:
    """Write a repaired copy of a folder or datalist, and check the copy. Slicer stays responsive meanwhile."""
    return finish(in_child(clean, path, out, **options))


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
