"""What the parent asks for a second opinion, and the files that they exchange. Both sides use this."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

JOB_FILE = "job.json"
IGNORED = -1  # in a label: nobody looked at this voxel
STRIDE = 8  # the network needs each size to be a multiple of it
RIVALS = 3  # a prediction keeps this many of the likeliest classes at each voxel


@dataclass(frozen=True)
class Recipe:
    """How the networks are built and trained."""

    channels: int
    classes: int  # with the background
    filters: list[int]
    patch: list[int]  # along k, j, i
    seed: int
    most_steps: int


@dataclass(frozen=True)
class OpinionJob:
    recipe: Recipe
    folds: list[list[str]]  # the scans that each network judges; it learns from all others
    store: str  # the folder of the networks and predictions
    threads: int
    deadline: float | None  # by `time.time`; without one, the networks are there already

    def save(self, path: Path) -> None:
        """It appears whole, since the child is waiting for it."""
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(self)), encoding="ascii")
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> OpinionJob:
        job = json.loads(path.read_text(encoding="ascii"))
        return cls(**{**job, "recipe": Recipe(**job["recipe"])})


def sample_file(folder: Path, scan: str, part: str) -> Path:
    """`part` is "image" [channel, k, j, i], "label" [k, j, i], "spots" (some voxels of each class) or "undrawn"."""
    return folder / f"{scan}.{part}.npy"


def network_file(store: Path, fold: int) -> Path:
    return store / f"network_{fold}.npz"


def prediction_file(store: Path, scan: str) -> Path:
    """It has the arrays "classes" and "chances", each [rival, k, j, i]."""
    return store / f"{scan}.npz"
