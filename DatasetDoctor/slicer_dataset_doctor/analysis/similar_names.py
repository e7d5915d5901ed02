"""Segment names that are probably meant to be one."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ..model.labels import folded_name

_SHORTEST_WITH_TYPO = 5
_INDEXED_LETTERS = 100  # bounds the work on an absurdly long name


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
    return exchanged or short[at + 1 :] == long[at + 1 :]


def _codes(name: str) -> list[str]:
    """The numbers and short words of a name, as in "rib 11", "lung L", "LungR" or "segment IV"."""
    words = re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*", name)
    return [word.casefold() for word in words if word.isdigit() or len(word) <= 3]
