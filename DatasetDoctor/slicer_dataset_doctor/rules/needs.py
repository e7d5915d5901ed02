"""What rules cannot run without."""

from __future__ import annotations

from ..model.expectations import Expectations
from ..model.facts import DatasetFacts
from .registry import Need


def images(dataset: DatasetFacts, expected: Expectations) -> str | None:
    return None if any(case.images for case in dataset.cases) else "There is no readable image."


def labels(dataset: DatasetFacts, expected: Expectations) -> str | None:
    return None if any(case.labels for case in dataset.cases) else "There is no readable label."


def setting(name: str, wording: str) -> Need:
    def need(dataset: DatasetFacts, expected: Expectations) -> str | None:
        return f"No {wording} was given." if getattr(expected, name) is None else None

    return need
