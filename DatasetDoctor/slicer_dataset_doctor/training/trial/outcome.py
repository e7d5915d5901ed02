"""Turns the child's events into observations about cases, and a summary of the run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...model.volume import Source
from ...model.wording import counted, sized
from ...reports.train_report import Trial
from ...rules.train_check.observed import Observation
from ..child.job import Pipeline
from .planning import Candidate
from .supervising import Event

_FOLDERS = re.compile(r"""(?<![\w.<])(?:[A-Za-z]:)?(?:[/\\][^/\\\s'"]+)+[/\\]""")


@dataclass(frozen=True)
class Outcome:
    events: list[Event]
    candidates: list[Candidate]
    source: Source

    def observations(self) -> list[Observation]:
        # A case that fails may be loaded twice, and CAPS cases have several samples.
        return list(dict.fromkeys(seen for event in self.events for seen in self._observed(event)))

    def summary(self, pipeline: Pipeline, cases: int) -> Trial:
        last = {event["event"]: event for event in self.events}
        ready, trained = last["ready"], last.get("trained", {})
        prepared = [event for event in self.events if event["event"] == "prepared"]
        return Trial(
            device=ready["device"],
            device_name=ready["name"],
            device_remark=ready["remark"],
            mixed_precision=ready["device"].startswith("cuda"),
            torch=ready["torch"],
            monai=ready["monai"],
            pipeline=pipeline.kind,
            patch=pipeline.patch,
            spacing=pipeline.spacing,
            window=pipeline.window,
            classes=len(pipeline.values),
            renumbered=sorted(pipeline.values) != list(range(len(pipeline.values))),
            batch_size=pipeline.batch_size,
            workers=pipeline.workers,
            cases=cases,
            cases_tried=self._ids(sorted(event["item"] for event in self.events if event["event"] == "started")),
            shapes={self.candidates[event["item"]].case.id: event["resampled"] for event in prepared},
            steps=trained.get("steps", 0),
            skipped_steps=trained.get("skipped", 0),
            network_filters=trained.get("filters"),
            batch_shape=trained.get("shape"),
            losses=tuple(trained.get("losses", ())),
            seconds_per_step=trained.get("seconds"),
            peak_memory_bytes=trained.get("peak"),
            largest_batch=last.get("largest", {}).get("size"),
        )

    def _observed(self, event: Event) -> Iterator[Observation]:
        numbers = event.get("items", [event["item"]] if "item" in event else [])
        name = event["event"]
        cases, error = self._ids(numbers), self._without_folders(event.get("error") or "", numbers)
        if event.get("memory"):
            yield Observation("train-out-of-memory", error, cases if name == "failed" else (), quoted=True)
        elif name == "failed":
            yield Observation("train-load-failed", error, cases, quoted=True)
        elif name == "step-failed":
            yield Observation("train-step-failed", error, cases, quoted=True)
        elif name == "unfit":
            candidate = self.candidates[event["item"]]
            file = candidate.case.images[0] if event["kind"] == "not-finite" else candidate.label
            yield Observation("train-bad-sample", error, cases, file, event["kind"], event["count"])
        elif name == "not-finite":
            yield Observation("train-not-finite", error, cases, kind="loss")
        elif name == "flat":
            losses = f"from {event['first']:.4f} to {event['last']:.4f}"
            detail = f"In {event['steps']} steps on one batch, the loss went {losses}."
            yield Observation("train-loss-flat", detail, cases, kind="flat")
        elif name == "device-failed":
            detail = f"The device stopped working during the check, so no case is blamed. {error}"
            yield Observation("train-crashed", detail, quoted=True)
        elif name == "odd-shape":
            yield _odd_shape(event, cases, error)
        elif name == "crashed":
            yield _crashed(event, cases, error)

    def _ids(self, numbers: list[int]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.candidates[number].case.id for number in numbers))

    def _without_folders(self, text: str, numbers: list[int]) -> str:
        """Reports hold the dataset's own relative paths, and no folder of this computer."""
        for path in (path for number in numbers for path in self.candidates[number].case.files):
            real = self.source.file(path) or Path(path)
            text = text.replace(repr(str(real))[1:-1], path).replace(str(real), path)
        return _FOLDERS.sub("", text)


def _odd_shape(event: Event, cases: tuple[str, ...], error: str) -> Observation:
    own, usual = event["shape"], event["usual"]
    if own[0] != usual[0]:
        detail = f"Its sample has {counted(own[0], 'channel')}, and the others {usual[0]}."
    else:
        detail = f"Its sample is {sized(own[1:])}, and cannot share a batch with one of {sized(usual[1:])}."
    return Observation("train-batch-failed", f"{detail} {error}".strip(), cases, kind="shapes")


def _crashed(event: Event, cases: tuple[str, ...], error: str) -> Observation:
    which = "this case" if len(cases) == 1 else "one of these cases" if event["loading"] else "these cases"
    doing = f" while {'loading' if event['loading'] else 'training on'} {which}" if cases else ""
    seen = Observation("train-crashed", f"The training process {event['ending']}{doing}.", cases)
    return replace(seen, detail=f"The training process stopped{doing}. {error}", quoted=True) if error else seen
