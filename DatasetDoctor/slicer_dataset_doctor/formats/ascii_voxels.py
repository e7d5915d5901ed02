"""Voxels written as decimal text, which NRRD and MetaImage both allow."""

from typing import Any

import numpy as np

from ..model.errors import UnreadableError
from .streams import Stream

_LONGEST_NUMBER = 400


class AsciiVoxels:
    """A stream of binary voxels made from a stream of numbers."""

    def __init__(self, source: Stream, dtype: np.dtype[Any]) -> None:
        self._source, self._dtype = source, dtype
        self._unfinished = b""
        self._ready = b""

    def read(self, size: int, /) -> bytes:
        while not self._ready:
            piece = self._source.read(1 << 16)
            text = (self._unfinished + piece).replace(b",", b" ")
            if not text:
                return b""
            words = text.split()
            self._unfinished = words.pop() if piece and not text[-1:].isspace() else b""
            if len(self._unfinished) > _LONGEST_NUMBER:
                raise UnreadableError("Its text data holds something that is not a number.")
            self._ready = self._parse(words)
        data, self._ready = self._ready[:size], self._ready[size:]
        return data

    def _parse(self, words: list[bytes]) -> bytes:
        try:
            numbers = np.array([float(word) for word in words])
        except ValueError as error:
            raise UnreadableError("Its text data holds something that is not a number.") from error
        with np.errstate(all="ignore"):
            voxels = numbers.astype(self._dtype)
        if self._dtype.kind != "f" and (voxels != numbers).any():
            raise UnreadableError(f"Its text data holds numbers that are not {self._dtype.name}.")
        return voxels.tobytes()
