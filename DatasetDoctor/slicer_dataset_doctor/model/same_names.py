"""--same: several names for one class."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .labels import default_number, folded_name, name_for_value
from .message import Message, setting
from .shell import command_line


class SameName(NamedTuple):
    name: str
    other: str
    typed: bool = False  # for this run. A file's list may well hold names that this dataset does not use


def name_key(name: str) -> str:
    """Equal for all ways to write a name. A value without a name is 4, label_4 or Segment_4."""
    number = int(name) if name.isascii() and name.isdigit() and len(name) < 10 else default_number(name)
    return folded_name(name if number is None else name_for_value(number))


def same_setting(pairs: Iterable[tuple[str, str]]) -> Message:
    """The option that joins each pair, ready to paste. A name with a comma needs a flag of its own."""
    items = [f"{name}={other}" for name, other in pairs]
    flags = items if any("," in item for item in items) else [",".join(items)]
    return Message(*[piece for flag in flags for piece in (" ", setting("same", command_line(flag)))][1:])
