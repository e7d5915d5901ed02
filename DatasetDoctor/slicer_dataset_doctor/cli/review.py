from typing import Any

import click

from ..api import reviewing
from ..api.options import ReviewOptions
from .shared import finish, progress_bar, with_options


@click.command()
@click.argument("path")
@with_options(ReviewOptions)
def review(path: str, everything: bool, **options: Any) -> None:
    """List the cases and what was decided, or record a decision.

    The review is kept beside PATH, and every command uses it.
    """
    with progress_bar() as progress:
        result = reviewing.review(path, progress=progress, **options)
    finish(result, everything=everything)
