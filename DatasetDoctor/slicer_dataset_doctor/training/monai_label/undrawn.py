"""What the app's loss has to leave out of each case."""

from collections.abc import Iterable
from typing import Any

from ...model.diagnosis import Diagnosis
from ...model.edits import Ignore
from ...model.finding import Finding
from .upload import id_on_server


def undrawn_by_id(findings: Iterable[Finding], diagnosis: Diagnosis) -> dict[str, dict[str, Any]]:
    """In the form that `child.undrawn` reads."""
    values = {entry.name: entry.stored for entry in diagnosis.expected.classes.classes}
    cases: dict[str, dict[str, Any]] = {}
    for finding in findings:
        if isinstance(edit := finding.edit, Ignore):
            for case in (diagnosis.facts.by_id[id] for id in finding.cases):
                own = cases.setdefault(id_on_server(case.entry), {"classes": [], "slices": []})
                own["classes"] += [values[name] for name in edit.classes]
                own["slices"] += edit.slices(case)
    return cases
