import sys
from collections.abc import Callable
from typing import Any

import click

from ..api.options import HandoffOptions
from ..model.errors import DatasetDoctorError
from ..model.wording import printable
from .interruption import ending_as_interrupt
from .shared import finish, progress_bar, with_options


@click.command()
@click.argument("path")
@with_options(HandoffOptions)
def handoff(path: str, everything: bool, **options: Any) -> None:
    """Give a cleaned folder to MONAI Label, and train on request.

    The server runs until Ctrl+C. After training it stays only if this is a terminal and training succeeded.
    """
    from ..api import handing_off

    with ending_as_interrupt():
        with progress_bar() as progress:
            report = handing_off.handoff(path, progress=progress, on_notice=_notice, **options)
        with report:
            if (options["train"] or options["resume"]) and not (
                report.ok and sys.stdin.isatty() and sys.stdout.isatty()
            ):
                report.stop()
            try:
                finish(report, everything=everything)
            except SystemExit:
                if report.serving:
                    _serve_until_interrupted(report.wait)
                raise


def _notice(text: str) -> None:
    from tqdm import tqdm

    tqdm.write(printable(text), file=sys.stderr)  # above the progress bar


def _serve_until_interrupted(wait: Callable[[], None]) -> None:
    try:
        click.echo("The server is running. Ctrl+C stops it.", err=True)
        wait()
    except KeyboardInterrupt:
        return
    raise DatasetDoctorError("MONAI Label has stopped by itself. See server.log in its app folder.")
