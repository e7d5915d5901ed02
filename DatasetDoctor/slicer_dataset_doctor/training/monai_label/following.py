"""Starts training on a server and follows it. The server says DONE even when the loss is NaN."""

import json
import math
import re
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...model.errors import DatasetDoctorError
from ...model.progress import Progress
from ...model.wording import duration
from ...reports.handoff_report import Training
from ...rules.train_check.observed import Observation
from ...tables.text import lookup
from ..child.app_files import NO_VALIDATION_SPLIT
from ..logs.reading import read_log
from .client import Client, NoAnswerError

_STEP = re.compile(r"Epoch: (\d+)/(\d+), Iter: (\d+)/(\d+) -- train_loss: (\S+)")
_LOG_LINES = 100_000
_LONGEST_REQUEST = 120_000  # the server puts it on a command line
_POLL_SECONDS = 0.5
_START_SECONDS = 120


def device_of(client: Client, model: str) -> str:
    """The one that the server trains on: a graphics card's name, or "CPU"."""
    offered = lookup(lookup(lookup(client.get("/info/").get("trainers"), model), "config"), "device")
    first = str(offered[0] if isinstance(offered, list) and offered else offered or "server's own device")
    return "CPU" if first == "cpu" else first


def train(
    client: Client, model: str, lists: dict[str, Any], run: Training, progress: Progress
) -> tuple[Training, list[Observation]]:
    """Returns `run` with its results."""
    name = time.strftime("run_%Y%m%d_%H%M%S_") + uuid.uuid4().hex[:4]  # a name used before would resume that run
    request = {
        "name": name,
        "max_epochs": run.epochs,
        "pretrained": run.resumed,
        "multi_gpu": False,
        "val_split": NO_VALIDATION_SPLIT,
        "dataset": "PersistentDataset" if run.epochs > 1 else "Dataset",
        "dataloader": "DataLoader",
        "tracking": "None",
        **lists,
    }
    if len(json.dumps(request)) > _LONGEST_REQUEST:
        raise DatasetDoctorError(
            f"{client.url}: the cases are there, but they are too many to list in a request. Start training there."
        )
    task = client.post(f"/train/{model}", request)
    try:
        task, lines = _follow(client, task, f"Training on the {run.device}", progress)
    except NoAnswerError as error:
        return run, [Observation("train-crashed", f"The server went away during training. {error}")]
    except BaseException:
        with suppress(DatasetDoctorError):
            client.send("DELETE", "/train/", {})
        raise
    log = _log_of(client, name) or "\n".join(lines)
    steps = _STEP.findall(log) or _STEP.findall("\n".join(lines))
    return _outcome(client, model, task.get("status"), steps, log, run)


def _follow(client: Client, task: dict[str, Any], stage: str, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    lines: dict[str, None] = {}  # the server shows only its last twenty
    done, total, started, pace = 0, 1, time.monotonic(), _Pace()
    while task.get("status") in ("SUBMITTED", "RUNNING"):
        if task["status"] == "SUBMITTED" and time.monotonic() - started > _START_SECONDS:
            raise DatasetDoctorError(f"{client.url}: it took the request, but did not start training.")
        progress(stage + pace.time_left(done, total) if done else "Starting to train", done, total)
        time.sleep(_POLL_SECONDS)
        tasks = client.get("/train/", list, all="true")
        task = next((other for other in tasks if other.get("id") == task.get("id")), {"status": "STOPPED"})
        lines.update(dict.fromkeys(task.get("details") or ()))
        for epoch, epochs, step, steps, loss in _STEP.findall("\n".join(task.get("details") or ())):
            done, total = (int(epoch) - 1) * int(steps) + int(step), int(epochs) * int(steps)
            if not math.isfinite(float(loss)) and task["status"] == "RUNNING":
                client.send("DELETE", "/train/", {})  # before it publishes the weights, if there is time
                return task, list(lines)
    return task, list(lines)


class _Pace:
    """Counts from the first step that was seen, since loading comes before it."""

    def __init__(self) -> None:
        self._first: tuple[int, float] | None = None
        self._last = (0, 0.0)

    def time_left(self, done: int, total: int) -> str:
        if done != self._last[0]:
            self._last = done, time.monotonic()
        self._first = self._first or self._last
        steps, seconds = self._last[0] - self._first[0], self._last[1] - self._first[1]
        return f": {duration(seconds / steps * (total - done))} left" if steps > 0 else ""


def _log_of(client: Client, name: str) -> str:
    """This run's part of the server's log, if the server shows it."""
    with suppress(DatasetDoctorError):
        log = client.send("GET", "/logs/", {"lines": _LOG_LINES, "html": "false"}) or b""
        return log.decode(errors="replace").partition(name)[2]
    return ""


def _outcome(
    client: Client, model: str, status: Any, steps: list[tuple[str, ...]], log: str, run: Training
) -> tuple[Training, list[Observation]]:
    if bad := next((step for step in steps if not math.isfinite(float(step[4]))), None):
        detail = f"The loss was {bad[4]} at step {bad[2]} of epoch {bad[0]}."
        if status == "DONE":
            detail += " The server reports success all the same: do not use its weights."
        return run, [Observation("train-not-finite", detail, kind="loss")]
    if status == "STOPPED":
        return run, [Observation("train-crashed", "Training was stopped on the server.")]
    if status != "DONE" or not steps:
        error = read_log(log).line or "Its log shows no training step and no error."
        return run, [Observation("train-step-failed", error, quoted=True)]
    stats = (client.get("/info/").get("train_stats") or {}).get(model) or {}
    dice = (stats.get("eval") or {}).get("best_metric")
    dice = dice if dice is not None and dice >= 0 else None
    return replace(run, finished=True, loss=float(steps[-1][4]), validation_dice=dice), []
