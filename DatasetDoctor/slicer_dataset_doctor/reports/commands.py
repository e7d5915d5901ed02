"""The commands that take a cleaned folder to its trainer."""

import re
from pathlib import Path

from ..model.options import OutputLayout
from ..model.wording import command_line


def next_commands(out: Path, layout: OutputLayout) -> list[str]:
    if layout is OutputLayout.MONAI_LABEL:
        return [f"Next: {command_line('datasetdoctor', 'handoff', out)}"]
    if layout is OutputLayout.DECATHLON:
        run = ("python", "-m", "monai.apps.auto3dseg", "AutoRunner", "run", "--input", out / "task.yaml")
        return [f"Next: {command_line(*run)}"]
    named = re.fullmatch(r"Dataset([0-9]{3})_.+", out.name)
    plan = command_line(
        "nnUNetv2_plan_and_preprocess", "-d", int(named[1]) if named else 1, "--verify_dataset_integrity"
    )
    place = "have the folder in $nnUNet_raw" if named else "move the folder to $nnUNet_raw/Dataset001_Name"
    return [f"Next: {place}, and run", f"  {plan}"]
