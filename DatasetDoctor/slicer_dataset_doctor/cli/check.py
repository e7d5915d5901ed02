from typing import Any

import click

from ..api import jobs
from ..api.options import CheckOptions
from .shared import finish, progress_bar, with_options


@click.command()
@click.argument("path")
@with_options(CheckOptions)
def check(path: str, everything: bool, **options: Any) -> None:
    """Say what is wrong, where, and what cures it.

    PATH is a folder, a datalist or one file.
    """
    with progress_bar() as progress:
        report = jobs.check(path, progress=progress, **options)
    finish(report, everything=everything)
