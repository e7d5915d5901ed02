"""Paths and commands as they pass between the user's shell and us."""

import os
import re
import shlex
from functools import cache
from pathlib import Path

_PLAIN = re.compile(r"[\w./\\:=+-]+")
_SHELLS = {"cmd": "cmd", "powershell": "powershell", "pwsh": "powershell", "bash": "posix", "sh": "posix"}


def pasted_path(text: str) -> Path:
    """Windows copies a path with quotes round it. They count only if a file really has them."""
    bare = text.strip()
    quoted = len(bare) > 2 and bare[0] == bare[-1] and bare[0] in "\"'" and not os.path.lexists(text)
    return Path(bare[1:-1] if quoted else text).expanduser()


def command_line(*words: object) -> str:
    """For the user to paste, quoted so that a name stays a name."""
    return quoted_for(users_shell(), *map(str, words))


def quoted_for(shell: str, *words: str) -> str:
    if shell == "posix":
        return shlex.join(words)
    return " ".join(word if _PLAIN.fullmatch(word) else _for_windows(shell, word) for word in words)


def _for_windows(shell: str, word: str) -> str:
    """In double quotes wherever they mean the same to both shells, since a command may be pasted into either."""
    if shell == "powershell" and re.search('[$`"\u201c-\u201e]', word):
        return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"
    if shell == "cmd" and word.count("%") > 1:  # %NAME% is a variable, even in quotes
        return "^%".join(piece and _in_double_quotes(piece) for piece in word.split("%"))
    return _in_double_quotes(word)


def _in_double_quotes(text: str) -> str:
    escaped = re.sub(r'(\\*)("|\Z)', lambda match: match[1] * 2 + '""' * bool(match[2]), text)
    return f'"{escaped}"'


@cache
def users_shell() -> str:
    """On Windows, the nearest among the programs that started this one."""
    if os.name != "nt":
        return "posix"
    import psutil

    try:
        names = [Path(parent.name()).stem.lower() for parent in psutil.Process().parents()]
    except (psutil.Error, OSError):
        names = []
    return next((_SHELLS[name] for name in names if name in _SHELLS), "powershell")
