"""The result of `review`: every case, with its findings and what was decided."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..model.finding import Severity
from ..model.result import Result
from ..model.review import CaseDecision, Status
from ..model.wording import counted, listed, printable
from .as_csv import as_plain_cell
from .as_json import SCHEMA, finding_object
from .as_text import hanging, paragraphs, wrapped
from .report import Report

_SHOWN = 50
_COLUMNS = "case status errors warnings accepted corrected who when notes".split()


@dataclass(frozen=True, repr=False)
class ReviewList(Result):
    """What `review` lists."""

    report: Report  # the check, with the review
    _ids: tuple[str, ...]

    def __post_init__(self) -> None:
        vars(self).update(key_file=self.report.key_file, _format=self.report._format)

    @property
    def ok(self) -> bool:
        """Always, since it judges nothing: `check` does."""
        return True

    @property
    def cases(self) -> list[dict[str, Any]]:
        """As in the JSON."""
        shown = self.report._shown
        review, counts = shown.facts.dataset.review, shown.severities_by_case()
        decisions, accepted = (
            review.cases if review else {},
            Counter(id for own, _ in shown.accepted for id in own.cases),
        )
        return [
            {"id": id, **decisions.get(id, CaseDecision()).to_dict()}
            | {"errors": counts[id][Severity.ERROR], "warnings": counts[id][Severity.WARNING], "accepted": accepted[id]}
            for id in self._ids
        ]

    def to_dict(self) -> dict[str, Any]:
        review = self.report._shown.facts.dataset.review
        return {
            "schema": SCHEMA,
            "review": review and review.name,
            "cases": self.cases,
            "findings": list(map(finding_object, self.report.findings)),
            "accepted": review.to_dict(self.report._accepted)["accepted"] if review else [],
        }

    def to_csv(self) -> str:
        table = io.StringIO()
        writer = csv.DictWriter(table, _COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for case in self.cases:
            row = case | {"case": case["id"], "notes": _notes(case)}
            row["corrected"] = " | ".join(own["file"] for own in case["corrected"])
            writer.writerow({column: as_plain_cell(cell) for column, cell in row.items()})
        return table.getvalue()

    def to_text(self, *, everything: bool = False) -> str:
        cases, line = self.cases, self.report._shown.review_line(everything=everything)
        counts = Counter(case["status"] for case in cases)
        tally = listed(f"{counts[own]:,} {own.replace('-', ' ')}" for own in Status if counts[own])
        closing = [f"{counted(len(cases), 'case')}: {tally}.", f"Review: {line or 'nothing has been decided yet.'}"]
        return paragraphs(_table(cases, everything), self._findings(everything), map(hanging, closing))

    def _findings(self, everything: bool) -> Iterator[str]:
        standing = [(own, own.message) for own in self.report.findings]
        accepted = [
            (own, " ".join(filter(None, (note.text, note.who, note.when[:10])))) for own, note in self.report._accepted
        ]
        for title, rows in (("Findings, with the id for --accept:", standing), ("Accepted:", accepted)):
            if rows:
                yield title
            for own, text in rows[: None if everything else _SHOWN]:
                yield wrapped(
                    f"{own.id}  {own.severity}  {own.rule}  {listed(own.cases, most=3)}  {text}", "  ", " " * 12
                )
            if not everything and len(rows) > _SHOWN:
                yield f"  ... and {len(rows) - _SHOWN:,} more. --all shows them."


def _notes(case: dict[str, Any]) -> str:
    return " | ".join(own["text"] for own in case["notes"])


def _table(cases: list[dict[str, Any]], everything: bool) -> Iterator[str]:
    def remarks(case: dict[str, Any]) -> list[str]:
        found = [counted(case[f"{kind}s"], kind) for kind in ("error", "warning") if case[f"{kind}s"]]
        signature = " ".join(filter(None, (case["who"], (case["when"] or "")[:10])))
        return list(filter(None, (*found, "corrected" * bool(case["corrected"]), signature, _notes(case))))

    shown = cases if everything or len(cases) <= _SHOWN else list(filter(remarks, cases))[:_SHOWN]
    width = min(40, max((len(case["id"]) for case in shown), default=0))
    for case in shown:
        yield printable(f"{case['id']:<{width}}  {case['status']:<10}  {'; '.join(remarks(case))}".rstrip())
    if len(shown) < len(cases):
        yield f"... and {len(cases) - len(shown):,} more. --all shows them."
