"""The channels that the dataset.json files below a dataset's own name, as where two datasets are taken as one."""

import posixpath
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset
from ...model.errors import DatasetDoctorError
from ...model.words import contrast_in, words_of
from ...tables.text import read_json
from ..pairing.contrasts import in_order
from .local_tables import OWN_FILES
from .metadata import modalities_in

_OVERRIDE = 'If not, correct "channel_names" there.'


def with_local_channels(dataset: Dataset) -> Dataset:
    """Where they differ, each case's channels get the names of the nearest one, and with them the usual order."""

    @cache
    def nearest(folder: str) -> tuple[str, ...]:
        if posixpath.basename(folder) in ("", ".."):
            return _contrasts(dataset.modalities)
        for name in OWN_FILES:
            with suppress(DatasetDoctorError, OSError, ValueError):
                if names := modalities_in(read_json(dataset.root / folder / name).value):
                    return _contrasts(names)
        return nearest(posixpath.dirname(folder))

    numbered = [] if dataset.channels_given else list(filter(_only_numbered, dataset.cases))
    stated = {case.id: nearest(posixpath.dirname(case.images[0])) for case in numbered}
    stated = {case.id: stated[case.id] for case in numbered if len(set(stated[case.id])) == len(case.images)}
    top = _contrasts(dataset.modalities)
    orders = [*([top] if len(set(top)) > 1 else []), *stated.values()]
    if len(set(orders)) < 2:
        return dataset
    usual = orders[0] if orders[0] == top else max(dict.fromkeys(orders), key=orders.count)
    reworded = tuple(id for id, names in stated.items() if names != usual and _may_be(names, usual))
    stated |= dict.fromkeys(reworded, usual)
    if silent := tuple(case.id for case in numbered if case.id not in stated):
        message = "Cases whose channels no dataset.json names have them in this order."
        dataset = dataset.assuming(Assumption("channels", message, silent, _OVERRIDE, names=usual))
    if reworded:
        message = "Where a dataset.json has other words for the channels, they are these."
        dataset = dataset.assuming(Assumption("channels", message, reworded, _OVERRIDE, names=usual))
    named = {case.id: replace(case, contrasts=stated.get(case.id, ())) for case in numbered}
    # The order of a list stands, and channels-differ reports it.
    moved = {id: own for id, case in named.items() if not dataset.datalist and (own := in_order(case, usual)) != case}
    if moved:
        message = "The channels are as the dataset.json nearest to each scan names them, and are put in one order."
        dataset = dataset.assuming(Assumption("channels", message, tuple(moved), _OVERRIDE, names=usual))
    named |= moved
    return replace(dataset, cases=tuple(named.get(case.id, case) for case in dataset.cases))


def _only_numbered(case: Case) -> bool:
    return case.has_channels and all(map(str.isdigit, case.contrasts))


def _contrasts(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(contrast_in(words_of(name)) or "_".join(words_of(name)) for name in names)


def _may_be(names: tuple[str, ...], usual: tuple[str, ...]) -> bool:
    """ "diffusion" may be another word for ADC. FLAIR is none for T2, nor is a name that stands elsewhere."""
    return len(names) == len(usual) and not any(
        own in usual or other in names or (contrast_in([own]) and contrast_in([other]))
        for own, other in zip(names, usual)
        if own != other
    )
