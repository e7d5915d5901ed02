"""The result of `handoff`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from ..model.grid import Index, Point
from ..model.wording import counted, printable, sized
from ..processes.child import Child
from .as_text import finding_groups, hanging, overview, paragraphs, unchecked, wrapped
from .report import Report


@dataclass(frozen=True)
class Training:
    epochs: int
    finished: bool = False
    loss: float | None = None  # of the last step
    validation_dice: float | None = None  # of the best epoch, as MONAI Label measures it
    device: str | None = None
    resumed: bool = False


@dataclass(frozen=True)
class Delivery:
    """What MONAI Label was given. `app` is set for a server that was started here, `uploaded` for another."""

    url: str
    model: str
    train_cases: tuple[str, ...]
    validation_cases: tuple[str, ...]
    app: str | None = None
    patch: Index | None = None
    spacing: Point | None = None
    window: tuple[float, float] | None = None
    uploaded: int | None = None
    unchanged: int | None = None
    training: Training | None = None
    weights: str | None = None  # those that are served
    kept_weights: str | None = None  # the folder with those that this hand-off replaced
    settings_kept: bool = False  # they are those of earlier weights, and were not fitted afresh


@dataclass(frozen=True, repr=False, kw_only=True)
class HandoffReport(Report):
    """A report, and the server if one was started. That runs until `stop`, the end of a `with`, or Python's exit."""

    delivery: Delivery | None  # None if errors kept the dataset back
    _server: Child | None = field(default=None, compare=False)

    @property
    def url(self) -> str | None:
        return self.delivery.url if self.delivery else None

    @property
    def serving(self) -> bool:
        return self._server is not None and self._server.status is None

    def wait(self) -> None:
        """Block while the server runs."""
        while self._server and self.serving:
            self._server.pause()

    def stop(self) -> None:
        if self._server:
            self._server.stop()

    def __enter__(self) -> HandoffReport:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "handoff": asdict(self.delivery) if self.delivery else None}

    def to_text(self, *, everything: bool = False) -> str:
        groups = finding_groups(self.findings, everything=everything)
        verdict = [hanging(self._verdict.summary), *unchecked(self.not_checked)]
        if self.delivery is None:
            verdict.append('Nothing was handed off. Cure the errors first; "datasetdoctor clean" cures most.')
        elif self.serving or self.delivery.app is None:
            advice = (
                "In Slicer, open the MONAI Label module (from the MONAILabel extension), enter "
                f"{self.delivery.url} as the server and press the refresh button beside it."
            )
            verdict.append(wrapped(advice))
        delivered = _delivered(self.delivery) if self.delivery else ()
        return paragraphs(overview(self._diagnosis), *groups, delivered, verdict)


def _delivered(delivery: Delivery) -> Iterator[str]:
    yield printable(f"MONAI Label: {delivery.url}, model {delivery.model}")
    if delivery.uploaded is not None:
        yield f"Uploaded: {counted(delivery.uploaded, 'case')}; {delivery.unchanged:,} already there"
    yield f"Cases: {len(delivery.train_cases):,} to train on, {len(delivery.validation_cases):,} to validate with"
    if delivery.patch:
        size = f"patch {sized(delivery.patch)} at {sized(delivery.spacing)} mm" if delivery.spacing else None
        scaling = "window {:g}..{:g}".format(*delivery.window) if delivery.window else "each scan by its own values"
        heading = "Settings, as trained before" if delivery.settings_kept else "Settings"
        yield f"{heading}: {size or f'resized to {sized(delivery.patch)}'}; intensities: {scaling}"
    if delivery.app:
        yield printable(f"App and logs: {delivery.app}")
    if (training := delivery.training) and training.finished:
        dice = "" if training.validation_dice is None else f", validation Dice {training.validation_dice:.3f}"
        epochs = counted(training.epochs, "more epoch" if training.resumed else "epoch")
        yield printable(f"Trained: {epochs} on the {training.device}, last loss {training.loss:.3f}{dice}")
    elif training:
        yield "Training failed."
    if delivery.weights:
        yield printable(f"Weights: {delivery.weights}")
    elif delivery.app:
        yield "Weights: none yet. The model's answers are random until it is trained."
    if delivery.kept_weights:
        yield printable(f"Earlier weights: kept in {delivery.kept_weights}")
