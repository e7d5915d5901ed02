"""Ids that differ only in the visit, side or copy: p0_preRT and p0_midRT, pre_p0 and post_p0, p0 and p0_aug1."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...model.grouping import group_by
from ...model.words import MODALITY_WORDS, PATIENT_WORDS, ROLE_WORDS, TIME_WORDS, structure_in, unpadded, words_of
from .split_names import SPLIT_NAMES

SITE_WORDS = frozenset("site center centre hospital institution cohort batch part fold dataset task vendor".split())
MOST_SCANS = 6  # of one patient, where no known word tells them apart; a site has more

_UNITS = frozenset("h d w m y hours days wk weeks mo months yr years day week month year mm".split())
_COPIES = frozenset(
    "aug augmented augmentation flip flipped mirror mirrored rot rotated noise noisy crop cropped patch copy orig "
    "original resampled".split()
)
# "study_12" and "run_3" may well number the cases.
_OCCASIONS = (TIME_WORDS - {"study", "exam", "series", "run"}) | {"mid", "before", "after", "early", "late"}
_VARIANTS = _OCCASIONS | _COPIES | {"left", "right"}
_SILENT = (MODALITY_WORDS - {"pt", "pd"}) | ROLE_WORDS


class _Name(NamedTuple):
    patient: tuple[str, ...]  # up to the case's number
    variant: tuple[str, ...]  # the other words, without their numbers


def by_variant(ids: Iterable[str]) -> list[list[str]]:
    """The ids of each patient. An unknown word counts only after the number, and where other patients have it too."""
    names = {id: name for id in ids if (name := _parted(words_of(id)))}
    groups = [own for own in group_by(names, lambda id: names[id].patient).values() if len(own) > 1]
    holders = Counter(variant for own in groups for variant in {names[id].variant for id in own})

    def is_patient(own: list[str]) -> bool:
        variants = [names[id].variant for id in own]
        if len({words_of(id) for id in own}) < len(own):
            return False
        unknown = [words for words in variants if words and _VARIANTS.isdisjoint(words)]
        if not unknown:
            return len(own) <= MOST_SCANS or len(groups) > 1
        # 1_liver and 1_spleen may be of two collections, but p1_liver and p1_spleen are not.
        organs = any(map(structure_in, unknown)) and PATIENT_WORDS.isdisjoint(names[own[0]].patient)
        recurring = sum(holders[words] > 1 for words in variants)
        return len(own) <= MOST_SCANS and not organs and recurring > 1

    return list(filter(is_patient, groups))


def _parted(words: Sequence[str]) -> _Name | None:
    numbers = [place for place, word in enumerate(words) if word.isdigit()]
    if not numbers:
        return None
    own = [place for place in numbers if not _counts_variants(words, place)] or numbers[:1]
    last = own[-1]
    tail = tuple(word for word in words[last + 1 :] if not word.isdigit())
    if not SITE_WORDS.isdisjoint((*words[max(0, last - 1) : last], *tail)):
        return None
    if not (PATIENT_WORDS - {"p", "pt"}).isdisjoint(tail):
        return None
    head = [word for place, word in enumerate(words[: last + 1]) if place in own or not word.isdigit()]
    before = tuple(word for word in head if word in _VARIANTS)
    return _Name(tuple(word for word in head if word not in _VARIANTS and word not in _SILENT), before + tail)


def _counts_variants(words: Sequence[str], place: int) -> bool:
    """As in visit2, aug1 and 6months."""
    before, after, next_but_one = (
        words[own] if 0 <= own < len(words) else "" for own in (place - 1, place + 1, place + 2)
    )
    if before in _COPIES or len(words[place]) > 2 or before in PATIENT_WORDS:
        return before in _COPIES and any(map(str.isdigit, (*words[:place], *words[place + 1 :])))
    counted = before in _OCCASIONS - {"pre", "post", "mid", "before", "after", "early", "late"} or before == "v"
    return counted or (before.isdigit() and after in _UNITS and not next_but_one.isdigit())


def sharing_numbers(ids: Sequence[str]) -> list[str]:
    """Such as liver_1 and spleen_1, which may be one patient or two. Sites and splits number their own cases."""
    open_ids = [
        id for id in ids if SITE_WORDS.isdisjoint(words := words_of(id)) and SPLIT_NAMES.keys().isdisjoint(words)
    ]
    groups = group_by(open_ids, lambda id: unpadded(filter(str.isdigit, words_of(id))))
    return [id for numbers, own in groups.items() if numbers and len(own) > 1 for id in own]
