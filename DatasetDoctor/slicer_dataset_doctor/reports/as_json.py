"""The JSON form of a report. Keys may be added; none is ever removed or changed."""

from typing import Any

from ..analysis.sources import summarise_sources
from ..analysis.undrawn import undrawn_classes
from ..model.diagnosis import Diagnosis
from ..model.finding import Finding, Severity
from .sources import source_objects

SCHEMA = 1


def report_object(diagnosis: Diagnosis) -> dict[str, Any]:
    dataset, expected, findings = diagnosis.facts.dataset, diagnosis.expected, diagnosis.findings
    sources = summarise_sources(diagnosis.facts, expected.classes)
    undrawn = undrawn_classes(diagnosis.facts, expected.classes)
    return {
        "schema": SCHEMA,
        "layout": dataset.layout,
        "modality": expected.modality and expected.modality.value,
        "classes_from": str(expected.classes.source),
        "classes": [{"name": c.name, "value": c.stored, "cleaned_value": c.value} for c in expected.classes.classes],
        "summary": {severity.value: sum(f.severity is severity for f in findings) for severity in Severity},
        "cases": [
            {"id": case.id, "images": list(case.images), "labels": list(case.labels)}
            | ({"undrawn": list(undrawn.get(case.id, ()))} if undrawn else {})
            | ({"source": case.source} if case.source else {})
            for case in dataset.cases
        ],
        **({"sources": source_objects(sources)} if sources else {}),
        "assumptions": [own.to_dict() for own in diagnosis.assumptions],
        "passed_over": [files.to_dict() for files in dataset.passed_over],
        "findings": [finding_object(finding) for finding in findings],
        "review": dataset.review and dataset.review.to_dict(diagnosis.accepted),
        "not_checked": [{"rule": skipped.rule, "reason": str(skipped.reason)} for skipped in diagnosis.not_checked],
    }


def finding_object(finding: Finding) -> dict[str, Any]:
    fix = finding.fix
    return {
        "id": finding.id,
        "rule": finding.rule,
        "kind": finding.kind,
        "severity": str(finding.severity),
        "cases": list(finding.cases),
        "file": finding.file,
        "count": finding.count,
        "voxel": list(finding.voxel) if finding.voxel else None,
        "ras": [round(x, 4) + 0.0 for x in finding.ras] if finding.ras else None,
        "message": str(finding.message),
        "same": [list(pair) for pair in finding.same],
        "consequence": finding.consequence,
        "fix": {"grade": str(fix.grade), "summary": str(fix.summary), "voxels": fix.voxels} if fix else None,
    }
