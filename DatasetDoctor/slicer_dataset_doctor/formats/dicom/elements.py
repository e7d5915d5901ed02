"""Reads a DICOM file's elements piece by piece, since one file may hold gigabytes of frames."""

from __future__ import annotations

import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...model import limits
from ...model.errors import TooLargeError, UnreadableError
from ...model.grid import Array
from ..streams import Inflated, StoredFile

UNDEFINED_LENGTH = 0xFFFFFFFF
PIXELS = 0x7FE00008  # the first of the three elements that can hold them
_PREFIX = b"DICM"
_DEFLATED, _BIG_ENDIAN, _IMPLICIT = "1.2.840.10008.1.2.1.99", "1.2.840.10008.1.2.2", "1.2.840.10008.1.2"


def recognises(start: bytes) -> bool:
    return has_preamble(start) or _starts_with_elements(start.removeprefix(_PREFIX))


def has_preamble(start: bytes) -> bool:
    return start[128:132] == _PREFIX


def _starts_with_elements(start: bytes) -> bool:
    """Older archives store no preamble. Such a file opens with short elements of groups 2 and 8, in rising order."""
    tags: list[tuple[int, int]] = []
    at = 0
    while len(tags) < 3 and at + 12 <= len(start):
        group, element, form, length, long_length = struct.unpack_from("<HH2sHI", start, at)
        tags.append((group, element))
        if form == b"OB":
            at += 12 + long_length
        else:
            at += 8 + (length if form.isalpha() else int.from_bytes(start[at + 4 : at + 8], "little"))
    return len(tags) == 3 and tags[0] < tags[1] < tags[2] and all(group in (2, 8) for group, _ in tags)


def start_of(path: Path) -> bytes:
    try:
        with closing(StoredFile(path)) as file:
            return file.peek(512)
    except (OSError, UnreadableError):
        return b""


def is_dicom(path: Path) -> bool:
    return recognises(start_of(path))


@contextmanager
def as_damage(subject: str = "It") -> Iterator[None]:
    """pydicom raises almost anything for a damaged file, and its messages may quote tags."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    except (UnreadableError, ImportError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise UnreadableError(f"{subject} is damaged or truncated.") from error


@contextmanager
def opened(path: Path, most: int | None = None) -> Iterator[Elements]:
    """With `most`, a deflated file is unpacked only that far."""
    from pydicom.filereader import read_dataset

    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        start = file.read(132)
        file.seek(132 if has_preamble(start) else len(_PREFIX) * start.startswith(_PREFIX))
        meta = read_dataset(file, _looks_implicit(file), True, stop_when=lambda tag, *_: tag >> 16 > 2)
        syntax = text(meta, "TransferSyntaxUID") or _IMPLICIT
        if syntax == _DEFLATED:
            file = stack.enter_context(_inflated(file, most))
        yield Elements(file, syntax)


def _looks_implicit(file: IO[bytes]) -> bool:
    """Some files state one form and have the other."""
    at, form = file.tell(), file.read(6)[4:]
    file.seek(at)
    return not (form.isalpha() and form.isupper())


@contextmanager
def _inflated(packed: IO[bytes], most: int | None) -> Iterator[IO[bytes]]:
    from tempfile import SpooledTemporaryFile

    stream = Inflated(packed, "deflate")
    with SpooledTemporaryFile(limits.HEADER_BYTES) as file:
        while not (most and file.tell() >= most) and (piece := stream.read(1 << 20)):
            file.write(piece)
            if file.tell() > limits.INFLATED_DICOM_BYTES:
                raise TooLargeError(f"It unpacks to more than {limits.INFLATED_DICOM_BYTES >> 30} GB.")
        file.seek(0)
        yield file


class Elements:
    def __init__(self, file: IO[bytes], syntax: str) -> None:
        self.file, self.syntax = file, syntax
        self._implicit, self.little_endian = _looks_implicit(file), syntax != _BIG_ENDIAN

    def read(self, until: int, only: Sequence[str] = ()) -> Any:
        """The elements before a tag, as a pydicom Dataset."""
        from pydicom.filereader import read_dataset

        return read_dataset(
            self.file,
            self._implicit,
            self.little_endian,
            stop_when=lambda tag, *_: int(tag) >= until,
            specific_tags=list(map(_tag, only)) or None,
        )

    def enter(self, tags: Sequence[int]) -> tuple[int, int] | None:
        """If the next element is one of these, its tag and length. The file then stands at its value."""
        order, start = "<" if self.little_endian else ">", self.file.tell()
        head = self.file.read(8 if self._implicit else 12)
        group, element = struct.unpack_from(f"{order}HH", head) if len(head) >= 8 else (0, 0)
        if group << 16 | element in tags:
            return group << 16 | element, struct.unpack(f"{order}I", head[-4:])[0]
        self.file.seek(start)
        return None

    def items(self, tag: int) -> Iterator[Any]:
        """Of the sequence that comes next, one at a time."""
        from pydicom.filereader import read_sequence_item

        _, length = self.enter([tag]) or (tag, 0)
        end = None if length == UNDEFINED_LENGTH else self.file.tell() + length
        while end is None or self.file.tell() < end:
            if (item := read_sequence_item(self.file, self._implicit, self.little_endian, "iso8859")) is None:
                return
            yield item


@cache
def _tag(keyword: str) -> Any:
    from pydicom.tag import Tag

    return Tag(keyword)


def text(tags: Any, keyword: str) -> str:
    """Of a code, number or UID. Taken from the bytes, which is many times as fast as pydicom's conversion."""
    element = tags.get_item(_tag(keyword))
    return element.value.decode("latin-1").strip("\0 ") if element and isinstance(element.value, bytes) else ""


def numbers(tags: Any, keyword: str) -> Array:
    stored = text(tags, keyword)
    return np.array(stored.split("\\") if stored else (), float)


def number(tags: Any, keyword: str, default: float) -> float:
    return float(text(tags, keyword) or default)


def first(tags: Any, *sequences: str) -> Any:
    """The first item of a sequence within the first item of a sequence, and so on. None if one is absent."""
    for keyword in sequences:
        element = tags.get(_tag(keyword)) if tags is not None else None
        tags = element.value[0] if element is not None and element.value else None
    return tags


def refuse_truncated(tags: Any) -> None:
    """pydicom takes whatever is left of an element for all of it."""
    for element in tags.values():
        length = getattr(element, "length", UNDEFINED_LENGTH)
        if length != UNDEFINED_LENGTH and len(element.value or b"") < length:
            raise EOFError


def axes_of(orientation: Any, measures: Any) -> tuple[float, ...]:
    """The steps along a row and down a column, in LPS."""
    directions = numbers(orientation, "ImageOrientationPatient").reshape(2, 3)
    return tuple((directions * numbers(measures, "PixelSpacing").reshape(2, 1)[::-1]).ravel().tolist())
