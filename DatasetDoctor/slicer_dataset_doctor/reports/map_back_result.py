"""The result of mapping predictions back."""

import csv
import io
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..model.mapped import MappedCase, Remark
from ..model.options import ReportFormat
from ..model.result import Result
from ..model.wording import counted, listed, printable
from .as_csv import as_plain_cell
from .as_json import SCHEMA


@dataclass(frozen=True, repr=False)
class MapBackResult(Result):
    """What `map_back` wrote."""

    out: Path
    cases: tuple[MappedCase, ...]
    remarks: tuple[Remark, ...]
    without_prediction: tuple[str, ...]
    key_file: Path | None = field(default=None, compare=False)
    _format: ReportFormat = field(default=ReportFormat.TEXT, compare=False)

    @property
    def ok(self) -> bool:
        """Always, since one bad prediction stops the run."""
        return True

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "out": str(self.out),
            "cases": [
                {**asdict(case), "files": list(case.files), "structures": list(map(asdict, case.structures))}
                for case in self.cases
            ],
            "not_undone": [_remark(own) for own in self.remarks if own.lost],
            "notes": [_remark(own) for own in self.remarks if not own.lost],
            "without_prediction": list(self.without_prediction),
        }

    def to_csv(self) -> str:
        table = io.StringIO()
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(["case", "prediction", "structure", "file", "layer", "value", "voxels", "remarks"])
        for case in self.cases:
            remarks = " ".join(own.message for own in self.remarks if not own.cases or case.id in own.cases)
            for own in case.structures:
                writer.writerow(map(as_plain_cell, (case.id, case.prediction, *asdict(own).values(), remarks)))
        return table.getvalue()

    def to_text(self, *, everything: bool = False) -> str:
        def named(ids: tuple[str, ...]) -> str:
            return listed(ids, most=len(ids) if everything else 6)

        first = self.cases[0]
        lines = [f"Mapped {counted(len(self.cases), 'prediction')} back into {self.out}."]
        lines.append(f"  {first.prediction} became {listed(first.files, most=3)}.")
        if self.without_prediction:
            lines.append(f"  No prediction for {named(self.without_prediction)}.")
        for heading, lost in (("Cannot be undone:", True), ("Note:", False)):
            remarks = [own for own in self.remarks if own.lost is lost]
            lines += ["", heading] * bool(remarks)
            lines += [f"  {named(own.cases)}{': ' * bool(own.cases)}{own.message}" for own in remarks]
        return "".join(f"{printable(line)}\n" for line in lines)


def _remark(remark: Remark) -> dict[str, Any]:
    return {"about": remark.about, "message": str(remark.message), "cases": list(remark.cases)}
