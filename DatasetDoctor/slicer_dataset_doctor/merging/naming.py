"""What the sources, their files and their cases are called in a merge."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..formats.stored_volume import normalised
from ..layouts.pairing.case_ids import unique_ids
from ..model.dataset import Dataset
from .renaming import Renaming


def source_names(paths: Sequence[Path]) -> list[str]:
    """A list is called after its folder."""
    choices = []
    for path in map(normalised, paths):
        if path.is_dir():
            choices.append([path.name, f"{path.parent.name}_{path.name}"])
        else:
            choices.append([path.parent.name, f"{path.parent.name}_{path.stem}"])
    return unique_ids(choices)


def renamings_for(datasets: Sequence[Dataset], names: Sequence[str]) -> list[Renaming]:
    """Paths start with their source, and so does an id that two sources have. Stand-ins all differ already."""
    times = Counter(case.id.casefold() for dataset in datasets for case in dataset.cases)
    wanted = [
        [f"{name}_{case.id}" if times[case.id.casefold()] > 1 else case.id]
        for name, dataset in zip(names, datasets)
        for case in dataset.cases
    ]
    ids = iter(unique_ids(wanted))
    return [
        Renaming(
            {path: path if dataset.hidden else f"{name}/{path}" for path in _paths_in(dataset)},
            {case.id: next(ids) for case in dataset.cases},
        )
        for name, dataset in zip(names, datasets)
    ]


def _paths_in(dataset: Dataset) -> list[str]:
    return [
        *dataset.side_files,
        *(path for case in dataset.cases for path in case.files),
        *(path for files in dataset.passed_over for path in files.paths),
        *(file.path for files in dataset.dicom.series.values() for file in files),
    ]
