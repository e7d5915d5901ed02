"""A plain MONAI pipeline over many datasets, with none of DatasetDoctor's code: DATASETS.json ANSWERS.json"""

import itertools
import json
import logging
import sys
import warnings
from pathlib import Path

import torch
from monai import transforms as t
from monai.data import list_data_collate, load_decathlon_datalist
from monai.losses import DiceCELoss

BOTH = ("image", "label")


def train(dataset, answer):
    settings = dataset["settings"]
    network = torch.nn.Conv3d(1, settings["num_classes"], 1)
    loss = DiceCELoss(to_onehot_y=True, softmax=True)

    def step(samples):
        batch = list_data_collate([{key: sample[key].as_tensor() for key in BOTH} for sample in samples])
        value = loss(network(batch["image"]), batch["label"])
        value.backward()
        if not (torch.isfinite(value) and torch.isfinite(network.weight.grad).all()):
            raise FloatingPointError("The loss or a gradient is not finite.")

    resample = [t.LoadImaged(BOTH), t.EnsureChannelFirstd(BOTH), t.Orientationd(BOTH, "RAS")]
    if settings["spacing"]:
        resample.append(t.Spacingd(BOTH, settings["spacing"], mode=("bilinear", "nearest")))
    window = settings["window"]
    scale = t.ScaleIntensityRanged("image", *window, 0, 1, clip=True) if window else t.NormalizeIntensityd("image")
    samples = []
    for entry in load_decathlon_datalist(dataset["datalist"]):
        stored = t.Compose(resample[:2])(entry)
        case = t.Compose(resample[2:])(stored)
        answer["shapes"][Path(entry["image"]).name.partition(".")[0]] = list(case["image"].shape[1:])
        answer["damage"] = answer["damage"] or damage(stored, case)
        case = scale(case)
        step([case])  # whole, as sooner or later a patch falls on every voxel
        samples.append(t.RandSpatialCropd(BOTH, settings["patch"])(case) if settings["patch"] else case)
    for batch in itertools.combinations(samples, settings["batch_size"]):  # as shuffling would, in time
        step(batch)


def damage(stored, case):
    if not torch.equal(stored["label"].as_tensor(), stored["label"].as_tensor().round()):
        return "Fractions in the label are cut off."
    corners = torch.tensor([[0.0, 0, 0, 1], [*case["image"].shape[1:4], 1]], dtype=torch.float64).T
    if not ((case["image"].affine - case["label"].affine) @ corners).abs().max() < 0.2:
        return "The label lies elsewhere than the image."
    return None


def main(datasets, answers):
    warnings.simplefilter("ignore")
    logging.disable()
    torch.set_num_threads(1)
    results = []
    for dataset in json.loads(Path(datasets).read_text()):
        results.append({"stops": None, "damage": None, "shapes": {}})
        try:
            train(dataset, results[-1])
        except Exception as error:
            while error.__cause__:
                error = error.__cause__
            results[-1]["stops"] = f"{type(error).__name__}: {error}"[:200]
    Path(answers).write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
