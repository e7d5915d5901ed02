"""The task file that Auto3DSeg starts from."""

from pathlib import Path

from ..model.export_notes import DATALIST
from ..model.options import Modality
from ..model.plan import Plan

TASK = "task.yaml"


def write_task(folder: Path, out: Path, plan: Plan, modality: Modality | None) -> None:
    import yaml

    task = {
        "modality": "CT" if modality is Modality.CT else "MRI",  # all it accepts; MRI means z-scores
        # Absolute unless names are hidden, since Auto3DSeg takes relative paths from the working directory.
        "dataroot": str(out),
        "datalist": str(out / DATALIST),
        "class_names": [entry.name for entry in plan.output_classes],
        "num_fold": len({case.fold for case in plan.cases if case.trained}),
    }
    (folder / TASK).write_text(yaml.safe_dump(task, sort_keys=False), encoding="ascii", newline="\n")
