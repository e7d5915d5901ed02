"""What the five users ran, in real MONAI and PyTorch. Prints each one's log: users_scripts.py FOLDER"""

import json
import sys
import traceback
from pathlib import Path

import nibabel
import numpy as np
import torch
from monai import transforms as t
from monai.apps.auto3dseg import DataAnalyzer
from monai.data import DataLoader, Dataset, load_decathlon_datalist
from monai.losses import DiceCELoss

BOTH = ("image", "label")


def train(entries, *steps, batch_size=1, workers=0):
    transforms = t.Compose([t.LoadImaged(BOTH), t.EnsureChannelFirstd(BOTH), t.Orientationd(BOTH, "RAS"), *steps])
    for batch in DataLoader(Dataset(entries, transforms), workers, batch_size=batch_size):
        DiceCELoss(to_onehot_y=True, softmax=True)(torch.nn.Conv3d(1, 3, 1)(batch["image"]), batch["label"]).backward()


def missing_key(folder):
    DataAnalyzer(str(folder / "list.json"), str(folder), "", device="cpu", worker=0).get_all_case_stats()


def drawn_in_slicer(number):
    return lambda folder: train([{"image": folder / f"p{number}.nrrd", "label": folder / f"p{number}.seg.nrrd"}])


def small_case(folder):
    resample = t.Spacingd(BOTH, (1.5, 1.5, 2), mode=("bilinear", "nearest"))
    train(load_decathlon_datalist(folder / "list.json"), resample, t.RandSpatialCropd(BOTH, (96, 96, 64)), batch_size=2)


def region_boxes(folder):
    image = nibabel.load(next(folder.glob("subjects/*/*/*/*.nii.gz"))).get_fdata()
    masks = [nibabel.load(path).get_fdata()[0] for path in sorted(folder.glob("masks/*/*"), reverse=True)]
    boxes = [torch.tensor(image[np.ix_(m.any((1, 2)), m.any((0, 2)), m.any((0, 1)))]) for m in masks]
    list(torch.utils.data.DataLoader(boxes, batch_size=2, num_workers=1))


def unequal_volumes(folder):
    entries = [{key: folder / f"{key}s/case_{n}.nii.gz" for key in BOTH} for n in (2, 0)]
    train(entries, t.ScaleIntensityRanged("image", a_min=800, a_max=500, b_min=0, b_max=1), batch_size=2, workers=1)


SCRIPTS = {
    "key": ("key", missing_key),
    "layers": ("slicer", drawn_in_slicer(0)),
    "svd": ("slicer", drawn_in_slicer(5)),
    "bounds": ("slicer", drawn_in_slicer(2)),
    "patch": ("patch", small_case),
    "caps": ("caps", region_boxes),
    "batch": ("batch", unequal_volumes),
}

if __name__ == "__main__":
    logs = dict.fromkeys(SCRIPTS, "")
    for name, (dataset, script) in SCRIPTS.items():
        try:
            script(Path(sys.argv[1], dataset))
        except Exception:
            logs[name] = traceback.format_exc()
    print(f"\n{json.dumps(logs)}")
