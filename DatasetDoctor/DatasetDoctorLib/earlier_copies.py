"""The copies that were exported on this computer, so that an update after a restart does as the export did.

They are not kept with the dataset or the scene: those come from other people, and must not choose a lossy fix or a
folder to write.
"""

import json
from contextlib import suppress
from pathlib import Path

import msgspec

from . import desktop

_NAME = "copies"
_KEPT = 100


class EarlierCopy(msgspec.Struct, frozen=True):
    out: str
    dataset: str  # empty for a scene
    lossy_rules: tuple[str, ...] = ()
    agreed_losses: tuple[str, ...] = ()  # digests, since the words name cases
    with_class_table: bool = False


def earlier_copies() -> list[EarlierCopy]:
    """The latest first."""
    with suppress(ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(desktop.remembered(_NAME)), list[EarlierCopy])
    return []


def copy_at(out: Path) -> EarlierCopy | None:
    return next((own for own in earlier_copies() if Path(own.out) == out), None)


def copy_of(dataset: Path) -> EarlierCopy | None:
    return next((own for own in earlier_copies() if own.dataset == str(dataset)), None)


def remember_copy(copy: EarlierCopy) -> None:
    others = [own for own in earlier_copies() if own.out != copy.out]
    # By the standard library, which takes a path that is not valid Unicode.
    desktop.remember(_NAME, json.dumps(msgspec.to_builtins([copy, *others][:_KEPT])))
