"""Pairs images with labels by name, from the surest kind of match to the loosest. Never by sort order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from ...model.alignment import EQUAL, EXACT, Alignment
from ...model.volume import Source
from ...model.words import AUTHOR_WORDS, MODALITY_WORDS, VERSION_WORDS, unpadded, words_of
from .case_files import CHANNEL_SUFFIX, CaseFiles, own_words
from .contrasts import channel_names
from .convention import judged
from .peek import Grids
from .roles import Candidate

_MOST_BY_GEOMETRY = 10_000  # comparisons
_ODDS_AND_ENDS = 200  # files

Key = Callable[[Candidate], Hashable]


def pair(files: Iterable[Candidate], source: Source, first: Key | None = None) -> list[CaseFiles]:
    """Every file ends up in exactly one bundle. Files whose role is unknown count as images."""
    files = list(files)
    pairing = _Pairing(files, source)
    if first:
        pairing.by(first)
        for match in pairing.matches:
            match.stated = True
    pairing.by(lambda file: (*_place(file), file.words))
    pairing.by(lambda file: (*_place(file), unpadded(file.words)))
    pairing.by(_without_channel, channels=True)
    pairing.by_prefix()
    if not pairing.matches:
        for key in _loose_keys(files):
            pairing.by(key)
    pairing.by_geometry()
    for match in pairing.matches:
        match.channels = (match.channels or _one_name(match.images)) and _one_of_each(match.images)
    return judged(pairing.matches + pairing.leftovers())


def _loose_keys(files: list[Candidate]) -> tuple[Key, ...]:
    """The same name in another folder, then the same number, and then that without a channel's."""
    # A folder with both scans and labels keeps to itself.
    whole = {place for place, own in _groups(files, _place).items() if own.images and own.labels}
    # A number that every name has, as in T1_N4, tells no case from another.
    fixed = set.intersection(*(set(_numbers(file.words)) for file in files)) if files else set()

    def home(file: Candidate) -> Hashable:
        return _place(file) if _place(file) in whole else file.split

    def number(file: Candidate, words: tuple[str, ...]) -> Hashable:
        own = _numbers(words)
        numbers = own if set(own) - fixed else _numbers(words_of("/".join(file.scope))) or own
        return (home(file), numbers) if numbers and (own or _place(file) not in whole) else file.path

    return (
        lambda file: (home(file), unpadded(file.words)) if file.words else file.path,
        lambda file: number(file, file.words),
        lambda file: number(file, own_words(file)),
    )


def _numbers(words: tuple[str, ...]) -> tuple[str, ...]:
    """Without those that count raters, as in "expert2"."""
    return unpadded(word for before, word in zip(("", *words), words) if word.isdigit() and before not in AUTHOR_WORDS)


def _one_name(images: list[Candidate]) -> bool:
    """They differ in their modality alone."""
    numbered = [file.stem for file in images if CHANNEL_SUFFIX.search(file.stem)]
    if numbered and not any(stem.endswith("_0000") for stem in numbered):  # then these number cases
        return False
    return len(images) > 1 and len({(file.folder, own_words(file)) for file in images}) == 1 and _distinct(images)


def _one_of_each(images: list[Candidate]) -> bool:
    """CT beside CTres is one scan twice, and no two channels."""
    return len(images) < 2 or len(set(channel_names([file.path for file in images]))) == len(images)


def _without_channel(file: Candidate) -> Hashable:
    return *_place(file), own_words(file)


def _place(file: Candidate) -> tuple[Hashable, ...]:
    return tuple(folder.casefold() for folder in file.scope), file.split


def _groups(files: Iterable[Candidate], key: Key) -> dict[Hashable, CaseFiles]:
    groups: dict[Hashable, CaseFiles] = defaultdict(CaseFiles)
    for file in files:
        (groups[key(file)].labels if file.is_label else groups[key(file)].images).append(file)
    return groups


def _distinct(files: list[Candidate]) -> bool:
    return len({file.words for file in files}) == len(files)


