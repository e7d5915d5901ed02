"""Which cases are of one patient: as the user says, as their folders show, or as their names suggest."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset
from ...model.errors import DatasetDoctorError
from ...model.grouping import group_by
from ...model.message import setting
from ...model.wording import counted
from ...model.words import MODALITY_WORDS, PATIENT_WORDS, ROLE_WORDS, SCAN_WORDS, TIME_WORDS, words_of
from .roles import Candidate, candidate
from .variants import MOST_SCANS, SITE_WORDS, by_variant, sharing_numbers

OTHER_PATIENTS = "If not, say who is who with " + setting("group_by") + "; the pattern (.+) keeps all cases apart."
_OF_SCAN = "|".join(sorted(SCAN_WORDS | {"scan", "follow[ _-]up"}, key=lambda word: (-len(word), word)))
# What follows a patient's number to tell one scan from the next: 0998a, p3_visit2, p3_CT, p3_2021-03-04.
_FURTHER_SCAN = re.compile(
    rf"(.*?[0-9])(?:[ _-]?[a-h]|[ _-]+(?:(?:{_OF_SCAN})(?![a-z])|(?:19|20)[0-9]{{2}}-?[01][0-9]-?[0-3][0-9]).*)",
    re.IGNORECASE,
)
_STUDY = re.compile(r"([0-9]{2}-[0-9]{2}-[0-9]{4}|(19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9])[^/]*/")  # a dated folder
_LAST_NUMBER = re.compile(r"(.*[0-9])[ _-]+[0-9]+")


def with_patients(dataset: Dataset, pattern: re.Pattern[str] | None) -> Dataset:
    if pattern is not None:
        return _as_given(dataset, pattern)
    open_cases = [case for case in dataset.cases if case.images and not case.group]
    files = {case.id: candidate(case.images[0]) for case in open_cases}
    names = Counter(_below(file, depth) for file in files.values() for depth in range(1, len(file.scope) + 1))
    folders = _shared({id: _patient_folder(file, names) for id, file in files.items()}, dataset.cases)
    folders = folders or _lone_patient(files, dataset.cases)
    rest = [case for case in open_cases if case.id not in folders]
    likely = _shared({case.id: patient_in(case.id) for case in rest}, dataset.cases)
    likely |= _by_running_number([case for case in rest if case.id not in likely])
    likely = _joined(likely, [own for own in by_variant(case.id for case in rest) if len(own) < len(dataset.cases)])
    cases = tuple(
        replace(case, group=case.group or folders.get(case.id), likely_group=likely.get(case.id))
        for case in dataset.cases
    )
    return replace(dataset, cases=cases).assuming(
        *_assumed(folders, "share a folder"),
        *_assumed(likely, "are named alike but for the scan, visit, side or copy"),
        *_assumed_apart([case.id for case in rest if case.labels and case.id not in likely]),
    )


def _lone_patient(files: dict[str, Candidate], cases: Sequence[Case]) -> dict[str, str]:
    """A folder that holds every case is a patient's only if nothing but the modality tells them apart."""
    scopes = {file.scope for file in files.values()}
    of_scans = all(file.words and MODALITY_WORDS.issuperset(file.words) for file in files.values())
    if len(scopes) != 1 or not of_scans or not 1 < len(files) == len(cases):
        return {}
    return dict.fromkeys(files, "/".join(scopes.pop()) or "patient")


def _joined(patients: dict[str, str], groups: list[list[str]]) -> dict[str, str]:
    """With more cases that belong together. Whoever is with one of them is with all."""
    patients = dict(patients)
    members = group_by(patients, patients.__getitem__)
    for ids in groups:
        known = list(dict.fromkeys(patients[id] for id in ids if id in patients))
        name = known[0] if known else ids[0]
        members[name] = list(dict.fromkeys((*(id for own in (name, *known) for id in members.pop(own, ())), *ids)))
        patients.update(dict.fromkeys(members[name], name))
    return patients


def _assumed_apart(ids: Sequence[str]) -> list[Assumption]:
    message = "Cases that have the same number under different names are of different patients."
    override = "If not, say who is who with " + setting("group_by") + "."
    return [Assumption("patients", message, tuple(alike), override)] if (alike := sharing_numbers(ids)) else []


