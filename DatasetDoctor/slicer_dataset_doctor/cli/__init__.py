"""Private. The `datasetdoctor` command: one file for each subcommand."""

from __future__ import annotations

import io
import sys
from typing import Any

import click

from ..model.errors import DatasetDoctorError
from ..model.version import VERSION
from ..reports.as_text import printable
from .check import check
from .clean import clean
from .demo import demo
from .explain import explain
from .handoff import handoff
from .set_up_training import set_up_training
from .train_check import train_check

_COULD_NOT_RUN = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except DatasetDoctorError as error:
            click.echo(f"datasetdoctor: {printable(str(error))}", err=True)
            ctx.exit(_COULD_NOT_RUN)
        except KeyboardInterrupt:
            click.echo("datasetdoctor: interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    "datasetdoctor",
    cls=_Commands,
    commands=[demo, check, clean, train_check, handoff, explain, set_up_training],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(VERSION)
def main() -> None:
    """Find and repair the faults in a CT or MR segmentation dataset before they stop training.

    Exit status: 0 no errors, 1 errors found, 2 could not run.
    """
