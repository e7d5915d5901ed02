"""What can go wrong, sorted by who has to deal with it."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from .message import setting
from .version import VERSION


class DatasetDoctorError(Exception):
    """The run cannot go on. The message names the file or option and the cause."""

    @property
    def message(self) -> str:
        """Unlike `str`, it keeps the settings that it mentions as data."""
        return self.args[0] if self.args and self.args[0] == str(self) else str(self)


class BugError(DatasetDoctorError):
    """Our own code is at fault. `details` are for a bug report, and may name files."""

    def __init__(self, kind: str, details: str, case: str | None = None) -> None:
        super().__init__(kind, details, case)
        self.kind, self.details, self.case = kind, details, case
        self.__notes__ = [details]  # a traceback shows them

    @classmethod
    def of(cls, error: BaseException) -> BugError:
        versions = f"DatasetDoctor {VERSION}, Python {sys.version} on {sys.platform}\n"
        return cls(type(error).__name__, versions + "".join(traceback.format_exception(error)))

    def __str__(self) -> str:
        where = f" at case {self.case}" if self.case else ""
        return (
            f"A bug in DatasetDoctor ({self.kind}) stopped the work{where}. "
            "This says nothing about your data. Please report it."
        )


class UnreadableError(Exception):
    """One file cannot be read. It becomes a finding, and the run goes on."""


class WarpedError(UnreadableError):
    """A loaded volume is under a transform that no grid can state."""


class NoScanError(UnreadableError):
    """Contours become voxels only on a scan's grid, and theirs is absent or cannot be read."""


class UnevenSlicesError(UnreadableError):
    """Its arguments are the message, and the place in RAS."""

    def __str__(self) -> str:
        return str(self.args[0])


class TooLargeError(UnreadableError):
    """One file is beyond a stated limit."""


@contextmanager
def explained_system_errors() -> Iterator[None]:
    """Whatever the file system refuses reaches the user as one line."""
    try:
        yield
    except OSError as error:
        raise DatasetDoctorError(f"{error.filename or 'The system'}: {error.strerror or error}.") from error


class UnwritableReviewError(DatasetDoctorError):
    """A viewer then asks for another folder."""

    @classmethod
    def of(cls, folder: object, cause: str) -> UnwritableReviewError:
        return cls(
            f"{folder}: the review cannot be saved there ({cause}). Name another with " + setting("review") + "."
        )


class NothingToResumeError(DatasetDoctorError):
    """There are no weights for these classes and settings."""
