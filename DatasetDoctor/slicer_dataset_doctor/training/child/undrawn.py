"""Keeps what nobody drew out of a stock trainer's loss.

A sample brings only its image and its label to the loss, so the label carries what is unknown, in negative values:
-1 where it could be any class, and from -2 down where it could be the background or one of a set of classes.
"""

from __future__ import annotations

from typing import Any

import torch
from monai.losses import DiceLoss
from monai.transforms import MapTransform

_ANYTHING = -1


class Undrawn:
    def __init__(self, cases: dict[str, dict[str, Any]]) -> None:
        """Each case, by its id, has the values of its undrawn `classes`, and the axis and number of its `slices`."""
        self.cases = cases
        self.sets = sorted({tuple(own["classes"]) for own in cases.values() if own["classes"]})


class MarkUndrawnd(MapTransform):
    """For a label that still has its file's axes."""

    def __init__(self, undrawn: Undrawn) -> None:
        super().__init__("label")
        self._undrawn = undrawn

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        label = data["label"]
        name = str(label.meta["filename_or_obj"]).replace("\\", "/").rpartition("/")[2]
        case = self._undrawn.cases.get(name.removesuffix(".gz").rpartition(".")[0])
        if case is None:
            return data
        label = label.float().clone()
        voxels = label.as_tensor()
        for axis, number in case["slices"]:
            section = voxels.select(axis - 3, number)
            section[section == 0] = _ANYTHING
        # A label that was submitted since may have them all.
        if not all((voxels == value).any() for value in case["classes"]):
            voxels[voxels == 0] = _ANYTHING - 1 - self._undrawn.sets.index(tuple(case["classes"]))
        return {**data, "label": label}


def as_background(label: Any) -> Any:
    """For the scores, which leave out a class that a label lacks."""
    return label.clamp(min=0)


class PartialLoss(torch.nn.Module):
    """Dice and cross entropy, as the stock loss, with no say on which of a voxel's possible classes it is."""

    def __init__(self, stock: Any, undrawn: Undrawn) -> None:
        super().__init__()
        self._stock, self._sets, self._dice = stock, undrawn.sets, DiceLoss()

    def forward(self, scores: Any, label: Any) -> Any:
        if not (label < 0).any():
            return self._stock(scores, label)
        classes, codes = scores.shape[1], torch.as_tensor(label).long()[:, 0]
        # Negative codes count from the table's end.
        table = torch.eye(classes + len(self._sets) + 1, classes, dtype=torch.bool, device=scores.device)
        table[_ANYTHING] = True
        for number, values in enumerate(self._sets):
            table[_ANYTHING - 1 - number, [0, *values]] = True
        possible, scores = table[codes].movedim(-1, 1), scores.float()
        entropy = scores.logsumexp(1) - scores.masked_fill(~possible, -torch.inf).logsumexp(1)
        known = ~(possible & (codes < 0)[:, None])
        return entropy.mean() + self._dice(scores.softmax(1) * known, (possible & known).float())
