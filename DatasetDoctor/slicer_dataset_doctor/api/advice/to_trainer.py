"""The steps from a sound folder to a trainer."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...model.options import OutputLayout
from ...model.verdict import Command, NextStep
from ...training.interpreter import can_train
from .command_lines import CommandLines

TRAINERS = {
    OutputLayout.MONAI_LABEL: "MONAI Label",
    OutputLayout.DECATHLON: "Auto3DSeg",
    OutputLayout.NNUNET: "nnU-Net",
}


def training_step(text: str, job: str, command: Command, needs: str) -> Iterator[NextStep]:
    """After setting up, if no Python at hand has the package that it `needs`. The panel sees to that itself."""
    if command and not can_train(needs):
        set_up = ("datasetdoctor", "set-up-training")
        yield NextStep("Install what training needs. This is a large download, made once.", set_up[1], set_up)
    yield NextStep(text, job, command)


def to_trainer(
    folder: Path,
    layout: OutputLayout,
    ignored: Sequence[str],
    commands: CommandLines | None,
    lead: str = "Give",
    *,
    hidden: bool = False,
) -> Iterator[NextStep]:
    """For a folder that `clean` wrote, with or without `hidden` names."""
    text = f"{lead} the copy to {TRAINERS[layout]}."
    if layout is OutputLayout.MONAI_LABEL:
        # The copy has its own layout and classes, but a hand-off would stop at an error that was waived.
        waived = ("--ignore", ",".join(ignored)) if ignored else ()
        copy = commands and commands.path(folder, "COPY", "the folder of the copy")
        yield from training_step(
            text, "handoff", ("datasetdoctor", "handoff", copy, *waived) if copy else (), "monailabel"
        )
    elif commands is None:
        yield NextStep(text)
    elif layout is OutputLayout.DECATHLON:
        task = commands.path(folder / "task.yaml", "TASK", "the path of task.yaml in the copy")
        where = " Run this in the folder that holds the copy." if hidden else ""
        run = ("python", "-m", "monai.apps.auto3dseg", "AutoRunner", "run", "--input", task)
        yield NextStep(
            f"{text} This Python needs MONAI, torch and fire, as set-up-training installs them.{where}", command=run
        )
    else:
        named = re.fullmatch(r"Dataset([0-9]{3})_.+", folder.absolute().name)
        raw = "the folder that the variable nnUNet_raw names"
        place = f"First have it in {raw}" if named else f"First rename it like Dataset001_Name, and move it to {raw}"
        number = str(int(named[1])) if named else "1"
        plan = ("nnUNetv2_plan_and_preprocess", "-d", number, "--verify_dataset_integrity")
        yield NextStep(f"{text} {place}.", command=plan)
