"""Starts training on a server and follows it. The server says DONE even when the loss is NaN."""

import json
import math
import re
import time
import uuid
from contextlib import suppress
from typing import Any

from ...model.errors import DatasetDoctorError
from ...model.progress import Progress
from ...reports.handoff_report import Training
from ...rules.train_check.observed import Observation
from ..logs.reading import read_log
from .client import Client, NoAnswerError

_STEP = re.compile(r"Epoch: (\d+)/(\d+), Iter: (\d+)/(\d+) -- train_loss: (\S+)")
_LOG_LINES = 100_000
_LONGEST_REQUEST = 120_000  # the server puts it on a command line
_POLL_SECONDS = 0.5
_START_SECONDS = 120


def train(
    client: Client, model: str, lists: dict[str, Any], epochs: int, progress: Progress
) -> tuple[Training, list[Observation]]:
    name = time.strftime("run_%Y%m%d_%H%M%S_") + uuid.uuid4().hex[:4]  # a name used before would resume that run
    request = {
        "name": name,
        "max_epochs": epochs,
        "pretrained": False,
        "multi_gpu": False,
        "val_split": 0,
        "dataset": "PersistentDataset" if epochs > 1 else "Dataset",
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
        task, lines = _follow(client, task, progress)
    except NoAnswerError as error:
        return Training(epochs), [Observation("train-crashed", f"The server went away during training. {error}")]
    except BaseException:
        with suppress(DatasetDoctorError):
            client.send("DELETE", "/train/", {})
        raise
    log = _log_of(client, name) or "\n".join(lines)
    steps = _STEP.findall(log) or _STEP.findall("\n".join(lines))
    return _outcome(client, model, task.get("status"), steps, log, epochs)


def _follow(client: Client, task: dict[str, Any], progress: Progress) -> tuple[dict[str, Any], list[str]]:
    lines: dict[str, None] = {}  # the server shows only its last twenty
    done, total, started = 0, 1, time.monotonic()
    while task.get("status") in ("SUBMITTED", "RUNNING"):
        if task["status"] == "SUBMITTED" and time.monotonic() - started > _START_SECONDS:
            raise DatasetDoctorError(f"{client.url}: it took the request, but did not start training.")
        progress("Training" if done else "Starting to train", done, total)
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


def _log_of(client: Client, name: str) -> str:
    """This run's part of the server's log, if the server shows it."""
    with suppress(DatasetDoctorError):
        log = client.send("GET", "/logs/", {"lines": _LOG_LINES, "html": "false"}) or b""
        return log.decode(errors="replace").partition(name)[2]
    return ""


def _outcome(
    client: Client, model: str, status: Any, steps: list[tuple[str, ...]], log: str, epochs: int
) -> tuple[Training, list[Observation]]:
    if bad := next((step for step in steps if not math.isfinite(float(step[4]))), None):
        detail = f"The loss was {bad[4]} at step {bad[2]} of epoch {bad[0]}."
        if status == "DONE":
            detail += " The server reports success all the same: do not use its weights."
        return Training(epochs), [Observation("train-not-finite", detail, kind="loss")]
    if status == "STOPPED":
        return Training(epochs), [Observation("train-crashed", "Training was stopped on the server.")]
    if status != "DONE" or not steps:
        error = read_log(log).line or "Its log shows no training step and no error."
        return Training(epochs), [Observation("train-step-failed", error, quoted=True)]
    stats = (client.get("/info/").get("train_stats") or {}).get(model) or {}
    dice = (stats.get("eval") or {}).get("best_metric")
    return Training(epochs, True, float(steps[-1][4]), dice if dice is not None and dice >= 0 else None), []
