"""What can go wrong, sorted by who has to deal with it."""

from collections.abc import Iterator
from contextlib import contextmanager


class DatasetDoctorError(Exception):
    """The run cannot go on. The message names the file or option and the cause."""

    @property
    def message(self) -> str:
        """Unlike `str`, it keeps the settings that it mentions as data."""
        return self.args[0] if self.args and self.args[0] == str(self) else str(self)


class UnreadableError(Exception):
    """One file cannot be read. It becomes a finding, and the run goes on."""


class TooLargeError(UnreadableError):
    """One file is beyond a stated limit."""


@contextmanager
def explained_system_errors() -> Iterator[None]:
    """Whatever the file system refuses reaches the user as one line."""
    try:
        yield
    except OSError as error:
        raise DatasetDoctorError(f"{error.filename or 'The system'}: {error.strerror or error}.") from error
