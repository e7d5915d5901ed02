from typing import Any

import click

from ..api import jobs
from ..api.options import CleaningOptions
from .shared import finish, progress_bar, with_options


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH PATH...")
@click.argument("out")
@with_options(CleaningOptions)
def merge(paths: tuple[str, ...], out: str, everything: bool, **options: Any) -> None:
    """Clean several datasets into one copy.

    Classes and channels go by name. No PATH is written to, and OUT must be a new or empty folder.
    """
    with progress_bar() as progress:
        result = jobs.merge(paths, out, progress=progress, **options)
    finish(result, everything=everything)
