"""Bytes from a file, decompressed piece by piece and checked to the very end."""

import bz2
import stat
from collections import deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import IO, Any, Protocol

import xxhash
from isal import igzip_lib

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError

GZIP_MAGIC = b"\x1f\x8b"
CHECKSUM = "xxh128"
_PIECE = 1 << 19
_FEED = 1 << 17  # small, since a decompressor copies what it cannot use at once

_DECOMPRESSORS: dict[str, tuple[Callable[[], Any], bytes | None]] = {
    "gzip": (lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), GZIP_MAGIC),
    "zlib": (lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_ZLIB), None),
    "deflate": (lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE), None),
    "bzip2": (bz2.BZ2Decompressor, b"BZ"),
}


class Stream(Protocol):
    def read(self, size: int, /) -> bytes:
        """At most `size` bytes, and none only at the end."""


class StoredFile:
    """A file's bytes, hashed as they pass."""

    def __init__(self, path: Path) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("It is not a regular file.")
        self._start(path.open("rb"), status.st_size)

    def _start(self, file: IO[bytes], size: int) -> None:
        self.size = size
        self._file = file
        self._hash = xxhash.xxh3_128()

    def peek(self, size: int) -> bytes:
        position = self._file.tell()
        data = self._file.read(size)
        self._file.seek(position)
        return data

    def read(self, size: int, /) -> bytes:
        data = self._file.read(min(size, 4 * _PIECE))
        self._hash.update(data)
        return data

    def read_header_line(self) -> bytes:
        line = self._file.readline(limits.HEADER_BYTES + 1)
        self._hash.update(line)
        if self._file.tell() > limits.HEADER_BYTES:
            raise TooLargeError(f"Its header is longer than {limits.HEADER_BYTES >> 20} MB.")
        return line

    @property
    def remaining(self) -> int:
        return self.size - self._file.tell()

    def checksum(self) -> str:
        while self.read(_PIECE):
            pass
        return self._hash.hexdigest()

    def close(self) -> None:
        self._file.close()


class Inflated:
    """A compressed stream. Reaching its end proves that its checksum holds."""

    def __init__(self, source: Stream, compression: str) -> None:
        self._source = source
        self._start, self._magic = _DECOMPRESSORS[compression]
        self._decompressor = self._start()

    def read(self, size: int, /) -> bytes:
        while True:
            data = b""
            if self._decompressor.eof:
                # pigz and bgzip write several members, one after the other. Each copies what is left over,
                # so that is topped up only as far as the next magic number.
                data = self._decompressor.unused_data
                data += read_up_to(self._source, len(GZIP_MAGIC) - len(data))
                if not (self._magic and data.startswith(self._magic)):
                    return b""
                self._decompressor = self._start()
            elif self._decompressor.needs_input:
                data = self._source.read(min(max(size, 1 << 14), _FEED))
            try:
                inflated: bytes = self._decompressor.decompress(data, min(size, 4 * _PIECE))
            except (igzip_lib.IsalError, OSError) as error:  # type: ignore[misc]
                raise UnreadableError("Its compressed data is damaged.") from error
            if inflated:
                return inflated
            if not data and not self._decompressor.eof and self._decompressor.needs_input:
                raise UnreadableError("It is truncated: the compressed data stops before its end.")


class Tail:
    """The last bytes of a stream of unknown length. They have to be held, from the first read on."""

    def __init__(self, source: Stream, size: int) -> None:
        self._source, self._size = source, size
        self._pieces: deque[bytes] | None = None

    def read(self, size: int, /) -> bytes:
        if self._pieces is None:
            self._pieces = self._last_pieces()
        piece = self._pieces.popleft() if self._pieces else b""
        if len(piece) > size:
            self._pieces.appendleft(piece[size:])
        return piece[:size]

    def _last_pieces(self) -> deque[bytes]:
        pieces: deque[bytes] = deque()
        surplus = -self._size
        while piece := self._source.read(_PIECE):
            pieces.append(piece)
            surplus += len(piece)
            while surplus >= len(pieces[0]):
                surplus -= len(pieces.popleft())
        if surplus > 0:
            pieces[0] = pieces[0][surplus:]
        return pieces


def read_up_to(stream: Stream, size: int) -> bytes:
    """Memory grows with the data that is really there, never with what a header claims."""
    pieces = []
    while size > 0 and (piece := stream.read(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def skip(stream: Stream, size: int) -> None:
    while size > 0 and (piece := stream.read(size)):
        size -= len(piece)


def file_checksum(path: Path) -> str:
    with closing(StoredFile(path)) as file:
        return file.checksum()
