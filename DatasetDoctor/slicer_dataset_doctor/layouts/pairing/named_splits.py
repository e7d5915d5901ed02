"""The splits that the names of folders and files suggest, for cases that nothing else gives one."""

from dataclasses import replace
from functools import cache

from ...formats.reading import stem_of
from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset, Listing, Split
from ...model.message import setting
from .split_names import split_alone, split_within

_NO_SPLITS = setting("split_column", "none")


def with_named_splits(dataset: Dataset) -> Dataset:
    """It runs after the pairing, so that such names change no pair and no id."""
    cases = [case for case in dataset.cases if case.files]
    if not any(map(_is_open, cases)):
        return dataset
    # A folder that holds every case sets none apart.
    shared = set.intersection(*(set(case.files[0].split("/")[:-1]) for case in cases))
    within = cache(split_within)
    found: dict[str, tuple[Split, bool]] = {}  # and whether a folder says nothing else
    for case in cases:
        folders = [name for name in reversed(case.files[0].split("/")[:-1]) if name not in shared]
        name = next(filter(within, (*folders, stem_of(case.files[0]))), "")
        if split := within(name):
            found[case.id] = split, name in folders and split_alone(name) is split
    splits = {found[case.id][0] if case.id in found else None for case in cases}
    if len(splits) < 2 or any("retest" in case.files[0].lower().replace("-", "") for case in cases):
        return dataset
    has_training = Split.TRAINING in splits or any(
        case.split is Split.TRAINING and not _is_open(case) for case in cases
    )
    named = {case.id: found[case.id] for case in cases if case.id in found and _is_open(case)}
    held = {
        id: split for id, (split, plain) in named.items() if split is not Split.TRAINING and (plain or has_training)
    }
    if held:
        listed = tuple(_held_out(case, held[case.id]) if case.id in held else case for case in dataset.cases)
        message = "Cases whose folder or file is named for testing or validation are held out."
        assumed = Assumption("splits", message, tuple(held), "If not, give " + _NO_SPLITS + ".")
        dataset = replace(dataset.assuming(assumed), cases=listed)
    doubtful = {id for id, (split, _) in named.items() if split is Split.TEST and id not in held}
    if unclear := tuple(case.id for case in cases if case.id in doubtful and case.labels):
        message = "They are named like test cases, but no other case is named for training."
        cure = 'To hold them out, move them into a folder "test". To train on them, give ' + _NO_SPLITS + "."
        dataset = dataset.asking(Assumption("splits", message, unclear, cure))
    return dataset


def _is_open(case: Case) -> bool:
    return not any(listing.stated for listing in case.listings)


def _held_out(case: Case, split: Split) -> Case:
    return replace(case, listings=(Listing(split, case.listings[0].where if case.listings else "its name"),))
