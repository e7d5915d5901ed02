"""Finds the first real error in a log, under the ones that follow from it."""

import re
from dataclasses import dataclass

from .signatures import SIGNATURES, Rank, Signature

_COLORS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_EXCEPTION = re.compile(r"(?<![\w.])(?:\w+\.)*[A-Z]\w*(?:Error|Exception):[ \t]+\S")
# These say only that something failed further down.
_WRAPPER = re.compile(
    r"applying transform|Caught \w+ in DataLoader|terminating due to exception|returned non-zero exit status"
    r"|ChildFailedError|ProcessRaisedException|background workers are no longer alive|Some images have errors",
    re.IGNORECASE,
)
_QUOTED_SOURCE = re.compile(r"""^\s*(?:raise\s|except\s|assert\s|if\s|f?["']|print\(|warnings\.warn\()""")
_LONGEST_LINE = 400


@dataclass(frozen=True)
class Reading:
    line: str | None = None  # None if the log shows no error
    number: int | None = None
    signature: Signature | None = None  # None if the error is not known


def read_log(log: str) -> Reading:
    text = _COLORS.sub("", log).replace("\r\n", "\n").replace("\r", " ")
    signatures = [own for own in SIGNATURES if own.raised_in is None or own.raised_in.search(text)]
    known = [(signature, at) for signature in signatures if (at := _first(signature.pattern, text)) is not None]
    unknown = _first_unknown(text, signatures)
    if known:
        signature, at = min(known, key=lambda found: (found[0].rank, found[1]))
        explains_better = unknown is not None and (unknown < at or signature.rank is Rank.SYMPTOM)
        if not (explains_better and (signature.rank is not Rank.ERROR or _stands_apart(text[unknown:at]))):
            return _reading(text, at, signature)
    if unknown is None and (wrapper := _EXCEPTION.search(text)):
        unknown = wrapper.start()
    return Reading() if unknown is None else _reading(text, unknown, None)


def _first(pattern: re.Pattern[str], text: str) -> int | None:
    """A traceback also quotes the source that raises the message; the message itself is preferred."""
    quoted = None
    for match in pattern.finditer(text):
        line = _line_at(text, match.start())
        if not (_QUOTED_SOURCE.match(line) and line[:1].isspace()):
            return match.start()
        quoted = match.start() if line.lstrip().startswith("raise") and quoted is None else quoted
    return quoted


def _first_unknown(text: str, signatures: list[Signature]) -> int | None:
    for match in _EXCEPTION.finditer(text):
        line = _line_at(text, match.start())
        own, _, rest = text[match.start() : match.start() + _LONGEST_LINE].partition("\n")
        following = rest.partition("\n")[0]
        message = own if _EXCEPTION.search(following) else f"{own} {following}"  # it may run on
        passed_over = _WRAPPER.search(line) or _QUOTED_SOURCE.match(line) or "warning" in line.lower()
        if not passed_over and not any(signature.pattern.search(message) for signature in signatures):
            return match.start()
    return None


def _stands_apart(between: str) -> bool:
    """Whether the later error has a traceback of its own, and is not the earlier one put in other words."""
    return "Traceback" in between and not re.search("direct cause|During handling", between)


def _line_at(text: str, at: int) -> str:
    start = max(text.rfind("\n", max(0, at - _LONGEST_LINE), at) + 1, at - _LONGEST_LINE)
    return text[start : at + _LONGEST_LINE].partition("\n")[0]


def _reading(text: str, at: int, signature: Signature | None) -> Reading:
    return Reading(" ".join(_line_at(text, at).split()), text.count("\n", 0, at) + 1, signature)


def without_free_text(error: str) -> str:
    """Only the words that a signature knows, which cannot hold a name."""
    signature = read_log(error).signature
    match = signature.pattern.search(error) if signature else None
    return f"{match[0]} (the rest is hidden)" if match else "The error's text is hidden."
