"""Takes steps on real batches, and tells what came of them."""

from __future__ import annotations

from statistics import median
from typing import Any

from . import device_memory, devices
from .batch_search import largest_fitting
from .events import first_error, is_out_of_memory, tell
from .job import Job
from .learner import Learner, Step

_REPEATS = 8
_LARGEST_BATCH = 256
_LONGEST_SIDE = 96  # of the box that is stepped on where there is no patch


def take_steps(batches: list[dict[str, Any]], job: Job, device: Any) -> None:
    stepper = _Stepper(job, device, batches[0]["image"].shape[1], len(batches) + _REPEATS)
    sound = [batch for batch in batches if stepper.attempt(batch)]
    losses: list[float] = []
    if sound:
        # One with a structure in it, or there is only the background to learn.
        repeated = max(sound, key=lambda batch: bool(batch["label"].any()))
        while len(losses) < _REPEATS and (step := stepper.attempt(repeated)):
            losses.append(step.loss)
        if len(losses) == _REPEATS and min(losses[1:]) >= losses[0] * 0.999:
            tell("flat", items=repeated["item"].tolist(), first=losses[0], last=losses[-1], steps=_REPEATS)
    tell(
        "trained",
        steps=len(stepper.seconds),
        skipped=stepper.skipped,
        losses=losses,
        seconds=median(stepper.seconds) if stepper.seconds else None,
        peak=device_memory.peak_bytes(device) if stepper.seconds and not stepper.device_failed else None,
        filters=stepper.filters,
        shape=list(batches[0]["image"].shape),
    )
    if job.find_batch_size and device.type != "cpu" and (sound or stepper.out_of_memory) and not stepper.device_failed:
        tell("searching")
        size = largest_fitting(lambda size: stepper.fits(batches[0], size), _LARGEST_BATCH)
        tell("largest", size=size)


def boxed(batch: dict[str, Any], job: Job) -> dict[str, Any]:
    """Whole scans are batched as they are, but would take minutes a step."""
    if job.pipeline.patch:
        return batch
    starts = [max(0, (size - _LONGEST_SIDE) // 2) for size in batch["image"].shape[2:]]
    box = (..., *(slice(start, start + _LONGEST_SIDE) for start in starts))
    return {**batch, "image": batch["image"][box].clone(), "label": batch["label"][box].clone()}


class _Stepper:
    def __init__(self, job: Job, device: Any, channels: int, planned: int) -> None:
        # At MONAI Label's width on a GPU, so that the memory is real; on a CPU that takes 20 s a step.
        self.filters = 8 if device.type == "cpu" else 32
        self._device, self._planned = device, planned
        self._learner = Learner(
            channels, len(job.pipeline.values), device, filters=self.filters, mixed=device.type == "cuda"
        )
        self.seconds: list[float] = []
        self.skipped = 0
        self.out_of_memory = self.device_failed = False

    def attempt(self, batch: dict[str, Any]) -> Step | None:
        """One step that changes the weights, or None once its failure has been told."""
        if self.out_of_memory or self.device_failed:
            return None
        items = batch["item"].tolist()
        tell("stepping", items=items, done=len(self.seconds), total=self._planned)
        try:
            while (step := self._learner.step(batch["image"], batch["label"])).skipped and not step.fault:
                self.skipped += 1
        except Exception as error:
            self.out_of_memory = is_out_of_memory(error)
            if self.out_of_memory or self._device_works():
                tell("step-failed", items=items, error=first_error(error), memory=self.out_of_memory)
            return None
        if step.fault:
            if self._device_works():
                tell("not-finite", items=items, error=step.fault)
            return None
        self.seconds.append(step.seconds)
        return step

    def _device_works(self) -> bool:
        try:
            devices.proven(self._device)
        except devices.DeviceError as error:
            self.device_failed = True
            tell("device-failed", error=str(error))
        return not self.device_failed

    def fits(self, batch: dict[str, Any], size: int) -> bool:
        self._learner.forget_gradients()
        device_memory.release_memory(self._device)
        try:
            self._learner.step(*(batch[key][:1].expand(size, -1, -1, -1, -1) for key in ("image", "label")))
        except RuntimeError as error:
            # Beyond 2**31 elements, kernels refuse in words of their own.
            if is_out_of_memory(error) or size > batch["image"].shape[0]:
                return False
            raise
        return True
