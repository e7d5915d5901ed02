"""Gives a source's files and cases the names that they have in a merge, wherever its records mention them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

from msgspec import Struct, structs

from ..model.dataset import Case
from ..model.facts import Intensities
from ..model.grid import Grid
from ..model.header import Header

_Record = TypeVar("_Record")
_HOLD_PATHS = frozenset(
    "file files path paths images labels segment segments gaps remap grids matches missed successors misnamed "
    "possible_match side_files region_masks corrected".split()
)
_HOLD_IDS = frozenset(("case", "cases", "label_of", "overlooked"))


@dataclass(frozen=True)
class Renaming:
    paths: Mapping[str, str]
    ids: Mapping[str, str]

    def __call__(self, record: _Record) -> _Record:
        return self._within(record, {})

    def _within(self, value: Any, names: Mapping[str, str]) -> Any:
        """Text is renamed only under a field that holds paths or ids."""
        if isinstance(value, str):
            return names.get(value, value)
        if value is None or isinstance(value, int | float | bytes | Grid | Header | Intensities):
            return value
        if type(value) in (tuple, list):
            return type(value)([self._within(own, names) for own in value])
        if isinstance(value, dict):
            return {self._within(key, names): self._within(own, names) for key, own in value.items()}
        if isinstance(value, Struct):
            return structs.replace(value, **self._fields(value, value.__struct_fields__))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **self._fields(value, tuple(own.name for own in fields(value))))
        return value

    def _fields(self, record: object, names: tuple[str, ...]) -> dict[str, Any]:
        of_ids = _HOLD_IDS | {"id"} if isinstance(record, Case) else _HOLD_IDS
        return {
            name: self._within(
                getattr(record, name), self.paths if name in _HOLD_PATHS else self.ids if name in of_ids else {}
            )
            for name in names
        }
