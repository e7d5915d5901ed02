"""Tells one build of the measuring code from another, even where the version number stayed the same."""

from functools import cache
from pathlib import Path

import xxhash


@cache
def code_version() -> str:
    package = Path(__file__).parents[1]
    digest = xxhash.xxh3_128()
    for folder in ("model", "tables", "formats", "measure", "repair", "export"):
        for file in sorted((package / folder).rglob("*.py")):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
