"""The result of `train-check`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from ..model.wording import counted, listed, sized
from .as_text import hanging, report_text
from .report import Report

_PIPELINES = {
    "plain": "plain MONAI",
    "regions": "ClinicaDL's region boxes",
    "monailabel": "MONAI Label's segmentation",
    "deepedit": "MONAI Label's deepedit without its clicks",
    "auto3dseg": "like Auto3DSeg's",
    "nnunet": "like nnU-Net's",
}


@dataclass(frozen=True)
class Trial:
    """What was run, on what, and what it took."""

    device: str
    device_name: str
    device_remark: str | None  # why a GPU that seems to be there was not used
    mixed_precision: bool
    torch: str
    monai: str
    pipeline: str
    patch: list[int] | None
    spacing: list[float] | None
    window: list[float] | None
    classes: int
    renumbered: bool  # the values have gaps, which the pipeline closed
    batch_size: int
    workers: int
    cases: int  # that training would use
    cases_tried: tuple[str, ...]  # the riskiest first
    shapes: dict[str, list[int]]  # each case's, once resampled
    steps: int
    skipped_steps: int
    network_filters: int | None
    batch_shape: list[int] | None
    losses: tuple[float, ...]  # on the repeated batch
    seconds_per_step: float | None
    peak_memory_bytes: int | None
    largest_batch: int | None


@dataclass(frozen=True, repr=False, kw_only=True)
class TrainReport(Report):
    """All that `check` finds, and what real MONAI did with the cases."""

    trial: Trial

    @property
    def conclusion(self) -> str:
        """Whether the dataset trains, in a sentence."""
        trial, failures = self.trial, [finding for finding in self.errors if finding.observed]
        if failures and all(finding.of_setting for finding in failures):
            return "Training would fail on this computer with these settings."
        if failures:
            cases = dict.fromkeys(id for finding in failures for id in finding.cases)
            return f"Training would fail on {listed(cases, most=4)}." if cases else "Training would fail."
        if not trial.steps:
            return "Training could not start."
        if self.errors:
            return f"Training runs, but {counted(len(self.errors), 'error')} in the data would spoil it."
        if any(finding.rule == "train-loss-flat" for finding in self.findings):
            return "Training runs, but the model learned nothing in a short trial."
        if len(trial.cases_tried) < trial.cases:
            return "Training works on the cases that were tried."
        return "Training works: every case loads, and the model starts to learn."

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "training": asdict(self.trial)}

    def to_text(self, *, everything: bool = False) -> str:
        return report_text(self._shown, self._verdict, map(hanging, _trial_lines(self.trial)), everything=everything)


def _trial_lines(trial: Trial) -> Iterator[str]:
    device = "CPU" if trial.device == "cpu" else f"{trial.device_name} ({trial.device})"
    precision = ", mixed precision" if trial.mixed_precision else ""
    yield f"Device: {device}{precision}; torch {trial.torch}, MONAI {trial.monai}"
    if trial.device_remark:
        yield f"The GPU was not used. {trial.device_remark}"
    settings = [
        _PIPELINES[trial.pipeline],
        f"patch {sized(trial.patch)}" if trial.patch else "no patch",
        trial.spacing and f"spacing {sized(trial.spacing)} mm",
        trial.window and "window {:g}..{:g}".format(*trial.window),
        f"{trial.classes} classes" + (" (renumbered, as your pipeline must too)" if trial.renumbered else ""),
        f"batch size {trial.batch_size}",
        counted(trial.workers, "worker"),
    ]
    yield f"Pipeline: {', '.join(str(setting) for setting in settings if setting)}"
    yield f"Cases: {len(trial.cases_tried):,} of {trial.cases:,} tried, {len(trial.shapes):,} prepared"
    if not (trial.steps and trial.batch_shape):
        yield "Steps: none was completed"
    else:
        network = f"SegResNet with {trial.network_filters} filters on {sized(trial.batch_shape[2:])} voxels"
        skipped = f", and {trial.skipped_steps} that the gradient scaler skipped" if trial.skipped_steps else ""
        yield f"Steps: {trial.steps} of a {network}, {trial.seconds_per_step:.2f} s each{skipped}"
    if trial.losses:
        yield f"Loss on a repeated batch: {trial.losses[0]:.3f} to {trial.losses[-1]:.3f}"
    if trial.peak_memory_bytes:
        yield f"Peak GPU memory: {trial.peak_memory_bytes / 2**30:.2f} GiB"
    if trial.largest_batch is not None:
        yield f"Largest batch that fits: {trial.largest_batch}"
