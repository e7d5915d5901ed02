from collections.abc import Iterator
from statistics import median

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule


@rule("intensity-window", Severity.ERROR, needs.setting("window", "intensity window"))
def intensity_window(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The intensity window is upside down, or misses the data.

    `ScaleIntensityRanged` with its minimum above its maximum inverts the contrast without a warning. A
    window beyond a case's values leaves a blank image; one that clips over 99% of it is a warning.

    Example: `a_min=800, a_max=500`.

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
