"""MONAI Label's datastore: images at the top, and their labels in labels/final."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace

from ..formats.reading import Folder, ending_of, stem_of
from ..model.dataset import Case, Dataset, Listing, Split
from ..model.options import Trainer
from ..tables.text import lookup, read_json
from .folders import cases_of
from .inventory.tree import Tree
from .inventory.unlisted import REPLACED_FILES
from .pairing.matching import pair
from .pairing.roles import Candidate, with_roles

INDEX = "datastore_v2.json"


def recognise(tree: Tree) -> Dataset | None:
    index_path = tree.find(INDEX)
    if not (index_path or any(path.startswith(("labels/final/", "labels/original/")) for path in tree.volumes)):
        return None
    index = read_json(index_path).value if index_path else {}
    images = _folder(lookup(index, "images_dir"), ".")
    labels = _folder(lookup(index, "labels_dir"), "labels")
    # Every other tag, such as "original", holds a model's output and not the truth.
    paths = [
        path
        for path in tree.volumes
        if not path.startswith(f"{labels}/") or posixpath.dirname(path) in (labels, f"{labels}/final")
    ]
    replaced = replaced_files(paths, index)
    files = [_in_datastore(file, images, labels) for file in with_roles([own for own in paths if own not in replaced])]
    cases = cases_of(pair(files, Folder(tree.root)))
    return Dataset(
        tree.root,
        "MONAI Label datastore",
        tuple(case if case.labels or case.listings else _unlabelled(case) for case in cases),
        side_files=(index_path.name,) if index_path else (),
        overlooked=tuple(case.id for case in cases if _overlooked(case, labels, lookup(index, "objects"))),
        trainer=Trainer.MONAI_LABEL,
    ).setting_aside(REPLACED_FILES, sorted(replaced))


def replaced_files(paths: Iterable[str], index: object) -> set[str]:
    """Slicer submits .nii.gz. A file with another ending stays beside it, and the index names the current one."""
    there, replaced, objects = set(paths), set(), lookup(index, "objects")
    images, labels = _folder(lookup(index, "images_dir"), "."), _folder(lookup(index, "labels_dir"), "labels")
    for path in there if objects else ():
        folder, id = posixpath.dirname(path) or ".", stem_of(path)
        endings = {
            images: lookup(lookup(lookup(objects, id), "image"), "ext"),
            f"{labels}/final": _stated_ending(objects, id),
        }
        current = posixpath.normpath(f"{folder}/{id}{endings.get(folder)}")
        if current != path and current in there and ".seg." not in path.lower():
            replaced.add(path)
    return replaced


def _stated_ending(objects: object, id: str) -> object:
    return lookup(lookup(lookup(lookup(objects, id), "labels"), "final"), "ext")


def _in_datastore(file: Candidate, images: str, labels: str) -> Candidate:
    if file.path.startswith(f"{labels}/"):
        return replace(file, is_label=True, scope=(), by_folder=True)
    if (file.folder or ".") != images:
        return file
    # At the top, only a Slicer segmentation is no image: "liver_seg_01" may well be a scan.
    return replace(file, is_label=".seg." in file.path.lower(), scope=(), by_folder=True)


def _folder(stated: object, default: str) -> str:
    return posixpath.normpath(stated.replace("\\", "/")) if isinstance(stated, str) and stated else default


def _unlabelled(case: Case) -> Case:
    return replace(case, listings=(Listing(Split.UNLABELLED, "the datastore"),))


def _overlooked(case: Case, labels: str, objects: object) -> bool:
    if not (case.images and case.labels) or case.ambiguous or case.split is Split.TEST:
        return False
    name = posixpath.basename(case.images[0])
    id = name.removesuffix(ending_of(name) or "")
    stated = _stated_ending(objects, id)
    return case.labels[0] not in (f"{labels}/final/{id}{ending}" for ending in (".nii.gz", ".nii", ".nrrd", stated))
