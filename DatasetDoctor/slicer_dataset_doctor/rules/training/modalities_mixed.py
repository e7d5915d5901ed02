from collections.abc import Iterator

from ...analysis.modality import mixed_modalities
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import FILE_PATTERNS, setting
from ...model.options import Modality
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_CURE = (
    "Take one modality at a time with "
    + FILE_PATTERNS
    + ". If one model is meant for all, give "
    + setting("modality", "other")
    + "."
)


@rule("modalities-mixed", Severity.WARNING, needs.images)
def modalities_mixed(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Some cases are of another modality than the rest.

    They all enter the network through one channel, and a trainer scales that channel in one way. A scan's
    modality is told by its DICOM tag, by air in Hounsfield units, or by its name. The copy of such a
    dataset declares neither CT nor MR, so that each scan is normalised by itself.

    Example: `P_001/CT_image` and `P_001/MR_T1_image`, each with a mask.

    Fix: clean each modality by itself, or say with `--modality other` that the mix is meant (manual).
    """
    groups = mixed_modalities(dataset)
    if groups and not (expected.modality is Modality.OTHER and expected.modality_source == "given"):
        kinds = (
            f"{counted(len(cases), 'is', 'are')} {name} ({listed((case.id for case in cases), most=3)})"
            for name, cases in groups.items()
        )
        yield Finding(
            f"The scans are not of one modality: {listed(kinds)}.",
            manual(_CURE),
            "One channel would carry them all, and a CT window leaves the others nearly blank.",
            cases=tuple(case.id for cases in list(groups.values())[1:] for case in cases),
        )
