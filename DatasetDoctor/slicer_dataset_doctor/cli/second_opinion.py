from typing import Any

import click

from ..api.options import SecondOpinionOptions
from .interruption import ending_as_interrupt
from .shared import finish, progress_bar, with_options


@click.command("second-opinion")
@click.argument("path")
@with_options(SecondOpinionOptions)
def second_opinion(path: str, everything: bool, **options: Any) -> None:
    """Rank the labels by how likely they are wrong.

    Small networks are trained on your own data, and each case is judged by one that never saw it. They are kept,
    so the same command takes seconds after an edit. With --against, other labels are the second opinion.
    """
    from ..api import second_opinion as job

    with ending_as_interrupt(), progress_bar() as progress:
        report = job.second_opinion(path, progress=progress, **options)
    finish(report, everything=everything)
