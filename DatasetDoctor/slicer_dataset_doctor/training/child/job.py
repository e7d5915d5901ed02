"""What the parent asks of a training check. Both sides use these classes."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Item:
    """One sample's source: a case, or in a CAPS folder one region of a case."""

    number: int
    entry: dict[str, str | list[str]]  # as a datalist would give it


@dataclass(frozen=True)
class Pipeline:
    kind: str  # plain, regions, monailabel, deepedit, auto3dseg or nnunet
    values: list[int]  # the label value of each output, the background first
    patch: list[int] | None
    spacing: list[float] | None
    window: list[float] | None
    batch_size: int
    workers: int


@dataclass(frozen=True)
class Job:
    pipeline: Pipeline
    items: list[Item]  # the riskiest first
    device: str
    find_batch_size: bool
    shapes: dict[str, list[int]]  # of the items that an earlier child prepared, by number

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)), encoding="ascii")

    @classmethod
    def load(cls, path: Path) -> Job:
        job = json.loads(path.read_text(encoding="ascii"))
        return cls(**{**job, "pipeline": Pipeline(**job["pipeline"]), "items": [Item(**i) for i in job["items"]]})
