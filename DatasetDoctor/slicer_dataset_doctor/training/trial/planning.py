"""What a training check tries: which cases, in which order, through which pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log
from statistics import median

from ...model.dataset import Case, Dataset
from ...model.diagnosis import Diagnosis
from ...model.facts import CaseFacts
from ...model.finding import Severity
from ...model.options import Model
from ...model.volume import Source
from ..child.job import Item, Pipeline
from ..fitting import Fit, fit, fit_for_handoff, trained_cases


@dataclass(frozen=True)
class Candidate:
    case: Case
    label: str
    item: Item


def pipeline_for(diagnosis: Diagnosis, source: Source, workers: int) -> Pipeline:
    expected = diagnosis.expected
    kind = "regions" if diagnosis.facts.dataset.region_masks else expected.trainer or "plain"
    patch, spacing, window = expected.patch, expected.spacing, expected.window
    if kind == "regions":
        patch = spacing = None
    elif expected.trainer:
        fitted = fit(diagnosis, source)
        patch, spacing, window = fitted.patch, fitted.spacing, fitted.window
    usual_batch = 1 if kind == "monailabel" or (kind == "plain" and not patch) else 2
    return Pipeline(
        kind,
        _values(diagnosis, kind),
        list(patch) if patch else None,
        list(spacing) if spacing else None,
        list(window) if window else None,
        expected.batch_size or usual_batch,
        workers,
    )


def handoff_pipeline(diagnosis: Diagnosis, source: Source, workers: int, model: Model, kept: Fit | None) -> Pipeline:
    fitted = fit_for_handoff(diagnosis, source, model, kept)
    kind = "deepedit" if model is Model.DEEPEDIT else "monailabel"
    return Pipeline(
        kind,
        _values(diagnosis, kind),
        list(fitted.patch),
        list(fitted.spacing) if fitted.spacing else None,
        list(fitted.window) if fitted.window else None,
        diagnosis.expected.batch_size or 1,
        workers,
    )


def _values(diagnosis: Diagnosis, kind: str) -> list[int]:
    expected = diagnosis.expected
    stored = [entry.stored for entry in expected.classes.classes]
    if kind == "regions":
        return [0, 1]
    if expected.num_classes:
        return list(range(expected.num_classes + sum(entry.ignore for entry in expected.classes.classes)))
    if kind == "plain":
        return [0, *(dict.fromkeys(stored) or [1])]
    return list(range(max(len(stored), 1) + 1))  # the trainers count the classes, whatever their values


def triable_cases(diagnosis: Diagnosis, source: Source) -> list[CaseFacts]:
    """The riskiest first. No trainer takes a file inside a bundle, or a label that is spread over several."""
    cases = [case for case in trained_cases(diagnosis) if all(map(source.file, case.paths))]
    if not diagnosis.facts.dataset.region_masks:
        cases = [case for case in cases if len(case.label_paths) == 1]
    risks = diagnosis.severities_by_case()
    spacing = diagnosis.expected.spacing
    shapes = {case.id: case.grid.training_shape(spacing) for case in cases if case.grid and case.grid.usable}
    usual = [median(sizes) for sizes in zip(*shapes.values())]

    def risk(case: CaseFacts) -> tuple[int, int, float]:
        oddness = max((abs(log(n / size)) for n, size in zip(shapes.get(case.id, ()), usual) if n > 0), default=0.0)
        return risks[case.id][Severity.ERROR], risks[case.id][Severity.WARNING], oddness

    return sorted(cases, key=risk, reverse=True)


def candidates(cases: list[CaseFacts], dataset: Dataset, source: Source) -> Iterator[Candidate]:
    faults = dataset.datalist.key_faults if dataset.datalist else ()
    misspelt = {(fault.case, fault.key) for fault in faults}
    pairs = ((case.entry, label) for case in cases for label in case.label_paths)
    for number, (case, label) in enumerate(pairs):
        images = [str(source.file(path)) for path in case.images]
        entry: dict[str, str | list[str]] = {
            "image": images[0] if len(images) == 1 else images,
            "label": str(source.file(label)),
        }
        # As the trainer would get it: a key that the datalist spells otherwise is not there.
        yield Candidate(case, label, Item(number, {k: v for k, v in entry.items() if (case.id, k) not in misspelt}))
