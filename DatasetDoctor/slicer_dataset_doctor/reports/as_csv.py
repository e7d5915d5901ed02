"""Findings as a table for a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from ..model.assumption import Assumption
from ..model.finding import Finding, NotChecked

_COLUMNS = "id severity rule cases file count i j k r a s message fix_grade fix".split()


def findings_table(
    findings: Sequence[Finding], not_checked: Sequence[NotChecked], assumptions: Sequence[Assumption] = ()
) -> str:
    table = io.StringIO()
    writer = csv.DictWriter(table, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for finding in findings:
        row = {
            "id": finding.id,
            "severity": str(finding.severity),
            "rule": finding.rule,
            "cases": " ".join(finding.cases),
            "file": finding.file,
            "count": finding.count,
            **dict(zip("ijk", finding.voxel or ())),
            **dict(zip("ras", (round(x, 2) + 0.0 for x in finding.ras or ()))),
            "message": finding.message,
            **({"fix_grade": str(finding.fix.grade), "fix": finding.fix.summary} if finding.fix else {}),
        }
        writer.writerow({column: as_plain_cell(cell) for column, cell in row.items()})
    for skipped in not_checked:
        writer.writerow({"severity": "not checked", "rule": skipped.rule, "message": skipped.reason})
    writer.writerows({"severity": "assumed", "message": as_plain_cell(str(own))} for own in assumptions)
    return table.getvalue()


def as_plain_cell(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    like_a_formula = isinstance(cell, str) and (cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in tuple("\t\r"))
    return f"'{cell}" if like_a_formula else cell
