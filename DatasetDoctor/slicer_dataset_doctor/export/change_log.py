"""The record of what was done to each case, from which predictions can be mapped back."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..formats.streams import CHECKSUM
from ..model.errors import DatasetDoctorError
from ..model.facts import CaseFacts
from ..model.plan import Plan, PlannedCase, PlannedFix
from ..model.version import VERSION
from ..repair.voxels import fill_values
from ..tables.text import read_json
from .case_writer import WrittenCase

CHANGE_LOG = "changes.json"
CHANGE_LOG_VERSION = 1


def change_log(plan: Plan, facts: dict[str, CaseFacts], written: dict[str, WrittenCase]) -> dict[str, Any]:
    names = {entry.key: entry.name for entry in plan.classes}
    return {
        "version": CHANGE_LOG_VERSION,
        "datasetdoctor": VERSION,
        "classes": [{"name": entry.name, "old": entry.source_value, "new": entry.value} for entry in plan.classes],
        "priority": [names[key] for key in plan.priority],
        "dataset_fixes": [_fix(fix) for fix in plan.dataset_fixes],
        "cases": [_case(case, plan, facts[case.id], written[case.id]) for case in plan.cases if case.kept],
        "left_out": [
            {
                "id": case.id,
                "files": case.images + case.labels,
                "reasons": [_fix(fix) for fix in case.blocking],
            }
            for case in plan.cases
            if not case.kept
        ],
        "checksum": CHECKSUM,
        "source": plan.source,
    }


def ids_by_checksum(log: Path) -> dict[str, str]:
    """The id of each case in an earlier log, by the checksum of its first image in the source."""
    try:
        document = read_json(log).value
        return {document["source"][case["files"][0]["sources"][0]]: str(case["id"]) for case in document["cases"]}
    except (DatasetDoctorError, LookupError, TypeError):  # the ids alone then have to do
        return {}


def _fix(fix: PlannedFix) -> dict[str, Any]:
    return {
        "rule": fix.rule,
        "file": fix.file,
        "problem": fix.problem,
        "grade": fix.grade,
        "summary": fix.summary,
        "voxels": fix.voxels or 0,
    }


def _case(case: PlannedCase, plan: Plan, facts: CaseFacts, written: WrittenCase) -> dict[str, Any]:
    values = plan.values
    return {
        "id": case.id,
        "files": written.files,
        "fixes": [_fix(fix) for fix in case.applied],
        "values": [
            {
                "file": s.file,
                "layer": s.layer,
                "name": s.name,
                "old": s.value,
                "new": values[case.class_of(s)],
                "voxels": s.voxels,
            }
            for s in case.segments
        ],
        "voxels_written": {str(value): count for value, count in written.voxels.items()},
        "filled": [
            {
                "file": image.path,
                "channel": number,
                "voxels": channel.non_finite,
                **dict(zip(("nan_and_minus_inf", "plus_inf"), fill_values(channel, plan.fill))),
            }
            for image in facts.images
            for number, channel in enumerate(image.channels)
            if channel.non_finite
        ],
    }
