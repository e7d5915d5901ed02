"""Refuses a plan that no longer fits its source or contradicts itself."""

from collections import Counter
from collections.abc import Iterator
from math import isfinite

from ..formats.streams import file_checksum
from ..model import limits
from ..model.dataset import Split
from ..model.edits import Clear, Fill, Remap, Round
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.facts import CaseFacts, DatasetFacts
from ..model.grid import Grid
from ..model.labels import BACKGROUND, folded_name
from ..model.plan import Plan, PlannedCase, PlannedFix
from ..model.volume import Source
from ..model.wording import did_you_mean, listed


def source_checksums(facts: DatasetFacts, source: Source) -> dict[str, str | None]:
    checksums: dict[str, str | None] = {file.path: file.checksum for case in facts.cases for file in case.files}
    others = (*facts.dataset.side_files, *(failed.path for case in facts.cases for failed in case.failed))
    for path in others:
        try:
            checksums[path] = file_checksum(file) if (file := source.file(path)) else None
        except (OSError, UnreadableError, ValueError):
            checksums[path] = None
    return checksums


def verify_plan(plan: Plan, facts: DatasetFacts, checksums: dict[str, str | None], name: str) -> None:
    if changed := [
        path for path in {**plan.source, **checksums} if plan.source.get(path, "") != checksums.get(path, "")
    ]:
        raise DatasetDoctorError(
            f"{name}: the source has changed since this plan was saved ({listed(changed, most=3)}). Save a new plan."
        )
    if fault := next(_faults(plan, facts), None):
        raise DatasetDoctorError(f"{name}: {fault}")


def _faults(plan: Plan, facts: DatasetFacts) -> Iterator[str]:
    keys = [entry.key for entry in plan.classes]
    names = [entry.name for entry in plan.output_classes]
    values = sorted({entry.value for entry in plan.classes} - {0})
    if values != list(range(1, len(values) + 1)):
        yield f"the class values must run from 1 without gaps, but are {listed(values, most=20)}."
    for what, words in (("key", keys), ("name", names), ("case id", [case.id for case in plan.cases])):
        yield from (f'the {what} "{word}" occurs twice.' for word, times in Counter(words).items() if times > 1)
    if any(not name.strip() or folded_name(name) == BACKGROUND for name in names):
        yield 'a class above 0 needs a name other than "background".'
    if any(entry.ignore and entry.value not in (0, len(values)) for entry in plan.classes):
        yield "the ignore label must keep the highest value."
    if plan.fill is not None and not isfinite(plan.fill):
        yield "fill must be a finite number."
    used = [segment.to for case in plan.cases for segment in case.segments] + list(plan.priority)
    used += [to for case in plan.cases for fix in case.fixes if isinstance(fix.edit, Remap) for _, to in fix.edit.remap]
    used += [key for case in plan.cases for key in case.undrawn]
    used += [key for region in plan.regions for key in (*region.classes, region.predicted_as)]
    for key in set(used) - {None, *keys}:
        yield f'"{key}" is not the key of a class.{did_you_mean(str(key), keys)}'
    if differing := {case.id for case in plan.cases} ^ facts.by_id.keys():
        odd = listed(sorted(differing), most=3)
        yield f'its cases are not those of the source ({odd}). To leave one out, set "include": false.'
    for case in plan.cases:
        yield from (f"case {case.id}: {fault}" for fault in _case_faults(case, facts.by_id[case.id]))


def _grids(fix: PlannedFix) -> dict[str, Grid]:
    return getattr(fix.edit, "grids", {})


def _case_faults(case: PlannedCase, facts: CaseFacts) -> Iterator[str]:
    if (tuple(case.images), tuple(case.labels)) != (facts.image_paths, facts.label_paths):
        yield "its files are not those of the source."
    for fix in case.fixes:
        if fix.apply and fix.edit is None:
            yield f"{fix.rule} has no fix that can be applied. {fix.summary}"
        files = facts.image_paths if isinstance(fix.edit, Fill) else facts.label_paths
        if isinstance(fix.edit, Fill | Clear | Round) and fix.edit.file not in files:
            yield f"{fix.rule} cannot be applied to {fix.edit.file}."
        if not all(
            len(grid.rows) == 12 and grid.usable and min(grid.shape) > 0 and grid.voxels <= limits.VOXELS
            for grid in _grids(fix).values()
        ):
            yield f"a grid of {fix.rule} is not usable."
    if not case.kept:
        return
    if case.labels and case.split is Split.UNLABELLED:
        yield 'it has a label, so its split cannot be "unlabelled".'
    unfit = [
        file for file in facts.files if not file.placed and not any(file.path in _grids(fix) for fix in case.applied)
    ]
    if (
        facts.failed
        or facts.ambiguous
        or facts.swapped
        or unfit
        or any(file.header.dimensions < 3 for file in facts.files)
    ):
        yield 'it cannot be written. Set "include": false.'
    stored = {segment.key for label, segment in facts.segments() if segment.count}
    if stored != {segment.key for segment in case.segments}:
        yield 'its segments are not those of its label. To drop one, set "to": null.'
