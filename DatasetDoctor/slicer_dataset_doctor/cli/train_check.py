from typing import Any

import click

from ..api.options import TrainCheckOptions
from .interruption import ending_as_interrupt
from .shared import finish, progress_bar, with_options


@click.command("train-check")
@click.argument("path")
@with_options(TrainCheckOptions)
def train_check(path: str, everything: bool, **options: Any) -> None:
    """Load, batch and train a few steps with real MONAI.

    It reports all that check does, and every case that MONAI fails on.
    """
    from ..api import train_checking

    with ending_as_interrupt(), progress_bar() as progress:
        report = train_checking.train_check(path, progress=progress, **options)
    finish(report, everything=everything)
