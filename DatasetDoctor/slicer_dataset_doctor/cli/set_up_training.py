import re

import click

from ..api.option_values import as_path
from ..model.errors import DatasetDoctorError
from ..model.shell import command_line
from .interruption import ending_as_interrupt
from .shared import progress_bar


@click.command("set-up-training")
@click.argument("folder", required=False)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option(
    "--torch",
    "source",
    metavar="pypi|cpu|cu126|...",
    help="The build of torch: PyPI's, or one of uv's backends. Default: the one that suits the graphics card.",
)
def set_up_training(folder: str | None, yes: bool, source: str | None) -> None:
    """Build a separate environment with torch, MONAI and MONAI Label.

    train-check and handoff find it by themselves, unless it is put in another FOLDER.
    """
    from ..api.setting_up import build_environment, build_for_this_computer, consent_text, own_environment

    place = as_path(folder) if folder else own_environment()
    if source and not re.fullmatch(r"pypi|auto|cpu|xpu|cu\d+|rocm[\d.]+", source := source.lower()):
        raise DatasetDoctorError("--torch should be pypi, cpu, or a build such as cu126.")
    build = build_for_this_computer(source)
    click.echo(consent_text(place, build), err=True)
    if not yes:
        click.confirm("Go on?", abort=True, err=True)
    with ending_as_interrupt(), progress_bar() as progress:
        python = build_environment(place, build, progress)
    click.echo(
        f"Training is set up. Use it with {command_line('--python', python)}" if folder else "Training is set up."
    )
