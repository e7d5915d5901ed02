from __future__ import annotations

from typing import Any

import click

from ..api import cleaning
from ..api.options import CLEANING, READING
from .shared import finish, mention_key, progress_bar, show_all, with_options


@click.command()
@click.argument("path")
@click.argument("out")
@with_options(CLEANING + READING)
@show_all
def clean(path: str, out: str, everything: bool, **options: Any) -> None:
    """Write a repaired copy, then check the copy.

    PATH is never written to, and OUT must be a new or empty folder. The scans are not de-identified.
    """
    with progress_bar() as progress:
        result = cleaning.clean(path, out, progress=progress, **options)
    mention_key(result.source.key_file)
    finish(result, result.source._format, everything=everything)
