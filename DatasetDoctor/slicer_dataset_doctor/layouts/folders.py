"""Folders without a list of their cases: parallel folders, a flat folder, or a folder for each case."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..formats.reading import Folder, Source
from ..model.dataset import Case, Dataset, Listing, PassedOver
from .candidates import Candidate, with_roles
from .case_ids import shared_stem, unique_ids
from .mask_names import name_beside
from .named_folders import settle_by_folder
from .pairing import CHANNEL_SUFFIX, Bundle, pair
from .peek import holds_a_label
from .tree import Tree, natural_order
from .words import words_of

_NOT_CASES = ("instances",)  # KiTS keeps each rater's drawing of each lesion there
_PREDICTIONS = frozenset(("pred", "preds", "prediction", "predictions"))


def is_no_case(path: str) -> bool:
    return not set(path.split("/")[1:-1]).isdisjoint(_NOT_CASES)


def recognise(tree: Tree) -> Dataset | None:
    paths = [path for path in tree.volumes if not is_no_case(path)]
    if not paths:
        return None
    segmentations = {path[: -len(".seg.nrrd")] for path in paths if path.lower().endswith(".seg.nrrd")}
    exports = {path for path in paths if re.sub(r"-label(_[0-9]+)?\.nrrd$", "", path) in segmentations}
    bundles = bundles_of([path for path in paths if path not in exports], Folder(tree.root))
    # ACDC keeps the whole cine beside its two labelled frames.
    cines = [bundle for bundle in bundles if not bundle.labels and bundle.images[0].stem.lower().endswith("_4d")]
    cines = cines if any(bundle.labels for bundle in bundles) else []
    predicted = [b for b in bundles if not b.images and _PREDICTIONS.intersection(words_of(b.labels[0].folder))]
    predicted = predicted if any(bundle.images and bundle.labels for bundle in bundles) else []
    set_aside = set(map(id, cines + predicted))
    bundles = [bundle for bundle in bundles if id(bundle) not in set_aside]
    unused = (
        PassedOver("an export of the .seg.nrrd beside it, and perhaps out of date", tuple(sorted(exports))),
        PassedOver("a whole time series without a label", tuple(bundle.images[0].path for bundle in cines)),
        PassedOver("a model's output", tuple(file.path for bundle in predicted for file in bundle.labels)),
    )
    decathlon = any(path.startswith("imagesTr/") for path in paths)
    return Dataset(
        tree.root,
        "Decathlon" if decathlon else _layout(bundles),
        cases_of(bundles),
        passed_over=tuple(kind for kind in unused if kind.paths),
        expects_labels=len(paths) > 1,
        images_need_labels=decathlon,
    )


def bundles_of(paths: Sequence[str], source: Source) -> list[Bundle]:
    """Pair by names, and look inside only those files whose names leave doubt."""
    files = with_roles(paths)
    bundles = pair(files, source)
    paired = [bundle.images[0] for bundle in bundles if bundle.images and bundle.labels]
    names = {(file.scope, file.words) for file in paired}
    scopes = {file.scope for file in paired}
    doubtful = [
        file
        for bundle in bundles
        if not bundle.labels or bundle.ambiguous
        for file in bundle.images
        if file.is_label is None
        and (file.scope not in scopes or any((file.scope, file.words[:n]) in names for n in range(len(file.words))))
    ]
    labels = {file for file in doubtful if holds_a_label(source, file.path)}
    if labels:
        bundles = pair((replace(file, is_label=True) if file in labels else file for file in files), source)
    settle_by_folder(bundles)
    return bundles


def cases_of(bundles: list[Bundle]) -> tuple[Case, ...]:
    in_scope = Counter(_first(bundle).scope for bundle in bundles)
    pairs = Counter(bundle.images[0].scope for bundle in bundles if bundle.images and bundle.labels)

    def alone(bundle: Bundle) -> bool:
        """A further file in a case's folder does not change the case's id."""
        return (pairs if bundle.images and bundle.labels else in_scope)[_first(bundle).scope] == 1

    ids = unique_ids([_id_choices(bundle, alone=alone(bundle)) for bundle in bundles])
    cases = []
    for id, bundle in zip(ids, bundles):
        first = _first(bundle)
        cases.append(
            Case(
                id,
                tuple(sorted((file.path for file in bundle.images), key=natural_order)),
                tuple(file.path for file in bundle.labels),
                mask_names=_mask_names(bundle) if bundle.masks else (),
                listings=(Listing(first.split, first.folder),) if first.split else (),
                group=_patient(first) if len(in_scope) > 1 and in_scope[first.scope] > 1 else None,
                ambiguous=bundle.ambiguous,
            )
        )
    return tuple(sorted(cases, key=lambda case: natural_order(case.id)))


def _first(bundle: Bundle) -> Candidate:
    return (bundle.images or bundle.labels)[0]


def _patient(file: Candidate) -> str | None:
    """The folder, where the names of its several cases start with it: patient001/patient001_frame01."""
    folder = file.scope[-1] if file.scope else ""
    return (
        folder if re.search("[0-9]$", folder) and re.match(rf"{re.escape(folder)}[\W_]+[^\W\d_]", file.stem) else None
    )


def _id_choices(bundle: Bundle, *, alone: bool) -> list[str]:
    first = _first(bundle)
    stem = (first.folder.rpartition("/")[2] or "masks") if first.structure else first.stem
    if bundle.channels and len(bundle.images) > 1:
        stem = shared_stem([file.path for file in bundle.images])
    elif bundle.images and stem.endswith("_0000") and first.split and all(file.stem != stem for file in bundle.labels):
        stem = CHANNEL_SUFFIX.sub("", stem)
    folders = "_".join(first.scope)
    by_folder = [first.scope[-1], folders] if alone and first.scope and first.scope[-1] not in stem else []
    numbered = (
        any(word.isdigit() for word in first.words) and bool(bundle.labels) and bundle.labels[0].words == first.words
    )
    split = first.split.value if first.split else ""
    return [*([] if numbered else by_folder), stem, "_".join(filter(None, (split, folders, stem)))]


def _mask_names(bundle: Bundle) -> tuple[str, ...]:
    image = bundle.images[0].stem if bundle.images else ""
    return bundle.names or tuple(name_beside(file.stem, image) for file in bundle.labels)


def _layout(bundles: list[Bundle]) -> str:
    pairs = [bundle for bundle in bundles if bundle.images and bundle.labels]
    if not pairs:
        has_images, has_labels = any(b.images for b in bundles), any(b.labels for b in bundles)
        return "unpaired files" if has_images and has_labels else "images only" if has_images else "labels only"
    if any(bundle.masks for bundle in pairs):
        return "one mask for each structure"
    if pairs[0].images[0].scope and len({bundle.images[0].scope for bundle in pairs}) * 2 > len(pairs):
        return "a folder for each case"
    return "flat folder" if pairs[0].images[0].folder == pairs[0].labels[0].folder else "parallel folders"
