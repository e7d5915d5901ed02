"""Measures every case of a dataset that the cache does not know."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from ..formats.reading import narrowed, stored_in
from ..model.dataset import Case, Dataset
from ..model.errors import DatasetDoctorError
from ..model.facts import CaseFacts, DatasetFacts, FailedFile, Failure
from ..model.progress import Progress
from ..model.volume import Source
from ..processes.worker import WorkerLostError
from ..processes.workers import Workers
from .cache import FactsCache
from .case import CaseTask, measure_case

_PATIENCE = 120.0  # seconds for any case, and one more for each megabyte


def measure_dataset(
    dataset: Dataset,
    source: Source,
    workers: Workers,
    progress: Progress,
    cache: FactsCache | None = None,
    known: dict[str, CaseFacts] | None = None,
) -> DatasetFacts:
    """`known` holds, by the path of a case's first image, facts that hold for its images already."""
    measured = {case.id: facts for case in dataset.cases if cache and (facts := cache.get(case))}
    tasks = [
        CaseTask(narrowed(source, case.files), case, (known or {}).get(case.files[0]))
        for case in dataset.cases
        if case.id not in measured
    ]
    try:
        for facts in _measured(tasks, source, workers):
            measured[facts.id] = facts
            if cache:
                cache.put(facts)
            progress("Checking", len(measured), len(dataset.cases))
    finally:
        if cache:
            cache.save()
    if not tasks:
        progress("Checking", len(measured), len(dataset.cases))
    return DatasetFacts(dataset, tuple(measured[case.id] for case in dataset.cases))


def _measured(tasks: list[CaseTask], source: Source, workers: Workers) -> Iterator[CaseFacts]:
    size_of = lru_cache(None)(partial(_size, source))

    def attempt(tasks: Sequence[CaseTask]) -> Iterator[tuple[int, CaseFacts | WorkerLostError]]:
        return workers.attempt(
            measure_case, tasks, lambda task: task.case.id, lambda task: _patience(size_of(task.case))
        )

    tasks = sorted(tasks, key=lambda task: -size_of(task.case))  # so that no worker starts on a large case at the end
    lost = []
    for index, result in attempt(tasks):
        if isinstance(result, WorkerLostError):
            lost.append(tasks[index])
        else:
            yield result
    if lost and isinstance(next(attempt([CaseTask(source, Case("nothing"))]))[1], WorkerLostError):
        raise DatasetDoctorError("Worker processes do not start. Check that DatasetDoctor is installed whole.")
    for task in lost:
        # Each file alone shows which one is at fault, or that none is and the worker was just killed.
        case = task.case
        alone = [Case(case.id, images=(path,)) for path in case.images]
        alone += [Case(case.id, labels=(path,)) for path in case.labels]
        results = [
            (alone[index].files[0], result) for index, result in attempt([CaseTask(task.source, one) for one in alone])
        ]
        failed = tuple(_failure(path, result) for path, result in results if isinstance(result, WorkerLostError))
        [(_, result)] = attempt([replace(task, failed=failed)])
        if isinstance(result, WorkerLostError):
            result = CaseFacts(case, failed=failed or (_failure(case.files[0], result),))
        yield result


def _failure(path: str, error: WorkerLostError) -> FailedFile:
    return FailedFile(path, Failure.UNREADABLE, f"The process that read it {error}.")


def _patience(size: int) -> float:
    with suppress(KeyError, ValueError):
        return float(os.environ["DATASETDOCTOR_PATIENCE"])
    return _PATIENCE + (size >> 20)


def _size(source: Source, case: Case) -> int:
    size = 0
    for file in (file for path in case.files for file in stored_in(source, path)[:1]):
        with suppress(OSError, ValueError):
            # A detached header or a DICOM slice is small, and says nothing of the data behind it.
            size += file.stat().st_size if file.suffix.lower() in (".gz", ".nii", ".nrrd", ".mha") else 500 << 20
    return size
