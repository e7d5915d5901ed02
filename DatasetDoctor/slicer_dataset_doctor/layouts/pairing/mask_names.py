"""The class of a mask that holds one structure, from its path."""

import re
from collections.abc import Sequence
from os.path import commonprefix

from ...formats.reading import stem_of
from ...model.labels import tidy_name
from ...model.words import MODALITY_WORDS, ROLE_WORDS, words_of
from .case_files import CHANNEL_SUFFIX


def name_beside(stem: str, image_stem: str) -> str:
    """ "liver" from "p1_liver_mask" beside "p1_ct"."""
    if set(words_of(image_stem)) - MODALITY_WORDS - ROLE_WORDS:
        shared = commonprefix([stem, image_stem + "_"])
        stem = stem[max(shared.rfind(mark) for mark in "_-. ") + 1 :]
    return _without_role(stem)


def name_of_folder(path: str) -> str:
    """ "lung" from "lung_masks/p1.nii" or "lung/masks/p1.nii"."""
    folders = path.split("/")[:-1]
    named = (folder for folder in reversed(folders) if set(words_of(folder)) - ROLE_WORDS)
    return _without_role(next(named, folders[-1] if folders else stem_of(path)))


def listed_names(images: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    """For the masks that a list gives one image. The case's own name must not become part of a class's."""
    image = CHANNEL_SUFFIX.sub("", stem_of(images[0])) if images else ""
    of_case = {*words_of(image), *ROLE_WORDS}
    return tuple(
        name_of_folder(path)
        if of_case.issuperset(words_of(stem_of(path)))
        else name_beside(re.sub(rf"[_.-]{re.escape(image)}$", "", stem_of(path)), image)
        for path in labels
    )


def _without_role(name: str) -> str:
    return tidy_name("_".join(piece for piece in name.split("_") if piece.casefold() not in ROLE_WORDS) or name)
