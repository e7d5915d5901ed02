"""All that it takes to write one case, worked out from the plan so that any worker can do it."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.facts import CaseFacts
from ..model.finding import Action, Grade, Mark
from ..model.grid import Grid
from ..model.labels import SegmentKey
from ..model.plan import Plan, PlannedCase


@dataclass(frozen=True)
class Recipe:
    facts: CaseFacts
    grids: dict[str, Grid]  # where each file's voxels lie
    target: Grid
    values: dict[SegmentKey, int]
    priority: tuple[int, ...]  # output values; the first wins
    names: dict[int, str]
    fill: float | None
    may_resample: bool
    may_lose_voxels: bool
    erase: tuple[Mark, ...] = ()
    reshapes: bool = False  # a structure that is kept gains, loses or moves voxels


def recipe_for(case: PlannedCase, facts: CaseFacts, plan: Plan) -> Recipe:
    grids = {file.path: file.grid for file in facts.files}
    first = facts.images[0]
    resampled = [fix for fix in case.applied if fix.action is Action.RESAMPLE]
    for fix in case.applied:
        if fix.action is Action.SET_GRID:
            grids.update(
                {path: Grid(grids[path].shape, grid.rows) for path, grid in fix.grids.items() if path in grids}
            )
    target = next((fix.grids[first.path] for fix in resampled if first.path in fix.grids), grids[first.path])
    values = plan.values
    kept = [value for segment in case.segments if (value := values[case.class_of(segment)])]
    merges = len(set(kept)) < len(kept)
    return Recipe(
        facts=facts,
        grids=grids,
        target=target,
        values={segment.key: values[case.class_of(segment)] for segment in case.segments},
        priority=tuple(dict.fromkeys(values[key] for key in plan.priority if values[key])),
        names={entry.value: entry.name for entry in plan.output_classes},
        fill=plan.fill,
        erase=tuple(fix.erase for fix in case.applied if fix.erase),
        reshapes=merges
        or any(fix.grade is not Grade.SAFE and fix.rule != "label-out-of-range" for fix in case.applied),
        may_resample=bool(resampled),
        may_lose_voxels=any(
            fix.grade is Grade.LOSSY and (fix.action is not Action.RELABEL or fix.rule == "segments-overlap")
            for fix in case.applied
        ),
    )
