"""A volume file with all that its path tells: whether it is a label, and which case it may belong to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from ...formats.reading import ending_of, stem_of
from ...model.dataset import Split
from ...model.grouping import group_by
from ...model.words import (
    ANATOMY_WORDS,
    FILLER_WORDS,
    IMAGE_WORDS,
    LABEL_WORDS,
    MODALITY_WORDS,
    ROLE_WORDS,
    SPLIT_WORDS,
    words_of,
)

_FOLDER_WORDS = ROLE_WORDS | FILLER_WORDS | SPLIT_WORDS.keys()


@dataclass(frozen=True)
class Candidate:
    path: str
    is_label: bool | None  # None where the path does not say
    scope: tuple[str, ...]  # its folders, less those that only give its role or split
    split: Split | None
    words: tuple[str, ...]  # of its name, less those that only give its role
    by_folder: bool = False  # its role comes from a folder such as labelsTr
    structure: bool = False  # one of a folder of masks that are named after anatomy
    by_voxels: bool = False  # its role comes from a look inside

    @property
    def stem(self) -> str:
        return stem_of(self.path)

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


def candidate(path: str) -> Candidate:
    """What its folders tell. An inner folder overrules an outer one."""
    *folders, name = path.split("/")
    scope, split, is_label = [], None, None
    for folder in folders:
        words = set(words_of(folder))
        # "labels_ct" gives a role, but "ct" alone tells one scan of a case from another.
        rest = words - MODALITY_WORDS if words & ROLE_WORDS else words
        if not words or not rest <= _FOLDER_WORDS:
            scope.append(folder)
            continue
        split = next((SPLIT_WORDS[word] for word in sorted(words) if word in SPLIT_WORDS), split)
        if words & ROLE_WORDS:
            is_label = bool(words & LABEL_WORDS)
    own = tuple(word for word in words_of(stem_of(name)) if word not in ROLE_WORDS)
    return Candidate(path, is_label, tuple(scope), split, own, by_folder=is_label is not None)


def with_roles(paths: Sequence[str]) -> list[Candidate]:
    """Folders such as images/ and labels/ decide first, then words in the name, then folders of masks."""
    files = [candidate(path) for path in paths]
    has_label_folder = any(file.is_label for file in files)
    names = [Counter(words_of(file.stem)) for file in files]
    # A word that every name has, as in "liver_seg_01" and "liver_seg_01_mask", tells nothing.
    shared = reduce(and_, names) if len(names) > 1 else Counter()
    return _with_masks([_by_name(file, set(name - shared), has_label_folder) for file, name in zip(files, names)])


def _by_name(file: Candidate, words: set[str], has_label_folder: bool) -> Candidate:
    if (ending_of(file.path) or "").lower().startswith(".seg."):
        return replace(file, is_label=True, by_folder=file.is_label is True)
    # Without a labels/ beside it, images/ may hold the labels too.
    if file.is_label or (file.is_label is False and has_label_folder):
        return file
    if words & LABEL_WORDS:
        return replace(file, is_label=True, by_folder=False)
    return replace(file, is_label=False) if words & IMAGE_WORDS else file


def _with_masks(files: list[Candidate]) -> list[Candidate]:
    """Marks the files of each folder that holds one mask for each structure."""
    in_folder = group_by(files, lambda file: file.folder)
    image_names = {file.words for file in files if file.is_label is False}
    mask_folders = {folder for folder, own in in_folder.items() if _are_masks(own, image_names)}
    scan_folders = {file.folder for file in files if not (file.is_label or _names_anatomy(file))}

    def as_mask(file: Candidate) -> Candidate:
        above, _, name = file.folder.rpartition("/")
        scan_is_above = file.scope[-1:] == (name,) and above in scan_folders
        return replace(file, is_label=True, structure=True, scope=file.scope[:-1] if scan_is_above else file.scope)

    return [as_mask(file) if file.folder in mask_folders else file for file in files]


def _are_masks(files: list[Candidate], image_names: set[tuple[str, ...]]) -> bool:
    for file in files:
        leads = file.is_label is None and set(file.words[:1]) <= MODALITY_WORDS  # as in T1_brain
        is_scan = file.is_label is False or leads or set(file.words) <= MODALITY_WORDS
        if is_scan or file.words in image_names or ".seg." in file.path.lower():  # a scan, or a whole case's label
            return False
    if sum(map(_names_anatomy, files)) * 2 <= len(files):
        return False
    if len(files) == 1:  # as in case_01/masks/liver
        return bool(files[0].is_label and files[0].scope) and not any(map(str.isdigit, files[0].words))
    # liver_1, liver_2 and liver_3 are cases, not structures.
    names = {tuple(word for word in file.words if not word.isdigit()) for file in files}
    return len(names) * 3 > len(files) + 1


def _names_anatomy(file: Candidate) -> bool:
    return not ANATOMY_WORDS.isdisjoint(file.words)
