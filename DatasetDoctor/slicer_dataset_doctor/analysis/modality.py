"""The modality: as given, as the dataset states it, or as the intensities suggest."""

import re
from dataclasses import replace

from ..model.expectations import Expectations
from ..model.facts import DatasetFacts
from ..model.options import Modality

_MR_NAMES = re.compile(r"mr|t1|t2|flair|adc|dwi|pd", re.IGNORECASE)
AIR = (-3500, -800)  # Hounsfield units, the padding outside the field of view included


def modality_named(name: str) -> Modality:
    if name.strip(" .").lower() in ("ct", "cta", "cect", "cbct"):
        return Modality.CT
    return Modality.MR if _MR_NAMES.match(name.strip()) else Modality.OTHER


def with_modality(facts: DatasetFacts, expected: Expectations) -> Expectations:
    if expected.modality:
        return expected
    tagged = (case.images[0].header.modality for case in facts.cases if case.images)
    if name := next(iter(facts.dataset.modalities), None) or next(filter(None, tagged), None):
        stated = modality_named(name)
        return replace(expected, modality=stated, modality_source="stated by the dataset")
    firsts = [case.images[0].channels[0] for case in facts.cases if case.images]
    if not firsts:
        return expected
    with_air = sum(AIR[0] <= channel.low <= AIR[1] and channel.maximum < 70_000 for channel in firsts)
    mostly_positive = sum(channel.low >= -0.1 * channel.high and channel.high > 1 for channel in firsts)
    unless_ct = Modality.MR if mostly_positive * 2 > len(firsts) else Modality.OTHER
    inferred = Modality.CT if with_air * 2 >= len(firsts) else unless_ct
    return replace(expected, modality=inferred, modality_source="inferred from the intensities")
