import click

from ..api.jobs import demo as write_demo
from ..model.shell import command_line


@click.command()
@click.argument("out")
def demo(out: str) -> None:
    """Write a small dataset with planted faults."""
    write_demo(out)
    click.echo(f"Wrote a demo dataset with planted faults.\nNext: {command_line('datasetdoctor', 'check', out)}")
