"""Folders without a list of their cases: parallel folders, a flat folder, or a folder for each case."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..model.dataset import Case, Dataset, Listing, PassedOver
from ..model.volume import Source
from ..model.words import MODALITY_WORDS, words_of
from .inventory.tree import Tree, natural_order
from .pairing.case_files import CHANNEL_SUFFIX, CaseFiles, own_words
from .pairing.case_ids import Namer, telling_ids
from .pairing.mask_names import name_beside
from .pairing.matching import pair
from .pairing.named_folders import settle_by_folder
from .pairing.peek import holds_a_label
from .pairing.roles import Candidate, with_roles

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
    matches = matches_in([path for path in paths if path not in exports], tree.source)
    # ACDC keeps the whole cine beside its two labelled frames.
    cines = [match for match in matches if not match.labels and match.images[0].stem.lower().endswith("_4d")]
    cines = cines if any(match.labels for match in matches) else []
    predicted = [b for b in matches if not b.images and _PREDICTIONS.intersection(words_of(b.labels[0].folder))]
    predicted = predicted if any(match.images and match.labels for match in matches) else []
    set_aside = set(map(id, cines + predicted))
    matches = [match for match in matches if id(match) not in set_aside]
    unused = (
        PassedOver("an export of the .seg.nrrd beside it, and perhaps out of date", tuple(sorted(exports))),
        PassedOver("a whole time series without a label", tuple(match.images[0].path for match in cines)),
        PassedOver("a model's output", tuple(file.path for match in predicted for file in match.labels)),
    )
    decathlon = any(path.startswith("imagesTr/") for path in paths)
    return Dataset(
        tree.root,
        "Decathlon" if decathlon else _layout(matches),
        cases_of(matches),
        passed_over=tuple(kind for kind in unused if kind.paths),
        expects_labels=len(paths) > 1,
        images_need_labels=decathlon,
    )


def matches_in(paths: Sequence[str], source: Source) -> list[CaseFiles]:
    """Pair by names, and look inside only those files whose names leave doubt."""
    files = with_roles(paths)
    matches = pair(files, source)
    paired = [match.images[0] for match in matches if match.images and match.labels]
    names = {(file.scope, words) for file in paired for words in (file.words, own_words(file) or file.words)}
    scopes = {file.scope for file in paired}
    doubtful = [
        file
        for match in matches
        if not match.labels or match.ambiguous
        for file in match.images
        if file.is_label is None
        and (file.scope not in scopes or any((file.scope, file.words[:n]) in names for n in range(len(file.words))))
    ]
    labels = {file for file in doubtful if holds_a_label(source, file.path)}
    if labels:
        matches = pair(
            (replace(file, is_label=True, by_voxels=True) if file in labels else file for file in files), source
        )
    settle_by_folder(matches)
    return matches


def cases_of(matches: list[CaseFiles]) -> tuple[Case, ...]:
    in_scope = Counter(_first(match).scope for match in matches)
    pairs = Counter(match.images[0].scope for match in matches if match.images and match.labels)

    def alone(match: CaseFiles) -> bool:
        """A further file in a case's folder does not change the case's id."""
        return (pairs if match.images and match.labels else in_scope)[_first(match).scope] == 1

    ids = telling_ids(lambda namer: [_id_choices(match, namer, alone=alone(match)) for match in matches])
    cases = []
    for id, match in zip(ids, matches):
        first = _first(match)
        cases.append(
            Case(
                id,
                tuple(sorted((file.path for file in match.images), key=natural_order)),
                tuple(file.path for file in match.labels),
                mask_names=_mask_names(match) if match.masks else (),
                listings=(Listing(first.split, first.folder),) if first.split else (),
                ambiguous=match.ambiguous,
                channels_known=match.channels,
                pairing_guessed=match.guessed,
                role_guessed=any(file.by_voxels for file in match.labels),
            )
        )
    return tuple(sorted(cases, key=lambda case: natural_order(case.id)))


def _first(match: CaseFiles) -> Candidate:
    return (match.images or match.labels)[0]


def _id_choices(match: CaseFiles, namer: Namer, *, alone: bool) -> list[str]:
    first = _first(match)
    stem = (first.folder.rpartition("/")[2] or "masks") if first.structure else first.stem
    if match.channels and len(match.images) > 1:
        stem = namer([file.path for file in match.images])
    elif match.images and stem.endswith("_0000") and first.split and all(file.stem != stem for file in match.labels):
        stem = CHANNEL_SUFFIX.sub("", stem)
    folders = "_".join(first.scope)
    by_folder = [first.scope[-1], folders] if alone and first.scope and not _repeats(stem, first.scope[-1]) else []
    numbered = (
        any(word.isdigit() for word in first.words) and bool(match.labels) and match.labels[0].words == first.words
    )
    split = first.split.value if first.split else ""
    return [*([] if numbered else by_folder), stem, "_".join(filter(None, (split, folders, stem)))]


def _repeats(stem: str, folder: str) -> bool:
    """T1 does not repeat the folder 1."""
    return folder in stem and not MODALITY_WORDS.issuperset(words_of(stem))


def _mask_names(match: CaseFiles) -> tuple[str, ...]:
    image = match.images[0].stem if match.images else ""
    return match.names or tuple(name_beside(file.stem, image) for file in match.labels)


def _layout(matches: list[CaseFiles]) -> str:
    pairs = [match for match in matches if match.images and match.labels]
    if not pairs:
        has_images, has_labels = any(b.images for b in matches), any(b.labels for b in matches)
        return "unpaired files" if has_images and has_labels else "images only" if has_images else "labels only"
    if any(match.masks for match in pairs):
        return "one mask for each structure"
    if pairs[0].images[0].scope and len({match.images[0].scope for match in pairs}) * 2 > len(pairs):
        return "a folder for each case"
    return "flat folder" if pairs[0].images[0].folder == pairs[0].labels[0].folder else "parallel folders"
