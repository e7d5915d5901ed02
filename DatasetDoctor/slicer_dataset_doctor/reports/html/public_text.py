"""The page is sent to other people, so it must not tell where the data lies."""

import re
from collections.abc import Callable
from pathlib import Path

from ...model.wording import printable

_STARTS_A_PATH = r"""(?<![^\s"'(=,])"""
_FOLDERS = re.compile(_STARTS_A_PATH + r"""(?:[A-Za-z]:[\\/]|[\\/]{1,2})(?:[^\s\\/"<>][^\\/"<>,;:]*(?<!\s)[\\/])+""")


def public_text(root: Path) -> Callable[[str], str]:
    """Makes paths under the root relative, and cuts any other absolute path down to its last name."""
    spellings = "|".join(map(re.escape, (str(root), root.as_posix())))
    under_root = re.compile(rf"{_STARTS_A_PATH}(?:{spellings})(?:([\\/])|(?![\w-]))") if root.name else None

    def cleaned(text: str) -> str:
        if "/" in text or "\\" in text:
            if under_root and root.is_absolute():
                text = under_root.sub(lambda match: "" if match[1] else "the dataset's folder", text)
            text = _FOLDERS.sub("…/", text)
        return printable(text)

    return cleaned
