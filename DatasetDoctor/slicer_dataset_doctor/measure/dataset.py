"""Measures every case of a dataset."""

from __future__ import annotations

from functools import partial

from ..formats.reading import Source
from ..model.dataset import Dataset
from ..model.facts import CaseFacts, DatasetFacts
from ..model.progress import Progress
from .case import measure_case
from .workers import Workers


def measure_dataset(dataset: Dataset, source: Source, workers: Workers, progress: Progress) -> DatasetFacts:
    measured: dict[int, CaseFacts] = {}
    for index, facts in workers.each(partial(measure_case, source), dataset.cases):
        measured[index] = facts
        progress("Checking", len(measured), len(dataset.cases))
    return DatasetFacts(dataset, tuple(measured[index] for index in range(len(dataset.cases))))
