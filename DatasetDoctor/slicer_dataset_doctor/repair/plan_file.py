"""A plan as a file. There, a fix holds its edit's `action` and fields among its own keys."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ..model.edits import Edit, edit_kinds
from ..model.plan import PLAN_VERSION, Plan, PlannedFix
from ..tables.stored import from_stored, plain, write_json
from ..tables.text import read_json

_ALWAYS_THERE: dict[str, Any] = {"action": None, "grids": {}, "remap": [], "erase": None}
# Version 1 had one action, "relabel", for all of these.
_ACTIONS_SINCE_2 = {
    "label-gaps": "renumber",
    "label-not-finite": "clear",
    "label-not-integer": "round",
    "segments-overlap": "flatten",
}


def save_plan(plan: Plan, path: Path) -> None:
    document = plain(plan) | {"version": PLAN_VERSION}
    fixes = [*plan.dataset_fixes, *(fix for case in plan.cases for fix in case.fixes)]
    for fix, entry in zip(fixes, _fix_entries(document), strict=True):
        edit, _ = entry.pop("edit") or {}, entry.pop("done")
        entry.update(_ALWAYS_THERE | edit | {"action": fix.edit and fix.edit.action, "file": fix.file})
    write_json(path, document)


def load_plan(path: Path) -> Plan:
    document = read_json(path).value
    fields = {name for kind in edit_kinds() for name in kind.__annotations__} - set(PlannedFix.__struct_fields__)
    with suppress(LookupError, TypeError, AttributeError):  # `from_stored` then says what is wrong with its form
        for entry in _fix_entries(document):
            edit = {key: entry.pop(key) for key in {"action", *fields} & entry.keys()} | {"file": entry.get("file")}
            if document["version"] == 1 and edit.get("action") == "relabel":
                edit["action"] = _ACTIONS_SINCE_2.get(entry["rule"], "relabel")
            entry["edit"] = edit if edit.get("action") else None
    return from_stored(document, Plan, PLAN_VERSION, path, _edit_from)


def _fix_entries(document: Any) -> list[dict[str, Any]]:
    return [*document.get("dataset_fixes", ()), *(fix for case in document["cases"] for fix in case.get("fixes", ()))]


def _edit_from(_: type, fields: dict[str, Any]) -> Edit:
    kinds = {kind.action: kind for kind in edit_kinds()}
    if fields["action"] not in kinds:
        raise ValueError(f'There is no action "{fields["action"]}"')
    return msgspec.convert(fields, kinds[fields["action"]], strict=False)
