"""What can go wrong, sorted by who has to deal with it."""


class DatasetDoctorError(Exception):
    """The run cannot go on. The message names the file or option and the cause."""


class UnreadableError(Exception):
    """One file cannot be read. It becomes a finding, and the run goes on."""


class TooLargeError(UnreadableError):
    """One file is beyond a stated limit."""
