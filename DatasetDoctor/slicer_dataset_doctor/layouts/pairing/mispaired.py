"""Finds the entries of a list that put together files that are named after different cases.

A column's files share their folders and suffixes. What is left of a path names its case, in whichever column.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import and_

from ...formats.reading import stem_of
from ...model.dataset import Case, Dataset
from ...model.words import MODALITY_WORDS, ROLE_WORDS, SPLIT_WORDS, unpadded, words_of

_Name = tuple[str, ...]
_NO_NAME = ROLE_WORDS | MODALITY_WORDS | SPLIT_WORDS.keys()
_MOST_COLUMNS = 16  # further masks of a case count as the last


def with_label_owners(dataset: Dataset) -> Dataset:
    if dataset.datalist is None:  # then the names have made the pairs
        return dataset
    cases = [case for case in dataset.cases if case.images]
    columns: dict[tuple[str, object], list[tuple[Case, str]]] = defaultdict(list)
    for case in cases:
        for role, paths in (("label", case.labels), ("image", case.images[1:])):
            for number, path in enumerate(paths):
                columns[role, min(number, _MOST_COLUMNS)].append((case, path))
    scans = dict(zip((case.id for case in cases), _names([case.images[0] for case in cases])))
    found: dict[str, tuple[str, str | None]] = {}
    for files in columns.values():
        for id, path, owner in _misnamed(files, scans):
            found.setdefault(id, (path, owner))
    marked = (
        replace(case, misnamed=found[case.id][0], label_of=found[case.id][1]) if case.id in found else case
        for case in dataset.cases
    )
    return replace(dataset, cases=tuple(marked))


def _misnamed(files: list[tuple[Case, str]], scans: dict[str, _Name]) -> Iterator[tuple[str, str, str | None]]:
    """The case, its file, and the case that the file is named after if that is listed."""
    names = _names([path for _, path in files])
    if all(name == scans[case.id] for (case, _), name in zip(files, names)):
        return
    reading = _best_reading([case.id for case, _ in files], names, scans)
    if reading is None:  # the two columns are numbered in ways of their own
        return
    keys, scan_keys = reading
    owners = {key: id for id, key in reversed(scan_keys.items())}
    for (case, path), key in zip(files, keys):
        own = scan_keys[case.id]
        variant = own[: len(key)] == key  # "p1_flipped" may well share the label of "p1"
        if not variant and (key in owners or len(key) == len(own)):
            yield case.id, path, owners.get(key)


def _best_reading(
    ids: list[str], names: list[_Name], scans: dict[str, _Name]
) -> tuple[list[_Name], dict[str, _Name]] | None:
    """The parts of the names by which most files are called after some scan, and which tell most cases apart."""
    shared = {word for name in names for word in name} & {word for name in scans.values() for word in name}
    parts: tuple[Callable[[_Name], _Name], ...] = (
        _numbers,
        lambda name: name,
        lambda name: _numbers(name)[:1],
        lambda name: _numbers(name)[-1:],
        lambda name: tuple(word for word in name if word in shared),  # without a date, or a rater's initials
    )
    of_files = [list(map(part, names)) for part in parts]
    of_scans = [{id: part(name) for id, name in scans.items()} for part in parts]
    scored = []
    for keys, scan_keys in product(of_files, of_scans):
        known = set(scan_keys.values()) - {()}
        owned = sum(key in known for key in keys)
        apart = len(set(keys)), len({scan_keys[id] for id in ids})
        if 2 * owned >= len(keys) and 2 * min(apart) > len(set(names)):
            own = sum(key == scan_keys[id] for id, key in zip(ids, keys) if key)
            scored.append(((min(apart), own, owned), keys, scan_keys))
    return max(scored, key=lambda reading: reading[0])[1:] if scored else None


def _numbers(name: _Name) -> _Name:
    return tuple(filter(str.isdigit, name))


def _names(paths: Sequence[str]) -> list[_Name]:
    """Each path without what all of them have."""
    parts = [[*path.split("/")[:-1], stem_of(path)] for path in paths]
    pieces = [[re.split(r"[\W_]+", part) for part in own] for own in parts]
    fixed = _in_all(Counter(piece for part in own for piece in part) for own in pieces)
    words = [[unpadded(words_of("_".join(part))) for part in _without(own, fixed)] for own in pieces]
    usual = _in_all(Counter(word for part in own for word in part if not word.isdigit()) for own in words)
    return [_name([tuple(w for w in part if w not in usual and w not in _NO_NAME) for part in own]) for own in words]


def _in_all(counts: Iterable[Counter[str]]) -> Counter[str]:
    counts = list(counts)
    return reduce(and_, counts) if counts else Counter()


def _without(parts: list[list[str]], fixed: Counter[str]) -> list[list[str]]:
    """From the end, where a suffix stands: case_0000_0000 keeps its own number."""
    left, kept = fixed.copy(), []
    for part in reversed(parts):
        own = []
        for piece in reversed(part):
            left[piece] -= 1
            own += [piece] if left[piece] < 0 else []
        kept.append(own[::-1])
    return kept[::-1]


def _name(parts: list[_Name]) -> _Name:
    """A folder that the file's name repeats counts once."""
    name: _Name = ()
    for part in reversed(parts):
        name = name if _goes_on_from(name, part) else part + name
    return name


def _goes_on_from(name: _Name, start: _Name) -> bool:
    rest = iter(name)
    return all(word in rest for word in start)
