"""The findings that a person has looked at and accepted, each with a note.

They are known by their ids, which change with the data: so an acceptance lapses when the data changes. A folder's
are in its review. Those of a scene, and all that the first release stored, are with the scene and on this computer.
"""

import json
from collections.abc import Callable
from contextlib import suppress

from . import desktop
from .scene.workspace import Workspace
from .settings import Settings

_NAME = "accepted"


class Accepted:
    def __init__(self, settings: Settings, workspace: Callable[[], Workspace | None]) -> None:
        self._settings, self._workspace = settings, workspace
        self._reviewed: tuple[object, object, dict[str, str]] = (None, None, {})

    def notes(self) -> dict[str, str]:
        return _decoded(desktop.remembered(_NAME)) | _decoded(self._settings.get(_NAME)) | self._in_review()

    def _in_review(self) -> dict[str, str]:
        workspace = self._workspace()
        if not (workspace and (review := workspace.session.review)):
            return {}
        if self._reviewed[0] is not workspace.report or self._reviewed[1] is not review.stored:
            notes = {id: note.text for id, note in workspace.session.acceptances().items()}
            self._reviewed = workspace.report, review.stored, notes
        return self._reviewed[2]

    def set(self, id: str, note: str | None) -> None:
        """None takes it back."""
        workspace = self._workspace()
        if workspace and (session := workspace.session).review:
            workspace.save_edits()  # or it would accept data that a kill could take away
            workspace.change_review(lambda review: review.accept([id], note, session.diagnosis.findings, session.cases))
            note = None
        self._settings.set(_NAME, _with(self._settings.get(_NAME), id, note))
        desktop.remember(_NAME, _with(desktop.remembered(_NAME), id, note))


def _decoded(text: str) -> dict[str, str]:
    with suppress(ValueError, TypeError):
        return {str(id): str(note) for id, note in dict(json.loads(text)).items()}
    return {}


def _with(text: str, id: str, note: str | None) -> str:
    return json.dumps({key: value for key, value in {**_decoded(text), id: note}.items() if value is not None})
