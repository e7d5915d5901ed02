"""Pairs images with labels by name, from the surest kind of match to the loosest. Never by sort order."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from ..formats.reading import Source
from ..model.alignment import EQUAL, EXACT, Alignment
from .candidates import Candidate
from .peek import Grids
from .words import MODALITY_WORDS, VERSION_WORDS

CHANNEL_SUFFIX = re.compile(r"_0[0-9]{3}$")
_MOST_BY_GEOMETRY = 10_000  # comparisons
_ODDS_AND_ENDS = 200  # files

Key = Callable[[Candidate], Hashable]


@dataclass
class Bundle:
    """The files of one case."""

    images: list[Candidate] = field(default_factory=list)
    labels: list[Candidate] = field(default_factory=list)
    channels: bool = False  # several images are channels, not rivals
    masks: bool = False  # each label is one structure, named after its file
    names: tuple[str, ...] = ()  # of those structures, where their folders give them instead

    @property
    def ambiguous(self) -> bool:
        return (len(self.images) > 1 and not self.channels) or (len(self.labels) > 1 and not self.masks)


def pair(files: Iterable[Candidate], source: Source, first: Key | None = None) -> list[Bundle]:
    """Every file ends up in exactly one bundle. Files whose role is unknown count as images."""
    pairing = _Pairing(list(files), source)
    if first:
        pairing.by(first)
    pairing.by(lambda file: (*_place(file), file.words))
    pairing.by(lambda file: (*_place(file), _unpadded(file.words)))
    pairing.by(_without_channel, channels=True)
    pairing.by_prefix()
    if not pairing.bundles:
        pairing.by(lambda file: (file.split, _unpadded(file.words)) if file.words else file.path)
        pairing.by(_numbers)
    pairing.by_geometry()
    return pairing.bundles + pairing.leftovers()


def _place(file: Candidate) -> tuple[Hashable, ...]:
    return tuple(folder.casefold() for folder in file.scope), file.split


def _unpadded(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.lstrip("0") or "0" if word.isdigit() else word for word in words)


def _without_channel(file: Candidate) -> Hashable:
    words = file.words[:-1] if not file.is_label and CHANNEL_SUFFIX.search(file.stem) else file.words
    return *_place(file), tuple(word for word in words if word not in MODALITY_WORDS)


def _numbers(file: Candidate) -> Hashable:
    numbers = _unpadded(tuple(word for word in file.words if word.isdigit()))
    return (file.split, numbers) if numbers else file.path


def _groups(files: Iterable[Candidate], key: Key) -> dict[Hashable, Bundle]:
    groups: dict[Hashable, Bundle] = defaultdict(Bundle)
    for file in files:
        (groups[key(file)].labels if file.is_label else groups[key(file)].images).append(file)
    return groups


def _distinct(files: list[Candidate]) -> bool:
    return len({file.words for file in files}) == len(files)


class _Pairing:
    def __init__(self, files: list[Candidate], source: Source) -> None:
        self._left = dict.fromkeys(files)
        self._grids = Grids(source)
        self.bundles: list[Bundle] = []

    def _take(self, bundle: Bundle) -> None:
        for file in bundle.images + bundle.labels:
            del self._left[file]
        self.bundles.append(bundle)

    def by(self, key: Key, *, channels: bool = False) -> None:
        for bundle in _groups(self._left, key).values():
            if not (bundle.images and bundle.labels):
                continue
            exact = list(_groups(bundle.images + bundle.labels, lambda file: file.stem).values())
            if len(exact) > 1 and all(part.images and part.labels for part in exact):
                for part in exact:
                    self._take(part)
            elif not channels or self._grids_allow(bundle):
                bundle.channels = channels and _distinct(bundle.images)
                self._take(bundle)

    def _grids_allow(self, bundle: Bundle) -> bool:
        """In a folder of odds and ends, a loose match by name gives way to an exact one by grid."""
        label = bundle.labels[0]
        if label.scope or _has_number(label) or len(self._left) > _ODDS_AND_ENDS:
            return True
        images = [file for file in self._left if not file.is_label and _place(file) == _place(label)]
        fitting = self._fitting(label, images, EQUAL)
        return not fitting or any(image in fitting for image in bundle.images)

    def by_prefix(self) -> None:
        """Labels whose name goes on from an image's: one for each structure, or several drawings."""
        open_groups = _groups((file for file in self._left if not file.is_label), _without_modality)
        taken = {_without_modality(bundle.images[0]): bundle for bundle in self.bundles}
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
        for bundle in open_groups.values():
            if bundle.labels and self._grids_allow(bundle):
                bundle.channels = _distinct(bundle.images)
                bundle.masks = _are_masks(bundle)
                self._take(bundle)

    def by_geometry(self) -> None:
        """In a folder where no names match, as Slicer saves one, a label goes with the image it lies on."""
        named = {_place(bundle.images[0]) for bundle in self.bundles}
        for place, group in _groups(self._left, _place).items():
            if place in named or len(group.images) * len(group.labels) > _MOST_BY_GEOMETRY:
                continue
            found: dict[tuple[Candidate, ...], list[Candidate]] = defaultdict(list)
            for label in group.labels:
                images = [image for image in group.images if not _numbered_apart(image, label)]
                if len(images) > 1 or len(group.labels) > 1:
                    images = self._fitting(label, images, EQUAL) or self._fitting(label, images, EXACT)
                found[tuple(images)].append(label)
            for bundle in _merged(found):
                bundle.masks = (
                    len(bundle.labels) > 1 and _are_masks(bundle) and bundle.labels[0].folder != bundle.images[0].folder
                )
                self._take(bundle)

    def _fitting(self, label: Candidate, images: list[Candidate], kinds: frozenset[Alignment]) -> list[Candidate]:
        paths = self._grids.fitting(label.path, (image.path for image in images), kinds)
        return [image for image in images if image.path in paths]

    def leftovers(self) -> list[Bundle]:
        """Each file alone, but for one case's channels, and one name in two formats."""
        has_channels = any(bundle.channels for bundle in self.bundles)
        first_channels = {_without_channel(file) for file in self._left if file.stem.endswith("_0000")}

        def key(file: Candidate) -> Hashable:
            if not file.is_label and (has_channels or (file.split and _without_channel(file) in first_channels)):
                return _without_channel(file)
            return file.is_label, file.folder, "" if file.structure else file.stem

        bundles = list(_groups(self._left, key).values())
        for bundle in bundles:
            bundle.masks = len(bundle.labels) > 1 and bundle.labels[0].structure and _distinct(bundle.labels)
            bundle.channels = _distinct(bundle.images)
        return bundles


