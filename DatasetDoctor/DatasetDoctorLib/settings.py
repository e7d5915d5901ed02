"""What the user chose. It lives in the module's parameter node, so it is saved with the scene."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from slicer_dataset_doctor.api.option import options_of
from slicer_dataset_doctor.api.options import ExpectationOptions, ReadingOptions

# For a folder, its review keeps these too.
FINDING_CASES = ("images", "masks", "channel", "structure", "split_column", "group_by")
REVIEWED = (*(name for name in options_of(ExpectationOptions) if name != "same"), *FINDING_CASES)
_SEVERAL = ("channel", "structure")  # typed with semicolons between them


class Settings:
    def __init__(self, parameter_node: Callable[[], Any]) -> None:
        self._node = parameter_node

    def get(self, name: str) -> str:
        return unquote(self._node().GetParameter(name))

    def set(self, name: str, text: str) -> None:
        # Quoted, so that no character of a name or a note can upset the scene file.
        self._node().SetParameter(name, quote(text, safe=" /,=:"))

    def expectations(self) -> dict[str, Any]:
        """What training expects, as keyword arguments for `check` and the other jobs."""
        typed = {name: text for name in options_of(ExpectationOptions) if (text := self.get(name).strip())}
        return typed | ({"same": self.same_names} if self.same_names and self.get("source") != "folder" else {})

    def export_choices(self) -> dict[str, str | None]:
        return {name: self.get(name) or None for name in ("to", "file_format", "undrawn", "regions")}

    def option(self, name: str) -> Any:
        """As a keyword takes it, or None. Raises DatasetDoctorError if it cannot be read."""
        text = self.get(name).strip()
        value: Any = ([own.strip() for own in text.split(";") if own.strip()] if name in _SEVERAL else text) or None
        ReadingOptions(**{name: value})
        return value

    def show_option(self, name: str, value: object) -> None:
        if isinstance(value, dict):
            value = [f"{key}={own}" for key, own in value.items()]
        self.set(
            name, ("; " if name in _SEVERAL else ",").join(map(str, value)) if isinstance(value, list) else str(value)
        )

    @property
    def same_names(self) -> list[list[str]]:
        """The answers about a scene's names: each a class, and another name for it."""
        return list(json.loads(self.get("sameNames") or "[]"))

    @same_names.setter
    def same_names(self, pairs: list[list[str]]) -> None:
        self.set("sameNames", json.dumps(pairs))
