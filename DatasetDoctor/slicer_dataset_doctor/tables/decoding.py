"""From bytes to text, as people save it: Unicode or Windows-1252, with any line ending."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..model import limits
from ..model.assumption import Assumption
from ..model.errors import DatasetDoctorError

_NOT_UNICODE = "it is not Unicode, so it was read as Windows-1252, which garbles names in other alphabets."
_CURE = "Save it as UTF-8."
_CODE_PAGES = ["cp1252", "latin_1"]  # the second takes any bytes
# Short Western text passes for UTF-16 without a byte order mark, so that is offered only where a zero byte leads.
_UNMARKED = {(True, False): ["utf_16_be"], (False, True): ["utf_16_le"]}


def _decoded(data: bytes) -> tuple[str, str]:
    """The text and its encoding."""
    if data.isascii() and b"\0" not in data:  # spares most runs the import
        text, encoding = data.decode(), "ascii"
    else:
        from charset_normalizer import from_bytes

        unicode = _UNMARKED.get((data[:1] == b"\0", data[1:2] == b"\0"), ["utf_8", "utf_16", "utf_32"])
        # With no sample to judge, the first encoding that fits wins. Judged, short text is refused or misread.
        match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=unicode + _CODE_PAGES, preemptive_behaviour=False)
        text, encoding = str(match[0]), match[0].encoding
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a"), encoding


def decode(data: bytes) -> str:
    return _decoded(data)[0]


@contextmanager
def open_text(path: Path) -> Iterator[tuple[str, tuple[Assumption, ...]]]:
    """The text, and what was assumed to read it. A refusal in the block says that too: it may be the cause."""
    try:
        if not path.is_file():
            raise DatasetDoctorError(f"{path}: {'it is not a file' if path.exists() else 'there is no such file'}.")
        if path.stat().st_size > limits.TEXT_FILE_BYTES:
            raise DatasetDoctorError(f"{path}: it is larger than {limits.TEXT_FILE_BYTES >> 20} MB.")
        text, encoding = _decoded(path.read_bytes())
    except OSError as error:
        raise DatasetDoctorError(f"{path}: it cannot be read ({error.strerror}).") from error
    if "\0" in text:
        raise DatasetDoctorError(f"{path}: it is not a text file, or is damaged. {_CURE}")
    assumed = (Assumption("encoding", _NOT_UNICODE, (), _CURE, path.name),) if encoding in _CODE_PAGES else ()
    try:
        yield text, assumed
    except DatasetDoctorError as error:
        raise DatasetDoctorError(error.message + "".join(f" {own}" for own in assumed)) from error
