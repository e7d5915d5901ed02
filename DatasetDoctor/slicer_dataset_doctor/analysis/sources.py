"""How the sources of a merge differ."""

from dataclasses import dataclass

import numpy as np

from ..model.facts import CaseFacts, DatasetFacts
from ..model.grid import Point, as_point
from ..model.grouping import group_by
from ..model.labels import ClassMap
from .class_extents import class_extents


@dataclass(frozen=True)
class SourceSummary:
    """Each figure is a median over its cases."""

    name: str
    cases: tuple[str, ...]
    spacing: Point | None  # along R, A and S
    intensity: Point | None  # of the first channel: at 0.5%, 50% and 99.5%
    volumes: dict[str, list[float]]  # of each class in mL, in the cases that hold it

    @property
    def usual_volumes(self) -> dict[str, float]:
        return {name: float(np.median(own)) for name, own in self.volumes.items()}


def summarise_sources(facts: DatasetFacts, classes: ClassMap) -> list[SourceSummary]:
    by_source = group_by((case for case in facts.cases if case.entry.source), lambda case: case.entry.source or "")
    return [_summary(name, cases, classes) for name, cases in by_source.items()]


def _summary(name: str, cases: list[CaseFacts], classes: ClassMap) -> SourceSummary:
    placed = [(case, case.grid) for case in cases if case.grid and case.grid.usable and not case.ambiguous]
    spacings = [np.array(grid.spacing)[list(grid.ras_order())] for _, grid in placed]
    firsts = []
    for case in cases:
        channels = [own for image in case.images for own in image.channels]
        firsts += [own for own, place in zip(channels, case.entry.channel_order or [0]) if place == 0]
    names = {key: match.target for key, match in classes.matches.items() if match.target}
    volumes: dict[str, list[float]] = {entry.name: [] for entry in classes.trained}
    for case, _ in placed:
        for own, volume in class_extents(case, names, lambda file: file.grid.voxel_volume / 1000).items():
            volumes.get(own, []).append(volume)
    return SourceSummary(
        name,
        tuple(case.id for case in cases),
        as_point(np.median(spacings, axis=0)) if spacings else None,
        as_point(np.median([(own.low, own.median, own.high) for own in firsts], axis=0)) if firsts else None,
        {own: found for own, found in volumes.items() if found},
    )
