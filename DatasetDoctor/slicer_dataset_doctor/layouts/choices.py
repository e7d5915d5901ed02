"""--channel, --structure and --prefer: which of the files of each case are meant, in any layout."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..model.dataset import Case, Dataset
from ..model.errors import DatasetDoctorError
from ..model.file_patterns import matches
from ..model.message import setting
from ..model.words import ROLE_WORDS, VERSION_WORDS, are_structures, structure_in, words_of
from .pairing.label_kinds import Kind, LabelKinds, kind_of, with_lone_masks
from .pairing.mask_names import listed_names


@dataclass(frozen=True)
class Choices:
    """What the user says about the files and columns of a dataset."""

    channels: Mapping[str, str] = field(default_factory=dict)  # a pattern for each name
    structures: Mapping[str, str] = field(default_factory=dict)
    split_column: str | None = None


def _matching(case: Case, paths: Iterable[str], pattern: str) -> list[str]:
    return [path for path in paths if matches(pattern, path, case.column_of(path))]


def within_cases(dataset: Dataset, choices: Choices) -> bool:
    """Whether the files that the patterns name were mostly found to belong together."""
    whole = [
        case
        for case in dataset.cases
        if len(case.files) > 1 and all(_matching(case, case.files, own) for own in choices.channels.values())
    ]
    paired = [case for case in whole if case.images and (case.labels or choices.structures)]

    def holders(cases: Sequence[Case], pattern: str) -> int:
        return sum(bool(_matching(case, case.files, pattern)) for case in cases)

    return bool(paired) and all(
        2 * holders(paired, own) > holders(dataset.cases, own) for own in choices.structures.values()
    )


def with_named_files(dataset: Dataset, choices: Choices) -> Dataset:
    """The channels and structures that the user names take the place of those that were found."""
    cases: Sequence[Case] = dataset.cases
    if choices.structures:
        found = _named(cases, choices.structures, "structure")
        cases = [_with_structures(case, own) for case, own in zip(cases, found)]
    if choices.channels:
        found = _named(cases, choices.channels, "channel")
        cases = [_with_channels(case, own) for case, own in zip(cases, found)]
    return as_given(_with_cases(dataset, cases, "neither a channel nor a structure that was asked for"), choices)


def as_given(dataset: Dataset, choices: Choices) -> Dataset:
    return replace(
        dataset,
        modalities=tuple(choices.channels) or dataset.modalities,
        channels_given=bool(choices.channels),
        structures_given=bool(choices.structures),
    )


def _named(cases: Sequence[Case], patterns: Mapping[str, str], option: str) -> list[list[tuple[str, str]]]:
    """Each case's files, with their names. A file changes its role only where none in that role matches."""
    found: list[list[tuple[str, str]]] = [[] for _ in cases]
    for name, pattern in patterns.items():
        in_role = [_matching(case, case.images if option == "channel" else case.labels, pattern) for case in cases]
        paths = in_role if any(in_role) else [_matching(case, case.files, pattern) for case in cases]
        if not any(paths):
            raise DatasetDoctorError(setting(option, f'"{name}={pattern}"') + " matches no file or column of any case.")
        for own, matched in zip(found, paths):
            own += [(name, path) for path in matched]
    for own in found:
        refuse_double(own, option)
    return found


def refuse_double(named: Iterable[tuple[str, str]], option: str) -> None:
    names: dict[str, str] = {}
    for name, path in named:
        if names.setdefault(path, name) != name:
            raise DatasetDoctorError(setting(option) + f": {path} matches both {names[path]} and {name}. Narrow one.")


def _with_structures(case: Case, named: list[tuple[str, str]]) -> Case:
    names, labels = tuple(name for name, _ in named), tuple(path for _, path in named)
    images = tuple(path for path in case.images if path not in labels)
    return _settled(replace(case, images=images, labels=labels, mask_names=names if _distinct(names) else ()))


def _with_channels(case: Case, named: list[tuple[str, str]]) -> Case:
    names, images = tuple(name for name, _ in named), tuple(path for _, path in named)
    case = _only_labels(case, [path for path in case.labels if path not in images])
    known = _distinct(names)
    return _settled(replace(case, images=images, contrasts=names if known else (), channels_known=known))


def _distinct(names: Sequence[str]) -> bool:
    return len(set(names)) == len(names)


