"""The base of whatever is stored in a file."""

from msgspec import Struct


class Record(Struct, forbid_unknown_fields=True):
    """People edit these files, and a misspelt key must not be passed over."""


class FrozenRecord(Struct, forbid_unknown_fields=True, frozen=True):
    pass
