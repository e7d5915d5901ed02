"""What the user chose. It lives in the module's parameter node, so it is saved with the scene."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from slicer_dataset_doctor.api.option import options_of
from slicer_dataset_doctor.api.options import ExpectationOptions


class Settings:
    def __init__(self, parameter_node: Callable[[], Any]) -> None:
        self._node = parameter_node

    def get(self, name: str) -> str:
        return unquote(self._node().GetParameter(name))

    def set(self, name: str, text: str) -> None:
        # Quoted, so that no character of a name or a note can upset the scene file.
        self._node().SetParameter(name, quote(text, safe=" /,=:"))

    def expectations(self) -> dict[str, str]:
        """What training expects, as keyword arguments for `check` and the other jobs."""
        return {name: text for name in options_of(ExpectationOptions) if (text := self.get(name).strip())}
