from __future__ import annotations

import sys
from typing import Any

import click

from ..api.examining import as_path
from ..api.options import READING
from ..model.errors import DatasetDoctorError
from ..reports.rule_pages import rule_list, rule_page, rule_reference
from ..rules.registry import rule_named
from ..tables.text import decode
from .shared import finish, mention_key, progress_bar, show_all, with_options


@click.command()
@click.argument("subject", required=False, metavar="[RULE | --log FILE [PATH]]")
@click.option("--log", metavar="FILE", help="What a trainer printed; - reads standard input.")
@click.option("--markdown", is_flag=True, hidden=True, help="Print docs/rules.md.")
@with_options(READING)
@show_all
def explain(subject: str | None, log: str | None, markdown: bool, everything: bool, **options: Any) -> None:
    """Print a rule's manual page, or explain a trainer's error.

    Alone, it lists the rules. With --log and the dataset's PATH, it names the cases at fault.
    """
    if log is None:
        if given := [option.flag for option in READING if options[option.name] is not None]:
            raise DatasetDoctorError(f"{given[0]} needs --log.")
        page = rule_reference() if markdown else rule_page(rule_named(subject)) if subject else rule_list()
        click.echo(page, nl=False)
        return
    from ..api.explaining import explain_log, log_text

    text = decode(sys.stdin.buffer.read()) if log == "-" else log_text(as_path(log))
    with progress_bar() as progress:
        explanation = explain_log(text, subject, progress=progress, **options)
    mention_key(explanation.report.key_file if explanation.report else None)
    finish(explanation, explanation._format, everything=everything)
