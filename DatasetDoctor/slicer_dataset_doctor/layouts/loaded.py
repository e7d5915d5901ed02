"""Volumes that a viewer has loaded, and that it has paired."""

from collections.abc import Sequence
from pathlib import Path

from ..model.dataset import Case, Dataset
from ..model.loaded import LoadedVolume
from .pairing.case_ids import unique_ids


def from_loaded(volumes: Sequence[LoadedVolume]) -> tuple[Dataset, list[str]]:
    """The dataset, and the path that each volume has in it."""
    paths = unique_ids([[own.name, f"{own.name} ({'label' if own.is_label else 'image'})"] for own in volumes])
    heads = [number for number, own in enumerate(volumes) if own.image is None]
    cases, patients = [], dict[int, str]()
    for head, id in zip(heads, unique_ids([[volumes[number].name] for number in heads])):
        if volumes[head].is_label:
            cases.append(Case(id, labels=(paths[head],)))
        else:
            labels = tuple(path for path, own in zip(paths, volumes) if own.image == head)
            patient = volumes[head].patient
            group = None if patient is None else patients.setdefault(patient, f"patient of {id}")
            cases.append(Case(id, (paths[head],), labels, group=group, ambiguous=len(labels) > 1))
    return Dataset(Path("scene"), "Slicer scene", tuple(cases)), paths
