"""Which modality or sequence each of a case's channels holds, as far as the file names tell."""

from dataclasses import replace

from ...model.dataset import Case, Dataset, usual_contrasts
from .words import MODALITY_WORDS, SAME_CONTRAST, words_of


def with_contrasts(dataset: Dataset) -> Dataset:
    """Where no list fixes the order of the channels, all cases take the usual one, however they spell it."""
    cases = [replace(case, contrasts=_contrasts(case)) for case in dataset.cases]
    if dataset.datalist is None and (usual := usual_contrasts(cases)):
        cases = [_in_order(case, usual) for case in cases]
    return replace(dataset, cases=tuple(cases))


def _contrasts(case: Case) -> tuple[str, ...]:
    if len(case.images) < 2 or case.ambiguous:
        return ()
    words = [MODALITY_WORDS.intersection(words_of(path)) for path in case.images]
    shared = frozenset.intersection(*words)
    own = [{SAME_CONTRAST.get(word, word) for word in found - shared} for found in words]
    if any(len(found) != 1 for found in own):
        return ()
    contrasts = tuple(found.pop() for found in own)
    return contrasts if len(set(contrasts)) == len(contrasts) else ()


def _in_order(case: Case, usual: tuple[str, ...]) -> Case:
    if sorted(case.contrasts) != sorted(usual):
        return case
    return replace(case, images=tuple(case.images[case.contrasts.index(name)] for name in usual), contrasts=usual)
