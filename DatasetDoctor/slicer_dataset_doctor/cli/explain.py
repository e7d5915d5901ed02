from __future__ import annotations

import click

from ..reports.rule_pages import rule_list, rule_page, rule_reference
from ..rules.registry import rule_named


@click.command()
@click.argument("rule", required=False)
@click.option("--markdown", is_flag=True, hidden=True, help="Print docs/rules.md.")
def explain(rule: str | None, markdown: bool) -> None:
    """Print a rule's manual page, or list the rules."""
    click.echo(rule_reference() if markdown else rule_page(rule_named(rule)) if rule else rule_list(), nl=False)
