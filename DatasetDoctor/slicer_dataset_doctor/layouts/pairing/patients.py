"""Which cases are of one patient: as the user says, or as their ids suggest."""

import re
from collections import Counter
from dataclasses import replace

from ...model.dataset import Case, Dataset
from ...model.errors import DatasetDoctorError
from ...model.message import setting

# A number, and then what tells one scan of a patient from the next: 0998a, p3_visit2, sub-01_ses-2.
_FURTHER_SCAN = re.compile(
    r"(.*?[0-9])(?:[ _-]?[a-h]|[ _-](?:ses|session|visit|frame|tp|timepoint|scan|run|fu|week|month)[ _-]?M?[0-9]+.*"
    r"|[ _-](?:pre|post|baseline|followup|ed|es))",
    re.IGNORECASE,
)


def with_patients(dataset: Dataset, pattern: re.Pattern[str] | None) -> Dataset:
    if pattern is None:
        guesses = [match[1] if (match := _FURTHER_SCAN.fullmatch(case.id)) else case.id for case in dataset.cases]
        sizes = Counter(guesses)
        cases = (
            replace(case, likely_group=guess) if 1 < sizes[guess] < len(guesses) and not case.group else case
            for case, guess in zip(dataset.cases, guesses)
        )
        return replace(dataset, cases=tuple(cases))
    groups = [_group(case, pattern) for case in dataset.cases]
    if groups and not any(groups):
        given = setting("group_by", f'"{pattern.pattern}"')
        raise DatasetDoctorError(given + f" matches no case; the first is {dataset.cases[0].id}.")
    return replace(
        dataset, cases=tuple(replace(case, group=own or case.group) for case, own in zip(dataset.cases, groups))
    )


def _group(case: Case, pattern: re.Pattern[str]) -> str | None:
    match = pattern.search(case.id) or pattern.search(case.files[0])
    return (next(filter(None, match.groups()), None) or match[0] or None) if match else None
