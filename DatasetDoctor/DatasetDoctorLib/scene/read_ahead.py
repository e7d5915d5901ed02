"""Unpacks the next case in the background, while a person looks at this one."""

import tempfile
from contextlib import suppress
from pathlib import Path

from slicer_dataset_doctor.api.background import JobFailedError
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.api.viewing import read_ahead
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.facts import CaseFacts
from slicer_dataset_doctor.model.progress import Work
from slicer_dataset_doctor.model.volume import Source

LABEL_FILES_AT_ONCE = 8  # a case may have a file for each of a hundred structures
_WORTH_IT = 8_000_000  # voxels; fewer are read sooner than a child starts


class ReadAhead:
    def __init__(self) -> None:
        self._work: Work[Source] | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._source: Source | None = None
        self._versions: dict[str, int] = {}

    def start(self, session: Session, case: CaseFacts) -> None:
        files = (*case.images[:1], *case.labels[:LABEL_FILES_AT_ONCE])
        versions = {own.path: session.version_of(own.path) for own in files}
        if versions == self._versions:
            return
        self.stop()
        if session.folder and sum(own.grid.voxels for own in files) >= _WORTH_IT:
            self._folder = tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True)
            self._work, self._versions = read_ahead(session.folder, tuple(versions), Path(self._folder.name)), versions

    def advance(self) -> bool:
        """Whether there is more to do. Whatever goes wrong here is met again, and told, when the case is loaded."""
        with suppress(DatasetDoctorError, JobFailedError, OSError):
            try:
                if self._work:
                    next(self._work)
                    return True
            except StopIteration as end:
                self._source = end.value
        self._work = None
        return False

    def source_of(self, path: str, version: int) -> Source | None:
        return self._source if self._versions.get(path) == version else None

    def stop(self) -> None:
        if self._work:
            self._work.close()
        if self._folder:
            self._folder.cleanup()
        self._work, self._folder, self._source, self._versions = None, None, None, {}
