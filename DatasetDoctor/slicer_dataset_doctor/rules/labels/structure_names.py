from collections import Counter
from collections.abc import Iterator

from ...analysis.class_map import mismatched
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.labels import Mismatch
from ...model.message import setting
from ...model.same_names import same_setting
from ...model.wording import listed
from ..registry import rule

_MOST_NAMES = 300


@rule("structure-names", Severity.INFO)
def structure_names(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """DICOM labels do not all have the same structures.

    The finding lists each name with its count of cases, and all the names that seem to be one in a
    single `--same`. Left is never joined with right.

    Example: `Parotid_L` in 9 cases and `Lt Parotid` in 7, among forty other structures.

    Fix: join names with `--same`, and take the structures that are wanted with `--keep` (manual).
    """
    cases = [case for case in dataset.labelled if case.entry.dicom_labels]
    held = [dict.fromkeys(own.name for _, own in case.segments() if own.name and own.count) for case in cases]
    counts = Counter(name for names in held for name in names)
    found = (
        own for case in cases for own in mismatched(case, expected.classes, Mismatch.OTHER_NAME, Mismatch.SIMILAR_NAME)
    )
    pairs = sorted({(match.target, own.name) for _, own, match in found if match.target and own.name})
    if not pairs and (expected.keep or all(count == len(cases) for count in counts.values())):
        return
    names = listed((f'"{name}" {counts[name]:,}' for name in sorted(counts, key=str.casefold)), most=_MOST_NAMES)
    cure = "Take the structures that are wanted with " + setting("keep", "NAMES") + "."
    yield Finding(
        f"The structures, each with its count among the {len(cases):,} cases: {names}.",
        manual(cure + " If these names are one, give " + same_setting(pairs) + "." if pairs else cure),
        same=tuple(pairs),
    )
