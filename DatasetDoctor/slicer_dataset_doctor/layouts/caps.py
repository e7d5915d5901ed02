"""ClinicaDL's CAPS: subjects/sub-*/ses-*/<pipeline>/, with region masks in masks/ that all subjects share."""

import re

from ..formats.reading import stem_of
from ..model.dataset import Case, Dataset
from ..model.words import LABEL_WORDS, words_of
from .inventory.tree import Tree
from .pairing.case_ids import unique_ids

_IMAGE = re.compile(r"subjects/(sub-[^/]+)/(ses-[^/]+)/.+")


def recognise(tree: Tree) -> Dataset | None:
    images = [match for path in tree.volumes if (match := _IMAGE.fullmatch(path))]
    if not images:
        return None
    masks = [path for path in tree.volumes if path.startswith("masks/")]
    if not masks and any(LABEL_WORDS.intersection(words_of(stem_of(match[0]))) for match in images):
        return None  # each subject has labels of its own
    # Each scan is there cropped and whole. Only the kind that has masks is trained on.
    masked = {match.groups() for match in images if _masks_for(match[0], masks)}
    images = [match for match in images if match.groups() not in masked or _masks_for(match[0], masks)]
    ids = unique_ids([(f"{match[1]}_{match[2]}", stem_of(match[0])) for match in images])
    cases = []
    for id, match in zip(ids, images):
        own = _masks_for(match[0], masks)
        cases.append(Case(id, (match[0],), tuple(own.values()), tuple(own), group=match[1]))
    used = tuple(dict.fromkeys(mask for case in cases for mask in case.labels))
    return Dataset(tree.root, "ClinicaDL CAPS", tuple(cases), region_masks=used, expects_labels=bool(masks))


def _entity(path: str, key: str) -> str | None:
    match = re.search(rf"(?:^|_){key}-(.+?)(?=_[a-z]+-|_[^_]+$|$)", stem_of(path))
    return match[1] if match else None


def _masks_for(image: str, masks: list[str]) -> dict[str, str]:
    """Each region's mask: cropped goes with cropped, and of several, ClinicaDL takes the shortest name."""
    space = _entity(image, "space")
    found: dict[str, str] = {}
    for mask in sorted(masks, key=len):
        same_space = space is None or _entity(mask, "tpl") in (None, space)
        if same_space and ("desc-Crop" in mask) == ("desc-Crop" in image):
            found.setdefault(_entity(mask, "roi") or stem_of(mask), mask)
    return dict(sorted(found.items()))
