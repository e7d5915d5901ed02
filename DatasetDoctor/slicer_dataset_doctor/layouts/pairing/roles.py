"""A volume file with all that its path tells: whether it is a label, and which case it may belong to."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from ...formats.reading import ending_of, stem_of
from ...model.dataset import Split
from .words import ANATOMY_WORDS, FILLER_WORDS, IMAGE_WORDS, LABEL_WORDS, MODALITY_WORDS, SPLIT_WORDS, words_of

_ROLE_WORDS = LABEL_WORDS | IMAGE_WORDS
_FOLDER_WORDS = _ROLE_WORDS | FILLER_WORDS | SPLIT_WORDS.keys()


@dataclass(frozen=True)
class Candidate:
    path: str
    is_label: bool | None  # None where the path does not say
    scope: tuple[str, ...]  # its folders, less those that only give its role or split
    split: Split | None
    words: tuple[str, ...]  # of its name, less those that only give its role
    by_folder: bool = False  # its role comes from a folder such as labelsTr
    structure: bool = False  # one of a folder of masks that are named after anatomy

    @property
    def stem(self) -> str:
        return stem_of(self.path)

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


def candidate(path: str) -> Candidate:
    *folders, name = path.split("/")
    scope, split, is_label = [], None, None
    for folder in folders:
        words = set(words_of(folder))
        if words and words <= _FOLDER_WORDS | (MODALITY_WORDS if words & _ROLE_WORDS else set()):
            split = next((SPLIT_WORDS[word] for word in sorted(words) if word in SPLIT_WORDS), split)
            is_label = bool(words & LABEL_WORDS) if words & _ROLE_WORDS else is_label
        else:
            scope.append(folder)
    own = tuple(word for word in words_of(stem_of(name)) if word not in _ROLE_WORDS)
    return Candidate(path, is_label, tuple(scope), split, own, by_folder=is_label is not None)


def with_roles(paths: Sequence[str]) -> list[Candidate]:
    """Folders such as images/ and labels/ decide first, then words in the name, then looser folder names."""
    files = [candidate(path) for path in paths]
    has_label_folder = any(file.is_label for file in files)
    names = [Counter(words_of(file.stem)) for file in files]
    # A word that every name has, as in "liver_seg_01" and "liver_seg_01_mask", tells nothing.
    shared = reduce(and_, names) if len(names) > 1 else Counter()
    return _with_structures(
        [_with_role(file, set(name - shared), has_label_folder) for file, name in zip(files, names)]
    )


def _with_structures(files: list[Candidate]) -> list[Candidate]:
    """Find the folders that hold one mask for each structure. They go with an image in the folder above."""
    in_folder = defaultdict(list)
    for file in files:
        in_folder[file.folder].append(file)
    case_folders = {
        folder
        for folder, own in in_folder.items()
        if any(not _names_anatomy(file) and not file.is_label for file in own)
    }
    image_names = {file.words for file in files if file.is_label is False}
    masks = {
        folder
        for folder, own in in_folder.items()
        if not any(file.is_label is False or file.words in image_names or ".seg." in file.path.lower() for file in own)
        and sum(map(_names_anatomy, own)) * 2 > len(own)
        # liver_1, liver_2 and liver_3 are cases, not structures.
        and len({tuple(word for word in file.words if not word.isdigit()) for file in own}) * 3
        > len(own) + (len(own) > 1)
        and (len(own) > 1 or (own[0].is_label and own[0].scope and not any(word.isdigit() for word in own[0].words)))
        and not any(set(file.words) <= MODALITY_WORDS for file in own)
    }
    return [
        replace(
            file,
            is_label=True,
            structure=True,
            scope=file.scope[:-1] if _is_subfolder(file, case_folders) else file.scope,
        )
        if file.folder in masks
        else file
        for file in files
    ]


def _names_anatomy(file: Candidate) -> bool:
    return not ANATOMY_WORDS.isdisjoint(file.words)


def _is_subfolder(file: Candidate, case_folders: set[str]) -> bool:
    above, _, name = file.folder.rpartition("/")
    return file.scope[-1:] == (name,) and above in case_folders


def _with_role(file: Candidate, words: set[str], has_label_folder: bool) -> Candidate:
    if (ending_of(file.path) or "").lower().startswith(".seg."):
        return replace(file, is_label=True, by_folder=file.is_label is True)
    if file.is_label or (file.is_label is False and has_label_folder):
        return file
    if words & LABEL_WORDS:
        return replace(file, is_label=True, by_folder=False)
    if words & IMAGE_WORDS:
        return replace(file, is_label=False)
    return file
