"""Runs the child, and starts it again without the case that it died on."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...model.errors import DatasetDoctorError
from ...model.message import setting
from ...model.progress import Progress
from ...processes.child import Child
from ..child.events import EVENTS_FOLDER
from ..child.job import Job
from ..interpreter import environment_for, lacks
from ..process import start_child

Event = dict[str, Any]
_SETTLED = ("prepared", "failed", "unfit")
_MOST_CRASHES = 20  # beyond that it is the computer, not the cases


def run_trial(python: str, job: Job, progress: Progress) -> list[Event]:
    """All that the children told, with a "crashed" event for each that died."""
    history: list[Event] = []
    total = len(job.items)
    for _ in range(_MOST_CRASHES):
        events, ending = _run_once(python, job, progress, total)
        history += events
        if any(event["event"] == "finished" for event in events):
            break
        crash = _crash(events, ending)
        history.append(crash)
        if not crash["loading"]:
            break
        gone = {*crash["items"], *(event["item"] for event in events if event["event"] in ("failed", "unfit"))}
        shapes = {**job.shapes, **{str(e["item"]): e["shape"] for e in events if e["event"] == "prepared"}}
        items = [item for item in job.items if item.number not in gone]
        if not items:
            break
        job = replace(job, items=items, shapes={n: shape for n, shape in shapes.items() if int(n) not in gone})
    return history


def _run_once(python: str, job: Job, progress: Progress, total: int) -> tuple[list[Event], str]:
    with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        job.save(folder / "job.json")
        environment = {**environment_for(python), EVENTS_FOLDER: name}
        child = start_child(python, "trial", [str(folder / "job.json")], folder / "child.log", environment)
        events: list[Event] = []
        read: dict[Path, int] = {}
        try:
            while True:
                ended = child.status is not None
                events += _new_events(folder, read)
                if ended:
                    break
                progress(*_stage(events, job, total))
                child.pause()
        finally:
            child.stop()
        events.sort(key=lambda event: event["time"])
        _refuse_failed_start(events, python, job, child)
        return events, child.how_it_ended()


def _new_events(folder: Path, read: dict[Path, int]) -> Iterator[Event]:
    for path in folder.glob("*.jsonl"):
        with path.open("rb") as file:
            file.seek(read.get(path, 0))
            whole, newline, _ = file.read().rpartition(b"\n")
        read[path] = read.get(path, 0) + len(whole) + len(newline)
        yield from map(json.loads, whole.splitlines())


def _stage(events: list[Event], job: Job, total: int) -> tuple[str, int, int]:
    last = {event["event"]: event for event in events}
    if "searching" in last:
        return "Finding the largest batch", 0, 1
    if "stepping" in last:
        return "Taking training steps", last["stepping"]["done"], last["stepping"]["total"]
    if "ready" not in last:
        return "Starting MONAI", 0, 1
    settled = {event["item"] for event in events if event["event"] in _SETTLED} | set(map(int, job.shapes))
    return "Loading with MONAI", total - len(job.items) + len(settled), total


def _refuse_failed_start(events: list[Event], python: str, job: Job, child: Child) -> None:
    told = [event for event in events if event["event"] != "proving"]
    crash = {"event": "no-device", "error": f"A step on made-up data {child.how_it_ended()}."}
    first: Event = told[0] if told else crash if events else {"event": None}
    if first["event"] == "no-device":
        raise DatasetDoctorError(setting("device", job.device) + f": {first['error']} The data is not at fault.")
    if first["event"] != "ready":
        reason = first.get("error") or f"it {child.how_it_ended()} before MONAI was loaded. {child.last_line()}"
        raise lacks(python, reason.strip(), "torch and monai")


def _crash(events: list[Event], ending: str) -> Event:
    error = next((event["error"] for event in events if event["event"] == "aborted"), None)
    in_hand: dict[int, int] = {}  # each process's unfinished item
    for event in events:
        if event["event"] == "started":
            in_hand[event["process"]] = event["item"]
        elif event["event"] in _SETTLED:
            in_hand.pop(event["process"], None)
    named = {int(number) for number in re.findall(r"\d+", error or "")} & in_hand.keys()
    items = [item for process, item in in_hand.items() if process in named or not named]
    stepping = [event["items"] for event in events if event["event"] == "stepping"]
    return {
        "event": "crashed",
        "loading": bool(items),
        "items": items or (stepping[-1] if stepping else []),
        "error": error,
        "ending": ending,
    }
