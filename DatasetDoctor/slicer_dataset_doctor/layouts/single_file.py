"""One volume alone."""

from pathlib import Path

from ..formats.reading import Folder, ending_of, stem_of
from ..model.dataset import Case, Dataset
from .pairing.case_ids import safe_id
from .pairing.peek import holds_a_label
from .pairing.roles import with_roles


def from_file(path: Path) -> Dataset:
    [file] = with_roles([f"{path.parent.name}/{path.name}"])
    is_label = (
        bool(ending_of(path.name)) and holds_a_label(Folder(path.parent), path.name)
        if file.is_label is None
        else file.is_label
    )
    id = safe_id(stem_of(path.name))
    case = Case(id, labels=(path.name,)) if is_label else Case(id, images=(path.name,))
    return Dataset(path.parent, f"one {'label' if is_label else 'image'}", (case,), expects_labels=False)
