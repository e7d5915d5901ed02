"""What rules cannot run without."""

from ..analysis.robust import FEWEST_CASES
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


def enough_cases(dataset: DatasetFacts, expected: Expectations) -> str | None:
    enough = sum(bool(case.files) for case in dataset.cases) >= FEWEST_CASES
    return None if enough else f"Comparing cases takes at least {FEWEST_CASES}."


def enough_labels(dataset: DatasetFacts, expected: Expectations) -> str | None:
    enough = len(dataset.labelled) >= FEWEST_CASES
    return enough_cases(dataset, expected) or (None if enough else f"There are fewer than {FEWEST_CASES} labels.")
