"""The findings that a person has looked at and accepted, each with a note.

They are known by their ids, which change with the data: so an acceptance lapses when the data changes.
"""

import json
from contextlib import suppress

from . import desktop
from .settings import Settings

_NAME = "accepted"


class Accepted:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def notes(self) -> dict[str, str]:
        return _decoded(desktop.remembered(_NAME)) | _decoded(self._settings.get(_NAME))

    def set(self, id: str, note: str | None) -> None:
        """None takes it back. It is kept with the scene, and beyond it, since work on a folder needs no saved scene."""
        self._settings.set(_NAME, _with(self._settings.get(_NAME), id, note))
        desktop.remember(_NAME, _with(desktop.remembered(_NAME), id, note))


def _decoded(text: str) -> dict[str, str]:
    with suppress(ValueError, TypeError):
        return {str(id): str(note) for id, note in dict(json.loads(text)).items()}
    return {}


def _with(text: str, id: str, note: str | None) -> str:
    return json.dumps({key: value for key, value in {**_decoded(text), id: note}.items() if value is not None})
