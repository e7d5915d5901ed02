"""Names that may be other words for the usual classes: abbreviations, or another language.

Two names that some case lists together are two classes. Of two that never meet, the rarer is put to a person if the
words or the structures resemble each other. The usual names are few, so the time is linear in the others.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from ..model.facts import CaseFacts
from ..model.labels import LabelClass, Match, Mismatch, SegmentKey, name_for_value
from .look_alikes import Drawing, Likeness, UsualLooks
from .similar_names import Words, words_of
from .value_census import has_own_value

_USUAL_IN = 3  # a usual name is in one case of this many
_MOST_USUAL = 256
_MOST_CANDIDATES = 8
_MOST = 0.7  # of the other cases have a class, so that its absence stands out
_FEWEST_FOR_LOOKS = 3  # cases, before looks alone can question a name that stands beside usual ones
_SAME_VALUE = 0.25  # counts for this much of a likeness


class OtherNames(NamedTuple):
    questions: dict[str, str | None]  # each name with the class that it may be, unless that may be the other side
    apart: tuple[str, ...]  # those that stand in for usual names too, but look like none of them


@dataclass
class _Use:
    name: str
    listed_in: set[int] = field(default_factory=set)  # cases, with those that leave it empty
    drawings: list[Drawing] = field(default_factory=list)
    declared: LabelClass | None = None

    @cached_property
    def words(self) -> Words:
        return words_of(self.name)

    @cached_property
    def value(self) -> int | None:
        """None where it is only ever a mask file, or in a further layer."""
        own = Counter(one.segment.value for one in self.drawings if has_own_value(one.segment, one.label, one.case))
        return self.declared.stored if self.declared else max(own, key=own.__getitem__, default=None)


class _Candidate(NamedTuple):
    doubt: float
    rare: _Use
    usual: _Use


def other_names(
    cases: tuple[CaseFacts, ...],
    matches: dict[SegmentKey, Match],
    declared: list[LabelClass],
    class_of: Callable[[str], str],
) -> OtherNames:
    uses = {entry.name: _Use(entry.name, declared=entry) for entry in declared if not entry.ignore}
    for number, case in enumerate(cases):
        for label, segment in case.segments():
            match = matches.get(segment.key, Match(None))
            name = class_of(segment.name) if segment.name and match.mismatch is Mismatch.UNDECLARED else match.target
            if name and (segment.name or declared or name != name_for_value(segment.value)):
                use = uses.get(name) or uses.setdefault(name, _Use(name))
                use.listed_in.add(number)
                use.drawings += [Drawing(case, label, segment)] if segment.count else []
    ranked = sorted(uses.values(), key=lambda use: (not use.declared, -len(use.drawings)))
    search = _Search(ranked, declared=bool(declared))
    return OtherNames(_spelt_otherwise(ranked, _best(search.candidates)), tuple(search.apart))


def _spelt_otherwise(ranked: list[_Use], questions: dict[str, str | None]) -> dict[str, str | None]:
    """A planning set spells a structure in so many ways that none is usual. The commonest then stands for all."""
    standing: dict[object, list[tuple[_Use, set[int]]]] = defaultdict(list)
    meant = set(questions.values())
    for use in (use for use in ranked if use.name not in questions):
        words = use.words
        alike = standing[words.side, words.numbers, "".join(sorted(word[0] for word in words.rest))]
        for other, cases in (
            alike[:_MOST_CANDIDATES] if use.drawings and not (use.declared or use.name in meant) else ()
        ):
            if cases.isdisjoint(use.listed_in) and words.resembles(other.words):
                questions[use.name] = other.name
                cases |= use.listed_in
                break
        else:
            alike.append((use, set(use.listed_in)))
    return questions


class _Search:
    """From the commonest name to the rarest. Sets of usual names are held as bits."""

    def __init__(self, ranked: list[_Use], *, declared: bool) -> None:
        self.candidates: list[_Candidate] = []
        self.apart: list[str] = []
        self._cases = len(set().union(*(use.listed_in for use in ranked)))
        self._usual = [use for use in ranked if (use.declared if declared else self._is_common(use))][:_MOST_USUAL]
        self._looks = UsualLooks([use.drawings for use in self._usual])
        self._in_case: dict[int, int] = defaultdict(int)
        bits = {use.name: 1 << number for number, use in enumerate(self._usual)}
        for use in self._usual:
            for case in use.listed_in:
                self._in_case[case] |= bits[use.name]
        self._standing = self._main = 0  # the names that are classes, and those that go with the commonest
        self._values: set[int | None] = set()  # theirs
        for use in ranked:
            beside = reduce(or_, (self._in_case[case] for case in use.listed_in), 0)
            missed = self._standing & ~beside if use.drawings and not use.declared else 0
            if found := sorted(self._candidates(use, missed), key=lambda own: own.doubt) if missed else []:
                self.candidates += found[:_MOST_CANDIDATES]
            elif bit := bits.get(use.name):
                self._standing |= bit
                self._main |= bit if use.declared or not self._main or beside & self._main else 0
                self._values.add(use.value)

    def _is_common(self, use: _Use) -> bool:
        return _USUAL_IN * len(use.drawings) >= self._cases

    def _candidates(self, rare: _Use, missed: int) -> Iterator[_Candidate]:
        alone = any(not self._in_case[case] & self._main for case in rare.listed_in)
        # A number of its own shows that whoever drew it knew of the other classes.
        own_number = rare.value is not None and rare.value not in self._values
        in_company = sum(bool(segment.count) for _, segment in rare.drawings[0].case.segments()) > 1
        stands_in = asked = False
        for number, (usual, looks) in enumerate(zip(self._usual, self._looks.compared_with(rare.drawings))):
            if not missed >> number & 1:
                continue
            spelt_alike = rare.words.resembles(usual.words)
            if not spelt_alike and rare.words.contradicts(usual.words):
                continue
            elsewhere = len(usual.listed_in) >= _MOST * (self._cases - len(rare.listed_in))
            elsewhere &= len(usual.drawings) >= _FEWEST_FOR_LOOKS
            stands_in |= not own_number and (alone or elsewhere)
            if spelt_alike:
                ask = alone or looks.possible
            elif not usual.drawings:  # it is only declared, and so not usual
                ask = False
            elif alone:
                ask = _alone_and_alike(rare, usual, looks, own_number=own_number, in_company=in_company)
            else:
                ask = looks.close and elsewhere and not own_number
            if ask:
                asked = True
                same_value = rare.value is not None and rare.value == usual.value
                yield _Candidate(min(looks.distance, 50) - 100 * spelt_alike - _SAME_VALUE * same_value, rare, usual)
        self.apart += [rare.name] if stands_in and not asked else []


def _alone_and_alike(rare: _Use, usual: _Use, looks: Likeness, *, own_number: bool, in_company: bool) -> bool:
    """A case without any usual name is asked about, unless its structures are plainly others."""
    if own_number:
        return looks.close and in_company
    return looks.close if rare.words.numbers and usual.words.numbers else looks.possible  # T4 is much like L4


def _best(candidates: list[_Candidate]) -> dict[str, str | None]:
    """The likeliest first. Two names of one case are never taken for one class."""
    questions: dict[str, str | None] = {}
    claimed: dict[str, set[int]] = defaultdict(set)
    for _, rare, usual in sorted(candidates, key=lambda own: own.doubt):
        if rare.name not in questions and claimed[usual.name].isdisjoint(rare.listed_in):
            claimed[usual.name] |= rare.listed_in
            questions[rare.name] = usual.name if rare.words.may_join(usual.words) else None
    return questions
