"""Loads every case through a real data loader, and then makes the odd shapes meet."""

from __future__ import annotations

from collections import Counter
from typing import Any

from monai.data import DataLoader

from .events import first_error, tell
from .job import Item, Job
from .samples import Sample, Samples, collate_alike, collate_all
from .stepping import boxed

_BATCHES_STEPPED = 4
_SHAPES_TRIED = 4


def prepare_all(job: Job) -> list[dict[str, Any]]:
    """The first batches, to take steps on."""
    shapes = {int(number): tuple(shape) for number, shape in job.shapes.items()}
    kept: list[dict[str, Any]] = []
    for batch, prepared in _loader([item for item in job.items if item.number not in shapes], job, _with_shapes):
        shapes.update(prepared)
        if batch is not None and sum(_channels(other) == _channels(batch) for other in kept) < _BATCHES_STEPPED:
            kept.append(boxed(batch, job))
    if not shapes:
        return []
    usual = _usual_shape(shapes, job)
    _try_odd_shapes(shapes, usual, job)
    kept = [batch for batch in kept if _channels(batch) == usual[0]]
    if not kept:  # they were prepared by a child that has crashed since
        again = [item for item in job.items if shapes.get(item.number) == usual][: job.pipeline.batch_size]
        kept = [boxed(batch, job) for batch in _loader(again, job, collate_alike) if batch is not None]
    return kept


def _loader(items: list[Item], job: Job, collate: Any) -> Any:
    pipeline = job.pipeline
    workers = min(pipeline.workers, len(items))
    return DataLoader(Samples(items, pipeline), workers, batch_size=pipeline.batch_size, collate_fn=collate)


def _with_shapes(samples: list[Sample | None]) -> tuple[Any, dict[int, tuple[int, ...]]]:
    return collate_alike(samples), {sample["item"]: tuple(sample["image"].shape) for sample in samples if sample}


def _channels(batch: dict[str, Any]) -> int:
    return int(batch["image"].shape[1])


def _usual_shape(shapes: dict[int, tuple[int, ...]], job: Job) -> tuple[int, ...]:
    counts = Counter(shapes.values())
    channels = Counter(shape[0] for shape in shapes.values())
    return max(counts, key=lambda s: (channels[s[0]], -s[0], list(s[1:]) == job.pipeline.patch, counts[s], s))


def _try_odd_shapes(shapes: dict[int, tuple[int, ...]], usual: tuple[int, ...], job: Job) -> None:
    items = {item.number: item for item in job.items}
    partner = next(items[number] for number, shape in shapes.items() if shape == usual)
    odd = sorted(set(shapes.values()) - {usual})
    if job.pipeline.batch_size == 1:
        odd = [shape for shape in odd if shape[0] != usual[0]]
    for tried, shape in enumerate(odd):
        numbers = [number for number in shapes if shapes[number] == shape]
        shown = tried < _SHAPES_TRIED and job.pipeline.batch_size > 1
        error = _batch_error([partner, items[numbers[0]]], job) if shown else None
        tell("odd-shape", items=numbers, shape=list(shape), usual=list(usual), error=error)


def _batch_error(items: list[Item], job: Job) -> str | None:
    try:
        list(_loader(items, job, collate_all))
    except RuntimeError as error:
        return first_error(error).partition(" Collate error")[0].partition(" MONAI hint")[0]
    return None
