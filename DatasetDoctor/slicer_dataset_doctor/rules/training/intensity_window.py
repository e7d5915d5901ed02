from collections.abc import Iterator
from math import inf
from statistics import median

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.options import Modality
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_MOST = 0.5
_NEARLY_ALL = 0.98
_ABOVE_AIR = -950.0  # Hounsfield units; the lungs are tissue
_DARK = 0.05  # of a scan's range


@rule("intensity-window", Severity.ERROR, needs.setting("window", "intensity window"))
def intensity_window(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The intensity window is upside down, or misses the data.

    `ScaleIntensityRanged` with its minimum above its maximum inverts the contrast without a warning. A
    window beyond a case's values leaves a blank image. One that clips most of its tissue is a warning; air
    and dark background do not count. A narrow window is usual for CT, and stays quiet there while it shows
    a labelled structure.

    Examples: `a_min=800, a_max=500`; a CT window of -175..250 for MR that runs to 3,000.

    Fix: correct the window. The files stay as they are.
    """
    if expected.window is None:
        return
    low, high = expected.window
    window = f"{low:g}..{high:g}"
    firsts = {case.id: case.images[0].channels[0] for case in dataset.cases if case.images and not case.swapped}
    usual = ""
    if firsts:
        span = median(c.low for c in firsts.values()), median(c.high for c in firsts.values())
        usual = f" Most voxels lie in {span[0]:.5g}..{span[1]:.5g}."
    if low >= high:
        cure = "Exchange them: " + setting("window", f"{high:g},{low:g}") + "." if low > high else "Widen it."
        yield Finding(
            f"The window's minimum ({low:g}) is {'above' if low > high else 'equal to'} its maximum ({high:g}).",
            manual(cure + usual),
            "MONAI inverts the contrast without a warning." if low > high else "MONAI then does not scale at all.",
            kind="inverted",
            about=(window,),
            of_setting=True,
        )
        return
    blank = {id: None for id, c in firsts.items() if c.minimum < c.maximum and (c.maximum <= low or c.minimum >= high)}
    clipped = [
        id for id, c in firsts.items() if id not in blank and c.low < c.high and (c.high <= low or c.low >= high)
    ]
    for ids, share, severity in ((list(blank), "all", Severity.ERROR), (clipped, "over 99%", Severity.WARNING)):
        if ids:
            yield Finding(
                f"The window {window} clips {share} of the voxels of {counted(len(ids), 'case')}: {listed(ids)}.",
                manual(f"Choose a window that covers the data.{usual}"),
                "The network sees a blank image.",
                cases=tuple(ids),
                kind="misses-data",
                severity=severity,
                about=(window, share),
                of_setting=True,
            )
    shares = {
        id: lost
        for id in firsts.keys() - blank.keys() - set(clipped)
        if (lost := _tissue_lost(dataset.by_id[id], low, high, expected.modality)) > _MOST
    }
    if ids := [id for id in firsts if id in shares]:
        span_of_shares = " to ".join(dict.fromkeys(f"{pick(shares.values()):.0%}" for pick in (min, max)))
        yield Finding(
            f"The window {window} clips about {span_of_shares} of the tissue of {counted(len(ids), 'case')}: "
            f"{listed(ids)}.",
            manual(
                "MR has no fixed scale: normalise each case by itself, and use no window."
                if expected.modality is Modality.MR
                else f"Choose a window that covers the data.{usual}"
            ),
            "The network sees no contrast in what is clipped.",
            cases=tuple(ids),
            kind="clips-most",
            severity=Severity.WARNING,
            about=(window,),
            of_setting=True,
        )


def _tissue_lost(case: CaseFacts, low: float, high: float, modality: Modality | None) -> float:
    """The share that the window clips, unless it may have been chosen for the structures."""
    scan = case.images[0].channels[0]
    floor = _ABOVE_AIR if modality is Modality.CT else scan.low + _DARK * (scan.high - scan.low)
    tissue = scan.share(floor, inf)
    if not tissue or scan.low == scan.high:
        return 0
    lost = 1 - scan.share(max(low, floor), high) / tissue
    if modality is Modality.MR:
        return lost
    if not case.appearances:
        return lost if lost > _NEARLY_ALL else 0
    step = 1 / len(scan.quantiles)
    darkest, brightest = 1 - scan.share(low, inf) - step, scan.share(-inf, high) + step  # as ranks
    shown = any(darkest <= seen.brightness <= brightest for seen in case.appearances)
    return 0 if shown else lost
