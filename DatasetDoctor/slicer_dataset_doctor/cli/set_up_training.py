import click

from ..api.option_values import as_path
from ..model.wording import command_line
from .interruption import ending_as_interrupt
from .shared import progress_bar


@click.command("set-up-training")
@click.argument("folder", required=False)
@click.option("--yes", is_flag=True, help="Do not ask first.")
def set_up_training(folder: str | None, yes: bool) -> None:
    """Build a separate environment with torch, MONAI and MONAI Label.

    train-check and handoff find it by themselves, unless it is put in another FOLDER.
    """
    from ..api.setting_up import build_environment, consent_text, own_environment

    place = as_path(folder) if folder else own_environment()
    click.echo(consent_text(place), err=True)
    if not yes:
        click.confirm("Go on?", abort=True, err=True)
    with ending_as_interrupt(), progress_bar() as progress:
        python = build_environment(place, progress)
    click.echo(
        f"Training is set up. Use it with {command_line('--python', python)}" if folder else "Training is set up."
    )
