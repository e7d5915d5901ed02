"""One volume alone."""

from dataclasses import replace
from pathlib import Path

from ..formats.reading import Folder, ending_of, stem_of
from ..model.dataset import Case, Dataset
from ..model.dicom import Content
from .inventory.dicom_index import Indexing
from .inventory.tree import Tree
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


def from_dicom_file(path: Path, indexing: Indexing) -> Dataset:
    """A slice stands for its series. A label comes with its scan, if that is in or below its folder."""
    from ..formats.dicom.describing import describe
    from .dicom import with_dicom_labels

    label = describe(path.parent, path.name)
    if not label.is_label:
        return from_file(path)
    tree = Tree(path.parent, indexing)
    links = replace(tree.dicom, labels={label.path: label})
    [case] = (own for own in with_dicom_labels(tree.root, links, None).cases if own.labels)
    needs_a_scan = bool(case.images) or label.content is Content.RTSTRUCT
    return Dataset(tree.root, "one label", (case,), expects_labels=needs_a_scan, dicom=links)
