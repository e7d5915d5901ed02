"""What the contact sheet and the table say about each case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isfinite, isnan

from ...model.dataset import Split
from ...model.diagnosis import Diagnosis
from ...model.facts import CaseFacts
from ...model.finding import Severity
from ...model.wording import counted, listed
from ..structures import volumes_in
from .measures import Topic
from .numbers import rounded

NOUNS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_TIMES = " \N{MULTIPLICATION SIGN} "


@dataclass(frozen=True)
class CaseRow:
    id: str
    number: int  # its place in the dataset
    suspicion: float | None
    worst: Severity | None
    findings: str
    rank: int  # sorts the worst first
    remark: str
    size: str
    voxels: int
    spacing: str
    voxel_volume: float
    classes: tuple[str, ...]  # those that it holds
    volumes: tuple[tuple[str, bool], ...]  # for each class: the text, and whether it stands out


def case_rows(diagnosis: Diagnosis, volumes: Topic, suspicion: Mapping[str, float]) -> list[CaseRow]:
    """The worst first: by suspicion where there is any, and then by findings."""
    rows = _rows(diagnosis, volumes, {id: own for id, own in suspicion.items() if isfinite(own)})
    return sorted(rows, key=lambda row: (row.suspicion is None, -(row.suspicion or 0), row.rank))


def _rows(diagnosis: Diagnosis, volumes: Topic, suspicion: Mapping[str, float]) -> Iterator[CaseRow]:
    tallies = diagnosis.severities_by_case()
    columns = [(measure.name, set(measure.outliers)) for measure in volumes.measures]
    for number, case in enumerate(diagnosis.facts.cases):
        tally, grid = tallies[case.id], case.grid
        order = grid.ras_order() if grid else ()
        absent = "\N{EN DASH}" if case.label_maps else ""
        own = volumes_in(case, diagnosis.expected.classes)
        yield CaseRow(
            id=case.id,
            number=number,
            suspicion=suspicion.get(case.id),
            worst=next((severity for severity in Severity if tally[severity]), None),
            findings=listed(counted(tally[severity], noun) for severity, noun in NOUNS.items() if tally[severity]),
            rank=-sum(min(tally[severity], 999) * 1000**n for n, severity in enumerate(reversed(Severity))),
            remark=_remark(case),
            size=_TIMES.join(str(grid.shape[axis]) for axis in order) if grid else "",
            voxels=grid.voxels if grid else 0,
            spacing=_TIMES.join(rounded(grid.spacing[axis]) for axis in order) if grid else "",
            voxel_volume=float(f"{grid.voxel_volume:.4g}") if grid else 0,
            classes=tuple(own),
            volumes=tuple((_volume(own.get(name), absent), case.id in far) for name, far in columns),
        )


def _volume(millilitres: float | None, absent: str) -> str:
    return absent if millilitres is None else "present" if isnan(millilitres) else rounded(millilitres)


def _remark(case: CaseFacts) -> str:
    remarks = {
        "test": case.split is Split.TEST,
        "no image": not case.image_paths,
        "no label": not case.label_paths,
        "file not read": bool(case.failed),
    }
    if case.has_rival_labels and case.label_maps:
        remarks[f"showing {case.label_maps[0].path}, one of {len(case.label_paths):,} rival labels"] = True
    return ", ".join(remark for remark, applies in remarks.items() if applies)
