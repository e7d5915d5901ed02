"""The result of `second-opinion`."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..model.opinion import Agreement, CaseOpinion, Judgement
from ..model.review import Status
from ..model.wording import printable
from .as_csv import as_plain_cell
from .as_text import hanging, report_text, wrapped
from .report import Report

_CASES_SHOWN, _CLASSES_SHOWN = 10, 12
_COLUMNS = "case suspicion i j k class dice surface_mm message not_checked".split()


@dataclass(frozen=True, repr=False)
class OpinionReport(Report):
    """All that `check` finds, and the labels ranked by how likely they are wrong."""

    @property
    def opinion(self) -> tuple[CaseOpinion, ...]:
        """One for each labelled case, the worst first. Each has a `case`, `suspicion`, `voxel` and `classes`."""
        return self._judgement.cases

    def to_dict(self) -> dict[str, Any]:
        rows = [own.to_dict() for own in self.opinion]
        return {**super().to_dict(), "opinion_from": str(self._judgement.origin), "opinion": rows}

    def to_csv(self) -> str:
        """The ranking, with a row for each structure of each case."""
        table = io.StringIO()
        writer = csv.DictWriter(table, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        for row in (own.to_dict() for own in self.opinion):
            classes, voxel = row.pop("classes"), dict(zip("ijk", row.pop("voxel") or ()))
            for name, figures in classes.items() or [("", {})]:
                cells = {**row, **voxel, "class": name, **figures}
                writer.writerow({column: as_plain_cell(cell) for column, cell in cells.items()})
        return table.getvalue()

    def to_text(self, *, everything: bool = False) -> str:
        review = self._diagnosis.facts.dataset.review
        good = set(review.with_status(Status.GOOD) if review else ())
        lines = _lines(self._judgement, good, everything)
        return report_text(self._shown, self._verdict, lines, everything=everything)


def _lines(judgement: Judgement, good: set[str], everything: bool) -> Iterator[str]:
    yield hanging(f"Second opinion: {judgement.origin}")
    judged = [own for own in judgement.cases if not own.not_checked]
    if not judged:
        yield from (
            hanging(f"No label was judged. {reason}")
            for reason in dict.fromkeys(own.not_checked for own in judgement.cases)
        )
        return
    usual = sorted(judgement.usual.items(), key=lambda pair: pair[1].dice)
    shown = usual if everything else usual[:_CLASSES_SHOWN]
    width = max((len(printable(name)) for name, _ in shown), default=0)
    yield f"{'Median agreement' if len(judged) > 1 else 'Agreement'}, as Dice and surface distance (95th percentile):"
    yield from (f"  {printable(name):<{width}}  {_figures(own)}" for name, own in shown)
    yield from _more(len(usual) - len(shown), "classes that agree better")
    yield "Most suspicious first (0.5 or more is a clear outlier):"
    for own in judged if everything else judged[:_CASES_SHOWN]:
        case = f"{own.case} (marked good)" if own.case in good else own.case
        yield wrapped(f"{own.suspicion:.2f}  {case}  {own.message or 'Nothing is disputed.'}", "  ", " " * 8)
    yield from _more(0 if everything else len(judged) - _CASES_SHOWN, "cases")


def _figures(own: Agreement) -> str:
    return f"{own.dice:.3f}" + ("" if own.surface_mm is None else f"  {own.surface_mm:5.1f} mm")


def _more(count: int, what: str) -> Iterator[str]:
    if count > 0:
        yield f"  ... and {count:,} more {what}. --all shows them."
