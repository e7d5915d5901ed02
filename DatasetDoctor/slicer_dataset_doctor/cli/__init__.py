"""Private. The `datasetdoctor` command: one file for each subcommand."""

import gc
import io
import logging
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from ..api.start_up import start_a_worker
from ..model.errors import BugError, DatasetDoctorError
from ..model.version import VERSION
from ..model.wording import did_you_mean

_COMMANDS = (
    "demo",
    "check",
    "review",
    "second-opinion",
    "clean",
    "merge",
    "train-check",
    "handoff",
    "map-back",
    "explain",
    "set-up-training",
)
_COULD_NOT_RUN = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f".{name}", __name__), name) if cmd_name in _COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f'There is no command "{args[0]}".{did_you_mean(args[0], _COMMANDS)}')
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:  # left alone it would give status 1, which means "errors found"
            _show(error if isinstance(error, DatasetDoctorError | OSError) else BugError.of(error))
            ctx.exit(_COULD_NOT_RUN)
        except KeyboardInterrupt:
            click.echo("datasetdoctor: interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


def _show(error: Exception) -> None:
    from tempfile import NamedTemporaryFile

    from ..model.wording import printable

    message = str(error)
    if isinstance(error, BugError):
        with suppress(OSError), NamedTemporaryFile(prefix="datasetdoctor-bug-", suffix=".txt", delete=False) as file:
            file.write(f"{message}\n{error.details}".encode(errors="backslashreplace"))
            message += f" The details, which may name your files, are in {file.name}"
    click.echo(f"datasetdoctor: {printable(message)}", err=True)


@click.group(
    "datasetdoctor",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(VERSION)
def main() -> None:
    """Find and repair the faults in a CT or MR segmentation dataset before they stop training.

    Exit status: 0 no errors, 1 errors found, 2 could not run.
    """


def run() -> None:
    """The command as a process of its own. Start-up is a good part of a check, so it is trimmed here."""
    if sys.argv[1:2] in (["check"], ["clean"], ["merge"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on the workers' processors
        start_a_worker()
    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks about what we say in a line
    gc.set_threshold(100_000)  # imports and facts make many objects, and few cycles
    try:
        main(windows_expand_args=False)  # a glob is for --images to read
    finally:
        gc.freeze()  # spares a last collection