def _assumed(patients: dict[str, str], reason: str) -> list[Assumption]:
    count = counted(len(set(patients.values())), "patient")
    message = f"Cases that {reason} are of one patient, and new folds keep them together ({count})."
    return [Assumption("patients", message, tuple(patients), OTHER_PATIENTS)] if patients else []


def _shared(patients: dict[str, str | None], cases: Sequence[Case]) -> dict[str, str]:
    """A name that one case has, or all, tells nothing."""
    sizes = Counter(patients.values())
    return {id: own for id, own in patients.items() if own and 1 < sizes[own] < len(cases)}


def _below(file: Candidate, depth: int) -> str:
    return "/".join((*file.scope[depth:], file.stem))


def _patient_folder(file: Candidate, names: Counter[str]) -> str | None:
    """The folder below which a path only tells scans apart, or that is called after a patient."""
    for depth, folder in enumerate(file.scope, 1):
        words, below = words_of(folder), _below(file, depth)
        if SITE_WORDS.intersection(words) or SCAN_WORDS.issuperset(words):
            continue
        of_patient = _only_tells_scans(words_of(below)) or (
            any(map(str.isdigit, words))
            and (
                words[0] in PATIENT_WORDS
                or (re.match(rf"{re.escape(folder)}[\W_]", file.stem) and _tells_scan(file.words, words))
                or _STUDY.match(below)
                # Other folders have the same name in them, and it is no case's number.
                or (names[below] > 1 and not re.search("[0-9](?![A-Za-z])", below))
            )
        )
        if of_patient:
            return "/".join(name for name in file.scope[:depth] if not SCAN_WORDS.issuperset(words_of(name)))
    return None


def _tells_scan(name: Sequence[str], folder: Sequence[str]) -> bool:
    """patient001/patient001_frame01, but not A1/A1_007 or A1/A1_case7."""
    first = next(iter(name[len(folder) :]), "0")
    return not first.isdigit() and first not in PATIENT_WORDS


def _only_tells_scans(words: Sequence[str]) -> bool:
    """MR_T1 or visit_2, but not ct_007."""
    return all(
        word in SCAN_WORDS or word in ROLE_WORDS or (word.isdigit() and before in TIME_WORDS)
        for before, word in zip(("", *words), words)
    )


def patient_in(id: str) -> str:
    """The id without what tells one scan of a patient from another."""
    further = _FURTHER_SCAN.fullmatch(id)
    pieces = re.split(r"[ _-]+", further[1] if further else id)
    # "pt" is as often a patient as a PET.
    return "_".join(piece for piece in pieces if piece.casefold() not in (MODALITY_WORDS - {"pt"}) | ROLE_WORDS)


def _by_running_number(cases: Sequence[Case]) -> dict[str, str]:
    """BraTS-GLI-00005-001 and 10417_1000424: many small groups are patients, and a few large ones sites."""
    stems = {case.id: match[1] for case in cases if (match := _LAST_NUMBER.fullmatch(case.id))}
    groups = group_by(stems, stems.__getitem__)
    most = min(MOST_SCANS, max(2, len(groups) - 1)) if len(groups) > 1 else 1
    if any(len(ids) > most or SITE_WORDS.intersection(words_of(stem)) for stem, ids in groups.items()):
        return {}
    return {id: stem for id, stem in stems.items() if len(groups[stem]) > 1}


def _as_given(dataset: Dataset, pattern: re.Pattern[str]) -> Dataset:
    groups = [_group(case, pattern) for case in dataset.cases]
    if groups and not any(groups):
        given = setting("group_by", f'"{pattern.pattern}"')
        raise DatasetDoctorError(given + f" matches no case; the first is {dataset.cases[0].id}.")
    cases = tuple(replace(case, group=own or case.group) for case, own in zip(dataset.cases, groups))
    # The pattern overrules whatever a column was taken to say.
    dataset = replace(dataset, cases=cases, assumptions=tuple(a for a in dataset.assumptions if a.about != "patients"))
    if alone := tuple(case.id for case in cases if not case.group):
        message = "A case that " + setting("group_by") + " does not match is a patient of its own."
        return dataset.assuming(Assumption("patients", message, alone, "If not, widen the pattern."))
    return dataset


def _group(case: Case, pattern: re.Pattern[str]) -> str | None:
    match = pattern.search(case.id) or pattern.search(case.files[0])
    return (next(filter(None, match.groups()), None) or match[0] or None) if match else None
