from typing import Any

import click

from ..api import jobs
from ..api.options import CleaningOptions
from .shared import finish, progress_bar, with_options


@click.command()
@click.argument("path")
@click.argument("out")
@with_options(CleaningOptions)
def clean(path: str, out: str, everything: bool, **options: Any) -> None:
    """Write a repaired copy, then check the copy.

    PATH is never written to, and OUT must be a new or empty folder, or with --update an earlier copy.
    The scans are not de-identified.
    """
    with progress_bar() as progress:
        result = jobs.clean(path, out, progress=progress, **options)
    finish(result, everything=everything)
