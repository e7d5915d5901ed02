"""Patterns that choose among the files of a case, and that messages offer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase

from .dataset import Case

# Whole pieces between separators first. Failing that the numbers alone, as img07 and label07 share them.
_TOKENS = (re.compile(r"[^\W_]+|.", re.DOTALL), re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL))
_ENDING = re.compile(r"(\.[a-z]+)*$", re.IGNORECASE)


def matches(pattern: str, path: str, column: str = "") -> bool:
    """It names the file's column in a list, or the file or its folder from any folder on."""
    pattern, path = pattern.replace("\\", "/").removeprefix("./").rstrip("/").casefold(), path.casefold()
    if pattern == column.casefold() or f"/{path}".endswith(f"/{pattern}"):
        return True
    pattern = pattern.replace("**/", "*")
    return fnmatchcase(f"/{path}", f"*/{pattern}") or ("*" not in pattern and f"/{pattern}/" in f"/{path}")


def pattern_for(case: Case, path: str) -> str:
    """One that tells the file from its rivals, and leaves the case's own name open so that it suits other cases."""
    own, partners = (case.images, case.labels) if path in case.images else (case.labels, case.images)
    if column := case.column_of(path):
        return column
    tried = (_without_shared(path, partners[0], tokens) for tokens in (_TOKENS if partners else ()))
    return next((pattern for pattern in tried if "*" in pattern and _tells_apart(pattern, path, own)), path)


def _tells_apart(pattern: str, path: str, rivals: Sequence[str]) -> bool:
    return [rival for rival in rivals if matches(pattern, rival)] == [path]


def _without_shared(path: str, partner: str, tokens: re.Pattern[str]) -> str:
    stem = _ENDING.sub("", path, count=1)
    own, other = tokens.findall(stem), tokens.findall(_ENDING.sub("", partner, count=1))
    for start, _, size in reversed(SequenceMatcher(None, own, other, autojunk=False).get_matching_blocks()):
        shared = [n for n in range(start, start + size) if own[n].isalnum()]
        if shared:
            own[shared[0] : shared[-1] + 1] = ["*"]
    # A folder may repeat the case's name.
    repeated = {token for token in other if any(map(str.isdigit, token))}
    own = [
        "*" if (before, after) == ("/", "/") and token in repeated else token
        for before, token, after in zip(["/", *own], own, [*own[1:], ""])
    ]
    return re.sub(r"\*([_. -]?\*)+", "*", "".join(own)) + path[len(stem) :]
