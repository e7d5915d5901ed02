from typing import Any

import click

from ..api.manual import rule_list, rule_page, rule_reference
from ..api.options import ReadingOptions
from ..model.errors import DatasetDoctorError
from ..model.message import setting
from .shared import finish, progress_bar, with_options


@click.command()
@click.argument("subject", required=False, metavar="[RULE | --log FILE [PATH]]")
@click.option("--log", metavar="FILE", help="What a trainer printed; - reads standard input.")
@click.option("--markdown", is_flag=True, hidden=True, help="Print docs/rules.md.")
@with_options(ReadingOptions)
def explain(subject: str | None, log: str | None, markdown: bool, everything: bool, **options: Any) -> None:
    """Print a rule's manual page, or explain a trainer's error.

    Alone, it lists the rules. With --log and the dataset's PATH, it names the cases at fault.
    """
    if log is None:
        if given := [setting(name) for name, value in options.items() if value is not None]:
            raise DatasetDoctorError(f"{given[0]} needs --log.")
        page = rule_reference() if markdown else rule_page(subject) if subject else rule_list()
        click.echo(page, nl=False)
        return
    from ..api.explaining import explain_log, log_text

    text = log_text(log)
    with progress_bar() as progress:
        explanation = explain_log(text, subject, progress=progress, **options)
    finish(explanation, everything=everything)
