from typing import Any

import click

from ..api.options import MapBackOptions
from .shared import finish, progress_bar, with_options


@click.command("map-back")
@click.argument("predictions")
@click.argument("cleaned")
@click.argument("out")
@with_options(MapBackOptions)
def map_back(predictions: str, cleaned: str, out: str, everything: bool, **options: Any) -> None:
    """Give predictions the source's names, values and grid.

    PREDICTIONS is what MONAI Label, nnU-Net or Auto3DSeg wrote for the scans of CLEANED, a copy that clean made.
    OUT must be a new or empty folder.
    """
    from ..api import mapping_back

    with progress_bar() as progress:
        result = mapping_back.map_back(predictions, cleaned, out, progress=progress, **options)
    finish(result, everything=everything)
