"""Text that mentions a setting, which each front end words in its own way.

    "Declare it with " + setting("labels") + "."

That is a `str` with the command line's flag in it. It also keeps the setting as data, so that the panel can name
its own control there. Join with `+`: an f-string keeps only the flag.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Setting(NamedTuple):
    name: str  # of an option, or of a command
    value: str
    typed: str  # on the command line


class Message(str):
    pieces: tuple[str | Setting, ...]

    def __new__(cls, *pieces: str | Setting) -> Message:
        message = super().__new__(cls, "".join(own.typed if isinstance(own, Setting) else own for own in pieces))
        message.pieces = tuple(own for piece in pieces for own in getattr(piece, "pieces", [piece]))
        return message

    def __add__(self, other: str) -> Message:
        return Message(self, other)

    def __radd__(self, other: str) -> Message:
        return Message(other, self)


def setting(name: str, value: object = "", *, of: str = "") -> Message:
    """`of` names the command that has it, where that is not the one that is running."""
    return Message(Setting(name, str(value), f"{of} --{name.replace('_', '-')} {value}".strip()))


def command(name: str, arguments: str = "") -> Message:
    return Message(Setting(name, arguments, f'"{f"datasetdoctor {name} {arguments}".strip()}"'))


def worded(text: str, word: Callable[[Setting], str]) -> str:
    return "".join(word(own) if isinstance(own, Setting) else own for own in getattr(text, "pieces", [text]))


LABELS = setting("labels")
FILE_PATTERNS = Message(Setting("images", "", "--images and --masks"))
