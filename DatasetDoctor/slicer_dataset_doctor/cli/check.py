from __future__ import annotations

from typing import Any

import click

from ..api import checking
from ..api.options import CHECKING, READING
from .shared import finish, mention_key, progress_bar, show_all, with_options


@click.command()
@click.argument("path")
@with_options(CHECKING + READING)
@show_all
def check(path: str, everything: bool, **options: Any) -> None:
    """Say what is wrong, where, and what cures it.

    PATH is a folder, a datalist or one file.
    """
    with progress_bar() as progress:
        report = checking.check(path, progress=progress, **options)
    mention_key(report.key_file)
    finish(report, report._format, everything=everything)
