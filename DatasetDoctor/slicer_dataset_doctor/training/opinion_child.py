"""Starts and follows the child that trains a second opinion's networks."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.progress import Progress
from ..processes.child import Child
from .child.events import EVENTS_FOLDER
from .child.opinion_job import JOB_FILE, OpinionJob
from .interpreter import choose_interpreter, environment_for, lacks
from .process import start_child
from .trial.supervising import Event, _new_events


class Computer(NamedTuple):
    device: str  # cpu, cuda or mps
    name: str
    remark: str | None  # why a GPU that seems to be there is not used
    threads: int


@contextmanager
def started_child(python: str | None, device: str, progress: Progress) -> Iterator[OpinionChild]:
    python = choose_interpreter(python, "monai")
    with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as name:
        environment = {**environment_for(python), EVENTS_FOLDER: name}
        child = start_child(python, "opinion", [device, name], Path(name, "child.log"), environment)
        try:
            yield OpinionChild(child, python, device, progress)
        finally:
            child.stop()


class OpinionChild:
    def __init__(self, child: Child, python: str, device: str, progress: Progress) -> None:
        self._child, self._progress = child, progress
        self.folder = child.log.parent  # for the samples
        self._events: list[Event] = []
        self._read: dict[Path, int] = {}
        told = self._wait_for({"ready", "lacks", "no-device"}, lambda: ("Starting MONAI", 0, 1))
        if told and told["event"] == "no-device":
            raise DatasetDoctorError(setting("device", device) + f": {told['error']} The data is not at fault.")
        if not told or told["event"] == "lacks":
            reason = told["error"] if told else f"it {child.how_it_ended()} before MONAI was ready. {child.last_line()}"
            raise lacks(python, reason.strip(), "torch and monai")
        self.computer = Computer(*(told[name] for name in Computer._fields))

    def run(self, job: OpinionJob) -> list[int]:
        """Returns the steps that each network was trained for."""
        job.save(self.folder / JOB_FILE)
        told = self._wait_for({"finished", "aborted"}, lambda: self._stage(job))
        if told is None or told["event"] == "aborted":
            cause = told["error"] if told else f"Their process {self._child.how_it_ended()}, perhaps for lack of memory"
            cure = " Fewer " + setting("minutes") + " need less." if told is None or told["out_of_memory"] else ""
            raise DatasetDoctorError(f"The networks failed on the {self.computer.name}. {cause.rstrip('.')}." + cure)
        trained = {own["fold"]: own["steps"] for own in self._events if own["event"] == "trained"}
        return [trained[fold] for fold in sorted(trained)]

    def _wait_for(self, events: set[str], stage: Callable[[], tuple[str, int, int]]) -> Event | None:
        while True:
            ended = self._child.status is not None
            self._events += _new_events(self.folder, self._read)
            told = next((own for own in self._events if own["event"] in events), None)
            if told or ended:
                return told
            self._progress(*stage())
            self._child.pause()

    def _stage(self, job: OpinionJob) -> tuple[str, int, int]:
        percents = {own["fold"]: own["percent"] for own in self._events if "percent" in own}
        if job.deadline and (percent := sum(percents.values()) // len(job.folds)) < 100:
            return "Training (percent)", percent, 100
        return "Predicting", sum(own["event"] == "predicted" for own in self._events), sum(map(len, job.folds))
