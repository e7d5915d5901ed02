"""Which intensities become black and white."""

from typing import NamedTuple

import numpy as np

from ....analysis.modality import AIR
from ....model.facts import CaseFacts, Intensities
from ....model.grid import Array
from ....model.options import Modality
from ..numbers import rounded


class Window(NamedTuple):
    low: float
    high: float
    name: str = "Window"

    def __str__(self) -> str:
        return f"{self.name} {rounded(self.low)} to {rounded(self.high)}"


SOFT_TISSUE = Window(-160, 240, "Soft-tissue window")
LUNG = Window(-1350, 150, "Lung window")
BONE = Window(-500, 1300, "Bone window")


def in_hounsfield_units(case: CaseFacts, modality: Modality | None) -> bool:
    """Of its first image. A set of CTs may hold an MR, or a CT that was shifted or normalised."""
    if not case.images or modality is Modality.MR or case.images[0].header.modality in ("MR", "PT"):
        return False
    channel = case.images[0].channels[0]
    if channel.median >= BONE.high / 2 or channel.high - channel.low <= 100:
        return False
    if AIR[0] <= channel.low <= AIR[1]:
        return True
    # Cut down to an organ, a CT has no air but still has fat. An MR is at most a little below zero.
    return modality is Modality.CT and case.entry.modality in (None, "ct") and channel.low < -0.1 * channel.high


def window_for(channel: Intensities, labelled: Array, *, ct: bool) -> Window:
    """For CT, the usual window for the tissue under the labels; else the scan's own range."""
    if ct:
        tissue = float(np.median(labelled)) if len(labelled) else 0
        return LUNG if tissue < -400 else BONE if tissue > SOFT_TISSUE.high else SOFT_TISSUE
    if channel.low < channel.high:
        return Window(channel.low, channel.high)
    if channel.minimum < channel.maximum:
        return Window(channel.minimum, channel.maximum)
    reach = max(1, abs(channel.minimum))
    return Window(channel.minimum - reach, channel.minimum + reach)
