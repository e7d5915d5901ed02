"""The five reported failures: each happens in real MONAI or PyTorch, is traced to its case, and is cured."""

import numpy as np
import pytest

from builders import AFFINE, entries, organs, pairs, run, save, save_json, save_segmentation, scan
from slicer_dataset_doctor import explain_log
from training.support import HERE, as_json, last_json, python, seen_in_training

pytestmark = pytest.mark.trainers
TEMPLATE = "MNI152NLin2009cSym"


def write_misspelt_key(root):
    listed = entries(4, folds=[0] * 4)
    listed[2]["Image"] = listed[2].pop("image")
    save_json(pairs(root, 4) / "list.json", {"training": listed})


def write_slicer_segmentations(root):
    for n in range(10):
        image, affine = scan(n, dtype=np.float32), AFFINE.copy()
        image[5, 6, 7] = {3: np.nan, 4: np.inf}.get(n, 100)
        affine[:3, 1] *= np.nan if n == 5 else 1
        tumor = {0: (1, organs(0, 1), 1), 2: (7, organs(0, 1))}.get(n, (2, organs(0, 1)))
        save(root / f"p{n}.nrrd", image)
        save_segmentation(root / f"p{n}.seg.nrrd", [("liver", 1, organs(1, 0)), ("tumor", *tumor)], affine)


def write_small_case(root):
    for n, rows in enumerate([72, 71, 72]):
        for folder, array in (("images", scan(n, (72, rows, 32))), ("labels", organs(shape=(72, rows, 32)))):
            save(root / folder / f"case_{n}.nii.gz", array, np.diag([2.02, 2.02, 4.1, 1]))
    save_json(root / "list.json", {"training": entries() * 2})


def write_caps(root):
    for n in range(2):
        name = f"sub-0{n}_ses-M000_space-{TEMPLATE}_res-1x1x1_T1w.nii.gz"
        save(root / f"subjects/sub-0{n}/ses-M000/t1_linear" / name, scan(n))
    for region, mask in (("hippo", organs(1, 0)), ("amygdala", organs(0, 1))):
        save(root / f"masks/tpl-{TEMPLATE}/tpl-{TEMPLATE}_res-1x1x1_roi-{region}_mask.nii.gz", mask[None])


def write_unequal_volumes(root):
    save(pairs(root, 4) / "images/case_2.nii.gz", scan(2, (32, 32, 20)))
    save(root / "labels/case_2.nii.gz", organs(shape=(32, 32, 20)))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("failures")
    write_misspelt_key(root / "key")
    write_slicer_segmentations(root / "slicer")
    write_small_case(root / "patch")
    write_caps(root / "caps")
    write_unequal_volumes(root / "batch")
    return root


@pytest.fixture(scope="module")
def logs(data):
    return last_json(python(HERE / "users_scripts.py", data))


def failures(*arguments):
    status, document = as_json("train-check", *arguments, "--device", "cpu")
    assert status == 1
    return seen_in_training(document)


def assert_trains(*arguments):
    status, document = as_json("train-check", *arguments, "--device", "cpu")
    assert (status, seen_in_training(document)) == (0, {})
    assert document["training"]["losses"][-1] < document["training"]["losses"][0]


def test_auto3dseg_stops_on_a_missing_key(data, logs, out):
    datalist = data / "key/list.json"
    assert "Key `image` of transform `LoadImaged` was missing" in logs["key"]
    traced = explain_log(logs["key"], datalist, trainer="auto3dseg").findings
    assert [(f.rule, len(f.cases)) for f in traced] == [("datalist-missing-key", 1), ("datalist-bad-folds", 4)]
    assert traced[0].cases == ("case_2",)
    seen = failures(datalist, "--trainer", "auto3dseg")
    assert list(seen) == [("train-load-failed", "case_2")]
    assert all(words in seen["train-load-failed", "case_2"] for words in ("KeyError", "Cause (datalist-missing-key)"))
    assert run("clean", datalist, out, "--to", "decathlon").exit_code == 0
    assert_trains(out, "--trainer", "auto3dseg")


def test_slicer_segmentations_give_svd_and_index_errors(data, logs, out):
    folder = data / "slicer"
    assert "could not broadcast input array" in logs["layers"]
    assert explain_log(logs["layers"], folder).cases == ("p0",)
    assert "SVD did not converge" in logs["svd"]
    assert explain_log(logs["svd"], folder).cases == ("p0", "p5")
    assert "index 7 is out of bounds" in logs["bounds"]
    assert explain_log(logs["bounds"], folder).cases == ("p2",)
    seen = failures(folder, "--num-classes", 3)
    assert {key: message.partition("Cause (")[2].partition(")")[0] for key, message in seen.items()} == {
        ("train-load-failed", "p0"): "segmentation-layered",
        ("train-bad-sample", "p2"): "label-out-of-range",
        ("train-bad-sample", "p3"): "image-not-finite",
        ("train-bad-sample", "p4"): "image-not-finite",
        ("train-load-failed", "p5"): "bad-affine",
    }
    assert run("clean", folder, out).exit_code == 0
    assert_trains(out, "--num-classes", 3)


def test_one_case_is_smaller_than_the_patch(data, logs):
    datalist, spacing = data / "patch/list.json", ("--spacing", "1.5,1.5,2")
    assert "[1, 96, 96, 64] at entry 0 and [1, 96, 95, 64]" in logs["patch"]
    explanation = explain_log(logs["patch"], datalist, spacing=spacing[1])
    assert (explanation.cases, explanation.assumed) == (("case_1",), ("--patch 96,96,64", "--batch-size 2"))
    seen = failures(datalist, *spacing, "--patch", "96,96,64", "--batch-size", 2)
    assert list(seen) == [("train-batch-failed", "case_1")]
    assert "[1, 96, 95, 64] at entry 1. Cause (smaller-than-patch)" in seen["train-batch-failed", "case_1"]
    assert_trains(datalist, *spacing, "--patch", "32,95,32", "--batch-size", 2)


def test_caps_region_boxes_differ(data, logs):
    cases = ("sub-00_ses-M000", "sub-01_ses-M000")
    assert "storage that is not resizable" in logs["caps"]
    (finding,) = explain_log(logs["caps"], data / "caps").findings
    assert (finding.cases, "roi-amygdala" in finding.file) == (cases, True)
    seen = failures(data / "caps", "--batch-size", 2, "--workers", 1)
    assert list(seen) == [("train-batch-failed", *cases)]
    assert all(words in seen[("train-batch-failed", *cases)] for words in ("7x7x7", "not resizable", "roi-amygdala"))
    assert_trains(data / "caps", "--batch-size", 1)


def test_unequal_volumes_share_a_batch_under_an_inverted_window(data, logs):
    assert "storage that is not resizable" in logs["batch"]
    explanation = explain_log(logs["batch"], data / "batch")
    assert (explanation.cases, explanation.other_errors) == (("case_2",), ("intensity-window",))
    seen = failures(data / "batch", "--batch-size", 2, "--workers", 2, "--window", "800,500")
    assert "Cause (shapes-differ)" in seen["train-batch-failed", "case_2"]
    assert_trains(data / "batch", "--batch-size", 1, "--workers", 2, "--window", "50,350")
