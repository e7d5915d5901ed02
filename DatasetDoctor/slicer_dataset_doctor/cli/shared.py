"""What the subcommands have in common: options, progress and printing."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

import click

from ..api import option_values
from ..api.option import options_of
from ..model.message import setting
from ..model.options import ReportFormat
from ..model.progress import Progress
from ..model.result import Result

_Command = TypeVar("_Command", bound=Callable[..., Any])
_COLORS = {"error": "red", "warning": "yellow", "info": "cyan"}


def with_options(kind: type) -> Callable[[_Command], _Command]:
    """Add a job's options as flags. Their values stay text, or None, for the API to read."""

    def joined(context: click.Context, parameter: click.Parameter, value: tuple[str, ...]) -> str | None:
        return ",".join(value) or None

    def decorate(command: _Command) -> _Command:
        command = click.option("--all", "everything", is_flag=True, help="Do not cut long lists short.")(command)
        for option in reversed(options_of(kind).values()):
            settings: dict[str, Any] = {"metavar": option.placeholder, "help": option.help}
            if option.placeholder is None:
                settings.update(is_flag=True, default=None)
            elif option.read in (option_values.rules, option_values.names, option_values.origins):
                settings.update(multiple=True, callback=joined)
            elif option.read in (option_values.same, option_values.patterns, option_values.named_patterns):
                settings.update(multiple=True, callback=lambda context, parameter, value: list(value) or None)
            command = click.option(str(setting(option.name)), option.name, **settings)(command)
        return command

    return decorate


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, once the work has taken a moment."""
    bars: list[Any] = []
    live = sys.stderr.isatty()
    quiet_until = time.monotonic() + (0.5 if live else 5)

    def show(stage: str, done: int, total: int) -> None:
        if time.monotonic() < quiet_until:
            return
        from tqdm import tqdm

        if bars and (bars[0].desc != stage or done < bars[0].n):
            bars.pop().close()
        if not bars:
            bars.append(
                tqdm(
                    desc=stage,
                    total=total,
                    bar_format="{desc} {bar} {n_fmt}/{total_fmt}" + " [{remaining}]" * (not stage.endswith(" left")),
                    leave=False,
                    initial=done,
                    mininterval=0.1 if live else 5,
                )
            )
        bars[0].update(done - bars[0].n)

    try:
        yield show
    finally:
        for bar in bars:
            bar.close()


def finish(result: Result, *, everything: bool) -> NoReturn:
    if result.key_file:
        click.echo(f"The real names are in {result.key_file}. Do not share that file.", err=True)
    if result._format is ReportFormat.TEXT:
        text = result.to_text(everything=everything)
        click.echo(re.sub(r"(?m)^(error|warning|info)(  \S+)", _styled, text), nl=False)
    else:
        click.echo(str(result).encode(errors="backslashreplace"))  # UTF-8, whatever the locale
    sys.exit(0 if result.ok else 1)


def _styled(heading: re.Match[str]) -> str:
    return click.style(heading[1], fg=_COLORS[heading[1]], bold=True) + click.style(heading[2], bold=True)
