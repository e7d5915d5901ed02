"""What each of a case's channels holds, as far as the file names tell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model.dataset import Case, Dataset, usual_contrasts
from ...model.words import MODALITY_WORDS, ROLE_WORDS, contrast_in, modality_of, words_of


def with_contrasts(dataset: Dataset) -> Dataset:
    """Where no list fixes the order of the channels, all cases take the usual one, however they spell it."""
    if dataset.channels_given:
        return replace(dataset, cases=tuple(map(_with_modality, dataset.cases)))
    names = [channel_names(case.images) if case.has_channels else () for case in dataset.cases]
    holders = Counter(name for own in names for name in set(own))
    several = sum(map(bool, names))

    def tells(name: str) -> bool:
        """Other words than the known ones count where most cases have them, as "arterial" and "venous"."""
        return contrast_in([name]) == name or 2 * holders[name] > max(several, 2)

    cases = [
        replace(case, contrasts=own) if own and all(map(tells, own)) and len(set(own)) == len(own) else case
        for case, own in zip(dataset.cases, names)
    ]
    usual = usual_contrasts(cases)
    for number, own in enumerate(names):
        # Beside a name that tells nothing, another may still be in the wrong place.
        if not cases[number].contrasts and any(name != place and name in usual for name, place in zip(own, usual)):
            cases[number] = replace(cases[number], contrasts=own)
    if dataset.datalist is None and usual:
        cases = [in_order(case, usual) for case in cases]
    return replace(dataset, cases=tuple(map(_with_modality, cases)))


def _with_modality(case: Case) -> Case:
    """The file's name is asked first, and then its folders from the inside out."""
    for part in reversed(case.images[0].split("/")) if case.images else ():
        words = words_of(part)
        # Beside a number, "pt" is a patient and "pd" one with Parkinson's disease.
        named = [word for word, after in zip(words, (*words[1:], "")) if not (word in ("pt", "pd") and after.isdigit())]
        if contrast := contrast_in(named):
            return replace(case, modality=modality_of(contrast))
    return case


def channel_names(paths: Sequence[str]) -> tuple[str, ...]:
    """By the words that set each file apart from the others."""
    words = [Counter(word for word in words_of(path.rpartition(".")[0] or path) if word != "nii") for path in paths]
    shared = words[0].copy()
    for own in words:
        shared &= own
    named = [[word for word in own - shared if word not in ROLE_WORDS] for own in words]
    names = [_channel_name(own, shared) for own in named]
    # "ct_early" and "ct_late" are two channels. "CT" and "CTres" stay one.
    further = [[word for word in own if word not in MODALITY_WORDS and word != name] for own, name in zip(named, names)]
    return tuple("_".join([name, *own]) if names.count(name) > 1 else name for name, own in zip(names, further))


def _channel_name(own: list[str], shared: Iterable[str]) -> str:
    """ "t1" beside "t1_post" is T1 before and after contrast, and "t2" beside "t2_flair" is plain T2."""
    both = contrast_in([*shared, *own])
    return contrast_in(own) or (both if both and (not own or both == "t1ce") else "_".join(own))


def in_order(case: Case, usual: tuple[str, ...]) -> Case:
    if sorted(case.contrasts) != sorted(usual):
        return case
    return replace(case, images=tuple(case.images[case.contrasts.index(name)] for name in usual), contrasts=usual)
