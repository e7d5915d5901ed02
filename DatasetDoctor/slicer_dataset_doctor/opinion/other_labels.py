"""The other opinion from files: a second rater's labels, or a model's predictions."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..formats.reading import narrowed
from ..model.assumption import Assumption
from ..model.grid import Array, Grid
from ..model.grouping import group_by
from ..model.labels import side_of
from ..model.message import setting
from ..model.regrid import regrid
from ..model.runs import Runs
from ..model.same_names import name_key
from ..model.volume import Source
from ..model.wording import counted, listed
from ..training.child.opinion_job import IGNORED
from .judging import Docket
from .pairing import Pairer, Pairing, UnjudgedError, part_of, span_on
from .subjects import Structure, Subject, Subjects, digest

_Item = TypeVar("_Item")
_CONVICTION = 2.5  # like that of a network that is fairly sure
_ROOM = 1 << 26  # voxels that both labels may span, if that is more than four times the first's grid
_ROLES = {"ensemble", "gt", "label", "labels", "mask", "pred", "prediction", "seg", "segmentation", "trans"}


@dataclass(frozen=True)
class OtherLabels:
    source: Source
    subjects: Subjects
    unused_names: frozenset[str]  # of --same

    def docket(self, subjects: Subjects, real_ids: Mapping[str, str]) -> Docket:
        """`real_ids` leads from a hidden id back. Where there are any, nothing of the other side is named."""
        theirs = {own.id: own for own in self.subjects.cases}
        ids = [*(own.id for own in subjects.cases), *subjects.unfit]
        partners, guessed = _paired_cases({id: real_ids.get(id, id) for id in ids}, [*theirs, *self.subjects.unfit])
        numbers, by_value = _paired_classes(subjects.structures, self.subjects.structures)
        shared = set(numbers.values())
        pairers: dict[str, Pairer] = {}
        unjudged = {}
        for own in subjects.cases:
            if (id := partners.get(own.id)) is None:
                unjudged[own.id] = "The other opinion has no such case."
            elif id not in theirs:
                unjudged[own.id] = f"In the other opinion, {self.subjects.unfit[id].lower()}"
            elif not shared:
                unjudged[own.id] = "No class is in both opinions."
            else:
                source = narrowed(self.source, theirs[id].facts.paths)
                mine = _renumbered(own, {number: number for number in shared})
                pairers[own.id] = _FilePairer(mine, _renumbered(theirs[id], numbers), source)
        only_here = [f'"{own.name}"' for n, own in enumerate(subjects.structures, start=1) if n not in shared]
        unpaired = sorted({number for own in theirs.values() for number in own.drawn} - numbers.keys())
        only_there = [f'"{self.subjects.structures[number - 1].name}"' for number in unpaired]
        remarks = [f"The other opinion has no class {listed(only_here, 20, 'or')}."] if only_here else []
        if only_there and not any(own.facts.entry.kept for own in subjects.cases):
            names = counted(len(only_there), "class", "classes") if real_ids else listed(only_there, 20)
            remarks.append(f"Only the other opinion has {names}. If it is another name, give " + setting("same") + ".")
        assumed = _assumptions(guessed, by_value, len(theirs) + len(self.subjects.unfit) - len(partners))
        origin = f"the other labels of {counted(len(pairers), 'case')}."
        return Docket(origin, subjects, pairers, unjudged, None, tuple(remarks), tuple(assumed))


def _assumptions(guessed: Sequence[str], by_value: Sequence[str], unused: int) -> Iterator[Assumption]:
    if guessed:
        message = (
            "Cases were paired with the other opinion's by their numbers, or as the only ones, not by their names."
        )
        yield Assumption("opinion", message, tuple(guessed), "If that is wrong, give them the same names.")
    if by_value:
        message = "One opinion does not name its classes, so they were paired by their values."
        cure = "If that is wrong, put a table of their names beside the labels."
        yield Assumption("opinion", message, override=cure, names=tuple(by_value))
    if unused:
        yield Assumption("unused", f"{counted(unused, 'case')} of the other opinion had no partner here.")


def _renumbered(subject: Subject, numbers: Mapping[int, int]) -> Subject:
    new = {IGNORED: IGNORED, **numbers}
    return replace(subject, numbers={key: new.get(number, 0) for key, number in subject.numbers.items()})


def _unique(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> dict[Hashable, _Item]:
    return {name: group[0] for name, group in group_by(items, key).items() if name and len(group) == 1}


def _paired_cases(mine: Mapping[str, str], theirs: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Each id's partner, and those whose names do not prove it."""

    def words(id: str) -> tuple[str, ...]:
        found = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=\d)_0000(?!\d)", "", id).casefold())
        return tuple(word for word in found if word not in _ROLES)

    def numbers(id: str) -> tuple[int, ...]:
        return tuple(int(word) for word in words(id) if word.isdecimal())

    partners: dict[str, str] = {}

    def pair_by(key: Callable[[str], Hashable]) -> None:
        taken = set(partners.values())
        free = _unique((id for id in theirs if id not in taken), key)
        waiting = _unique((id for id in mine if id not in partners), lambda id: key(mine[id]))
        partners.update({id: free[name] for name, id in waiting.items() if name in free})

    pair_by(str)
    pair_by(words)
    if partners:  # both sides name their cases alike, so the rest have no partner
        return partners, []
    pair_by(numbers)
    if len(mine) == len(theirs) == 1:
        pair_by(lambda id: True)
    return partners, list(partners)


