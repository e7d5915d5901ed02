"""What every job's result can do."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from .options import ReportFormat


class Result(ABC):
    """It prints as its command does."""

    key_file: Path | None  # with hide_names: where the real names are
    _format: ReportFormat

    @property
    @abstractmethod
    def ok(self) -> bool: ...

    @abstractmethod
    def to_text(self, *, everything: bool = False) -> str:
        """With `everything`, long groups of findings are not cut short."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def to_csv(self) -> str: ...

    def to_json(self) -> str:
        return json_text(self.to_dict())

    def __str__(self) -> str:
        return str(getattr(self, f"to_{self._format}")()).rstrip("\r\n")

    __repr__ = __str__


def json_text(document: Any) -> str:
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    # A file name that is not valid Unicode stays as its JSON escape.
    return text.encode(errors="backslashreplace").decode()
