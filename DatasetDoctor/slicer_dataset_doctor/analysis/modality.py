"""The modality: as given, as the dataset states it, or as the scans suggest. It is never just assumed to be CT."""

import re
from dataclasses import replace
from statistics import median

from ..model.assumption import Assumption
from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, Intensities
from ..model.grouping import group_by
from ..model.message import setting
from ..model.options import Modality

_MR_NAMES = re.compile(r"mr|t1|t2|flair|adc|dwi|pd", re.IGNORECASE)
AIR = (-3500, -800)  # Hounsfield units, the padding outside the field of view included
_TAGS = {"CT": "ct", "MR": "mr", "PT": "pet"}
_FEWEST = 0.1  # of the scans; fewer are scans on an odd scale, which another rule reports
_OFFSET = 1024  # of a CT that was saved as stored


def modality_named(name: str) -> Modality:
    if name.strip(" .").lower() in ("ct", "cta", "cect", "cbct"):
        return Modality.CT
    return Modality.MR if _MR_NAMES.match(name.strip()) else Modality.OTHER


def with_modality(facts: DatasetFacts, expected: Expectations) -> tuple[DatasetFacts, Expectations]:
    """The facts gain what was assumed."""
    scans = [case for case in facts.cases if case.images]
    if expected.modality:
        return facts, expected
    if mixed_modalities(facts):
        return facts, replace(expected, modality=Modality.OTHER, modality_source="the cases are of several")
    tagged = (case.images[0].header.modality for case in scans)
    if name := next(iter(facts.dataset.modalities), None) or next(filter(None, tagged), None):
        return facts, replace(expected, modality=modality_named(name), modality_source="stated by the dataset")
    if not scans:
        return facts, expected
    inferred, message = _inferred(scans)
    assumed = Assumption("modality", message, (), "If not, give " + setting("modality") + ".")
    facts = replace(facts, dataset=facts.dataset.assuming(assumed))
    return facts, replace(expected, modality=inferred, modality_source="inferred from the intensities")


def _inferred(scans: list[CaseFacts]) -> tuple[Modality, str]:
    firsts = [case.images[0].channels[0] for case in scans]
    with_air = sum(map(_has_air, firsts))
    air = f"air at about -1000 is in {with_air:,} of {len(scans):,}"
    if with_air * 2 >= len(scans):
        return Modality.CT, f"The scans are CT: {air}."
    if sum(case.entry.modality in ("ct", "pet") for case in scans) * 2 > len(scans):
        return Modality.OTHER, f"The scans are neither MR, by their names, nor CT in Hounsfield units: {air}."
    if sum(map(_is_positive, firsts)) * 2 > len(scans):
        return Modality.MR, "The scans are MR: their values are positive, unlike Hounsfield units."
    return Modality.OTHER, f"The scans are neither plain MR nor CT: they have negative or tiny values, and {air}."


def _has_air(channel: Intensities) -> bool:
    return AIR[0] <= channel.low <= AIR[1] and channel.maximum < 70_000


def _is_positive(channel: Intensities) -> bool:
    return channel.low >= -0.1 * channel.high and channel.high > 1


def mixed_modalities(facts: DatasetFacts) -> dict[str, list[CaseFacts]]:
    """The cases of each modality, the most first. Empty where all have one."""
    scans = [case for case in facts.cases if case.images and not case.swapped]
    scans = [case for case in scans if len(case.images) == 1 or case.entry.has_channels]
    groups = group_by(scans, _modality)
    unknown = groups.pop(None, [])
    # Without a name or a tag, only its range tells an MR from a CT that was windowed to 0..255 or shifted.
    firsts = ((case, case.images[0].channels[0]) for case in unknown)
    positive = [case for case, channel in firsts if _is_positive(channel) and channel.maximum > 255]
    with_air = [case for case in groups.get("ct", ()) if _has_air(case.images[0].channels[0])]
    found = {name.upper(): cases for name, cases in groups.items() if name}
    if len(found) < 2 and min(len(with_air), len(positive)) >= max(2, _FEWEST * len(scans)):
        lacks_offset = abs(_brightest(positive) - _brightest(with_air) - _OFFSET) < _OFFSET / 4
        found |= {} if lacks_offset else {"not in Hounsfield units": positive}
    return dict(sorted(found.items(), key=lambda item: -len(item[1]))) if len(found) > 1 else {}


def _brightest(cases: list[CaseFacts]) -> float:
    return median(case.images[0].channels[0].high for case in cases)


def _modality(case: CaseFacts) -> str | None:
    """By its DICOM tag, else by its air, else by its name: "t1" may as well be a first visit."""
    image = case.images[0]
    return _TAGS.get(image.header.modality or "") or ("ct" if _has_air(image.channels[0]) else case.entry.modality)
