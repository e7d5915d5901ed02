"""Which intensities become black and white."""

from typing import NamedTuple

import numpy as np

from ....model.facts import Intensities
from ....model.grid import Array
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


def window_for(channel: Intensities, labelled: Array, *, ct: bool) -> Window:
    """For CT, the usual window for the tissue under the labels; else the scan's own range."""
    # A CT that was shifted or normalised would be blank in any of the usual windows.
    if ct and channel.minimum < 0 and channel.median < BONE.high / 2 and channel.high - channel.low > 100:
        tissue = float(np.median(labelled)) if len(labelled) else 0
        return LUNG if tissue < -400 else BONE if tissue > SOFT_TISSUE.high else SOFT_TISSUE
    if channel.low < channel.high:
        return Window(channel.low, channel.high)
    if channel.minimum < channel.maximum:
        return Window(channel.minimum, channel.maximum)
    reach = max(1, abs(channel.minimum))
    return Window(channel.minimum - reach, channel.minimum + reach)
