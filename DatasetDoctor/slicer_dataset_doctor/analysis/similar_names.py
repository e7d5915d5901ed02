"""Segment names that are probably meant to be one."""

from __future__ import annotations

import re

from ..model.labels import folded_name

_SHORTEST_WITH_TYPO = 5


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
