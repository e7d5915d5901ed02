"""A merge with undrawn structures trains in the real nnU-Net and the real MONAI Label."""

import os
from pathlib import Path

import numpy as np
import pytest

from builders import ball, load_json, organs, save, scan
from slicer_dataset_doctor import handoff, merge
from training.support import last_json, python, unused_port

pytestmark = pytest.mark.trainers

NNUNET_STEPS = """
import json, os, sys, torch
from pathlib import Path
sys.path.insert(0, sys.argv[1])
import real_trainers
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

folder = Path(sys.argv[2])
assert (result := real_trainers.run("nnunet", folder))["made"], result["log"]
planned = folder.parents[1] / "nnUNet_preprocessed" / folder.name
plans, dataset = (json.loads((planned / name).read_text()) for name in ("nnUNetPlans.json", "dataset.json"))
trainer = nnUNetTrainer(plans | {"continue_training": False}, "3d_fullres", 0, dataset, torch.device("cpu"))
trainer.initialize()
os.environ["nnUNet_n_proc_DA"] = "0"
batches, _ = trainer.get_dataloaders()
losses = [float(trainer.train_step(next(batches))["loss"]) for _ in range(2)]
print("\\n" + json.dumps([losses, trainer.label_manager.ignore_label, trainer.label_manager.has_regions]))
"""
GRADIENTS = """
import json, torch
from monai.data import MetaTensor
from monai.losses import DiceCELoss
from slicer_dataset_doctor.training.child.undrawn import MarkUndrawnd, PartialLoss, Undrawn

undrawn = Undrawn({"a": {"classes": [2], "slices": [[0, 3]]}})
label = torch.zeros(1, 4, 5, 6)
label[0, :, 0] = 1
marked = MarkUndrawnd(undrawn)({"label": MetaTensor(label, meta={"filename_or_obj": "x/a.nii.gz"})})["label"]
loss = PartialLoss(DiceCELoss(to_onehot_y=True, softmax=True), undrawn)


def of(predicted):
    scores = 20.0 * torch.nn.functional.one_hot(predicted[0].long(), 3).movedim(-1, 0)[None]
    return float(loss(scores, marked[None]))


def with_class(value, *place):
    predicted = label.clone()
    predicted[(0, *place)] = value
    return of(predicted) - of(label)


print(json.dumps([with_class(2, 1, 2), with_class(1, 3, 2), with_class(1, 1, 2), with_class(2, 1, 0)]))
"""


def sources(root):
    """The second has no spleen, and one of its livers skips a slice."""
    liver = ball(radius=6)
    for n in range(6):
        case = root / "ab"[n // 3] / f"p{n}"
        save(case / "ct.nii.gz", scan(n))
        drawn = {
            "liver": liver & (np.arange(16) != (7 if n == 5 else -1)),
            "spleen": organs() == 2,
            "tumor": ball(radius=2),
        }
        for name in drawn if n < 3 else ["liver"]:
            save(case / f"segmentations/{name}.nii.gz", drawn[name].astype(np.uint8))
    return [root / "a", root / "b"]


def test_nnunet_trains_with_regions_and_the_ignore_label(tmp_path):
    out = tmp_path / "nnUNet_raw/Dataset001_Both"
    out.parent.mkdir()
    assert merge(sources(tmp_path), out, undrawn="ignore", regions=True, folds=2).ok
    folders = {f"nnUNet_{role}": str(tmp_path / f"nnUNet_{role}") for role in ("raw", "preprocessed", "results")}
    settings = {**os.environ, **folders, "nnUNet_compile": "f"}
    losses, ignore, has_regions = last_json(python("-c", NNUNET_STEPS, Path(__file__).parent, out, env=settings))
    assert (np.isfinite(losses).all(), ignore, has_regions) == (True, 4, True)


def test_the_loss_has_no_say_where_nobody_looked():
    undrawn_class, on_skipped_slice, drawn_class, over_drawn = last_json(python("-c", GRADIENTS))
    assert max(abs(undrawn_class), abs(on_skipped_slice)) < 1e-3 < 0.1 < min(drawn_class, over_drawn)


@pytest.mark.parametrize("model", ["segmentation", "deepedit"])
def test_monai_label_trains_without_what_nobody_drew(tmp_path, out, model):
    assert merge(sources(tmp_path), out, undrawn="ignore", allow_lossy="segments-overlap", folds=3).ok
    options = {"model": model, "patch": 16 if model == "segmentation" else None, "port": unused_port()}
    with handoff(out, train=True, epochs=1, **options) as report:
        assert report.ok and Path(report.delivery.weights).is_file(), str(report)
        undrawn = load_json(Path(report.delivery.app, "undrawn.json"))
    assert undrawn == {f"p{n}": {"classes": [2, 3], "slices": [[2, 7]] * (n == 5)} for n in (3, 4, 5)}
    assert "PartialLoss" in Path(report.delivery.app, "logs/app.log").read_text()