class _Pairing:
    def __init__(self, files: list[Candidate], source: Source) -> None:
        self._left = dict.fromkeys(files)
        self._grids = Grids(source)
        self.matches: list[CaseFiles] = []

    def _take(self, match: CaseFiles) -> None:
        for file in match.images + match.labels:
            del self._left[file]
        self.matches.append(match)

    def by(self, key: Key, *, channels: bool = False) -> None:
        for match in _groups(self._left, key).values():
            if not (match.images and match.labels):
                continue
            exact = list(_groups(match.images + match.labels, lambda file: file.stem).values())
            if len(exact) > 1 and all(part.images and part.labels for part in exact):
                for part in exact:
                    self._take(part)
            elif not channels or self._grids_allow(match):
                match.channels = channels and _distinct(match.images)
                self._take(match)

    def _grids_allow(self, match: CaseFiles) -> bool:
        """In a folder of odds and ends, a loose match by name gives way to an exact one by grid."""
        label = match.labels[0]
        if label.scope or _has_number(label) or len(self._left) > _ODDS_AND_ENDS:
            return True
        images = [file for file in self._left if not file.is_label and _place(file) == _place(label)]
        fitting = self._fitting(label, images, EQUAL)
        return not fitting or any(image in fitting for image in match.images)

    def by_prefix(self) -> None:
        """Labels whose name goes on from an image's: one for each structure, or several drawings."""
        open_groups = _groups((file for file in self._left if not file.is_label), _without_modality)
        taken = {_without_modality(match.images[0]): match for match in self.matches}
        for label in [file for file in self._left if file.is_label]:
            place, words = _without_modality(label)
            for length in range(len(words) - 1, -1, -1):
                key, rest = (place, words[:length]), words[length:]
                # "p1_2_seg" is no drawing of "p1" but a case of its own, whose image is missing.
                if rest[0].isdigit() or (length == 0 and not (label.scope or label.by_folder)):
                    continue
                if key in open_groups:
                    open_groups[key].labels.append(label)
                    break
                if key in taken and (length or label.scope):
                    taken[key].labels.append(label)
                    taken[key].masks = _are_masks(taken[key])
                    del self._left[label]
                    break
        for match in open_groups.values():
            if match.labels and self._grids_allow(match):
                match.channels = _distinct(match.images)
                match.masks = _are_masks(match)
                self._take(match)

    def by_geometry(self) -> None:
        """In a folder where no names match, as Slicer saves one, a label goes with the image it lies on."""
        named = {_place(match.images[0]) for match in self.matches}
        for place, group in _groups(self._left, _place).items():
            if place in named or len(group.images) * len(group.labels) > _MOST_BY_GEOMETRY:
                continue
            found: dict[tuple[Candidate, ...], list[Candidate]] = defaultdict(list)
            for label in group.labels:
                images = [image for image in group.images if not _numbered_apart(image, label)]
                if len(images) > 1 or len(group.labels) > 1:
                    images = self._fitting(label, images, EQUAL) or self._fitting(label, images, EXACT)
                found[tuple(images)].append(label)
            for match in _merged(found):
                match.masks = (
                    len(match.labels) > 1 and _are_masks(match) and match.labels[0].folder != match.images[0].folder
                )
                self._take(match)

    def _fitting(self, label: Candidate, images: list[Candidate], kinds: frozenset[Alignment]) -> list[Candidate]:
        paths = self._grids.fitting(label.path, (image.path for image in images), kinds)
        return [image for image in images if image.path in paths]

    def leftovers(self) -> list[CaseFiles]:
        """Each file alone, but for one case's channels, and one name in two formats."""
        has_channels = any(match.channels for match in self.matches)
        first_channels = {_without_channel(file) for file in self._left if file.stem.endswith("_0000")}

        def key(file: Candidate) -> Hashable:
            if not file.is_label and (has_channels or (file.split and _without_channel(file) in first_channels)):
                return _without_channel(file)
            return file.is_label, file.folder, "" if file.structure else file.stem

        matches = list(_groups(self._left, key).values())
        for match in matches:
            match.masks = len(match.labels) > 1 and match.labels[0].structure and _distinct(match.labels)
            match.channels = _distinct(match.images)
        return matches


def _has_number(file: Candidate) -> bool:
    return bool(_numbers(file.words))


def _without_modality(file: Candidate) -> tuple[Hashable, tuple[str, ...]]:
    return _place(file), tuple(word for word in file.words if word not in MODALITY_WORDS)


def _numbered_apart(image: Candidate, label: Candidate) -> bool:
    """case_1 and case_2_seg are two cases, whatever their grids. Slicer's "Segmentation_1" is no case number."""
    if image.by_folder and label.by_folder:
        return True
    if label.structure:
        return False
    return _has_number(image) and _has_number(label) and not label.stem.lower().startswith("segmentation_")


def _are_masks(match: CaseFiles) -> bool:
    shared = set(match.images[0].words)
    names = [[word for word in label.words if word not in shared] for label in match.labels]
    structures = all(name and not name[0].isdigit() and not VERSION_WORDS.intersection(name) for name in names)
    from_slicer = any(".seg." in label.path.lower() for label in match.labels)
    return (len(names) > 1 or match.labels[0].structure) and structures and _distinct(match.labels) and not from_slicer


def _merged(found: dict[tuple[Candidate, ...], list[Candidate]]) -> list[CaseFiles]:
    """Labels that could go with the same image make one bundle."""
    matches: list[CaseFiles] = []
    for images, labels in found.items():
        if images:
            joined = CaseFiles(list(images), list(labels))
            for other in [match for match in matches if set(match.images) & set(images)]:
                matches.remove(other)
                joined = CaseFiles(list(dict.fromkeys(other.images + joined.images)), other.labels + joined.labels)
            matches.append(joined)
    return matches
