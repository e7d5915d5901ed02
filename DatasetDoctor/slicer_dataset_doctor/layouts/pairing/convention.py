"""Holds each pair against the way in which the dataset names its other pairs.

A difference between a label's name and its scan's that most cases share is the dataset's convention. One that a
single case has may mean that the label is of another scan.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...model.words import (
    LABEL_WORDS,
    MODALITY_WORDS,
    SCAN_WORDS,
    TIME_WORDS,
    VERSION_WORDS,
    other_modality,
    unpadded,
    words_of,
)
from .case_files import CaseFiles, own_words
from .roles import Candidate


def judged(matches: list[CaseFiles]) -> list[CaseFiles]:
    """A label that breaks the convention is parted from its scan. A pair that no name proves is marked."""
    convention = _Convention(matches)
    kept = []
    for match in matches:
        if match.images and match.labels and not match.stated:
            foreign = [label for label in match.labels if convention.is_foreign(label, match)]
            kept += [CaseFiles(labels=[label]) for label in foreign]
            labels = [label for label in match.labels if label not in foreign]
            guessed = not all(convention.proves(label, match) for label in labels)
            match = replace(match, labels=labels, guessed=guessed, masks=match.masks and bool(labels))
        kept.append(match)
    return kept


class _Convention:
    def __init__(self, matches: list[CaseFiles]) -> None:
        extras = [
            {_extra(label, match) for label in match.labels} for match in matches if match.images and match.labels
        ]
        words = Counter(word for own in extras for word in frozenset().union(*own))
        self._holders = Counter(extra for own in extras for extra in own)
        self._usual = {word for word, count in words.items() if 2 * count > len(extras)}
        self._exists = 2 * max(self._holders.values(), default=0) > len(extras)
        self._in_folder = Counter(match.images[0].scope for match in matches if match.images)

    def is_foreign(self, label: Candidate, match: CaseFiles) -> bool:
        odd = {word for word in _extra(label, match) - self._usual if not word.isdigit()}
        if not odd or label.structure:
            return False
        if match.masks:  # "portal_vein" is a structure, and "followup_liver" that of another scan
            return odd <= SCAN_WORDS
        if odd & TIME_WORDS or other_modality(odd, _words_of_scans(match)):
            return True
        lone = self._exists and self._holders[_extra(label, match)] == 1
        return lone and len(match.labels) == 1 and not self._has_own_folder(match) and not odd <= _of_drawing(label)

    def proves(self, label: Candidate, match: CaseFiles) -> bool:
        if self._has_own_folder(match):
            return True
        extra = _extra(label, match)
        lacking = set(unpadded(own_words(match.images[0]))) - _words(label) - MODALITY_WORDS
        if lacking or label.by_voxels or extra & TIME_WORDS or other_modality(extra, _words_of_scans(match)):
            return False
        return match.masks or not extra or extra <= self._usual or self._holders[extra] > 1

    def _has_own_folder(self, match: CaseFiles) -> bool:
        scope = match.images[0].scope
        return bool(scope) and self._in_folder[scope] == 1 and all(label.scope == scope for label in match.labels)


def _words(file: Candidate) -> set[str]:
    return set(unpadded((*file.words, *(word for folder in file.scope for word in words_of(folder)))))


def _words_of_scans(match: CaseFiles) -> set[str]:
    return set().union(*map(_words, match.images))


def _extra(label: Candidate, match: CaseFiles) -> frozenset[str]:
    """What the label's name has and its scans' names have not."""
    return frozenset(unpadded(label.words)) - _words_of_scans(match)


def _of_drawing(label: Candidate) -> set[str]:
    """Words that describe the drawing and not the scan: "p3_seg_anna" is a drawing of p3, "p3_late_seg" of p3_late."""
    words = words_of(label.stem)
    after = next((words[n:] for n, word in enumerate(words) if n and word in LABEL_WORDS), ())
    return {*after, *VERSION_WORDS}
