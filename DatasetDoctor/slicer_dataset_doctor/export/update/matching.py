"""Which case of the source is which case of an earlier copy."""

from collections.abc import Callable, Hashable

from ...formats.reading import Folder
from ...model.errors import DatasetDoctorError
from ...model.facts import CaseFacts, DatasetFacts
from ...model.message import setting
from ...model.volume import Source
from .earlier_copy import EarlierCase, EarlierCopy
from .voxels import same_voxels

_SCANS_OPENED = 4


def match_cases(earlier: EarlierCopy, scans: dict[str, str | None]) -> dict[str, EarlierCase]:
    """By the id of each case whose first image has this checksum. The scan counts first, since ids can change."""
    matched: dict[str, EarlierCase] = {}
    left = list(earlier.cases)
    keys: tuple[Callable[[str, str | None], Hashable], ...] = (
        lambda id, scan: (id, scan),
        lambda id, scan: scan,
        lambda id, scan: id,
    )
    for key in keys:
        before: dict[Hashable, list[EarlierCase]] = {}
        for case in left:
            before.setdefault(key(case.id, case.source_image), []).append(case)
        for id, scan in scans.items():
            if id not in matched and (shared := key(id, scan)) and before.get(shared):
                matched[id] = before[shared].pop(0)
        left = [case for cases in before.values() for case in cases]
    return matched


def refuse_other_dataset(earlier: EarlierCopy, facts: DatasetFacts, source: Source, scans: set[str | None]) -> None:
    """Ids such as case_01 prove nothing, so the two must share scans: a quarter of the fewer."""
    cases = [case for case in earlier.cases if not case.set_aside_label]
    shared = sum(case.source_image in scans for case in cases if case.source_image)
    if shared and 4 * shared >= min(len(cases), len(facts.cases)):
        return
    # The source may have been saved again, or converted, or be loaded in a viewer.
    by_id = facts.by_id
    namesakes = [case for case in cases if case.id in by_id and case.source_image not in scans]
    if not any(_same_scan(by_id[case.id], source, case, earlier) for case in namesakes[:_SCANS_OPENED]):
        raise DatasetDoctorError(
            f"{earlier.folder}: it is the copy of another dataset: this source has {shared or 'none'} of its "
            f"{len(cases):,} scans, so " + setting("update") + " would replace it. Choose a new folder."
        )


def _same_scan(case: CaseFacts, source: Source, before: EarlierCase, earlier: EarlierCopy) -> bool:
    return bool(case.images) and same_voxels(source, case.images[0].path, Folder(earlier.folder), before.images[0])
