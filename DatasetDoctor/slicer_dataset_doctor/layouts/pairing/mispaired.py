"""Finds the entries of a list that give an image the label that is named after another."""

from dataclasses import replace

from ...formats.reading import stem_of
from ...model.dataset import Case, Dataset
from .roles import candidate
from .words import MODALITY_WORDS, words_of

_Name = tuple[str, ...]


def with_label_owners(dataset: Dataset) -> Dataset:
    if dataset.datalist is None:  # then the names have made the pairs
        return dataset
    names = {case.id: _names(case.images[0]) for case in dataset.cases if case.images}
    owners = {name: id for id, own in names.items() for name in own if name}

    def owner(case: Case) -> str | None:
        if len(case.labels) != 1 or case.id not in names:
            return None
        name, own = _names(case.labels[0])[0], names[case.id][0]
        # "p1_flipped" may well share the label of "p1".
        return None if _goes_on_from(own, name) else owners.get(name)

    return replace(dataset, cases=tuple(replace(case, label_of=owner(case)) for case in dataset.cases))


def _names(path: str) -> list[_Name]:
    """What a path says of its case: as it is and, if it ends like a channel, without that."""
    file = candidate(path)
    words = (*(word for folder in file.scope for word in words_of(folder)), *file.words)
    name = tuple(word for word in words if word not in MODALITY_WORDS)
    return [name, name[:-1]] if stem_of(path).endswith("_0000") else [name]


def _goes_on_from(name: _Name, start: _Name) -> bool:
    rest = iter(name)
    return all(word in rest for word in start)
