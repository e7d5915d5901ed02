"""The Python that trains: building one, and starting one from inside Slicer."""

import json
import os
from collections.abc import Callable
from typing import Any

from ..training.environment import build_environment, build_for_this_computer, consent_text
from ..training.interpreter import STARTUP_ENVIRONMENT, can_train, own_environment

__all__ = [
    "build_environment",
    "build_for_this_computer",
    "can_train",
    "consent_text",
    "outside_slicer",
    "own_environment",
]


def outside_slicer(environment: dict[str, str], job: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Tells the job which environment another Python starts in."""
    os.environ[STARTUP_ENVIRONMENT] = json.dumps(environment)
    return job(*arguments, **keywords)
