"""Segment names that are probably meant to be one."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..model.labels import folded_name, side_of

_SHORTEST_WITH_TYPO = 5
_INDEXED_LETTERS = 100  # bounds the work on an absurdly long name
_WORD = re.compile(r"\d+|[A-Z]+(?![a-zß-ÿ])|[^\W\d_][^\W\dA-Z_]*")
# More than `side_of` knows. These only keep names apart, where a false side does no harm.
_LEFT = re.compile(
    r"li|lft|linke[mnrs]?|izq|izquierd[ao]|sin|sinistro|sx|esq|esquerd[ao]|lew[aey]|lev[aey]|sol|vanster|venstre|лев\w*"
    r"|left\w+|\w+left|.*左.*"
)
_RIGHT = re.compile(
    r"re|rgt|rechte[mnrs]?|dcha|derech[ao]|dex|destr[ao]|dx|direit[ao]|praw[aey]|prav[aey]|sag|hoger|højre|прав\w*"
    r"|right\w+|\w+right|.*右.*"
)
_SIDE_SIGN = re.compile(r"[左右]|(left|right).|.(left|right)")  # within a word that says more
_SIDE_LETTERS = [set(pair) for pair in ("lr", "gd", "id", "sd", "ed")]  # English, French, Spanish, Italian, Portuguese


class TypoIndex:
    """Finds the names that are one typo from another, without comparing it with all of them."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._order: dict[str, int] = {}
        self._by_key: dict[int, list[str]] = defaultdict(list)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._order[name] = len(self._order)
        for key in _keys(name):
            self._by_key[key].append(name)

    def near(self, name: str) -> list[str]:
        """The shortest first, and then in the order in which they were added."""
        candidates = {other for key in _keys(name) for other in self._by_key.get(key, ())}
        found = (other for other in candidates if one_typo_apart(name, other))
        return sorted(found, key=lambda other: (len(folded_name(other)), self._order[other]))


def _keys(name: str) -> set[int]:
    """Names that are one typo apart become equal when at most one letter is dropped from each."""
    folded, codes = folded_name(name)[:_INDEXED_LETTERS], tuple(_codes(name))
    return {hash((codes, folded[:at] + folded[at + 1 :])) for at in range(len(folded) + 1)}


def one_typo_apart(first: str, second: str) -> bool:
    """One letter added, dropped, changed or exchanged, in a word that is no side, number or code."""
    if _codes(first) != _codes(second):
        return False
    short, long = sorted((folded_name(first), folded_name(second)), key=len)
    if len(long) < _SHORTEST_WITH_TYPO or len(long) - len(short) > 1 or short == long:
        return False
    at = next((n for n, (a, b) in enumerate(zip(short, long)) if a != b), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    exchanged = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return (exchanged or short[at + 1 :] == long[at + 1 :]) and not words_of(first).contradicts(words_of(second))


def _codes(name: str) -> list[str]:
    """The numbers and short words of a name, as in "rib 11", "lung L", "LungR" or "segment IV"."""
    return [word.casefold() for word in _WORD.findall(name) if word.isdigit() or len(word) <= 3]


class Words(NamedTuple):
    """A name, taken apart."""

    side: str | None
    numbers: tuple[str, ...]
    rest: tuple[str, ...]
    initials: str  # of all words, as in LV
    folded: str

    def contradicts(self, other: Words) -> bool:
        sides = self.side and other.side and self.side != other.side
        numbers = self.numbers and other.numbers and self.numbers != other.numbers
        return bool(sides or numbers or self._mirrors(other))

    def _mirrors(self, other: Words) -> bool:
        """LPAROTID and RPAROTID, or Parotide G and Parotide D: only a side's letter at either end tells them apart."""
        if len(self.folded) != len(other.folded):
            return False
        places = [n for n, (a, b) in enumerate(zip(self.folded, other.folded)) if a != b]
        at_an_end = len(places) == 1 and (places[0] == 0 or self.folded[places[0] + 1 :] in ("", "t"))
        return at_an_end and {self.folded[places[0]], other.folded[places[0]]} in _SIDE_LETTERS

    def _is_glued(self, other: Words) -> bool:
        """Parotid_L and LPAROTID."""
        return any(
            glued.folded in (mark + "".join(own.rest), "".join(own.rest) + mark)
            for own, glued in ((self, other), (other, self))
            if own.side and own.rest and not (own.numbers or glued.side)
            for mark in (own.side[0], own.side[0] + "t", own.side)
        )

    def may_join(self, other: Words) -> bool:
        """Never left with right, nor one side with a name that may be the other's in a language that we lack."""
        return (
            (self.side == other.side and not self.contradicts(other))
            or self._is_acronym(other)
            or self._is_glued(other)
        )

    def resembles(self, other: Words) -> bool:
        """The same words in any order, some of them cut short."""
        if self._is_acronym(other) or self._is_glued(other):
            return True
        if self._mirrors(other):
            return False
        if (self.side, self.numbers, len(self.rest)) != (other.side, other.numbers, len(other.rest)) or not self.rest:
            return False
        left, longest = list(other.rest), 0
        for word in sorted(self.rest, key=len, reverse=True):
            partner = word if word in left else next((own for own in left if _cut_short(word, own)), None)
            if partner is None:
                return False
            left.remove(partner)
            longest = max(longest, min(len(word), len(partner)))
        return longest >= 3 or self.rest == other.rest

    def _is_acronym(self, other: Words) -> bool:
        return any(
            short.rest == (long.initials,) and len(long.initials) > 1 and not short.side and not short.numbers
            for short, long in ((self, other), (other, self))
        )


@lru_cache(4096)
def words_of(name: str) -> Words:
    plain = "".join(
        own for own in unicodedata.normalize("NFKD", name[:_INDEXED_LETTERS]) if not unicodedata.combining(own)
    )
    words = [word.casefold() for word in _WORD.findall(plain)]
    # The L of L4 is no side.
    coded = {word.casefold() for word in re.findall(r"(?<![^\W_])[A-Za-z](?=\d)", plain)}
    sides = {word: side for word in words if word not in coded and (side := _side(word))}
    rest = tuple(word for word in words if not word.isdigit() and (word not in sides or _SIDE_SIGN.search(word)))
    numbers = tuple(word.lstrip("0") for word in words if word.isdigit())
    side = "-".join(sorted(set(sides.values()))) or None
    return Words(side, numbers, rest, "".join(word[0] for word in words), "".join(words))


def _side(word: str) -> str | None:
    if known := side_of(word):
        return known[0]
    return "left" if _LEFT.fullmatch(word) else "right" if _RIGHT.fullmatch(word) else None


def _cut_short(first: str, second: str) -> bool:
    """By its end or its vowels, or one typo away."""
    short, long = sorted((first, second), key=len)
    if short[0] != long[0]:
        return False
    letters = iter(long)
    no_vowels = not set(short[1:]) & set("aeiou") and all(letter in letters for letter in short)
    return long.startswith(short) or no_vowels or one_typo_apart(short, long)
