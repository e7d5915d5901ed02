"""What the subcommands have in common: options, progress and printing."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, Protocol, TypeVar

import click

from ..api import option_values
from ..api.options import Option
from ..model.progress import Progress

_Command = TypeVar("_Command", bound=Callable[..., Any])
_COLORS = {"error": "red", "warning": "yellow", "info": "cyan"}

show_all = click.option("--all", "everything", is_flag=True, help="Do not cut long lists short.")


def with_options(options: tuple[Option, ...]) -> Callable[[_Command], _Command]:
    """Add options as flags. Their values stay text, or None, for the API to read."""

    def joined(context: click.Context, parameter: click.Parameter, value: tuple[str, ...]) -> str | None:
        return ",".join(value) or None

    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            settings: dict[str, Any] = {"metavar": option.placeholder, "help": option.help}
            if option.placeholder is None:
                settings.update(is_flag=True, default=None)
            elif option.read in (option_values.rules, option_values.names):
                settings.update(multiple=True, callback=joined)
            command = click.option(option.flag, option.name, **settings)(command)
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
                    bar_format="{desc} {bar} {n_fmt}/{total_fmt} [{remaining}]",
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


def mention_key(key_file: Path | None) -> None:
    if key_file:
        click.echo(f"The real names are in {key_file}. Do not share that file.", err=True)


class Result(Protocol):
    @property
    def ok(self) -> bool: ...

    def to_text(self, *, everything: bool = False) -> str: ...


def finish(result: Result, format: str, *, everything: bool) -> NoReturn:
    if format == "text":
        text = result.to_text(everything=everything)
        click.echo(re.sub(r"(?m)^(error|warning|info)(  \S+)", _styled, text), nl=False)
    else:
        click.echo(str(result).encode(errors="backslashreplace"))  # UTF-8, whatever the locale
    sys.exit(0 if result.ok else 1)


def _styled(heading: re.Match[str]) -> str:
    return click.style(heading[1], fg=_COLORS[heading[1]], bold=True) + click.style(heading[2], bold=True)
