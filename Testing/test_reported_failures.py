"""The five failures that users reported, from the command line: named by check, cured by clean or a setting."""

import json

import numpy as np
import pytest

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    entries,
    load,
    load_json,
    organs,
    pairs,
    run,
    save,
    save_json,
    save_segmentation,
    scan,
)

CAPS_IMAGE = "subjects/{0}/ses-M000/t1_linear/{0}_ses-M000_space-MNI152NLin2009cSym_{1}res-1x1x1_T1w.nii.gz"
CAPS_MASK = "masks/tpl-MNI152NLin2009cSym/tpl-MNI152NLin2009cSym_desc-Crop_res-1x1x1_roi-{}_mask.nii.gz"


def checked(*arguments):
    result = run("check", *arguments, "--format", "json")
    findings = json.loads(result.stdout)["findings"]
    assert result.exit_code == any(finding["severity"] == "error" for finding in findings)
    return findings


def named(findings):
    return {(finding["rule"], *finding["cases"]) for finding in findings if finding["severity"] != "info"}


@pytest.mark.parametrize("spelling", ["Image", "img", "images", "image ", "ct"])
def test_auto3dseg_key_error_and_one_fold(src, out, spelling):
    listed = entries(5, folds=[0] * 5)
    listed[2][spelling] = listed[2].pop("image")
    datalist = save_json(pairs(src, 5) / "folds.json", {"training": listed})
    findings = checked(datalist, "--trainer", "auto3dseg")
    assert named(findings) == {
        ("datalist-missing-key", "case_2"),
        ("datalist-bad-folds", *(f"case_{n}" for n in range(5))),
    }
    assert run("clean", datalist, out, "--to", "decathlon").exit_code == 0
    training = load_json(out / "datalist.json")["training"]
    assert [set(entry) for entry in training] == [{"image", "label", "fold"}] * 5
    assert sorted(entry["fold"] for entry in training) == [0, 1, 2, 3, 4]


def test_slicer_segmentations_with_layers_nan_and_high_values(src, out):
    liver, tumor, inside = organs(1, 0), organs(0, 1), ball(radius=2)
    for n in range(10):
        image = scan(n, dtype=np.float32)
        image[5, 6, 7] = {3: np.nan, 4: np.inf}.get(n, 100)
        save(src / f"p{n}.nrrd", image)
        segments = {
            0: [("liver", 1, liver), ("tumor", 1, tumor, 1)],
            1: [("liver", 1, liver), ("tumor", 1, inside, 1)],
            2: [("liver", 1, liver), ("tumor", 7, tumor)],
        }.get(n, [("liver", 1, liver), ("tumor", 2, tumor)])
        affine = AFFINE.copy()
        affine[0, 3] = np.nan if n == 5 else affine[0, 3]
        save_segmentation(src / f"p{n}.seg.nrrd", segments, affine)
    errors = [finding for finding in checked(src, "--num-classes", 3) if finding["severity"] == "error"]
    assert named(errors) == {
        ("segmentation-layered", "p0"),
        ("segmentation-layered", "p1"),
        ("segments-overlap", "p1"),
        ("label-name-conflict", "p2"),
        ("label-out-of-range", "p2"),
        ("image-not-finite", "p3"),
        ("image-not-finite", "p4"),
        ("bad-affine", "p5"),
    }
    refused = run("clean", src, out, "--dry-run")
    assert refused.exit_code == 1
    assert "--allow-lossy segments-overlap" in refused.stdout
    assert run("clean", src, out, "--num-classes", 3, "--allow-lossy", "segments-overlap").exit_code == 0
    for n in range(10):
        assert (cleaned_label(out, f"p{n}") == (liver + inside if n == 1 else organs())).all()
        assert np.isfinite(load(out / f"p{n}.nii.gz")[0]).all()


def test_one_case_smaller_than_the_patch_in_a_duplicated_list(src, out):
    for n, rows in enumerate([72, 71, 72]):  # 71 rows of 2.02 mm are 95 of 1.5 mm
        affine = np.diag([2.02, 2.02, 4.1, 1])
        save(src / f"images/case_{n}.nii.gz", scan(n, (72, rows, 32)), affine)
        save(src / f"labels/case_{n}.nii.gz", organs(shape=(72, rows, 32)), affine)
    datalist = save_json(src / "list.json", {"training": entries() * 2})
    settings = ("--patch", "96,96,64", "--spacing", "1.5,1.5,2", "--batch-size", 2)
    findings = checked(datalist, *settings)
    assert named(findings) == {("smaller-than-patch", "case_1"), ("duplicate-case", "case_0", "case_1", "case_2")}
    assert "97x95x65" in findings[0]["message"]
    result = run("clean", datalist, out, *settings)
    assert (result.exit_code, len(load_json(out / "datalist.json")["training"])) == (1, 3)
    assert "Have training pad" in result.stdout
    assert checked(out, *settings, "--patch", "96,95,64") == []


@pytest.mark.parametrize("leading_axis", [False, True])
def test_caps_region_boxes_of_unequal_size(src, out, leading_axis):
    for n in range(3):
        save(src / CAPS_IMAGE.format(f"sub-0{n}", "desc-Crop_"), scan(n))
        save(src / CAPS_IMAGE.format(f"sub-0{n}", ""), scan(n, (40, 40, 20)))
    for name, mask in (("hippo", organs(1, 0)), ("amygdala", organs(0, 1))):
        save(src / CAPS_MASK.format(name), mask[None] if leading_axis else mask)
    findings = checked(src)
    assert named(findings) == {("shapes-differ", "sub-00_ses-M000", "sub-01_ses-M000", "sub-02_ses-M000")}
    assert all(word in findings[0]["message"] for word in ("9x9x9", "7x7x7", "roi-hippo", "roi-amygdala"))
    assert "--roi_uncrop_output" in findings[0]["fix"]["summary"]
    assert named(checked(src, "--batch-size", 1)) == set()
    result = run("clean", src, out)
    assert "--roi_uncrop_output" in result.stdout
    assert (cleaned_label(out, "sub-01_ses-M000") == organs(2, 1)).all()


def test_unequal_shapes_in_a_batch_and_an_inverted_window(src, out):
    pairs(src, 4)
    save(src / "images/case_2.nii.gz", scan(2, (32, 32, 20)))
    save(src / "labels/case_2.nii.gz", organs(shape=(32, 32, 20)))
    settings = ("--batch-size", 2, "--window", "800,500")
    assert named(checked(src, *settings)) == {("shapes-differ", "case_2"), ("intensity-window",)}
    result = run("clean", src, out, *settings)
    assert (result.exit_code, len(load_json(out / "datalist.json")["training"])) == (1, 4)
    assert "batch size 1" in result.stdout
    assert "500,800" in result.stdout
    assert checked(out, "--batch-size", 1, "--window", "50,350") == []
    assert checked(out, "--batch-size", 2, "--patch", 16) == []
