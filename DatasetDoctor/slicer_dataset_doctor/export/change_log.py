"""The record of what was done to each case, from which predictions can be mapped back."""

from typing import Any

import msgspec

from ..formats.streams import CHECKSUM
from ..model.dataset import Dataset
from ..model.diagnosis import Accepted, Diagnosis
from ..model.edits import Fill, Flatten, Relocate, SetGrid
from ..model.facts import CaseFacts
from ..model.finding import Grade
from ..model.grid import Grid
from ..model.header import Header
from ..model.plan import Plan, PlannedCase, PlannedClass, PlannedFix
from ..model.review import CORRECTED, CaseDecision, Decisions, Status
from ..model.version import VERSION
from ..repair.earlier import absent_key
from .case_writer import WrittenCase

CHANGE_LOG_VERSION = 1


class Geometry(msgspec.Struct, omit_defaults=True):
    """Of one of the source's files."""

    placed: Grid  # where it was taken to lie
    stated: Grid | None = None  # by its header, if that plainly says something else


def believable_grid(header: Header) -> Grid | None:
    return header.grid if header.grid.usable and header.qform is None else None


def change_log(plan: Plan, source: Diagnosis, written: dict[str, WrittenCase], accepted: Accepted) -> dict[str, Any]:
    facts, review = source.facts.by_id, source.facts.dataset.review
    values, names = plan.values, {entry.key: entry.name for entry in plan.classes}
    return {
        "version": CHANGE_LOG_VERSION,
        "datasetdoctor": VERSION,
        "classes": [_class(entry) for entry in plan.classes],
        "priority": [names[key] for key in plan.priority],
        **_nested(plan),
        "assumptions": [own.to_dict() for own in source.assumptions],
        "passed_over": [files.to_dict() for files in source.facts.dataset.passed_over],
        "dataset_fixes": [_fix(fix) for fix in plan.dataset_fixes],
        "cases": [_case(case, plan, values, facts[case.id], written[case.id]) for case in plan.kept],
        "left_out": [
            {"id": case.id, "files": case.images + case.labels, "reasons": [_fix(fix) for fix in case.blocking]}
            for case in plan.left_out
        ]
        + (_excluded(review) if review else []),
        **_dicom_series(plan, source.facts.dataset),
        "review": review and review.to_dict(accepted),
        "checksum": CHECKSUM,
        "source": {path: own for path, own in plan.source.items() if not path.endswith(CORRECTED)},
    }


def _nested(plan: Plan) -> dict[str, Any]:
    """The values within each outer class, where the source's own overlaps became regions."""
    values, regions = plan.values, [own for own in plan.regions if len(own.classes) > 1]
    made = any(isinstance(fix.edit, Flatten) for case in plan.kept for fix in case.applied)
    nested = {str(values[own.predicted_as]): [values[key] for key in own.classes] for own in regions if made}
    return {"nested": nested} if nested else {}


def _dicom_series(plan: Plan, dataset: Dataset) -> dict[str, Any]:
    """The files behind each path that stands for a series."""
    series, paths = {} if dataset.hidden else dataset.dicom.series, (own for case in plan.cases for own in case.images)
    found = {path: [own.path for own in series[path]] for path in paths if path in series}
    return {"dicom_series": found} if found else {}


def _excluded(review: Decisions) -> list[dict[str, Any]]:
    def entry(id: str, case: CaseDecision) -> dict[str, Any]:
        why = " ".join(note.text for note in case.notes)
        reason = PlannedFix(str(Status.EXCLUDED), why, Grade.MANUAL, "Excluded in the review.", apply=False)
        return {"id": id, "files": list(case.files), "reasons": [_fix(reason)]}

    return [entry(id, review.cases[id]) for id in review.with_status(Status.EXCLUDED)]


def _class(entry: PlannedClass) -> dict[str, Any]:
    renamed = {"key": entry.key} if entry.key not in (entry.name, absent_key(entry.name)) else {}
    return {
        "name": entry.name,
        "old": entry.source_value,
        "new": entry.value,
        **renamed,
        **({"ignore": True} if entry.ignore else {}),
    }


def _fix(fix: PlannedFix) -> dict[str, Any]:
    return {
        "rule": fix.rule,
        "file": fix.file,
        "problem": fix.problem,
        "grade": fix.grade,
        "summary": fix.done or fix.summary,
        "voxels": fix.voxels or 0,
    }


def _case(
    case: PlannedCase, plan: Plan, values: dict[str | None, int], facts: CaseFacts, written: WrittenCase
) -> dict[str, Any]:
    classes = case.classes
    return {
        "id": case.id,
        **({"source": facts.entry.source} if facts.entry.source else {}),
        "files": written.files,
        "fixes": [_fix(fix) for fix in case.applied],
        "values": [
            {
                "file": s.file,
                "layer": s.layer,
                "name": s.name,
                "old": s.value,
                "new": values.get(classes[s.key], 0),
                "voxels": s.voxels,
            }
            for s in case.segments
        ],
        "masks": bool(facts.entry.mask_names),
        "geometry": _geometry(case, facts),
        "voxels_written": {str(value): count for value, count in written.voxels.items()},
        "filled": [
            {
                "file": image.path,
                "channel": number,
                "voxels": channel.non_finite,
                **dict(zip(("nan_and_minus_inf", "plus_inf"), channel.fill_values(plan.fill))),
            }
            for image in facts.images
            if any(fix.edit == Fill(image.path) for fix in case.applied)
            for number, channel in enumerate(image.channels)
            if channel.non_finite
        ],
    }


def _geometry(case: PlannedCase, facts: CaseFacts) -> dict[str, Geometry]:
    """That of the first image, and of each label that has another."""
    edits = [fix.edit for fix in case.applied]
    replaced = {
        path: grid
        for kind in (SetGrid, Relocate)
        for own in edits
        if isinstance(own, kind)
        for path, grid in own.grids.items()
    }
    found: dict[str, Geometry] = {}
    for file in (*facts.images[:1], *facts.labels):
        placed, stated = Grid(file.grid.shape, replaced.get(file.path, file.grid).rows), believable_grid(file.header)
        own = Geometry(placed, None if stated == placed else stated)
        if not (found or placed.usable):
            break
        # Slicer stores one voxel for a segmentation without any.
        if not found or (placed.usable and placed.voxels > 1 and own != found[facts.images[0].path]):
            found[file.path] = own
    return found
