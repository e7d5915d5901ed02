"""Commands for the user to paste, quoted so that a name stays a name."""

import os
import re
import shlex
import subprocess
from pathlib import Path


def command_line(*words: object) -> str:
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def next_commands(out: Path, layout: str) -> list[str]:
    """What takes a cleaned folder to its trainer."""
    if layout == "monailabel":
        return [f"Next: {command_line('datasetdoctor', 'handoff', out)}"]
    if layout == "decathlon":
        run = ("python", "-m", "monai.apps.auto3dseg", "AutoRunner", "run", "--input", out / "task.yaml")
        return [f"Next: {command_line(*run)}"]
    named = re.fullmatch(r"Dataset([0-9]{3})_.+", out.name)
    plan = command_line(
        "nnUNetv2_plan_and_preprocess", "-d", int(named[1]) if named else 1, "--verify_dataset_integrity"
    )
    place = "have the folder in $nnUNet_raw" if named else "move the folder to $nnUNet_raw/Dataset001_Name"
    return [f"Next: {place}, and run", f"  {plan}"]
