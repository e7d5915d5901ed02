from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median

import numpy as np

from ...analysis.modality import AIR
from ...analysis.robust import FEWEST_CASES, middle, scatter
from ...model.expectations import Expectations
from ...model.facts import (
    CaseFacts,
    DatasetFacts,
    Intensities,
)
from ...model.finding import Finding, Severity, manual
from ...model.options import Modality
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_GAP = np.log(1.8)  # between the ranges of two groups
_CT_GAP = np.log(4)  # metal and padding alone change a CT's range threefold
_OFF = 4.0
_SOFT_TISSUE = (-200, 300)  # Hounsfield units, from fat to enhanced vessels
_WHOLE_CT = (-1000, 0, 1000)

_Scan = tuple[CaseFacts, Intensities]


@rule("intensity-outlier", Severity.WARNING, needs.enough_cases, needs.images, yields_to=("modalities-mixed",))
def intensity_outlier(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The cases fall into groups with different intensity scales.

    One window or one normalisation cannot suit them all. For CT, a case outside Hounsfield units is
    useless beside the others. For MR it does no harm if each case is normalised by itself. All groups
    make one finding, which names the cases outside the largest. A CT that is cropped to soft tissue has
    no air and no bone, and is in Hounsfield units all the same.

    Examples: three CTs were saved windowed to 0..255; one lacks its offset of -1024.

    Fix: export those cases again or leave them out, or normalise each case by itself (manual).
    """
    scans = [case for case in dataset.cases if case.images and not (case.swapped or case.has_rival_images)]
    channels = Counter(case.channels for case in scans).most_common(1)[0][0] if scans else 0
    for number in range(channels):
        own = [
            (case, channel)
            for case in scans
            if case.channels == channels
            and (channel := [c for image in case.images for c in image.channels][number]).low < channel.high
        ]
        is_ct = expected.modality is Modality.CT and number == 0
        groups = _groups(own, is_ct=is_ct) if len(own) >= FEWEST_CASES else []
        if len(groups) > 1:
            odd = [case for group in groups[1:] for case, _ in group]
            yield Finding(
                f"{f'Channel {number} has' if channels > 1 else 'There are'} {len(groups)} intensity scales: "
                f"{listed(map(_described, groups))}.",
                manual(
                    "Export them again in Hounsfield units, or leave them out."
                    if is_ct
                    else "Have training scale each case's brightness by itself, and use no fixed window."
                ),
                "One window cannot suit them all: some cases would be nearly blank.",
                file=odd[0].images[0].path if len(odd) == 1 else None,
                cases=tuple(case.id for case in odd),
                about=(str(number),),
            )


def _described(group: list[_Scan]) -> str:
    low, high = median(scan.low for _, scan in group), median(scan.high for _, scan in group)
    span = "..".join(f"{value:,.0f}" if high - low > 50 else f"{value:.3g}" for value in (low, high))
    return f"{counted(len(group), 'case')} in about {span} ({listed((case.id for case, _ in group), most=3)})"


def _is_soft_tissue(scan: Intensities) -> bool:
    """In Hounsfield units, without air. A windowed CT piles up at both ends, and MR and 8-bit copies start at 0."""
    windowed = scan.low == scan.minimum and scan.high == scan.maximum
    with_fat_or_narrow = AIR[1] < scan.low < -30 or (
        scan.low >= -30 and scan.high <= _SOFT_TISSUE[1] and scan.minimum != 0
    )
    return with_fat_or_narrow and not windowed and scan.high - scan.low > 20 and scan.share(*_SOFT_TISSUE) > 0.75


def _groups(scans: list[_Scan], *, is_ct: bool) -> list[list[_Scan]]:
    """The largest first."""
    levels = np.array([(scan.low, scan.median, scan.high) for _, scan in scans])
    with_air = (levels[:, 0] >= AIR[0]) & (levels[:, 0] <= AIR[1])
    if is_ct or with_air.any():
        uncropped = middle(levels[with_air]) if with_air.any() else _WHOLE_CT
        levels[[_is_soft_tissue(scan) for _, scan in scans]] = uncropped
    ranges = np.log(levels[:, 2] - levels[:, 0])
    order = np.argsort(ranges)
    scales = np.split(order, np.flatnonzero(np.diff(ranges[order]) > (_CT_GAP if is_ct else _GAP)) + 1)
    main = max(scales, key=len)
    reach = _OFF * np.nan_to_num(scatter(ranges[main], 0.1), nan=0.3)
    scale = np.zeros(len(scans), int)
    for number, rows in enumerate(scales, 1):
        scale[rows] = number if abs(middle(ranges[rows]) - middle(ranges[main])) > reach else 0
    # A shift moves the darkest and the brightest voxels alike.
    shifts = (levels - middle(levels[main]))[:, ::2]
    least = np.fmax(np.exp(middle(ranges[main])) / 5, _OFF * scatter(levels[main, 0], 0))
    shifted = (np.abs(shifts[:, 0]) > least) & (np.abs(shifts[:, 1] - shifts[:, 0]) < np.abs(shifts[:, 0]) / 2)
    if is_ct and middle(levels[main, 0]) < -300:
        shifted |= (levels[:, 0] >= -30) | (levels[:, 2] < -100)
    groups = defaultdict(list)
    for row, scan in enumerate(scans):
        groups[scale[row], 0 if scale[row] or not shifted[row] else np.sign(shifts[row, 0])].append(scan)
    return sorted(groups.values(), key=len, reverse=True)
