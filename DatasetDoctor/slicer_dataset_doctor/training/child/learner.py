"""A MONAI network, loss and optimiser that take real steps."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

import torch
from monai.losses import DiceCELoss
from monai.networks.nets import SegResNet

from . import device_memory

_STRIDE = 8


@dataclass(frozen=True)
class Step:
    loss: float
    gradients_finite: bool
    skipped: bool  # the gradient scaler overflowed and lowered its scale, which is no fault
    seconds: float

    @property
    def fault(self) -> str | None:
        if not math.isfinite(self.loss):
            return f"The loss is {self.loss}."
        return None if self.gradients_finite or self.skipped else "The gradients are not finite."


class Learner:
    def __init__(self, channels: int, classes: int, device: Any, *, filters: int, mixed: bool) -> None:
        self._device, self._mixed = device, mixed
        self._network = SegResNet(3, filters, channels, classes).to(device)
        self._loss = DiceCELoss(to_onehot_y=True, softmax=True)
        self._start_optimising()

    def _start_optimising(self) -> None:
        self._optimiser = torch.optim.AdamW(self._network.parameters(), lr=1e-3)
        self._scaler = torch.amp.GradScaler(self._device.type if self._mixed else "cpu", enabled=self._mixed)

    def step(self, image: Any, label: Any) -> Step:
        try:
            return self._step(image, label)
        except Exception:
            self._start_optimising()  # stopped half way, both would fail the next step too
            raise

    def _step(self, image: Any, label: Any) -> Step:
        started = time.perf_counter()
        image, label = image.to(self._device), label.to(self._device)
        size = image.shape[2:]
        padding = [side for n in reversed(size) for side in (0, max(2 * _STRIDE, n + -n % _STRIDE) - n)]
        self._optimiser.zero_grad(set_to_none=True)
        with torch.autocast(self._device.type if self._mixed else "cpu", torch.float16, enabled=self._mixed):
            scores = self._network(torch.nn.functional.pad(image, padding))
        loss = self._loss(scores[..., : size[0], : size[1], : size[2]].float(), label)
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimiser)
        gradients = [weight.grad for weight in self._network.parameters() if weight.grad is not None]
        finite = bool(torch.stack([torch.isfinite(gradient).all() for gradient in gradients]).all())
        # A scaler that still overflows without any scaling has met a real fault.
        skipped = self._mixed and not finite and self._scaler.get_scale() > 1
        if finite or self._mixed:  # other batches are judged with these weights, so they must stay finite
            self._scaler.step(self._optimiser)
            self._scaler.update()
        device_memory.wait_for(self._device)
        return Step(float(loss.detach()), finite, skipped, time.perf_counter() - started)

    def forget_gradients(self) -> None:
        self._optimiser.zero_grad(set_to_none=True)