def _paired_classes(mine: Sequence[Structure], theirs: Sequence[Structure]) -> tuple[dict[int, int], list[str]]:
    """Our number for each of theirs, and the pairs that no name proves."""

    def spelling(name: str) -> Hashable:
        side = side_of(name)
        return (side[0], name_key(side[1])) if side else name_key(name)

    def unnamed(own: Structure) -> bool:
        return all(re.fullmatch(r"label\d+", name_key(name)) for name in own.real_names)

    known = {spelling(name): n for n, own in enumerate(mine, start=1) for name in (own.name, *own.real_names)}
    numbers = {n: known[name] for n, own in enumerate(theirs, start=1) if (name := spelling(own.name)) in known}
    if not (mine and theirs) or all(map(unnamed, mine)) == all(map(unnamed, theirs)):
        if len(mine) == len(theirs) == 1 and not numbers and unnamed(mine[0]):
            return {1: 1}, [f"{mine[0].name}={theirs[0].stored}"]
        return numbers, []
    # A model that was trained on the cleaned copy predicts the copy's values.
    readings: tuple[dict[int | None, int], ...] = (
        {own.stored: n for n, own in enumerate(mine, 1)},
        {own.value: n for n, own in enumerate(mine, 1)},
    )
    values = max(readings, key=lambda reading: sum(own.stored in reading for own in theirs))
    numbers = {n: values[own.stored] for n, own in enumerate(theirs, start=1) if own.stored in values}
    numbers = {1: 1} if len(mine) == len(theirs) == 1 else numbers
    return numbers, [f"{mine[own - 1].name}={theirs[n - 1].stored}" for n, own in numbers.items()]


@dataclass(frozen=True)
class _FilePairer:
    subject: Subject
    other: Subject
    other_source: Source

    @property
    def key(self) -> str:
        return digest(self.subject.label_key, self.other.label_key)

    def pair(self, source: Source) -> Pairing:
        """On the lattice of our label, as far as either reaches."""
        case = self.subject.edited(source)
        lattice = next(iter(case.labels.values())).grid
        sides = [list(_pieces(self.subject, source)), list(_pieces(self.other, self.other_source))]
        spans = [span_on(lattice, grid) for side in sides for grid, _ in side] or [(np.zeros(3, int), np.ones(3, int))]
        low, high = np.min([own[0] for own in spans], axis=0) - 1, np.max([own[1] for own in spans], axis=0) + 1
        if np.prod(high - low, dtype=float) > max(_ROOM, 4 * lattice.voxels):
            raise UnjudgedError("The two labels lie far apart in the patient.")
        grid = part_of(lattice, low, high - low)
        layers = [_layers(side, grid) for side in sides]
        for unseen in [layer == IGNORED for side in layers for layer in side if layer.min() == IGNORED]:
            for layer in (*layers[0], *layers[1]):
                layer[unseen] = 0
        return Pairing(grid, layers[0], layers[1], _CONVICTION)


def _pieces(subject: Subject, source: Source) -> Iterator[tuple[Grid, Runs]]:
    """Each layer of each file, cut down to what it holds."""
    for label in subject.edited(source).labels.values():
        for layer, runs in enumerate(label.layers if label.facts.foreground else ()):
            if len(runs := runs.with_values(label.mapped(layer, runs, subject.segment_numbers))):
                low, high = map(np.array, runs.box())
                grid = part_of(label.grid, low, high - low + 1)
                starts = np.ravel_multi_index(tuple((np.array(runs.first_voxels).T - low).T), grid.shape, order="F")
                yield grid, Runs(grid.shape, starts, runs.lengths, runs.values)


def _layers(pieces: list[tuple[Grid, Runs]], grid: Grid) -> list[Array]:
    """As few as their overlaps allow."""
    layers = [np.zeros(grid.shape[::-1], np.int16)]
    for own, runs in pieces:
        low, high = span_on(grid, own)
        if (high > low).all():
            voxels, box = (
                regrid(runs.dense(np.int16), own, part_of(grid, low, high - low)),
                tuple(map(slice, low, high)),
            )
            waiting = voxels != 0
            for layer in layers:
                free = waiting & (layer[box[::-1]] == 0)
                layer[box[::-1]][free] = voxels[free]
                waiting &= ~free
            if waiting.any():
                layers.append(np.zeros_like(layers[0]))
                layers[-1][box[::-1]][waiting] = voxels[waiting]
    return layers
