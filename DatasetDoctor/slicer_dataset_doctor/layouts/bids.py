"""BIDS: scans under sub-*/, and their labels under derivatives/. Files match on their entities."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..formats.reading import Folder, stem_of
from ..model.alignment import EQUAL, EXACT
from ..model.dataset import Case, Dataset, PassedOver
from ..model.grouping import group_by
from ..model.words import LABEL_WORDS, MODALITY_WORDS, VERSION_WORDS, words_of
from .inventory.tree import Tree
from .pairing.case_ids import shared_stem, with_unique_ids
from .pairing.peek import Grids, holds_a_label

_NATIVE_SPACES = (None, "orig", "individual", "native", "scanner")
_NO_STRUCTURE = frozenset(("seg", "dseg", "mask", "roi", "label", "labels", "segmentation"))
_TELLING = ("acq", "run", "ce", "rec", "echo", "res", "dir", "flip", "inv", "mt", "split", "chunk")


@dataclass(frozen=True)
class _File:
    path: str
    entities: dict[str, str]
    suffixes: tuple[str, ...]

    @classmethod
    def of(cls, path: str) -> _File:
        parts = [part.partition("-") for part in stem_of(path).split("_")]
        entities = {key: value for key, dash, value in parts if dash}
        return cls(
            path,
            entities,
            tuple(key.casefold() for key, _, _ in parts if key not in entities or key in LABEL_WORDS - {"label"}),
        )

    @property
    def is_label(self) -> bool:
        return "label" in self.entities or any(
            word.endswith(("seg", "mask", "roi")) or word in LABEL_WORDS for word in self.suffixes
        )

    @property
    def ending(self) -> str:
        return stem_of(self.path).rpartition("_")[2].casefold()

    @property
    def structure(self) -> str:
        """ "lesion" for _lesion-manual and for _lesion_mask. Who drew it, and which version it is, play no part."""
        if "label" in self.entities:
            return self.entities["label"]
        *parts, last = stem_of(self.path).split("_")
        words = [word for part in (*(own for own in parts if "-" not in own), last) for word in part.split("-")]
        words = [own for own in words if not VERSION_WORDS & {*words_of(own)} and own.casefold() not in MODALITY_WORDS]
        telling = [own for own in words if own.casefold() not in _NO_STRUCTURE and not own.isdigit()]
        return "_".join(telling) or "seg"

    @property
    def session(self) -> tuple[str | None, ...]:
        return self.entities.get("sub"), self.entities.get("ses")

    @property
    def space(self) -> str | None:
        space = self.entities.get("space")
        return None if space in _NATIVE_SPACES or (space or "").casefold() in MODALITY_WORDS else space


def recognise(tree: Tree) -> Dataset | None:
    files = [_File.of(path) for path in tree.volumes if re.search(r"(^|/)sub-[^/]+/(.+/)?sub-[^/]+$", path)]
    derived = any(file.path.startswith("derivatives/") for file in files)
    if not files or not (derived or tree.find("dataset_description.json")):
        return None
    labels = _labels_among(files, Folder(tree.root))
    scans = group_by((file for file in files if file.path not in labels), lambda scan: scan.session)
    grids = Grids(Folder(tree.root))
    drawings = (file for file in files if file.path in labels)
    drawn_on = group_by(drawings, lambda label: _scans_for(label, scans[label.session], grids) or (label.path,))
    by_suffix = any(len(own) > 1 and len({label.structure for label in own}) == len(own) for own in drawn_on.values())
    cases = [
        _case(() if images == (own[0].path,) else images, own, scans[own[0].session], grids, by_suffix=by_suffix)
        for images, own in drawn_on.items()
    ]
    labelled = {own[0].session for images, own in drawn_on.items() if images != (own[0].path,)}
    contrasts = {_File.of(path).suffixes for case in cases for path in case.images}
    for session, own in scans.items():
        for scan in own if session not in labelled else ():
            if _is_raw(scan) and (scan.suffixes in contrasts or not contrasts):
                cases.append(Case(stem_of(scan.path), (scan.path,), group=f"sub-{session[0]}"))
    used = {path for case in cases for path in case.files}
    unused = tuple(path for path in tree.volumes if path not in used)
    return Dataset(
        tree.root,
        "BIDS",
        with_unique_ids(sorted(cases, key=lambda case: case.id)),
        passed_over=(PassedOver("not a scan of the kind that the labels are drawn on", unused),) if unused else (),
    )


def _labels_among(files: list[_File], folder: Folder) -> set[str]:
    """By their names or, for a derived file with a suffix of its own such as "lesion-manual", by their voxels."""
    raw = {file.ending for file in files if _is_raw(file) and not file.is_label}
    unknown = group_by((file for file in files if not (file.is_label or _is_raw(file))), lambda file: file.ending)
    masks = {
        ending
        for ending, own in unknown.items()
        if ending not in raw and all(holds_a_label(folder, file.path) for file in own[:2])
    }
    return {file.path for file in files if file.is_label or (not _is_raw(file) and file.ending in masks)}


def _is_raw(file: _File) -> bool:
    return not file.path.startswith("derivatives/")


def _agrees(scan: _File, label: _File) -> bool:
    return scan.space == label.space and all(
        scan.entities.get(key) == label.entities[key] for key in _TELLING if key in label.entities
    )


def _scans_for(label: _File, scans: list[_File], grids: Grids) -> tuple[str, ...]:
    scans = [scan for scan in scans if _agrees(scan, label)]
    scans = [scan for scan in scans if _is_raw(scan)] or scans
    contrasts = {*label.suffixes, label.entities.get("space", "").casefold()}
    if named := [scan for scan in scans if contrasts.intersection(scan.suffixes)]:
        scans = [
            scan for scan in named if all(key in label.entities for key in _TELLING if key in scan.entities)
        ] or named
    elif contrasts & MODALITY_WORDS:
        return ()
    paths = [scan.path for scan in scans]
    if len(paths) > 1:
        paths = grids.fitting(label.path, paths, EQUAL) or grids.fitting(label.path, paths, EXACT) or paths
    return tuple(paths)


def _case(images: tuple[str, ...], labels: list[_File], scans: list[_File], grids: Grids, *, by_suffix: bool) -> Case:
    """`by_suffix` is whether some scan of the dataset has labels with several suffixes."""
    names = [label.structure if by_suffix else label.entities.get("label", "") for label in labels]
    pipelines = {tuple(label.path.split("/")[:2]) for label in labels}
    masks = (
        all(names)
        and not any("dlabel" in label.suffixes for label in labels)
        and len(set(names)) == len(names)
        and len(pipelines) == 1
    )
    masks = (
        masks
        and (len(labels) > 1 or "dseg" not in labels[0].suffixes)
        and not any(".seg." in label.path for label in labels)
    )
    contrasts = {_File.of(path).suffixes for path in images}
    channels = len(contrasts) == len(images) and len(grids.fitting(labels[0].path, images, EXACT)) == len(images)
    # A label that names no contrast was given the scans whose grid it has.
    named = {word for label in labels for word in (*label.suffixes, label.entities.get("space", "").casefold())}
    scans = [scan for scan in scans if _is_raw(scan) and _agrees(scan, labels[0])]
    return Case(
        shared_stem(images or [labels[0].path]),
        images,
        tuple(label.path for label in labels),
        mask_names=tuple(names) if masks else (),
        group=f"sub-{labels[0].entities.get('sub')}",
        ambiguous=(len(images) > 1 and not channels) or (len(labels) > 1 and not masks),
        channels_known=channels,
        pairing_guessed=len(images) < len(scans) and not any(named.intersection(own) for own in contrasts),
        role_guessed=not all(label.is_label for label in labels),
    )
