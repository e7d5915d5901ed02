"""Small pieces of English that messages share."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    items = items if isinstance(items, Sequence) else list(items)  # of a long sequence only the start is touched
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words[-1] = f"{len(items) - most + 1:,} more"
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def sized(numbers: Iterable[float]) -> str:
    return "x".join(str(n) if isinstance(n, int) else f"{n:.4g}" for n in numbers)


def commas(numbers: Iterable[float]) -> str:
    return ",".join(str(n) if isinstance(n, int) else f"{n:.6g}" for n in numbers)


def duration(seconds: float) -> str:
    """As rough as an estimate is."""
    if seconds < 60:
        return "under a minute"
    unit, length = ("minute", 60) if seconds < 7200 else ("hour", 3600) if seconds < 172_800 else ("day", 86_400)
    return f"about {counted(round(seconds / length), unit)}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing."""
    by_folded = {option.casefold(): option for option in known}
    close = get_close_matches(word.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[close[0]]}"?' if close else ""
