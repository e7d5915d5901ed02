"""Parallel folders that are named after what they hold: t1/ beside t2/, or masks/liver/ beside masks/spleen/."""

from collections.abc import Iterable

from ...model.words import ANATOMY_WORDS, IMAGE_WORDS, LABEL_WORDS, MODALITY_WORDS, VERSION_WORDS, words_of
from .case_files import CaseFiles
from .mask_names import name_of_folder
from .roles import Candidate


def settle_by_folder(matches: list[CaseFiles]) -> None:
    """Files of one name in such folders are channels or structures, and no rivals."""
    images = _rival_folders(match.images for match in matches if not match.channels)
    labels = _rival_folders(match.labels for match in matches if not match.masks)
    channels = all(len(words) == 1 and words <= MODALITY_WORDS for words in _own_words(images))
    own = _own_words(labels)
    masks = all(own) and any(ANATOMY_WORDS & words for words in own) and VERSION_WORDS.isdisjoint(set().union(*own))
    for match in matches:
        match.channels |= channels and _one_in_each(match.images, images)
        if masks and _one_in_each(match.labels, labels):
            match.masks, match.names = True, tuple(name_of_folder(file.path) for file in match.labels)


def _rival_folders(groups: Iterable[list[Candidate]]) -> set[str]:
    return {file.folder for files in groups if len({file.folder for file in files}) > 1 for file in files}


def _own_words(folders: set[str]) -> list[set[str]]:
    words = [set(words_of(name_of_folder(f"{folder}/"))) - LABEL_WORDS - IMAGE_WORDS for folder in folders]
    return [own.difference(set.intersection(*words)) for own in words]


def _one_in_each(files: list[Candidate], folders: set[str]) -> bool:
    own = {file.folder for file in files}
    return 0 < len(own) == len(files) and own <= folders and not any(".seg." in file.path.lower() for file in files)
