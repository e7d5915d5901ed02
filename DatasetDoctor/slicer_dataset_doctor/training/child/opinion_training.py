"""Trains one network of a second opinion."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from .opinion_network import Network
from .opinion_pace import Pace
from .opinion_patches import Batch, Patches

_KERNEL_RATE, _OTHER_RATE = 0.05, 0.01
_MOMENTUM, _DECAY = 0.9, 0.05


def train(network: Network, patches: Patches, pace: Pace, device: Any, after_step: Callable[[], None]) -> None:
    """Kernels take orthogonalised steps (Muon), which in a minute get much further than Adam's."""
    kernels = {own: torch.zeros_like(own) for own in network.parameters() if own.ndim == 5 and own.shape[2] > 1}
    adam = torch.optim.AdamW(
        [own for own in network.parameters() if own not in kernels], betas=(0.9, 0.99), foreach=True
    )
    network.train()
    while rate := pace.next_rate():
        batch = Batch(*(own.to(device) for own in patches.batch()))
        if len(batch.voxels):
            network.zero_grad()
            _loss(network.scores(network.look(batch.image, batch.places), batch.voxels), batch).backward()
            adam.param_groups[0]["lr"] = _OTHER_RATE * rate
            adam.step()
            with torch.no_grad():
                for kernel, momentum in kernels.items():
                    momentum.mul_(_MOMENTUM).add_(kernel.grad)
                    step = _orthogonalised(kernel.grad + _MOMENTUM * momentum) + _DECAY * kernel
                    kernel.sub_(step, alpha=_KERNEL_RATE * rate)
        after_step()


def _loss(scores: Any, batch: Batch) -> Any:
    """Cross entropy and Dice. Undoing only half of the favour leaves small structures a head start."""
    scores = _with_undrawn_as_background(scores, batch)
    entropy = cross_entropy(scores + batch.favour.log() / 2, batch.classes)
    chances, stands_for = scores.softmax(1), 1 / batch.favour[batch.classes]
    right = chances.gather(1, batch.classes[:, None])[:, 0]
    shared, drawn = (
        torch.zeros_like(batch.favour).index_add(0, batch.classes, own) for own in (right * stands_for, stands_for)
    )
    dice = 2 * shared / (stands_for @ chances + drawn + 1e-6)
    return entropy - dice[1:].sum() / (drawn[1:] > 0).sum().clamp(min=1)


def _with_undrawn_as_background(scores: Any, batch: Batch) -> Any:
    """Where nobody looked for a class, the loss has no say between it and the background."""
    if not batch.undrawn.any():
        return scores
    either = batch.undrawn[batch.voxels[:, 0]] & (batch.classes == 0)[:, None]
    either[:, 0] = True
    background = scores.masked_fill(~either, -torch.inf).logsumexp(1, keepdim=True)
    return torch.cat([background, scores.masked_fill(either, -torch.inf)[:, 1:]], 1)


def _orthogonalised(gradient: Any) -> Any:
    """By a Newton-Schulz iteration."""
    matrix = gradient.flatten(1) / (gradient.norm() + 1e-7)
    for _ in range(4):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * square @ square - 4.775 * square) @ matrix
    return matrix.reshape(gradient.shape)
