"""The numbers that cases are compared by, and the cases that stand out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

from ...analysis.robust import FEWEST_CASES, MAD_TO_SIGMA
from ...model.diagnosis import Diagnosis
from ...model.finding import Finding, Severity
from ...model.options import Modality
from ..structures import volumes_in

_BY_CHANCE = 0.005  # that a plot of normally spread values names a case
_LEAST_SPREAD = 0.07  # or, where most cases are equal, the smallest difference would stand out
_DIRECTIONS = ("Left to right", "Front to back", "Head to foot")
_LEVELS = {"Darkest (0.5%)": "low", "Median": "median", "Brightest (99.5%)": "high"}


@dataclass(frozen=True)
class Measure:
    name: str
    values: dict[str, float]  # by case
    outliers: tuple[str, ...]  # the farthest first


@dataclass(frozen=True)
class Topic:
    title: str
    unit: str
    measures: tuple[Measure, ...]


def scan_topics(diagnosis: Diagnosis) -> Iterator[Topic]:
    cases = diagnosis.facts.cases
    grids = {case.id: (grid, grid.ras_order()) for case in cases if (grid := case.grid) and not case.has_rival_images}

    def named(*words: str) -> set[str]:
        return _named((own for own in diagnosis.findings if any(word in own.rule for word in words)), len(cases))

    for title, unit, attribute, suspects in (
        ("Spacing", "mm", "spacing", named("spacing", "unit")),
        ("Size", "voxels", "shape", named("shape", "patch")),
    ):
        along = (
            _measure(name, {id: getattr(grid, attribute)[order[n]] for id, (grid, order) in grids.items()}, suspects)
            for n, name in enumerate(_DIRECTIONS)
        )
        if grids:
            yield Topic(title, unit, tuple(along))
    yield from _intensity_topics(diagnosis, named("intensity", "constant"))


def _intensity_topics(diagnosis: Diagnosis, suspects: set[str]) -> Iterator[Topic]:
    """One for each image of a case; of a 4-D image, its first volume."""
    cases = [case for case in diagnosis.facts.cases if not (case.swapped or case.has_rival_images)]
    usual = int(median([len(case.images) for case in cases if case.images] or [0]))
    names = diagnosis.facts.dataset.modalities
    for n in range(usual):
        channels = {case.id: case.images[n].channels[0] for case in cases if n < len(case.images)}
        scale = median(channel.high - channel.low for channel in channels.values()) or 1
        ct = n == 0 and diagnosis.expected.modality is Modality.CT
        # Scales of MR differ by factors. The darkest level is too near zero for a ratio to mean anything.
        by_ratio = not ct and all(channel.median > 0 for channel in channels.values())
        scales = {"low": scale, "median": None if by_ratio else scale, "high": None if by_ratio else scale}
        levels = (
            _measure(name, {id: getattr(channel, level) for id, channel in channels.items()}, suspects, scales[level])
            for name, level in _LEVELS.items()
            if not (ct and level == "median")  # it jumps between air and tissue with the field of view
        )
        title = "Intensity" if usual == 1 else f"Intensity of {names[n] if n < len(names) else f'image {n + 1}'}"
        yield Topic(title, "HU" if ct else "as stored", tuple(levels))


def class_volumes(diagnosis: Diagnosis) -> Topic:
    """A measure for each class, in order. A case whose label is still to be chosen is not compared."""
    classes, cases = diagnosis.expected.classes, diagnosis.facts.cases
    volumes: dict[str, dict[str, float]] = {entry.name: {} for entry in classes.classes}
    for case in (case for case in cases if not case.has_rival_labels):
        for name, millilitres in volumes_in(case, classes).items():
            volumes[name][case.id] = millilitres
    about: dict[str, list[Finding]] = defaultdict(list)
    for finding in diagnosis.findings:
        for name in finding.about:
            about[name].append(finding)
    measures = (_measure(name, values, _named(about[name], len(cases))) for name, values in volumes.items())
    return Topic("Class volume", "mL", tuple(measures))


def _named(findings: Iterable[Finding], cases: int) -> set[str]:
    """A finding about most of the cases singles out none."""
    singling_out = (own for own in findings if own.severity is not Severity.INFO and len(own.cases) * 2 <= cases)
    return {id for finding in singling_out for id in finding.cases}


def _measure(name: str, values: dict[str, float], suspects: set[str], scale: float | None = None) -> Measure:
    """Without a `scale` the values are positive, and are compared by their ratio."""
    known = {id: value for id, value in values.items() if value == value}
    if not known:
        return Measure(name, values, ())
    numbers = np.array(list(known.values()), float)
    numbers = np.log(numbers) if scale is None else numbers / scale
    distances = np.abs(numbers - np.median(numbers))
    deviations = max(3.5, NormalDist().inv_cdf(1 - _BY_CHANCE / 2 / len(known)))
    limit = deviations * max(MAD_TO_SIGMA * float(np.median(distances)), _LEAST_SPREAD)
    far = {
        id: distance
        for id, distance in zip(known, distances.tolist())
        if (distance > limit and len(known) >= FEWEST_CASES) or (id in suspects and distance > 0.01)
    }
    return Measure(name, values, tuple(sorted(far, key=lambda id: -far[id])))
