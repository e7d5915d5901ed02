"""Saves what is drawn on a folder's loaded files in its review."""

from collections.abc import Callable
from dataclasses import dataclass

from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.api.viewing import Base, OpenReview, keep_edit
from slicer_dataset_doctor.model.errors import UnreadableError

from .link import Link

Writer = Callable[[OpenReview, Callable[[], object]], object]  # runs a change, and may find the review another folder


def just_write(review: OpenReview, change: Callable[[], object]) -> object:
    return change()


@dataclass
class _Loaded:
    case: str
    base: Base
    saved: object = None  # the link's edits, when they were last saved


class KeptEdits:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._files: dict[str, _Loaded] = {}
        self.write: Writer = just_write

    def loaded(self, case: str, path: str, link: Link, base: Base) -> None:
        self._files[path] = _Loaded(case, base)
        link.attach(base.source, path)
        link.node.SetSaveWithScene(False)  # a saved scene would bring back an old state over newer corrections

    def unsaved(self, path: str, link: Link) -> object | None:
        """None if the review or the source has what the node shows; else something that changes with the node."""
        edits, own = link.edits(), self._files.get(path)
        return edits if own is None else None if edits == own.saved else (edits,)

    def is_outdated(self, path: str) -> bool:
        """Another version has become the current one: by a fix, by Undo, or in another Slicer."""
        return path in self._files and self._files[path].base.number != self._session.version_of(path)

    def save(self, path: str, link: Link) -> None:
        review, own = self._session.review, self._files.get(path)
        if review is None or own is None or not self.unsaved(path, link):
            return
        link.node.SetSaveWithScene(True)  # until it is safe in the review
        try:
            edits, edited = link.edits(), link.read()
        except UnreadableError:
            return  # the check says why

        def keep() -> None:
            own.base, own.saved = keep_edit(review, self._session.cases[own.case], path, own.base, edited), edits

        self.write(review, keep)
        link.node.SetSaveWithScene(False)
