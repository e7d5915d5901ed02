"""The Python that trains: building one, and starting one from inside Slicer."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model.errors import explained_system_errors
from ..model.progress import Progress
from ..training.environment import build_environment, consent_text
from ..training.interpreter import STARTUP_ENVIRONMENT, own_environment
from .option_values import as_path


@dataclass(frozen=True)
class TrainingSetUp:
    folder: Path

    @classmethod
    def at(cls, folder: str | None = None) -> TrainingSetUp:
        return cls(as_path(folder) if folder else own_environment())

    @property
    def consent_text(self) -> str:
        return consent_text(self.folder)

    def build(self, progress: Progress) -> Path:
        """Returns its Python."""
        with explained_system_errors():
            return build_environment(self.folder, progress)


def outside_slicer(environment: dict[str, str], job: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Tells the job which environment another Python starts in."""
    os.environ[STARTUP_ENVIRONMENT] = json.dumps(environment)
    return job(*arguments, **keywords)