def _has_number(file: Candidate) -> bool:
    return any(word.isdigit() for word in file.words)


def _without_modality(file: Candidate) -> tuple[Hashable, tuple[str, ...]]:
    return _place(file), tuple(word for word in file.words if word not in MODALITY_WORDS)


def _numbered_apart(image: Candidate, label: Candidate) -> bool:
    """case_1 and case_2_seg are two cases, whatever their grids. Slicer's "Segmentation_1" is no case number."""
    if image.by_folder and label.by_folder:
        return True
    if label.structure:
        return False
    return _has_number(image) and _has_number(label) and not label.stem.lower().startswith("segmentation_")


def _are_masks(bundle: Bundle) -> bool:
    shared = set(bundle.images[0].words)
    names = [[word for word in label.words if word not in shared] for label in bundle.labels]
    structures = all(name and not name[0].isdigit() and not VERSION_WORDS.intersection(name) for name in names)
    from_slicer = any(".seg." in label.path.lower() for label in bundle.labels)
    return (
        (len(names) > 1 or bundle.labels[0].structure) and structures and _distinct(bundle.labels) and not from_slicer
    )


def _merged(found: dict[tuple[Candidate, ...], list[Candidate]]) -> list[Bundle]:
    """Labels that could go with the same image make one bundle."""
    bundles: list[Bundle] = []
    for images, labels in found.items():
        if images:
            joined = Bundle(list(images), list(labels))
            for other in [bundle for bundle in bundles if set(bundle.images) & set(images)]:
                bundles.remove(other)
                joined = Bundle(list(dict.fromkeys(other.images + joined.images)), other.labels + joined.labels)
            bundles.append(joined)
    return bundles
