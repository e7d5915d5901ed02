"""The other opinion from networks. Their predictions do not depend on the label, so an edit needs no torch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..model.grid import Point
from ..model.message import setting
from ..model.volume import Source
from ..model.wording import counted, listed, sized
from ..training.child.opinion_job import IGNORED
from .judging import Docket
from .pairing import Pairer, Pairing, UnjudgedError
from .samples import coarse_grid, coarse_label, scan_key
from .store import Manifest, read_prediction
from .subjects import Subject, Subjects, digest

_LEAST_CHANCE = 0.003  # the networks are too small to be surer than that
_TOSS_UP = 1.2  # log odds up to which either class would do


@dataclass(frozen=True)
class Networks:
    store: Path
    manifest: Manifest
    folds: dict[str, int]  # by the key of each scan that has a prediction
    unjudged: dict[str, str]  # by the key of each other scan, the reason
    fresh: bool  # trained in this run
    remark: str | None = None

    def docket(self, subjects: Subjects, real_ids: Mapping[str, str]) -> Docket:
        numbers = {own.identity: number for number, own in enumerate(subjects.structures, start=1)}
        outputs = (0, *(numbers.get(identity, 0) for identity in self.manifest.classes))
        pairers: dict[str, Pairer] = {}
        folds, unjudged = {}, {}
        for own in subjects.cases:
            if (scan := scan_key(own)) in self.folds:
                pairers[own.id], folds[own.id] = (
                    _Pairer(own, self.store, self.manifest.spacing, outputs),
                    self.folds[scan],
                )
            else:
                unjudged[own.id] = self.unjudged.get(scan, "Its scan is new or has changed. Ask for the opinion again.")
        return Docket(self._origin, subjects, pairers, unjudged, folds)

    @property
    def _origin(self) -> str:
        own = self.manifest
        steps, voxels = (
            listed(f"{steps:,}" for steps in dict.fromkeys(own.steps)),
            sized(round(x, 1) for x in own.spacing),
        )
        text = f"{counted(len(own.steps), 'network')}, trained on the {own.device} for {steps} steps at {voxels} mm."
        if not self.fresh:
            text += (
                f" They are from an earlier run of {own.minutes:g} min; more " + setting("minutes") + " train new ones."
            )
        return text + f" The GPU was not used. {self.remark}" if self.remark else text


@dataclass(frozen=True)
class _Pairer:
    subject: Subject
    store: Path
    spacing: Point
    outputs: tuple[int, ...]  # the structure's number for each

    @property
    def key(self) -> str:
        return digest(scan_key(self.subject), self.subject.label_key, self.outputs)

    def pair(self, source: Source) -> Pairing:
        case = self.subject.edited(source)
        grid = coarse_grid(case.grid, self.spacing)
        prediction = read_prediction(self.store, scan_key(self.subject))
        if prediction is None or prediction[0].shape[1:] != grid.shape[::-1]:
            raise UnjudgedError("Its stored prediction is gone. Ask for the opinion again.")
        rivals, drawn = np.array(self.outputs, np.int16)[prediction[0]], coarse_label(case, self.subject, grid)
        other = np.where(drawn == IGNORED, 0, rivals[0]).astype(np.int16)
        drawn = np.maximum(drawn, 0)
        differs, conviction = drawn != other, np.zeros(drawn.shape, np.float32)
        chances = prediction[1][:, differs].astype(np.float32)
        # A class that is not among the rivals has no more than they leave.
        left = np.minimum(chances[-1], (1 - chances.sum(axis=0)).clip(0))
        of_drawn = np.maximum((chances * (rivals[:, differs] == drawn[differs])).sum(axis=0), left)
        conviction[differs] = (np.log((chances[0] + _LEAST_CHANCE) / (of_drawn + _LEAST_CHANCE)) - _TOSS_UP).clip(0)
        return Pairing(grid, [drawn], [other], conviction)