def _only_labels(case: Case, labels: Sequence[str]) -> Case:
    names = tuple(name for path, name in zip(case.labels, case.mask_names) if path in labels)
    return replace(case, labels=tuple(labels), mask_names=names)


def _settled(case: Case) -> Case:
    rival_scans = len(case.images) > 1 and not case.channels_known
    return replace(case, ambiguous=rival_scans or (len(case.labels) > 1 and not case.mask_names))


def _with_cases(dataset: Dataset, cases: Sequence[Case], reason: str) -> Dataset:
    used = {path for case in cases for path in case.files}
    dropped = dict.fromkeys(path for case in dataset.cases for path in case.files if path not in used)
    return replace(dataset, cases=tuple(case for case in cases if case.files)).setting_aside(reason, dropped)


def with_preferred(dataset: Dataset, patterns: Sequence[str], *, labels_given: bool) -> Dataset:
    """Of a case's rival files, those that the first fitting pattern matches. What no pattern settles is asked."""
    for pattern in patterns:
        if not any(_matching(case, case.files, pattern) for case in dataset.cases):
            raise DatasetDoctorError(setting("prefer", f'"{pattern}"') + " matches no file or column of any case.")
    dataset = with_lone_masks(dataset)
    kinds = LabelKinds(dataset)
    doubtful = [] if labels_given else kinds.in_doubt()
    if not any(_first_match(case, case.labels, patterns) for case in dataset.cases):
        asked = replace(dataset, questions=(*dataset.questions, kinds.question(doubtful))) if doubtful else dataset
        dataset, cases = asked.assuming(*kinds.assumed({case.id for case in doubtful})), list(dataset.cases)
    else:
        cases = _with_preferred_labels(dataset.cases, patterns, {case.id for case in doubtful})
    cases = [_with_preferred_scan(case, patterns) for case in cases]
    return _with_cases(dataset, cases, "rivals of the preferred files")


def _first_match(case: Case, paths: Sequence[str], patterns: Sequence[str]) -> list[str]:
    return next(filter(None, (_matching(case, paths, pattern) for pattern in patterns)), [])


def _with_preferred_scan(case: Case, patterns: Sequence[str]) -> Case:
    chosen = _first_match(case, case.images, patterns) if len(case.images) > 1 else []
    # Channels are no rivals, but one of them may be all that is wanted.
    if len(chosen) != 1:
        return case
    return _settled(replace(case, images=tuple(chosen), contrasts=()))


def _with_preferred_labels(cases: Sequence[Case], patterns: Sequence[str], doubtful: set[str]) -> list[Case]:
    chosen = [_first_match(case, case.labels, patterns) for case in cases]
    beaten: set[Kind] = {
        kind_of(case, path) for case, own in zip(cases, chosen) if own and case.mask_names for path in case.labels
    } - {kind_of(case, path) for case, own in zip(cases, chosen) for path in own}

    def kept(case: Case, own: list[str]) -> list[str]:
        if own or case.id in doubtful:
            return own
        return [path for path in case.labels if not case.mask_names or kind_of(case, path) not in beaten]

    narrowed = [_only_labels(case, kept(case, own)) for case, own in zip(cases, chosen)]
    # With one label left in each case, a name such as "seg01" was a rater's and not a structure's,
    # unless some case has the mask of another structure instead.
    one_each = all(len(case.labels) < 2 and (own or not case.mask_names) for case, own in zip(narrowed, chosen))
    return [
        _settled(_renamed(case, one_each=one_each)) if own or case != before else case
        for case, before, own in zip(narrowed, cases, chosen)
    ]


def _renamed(case: Case, *, one_each: bool) -> Case:
    if one_each and not any(structure_in(words_of(name)) for name in case.mask_names):
        return replace(case, mask_names=())
    if len(case.labels) > 1 and not case.mask_names and not case.names_its_segments:
        columns = tuple(map(case.column_of, case.labels))
        names = tuple(map(_bare, columns if all(columns) else listed_names(case.images, case.labels)))
        return replace(case, mask_names=names) if _distinct(names) and are_structures(names) else case
    return case


def _bare(name: str) -> str:
    return "_".join(word for word in words_of(name) if word not in ROLE_WORDS | VERSION_WORDS)
