"""What clean promises about its output."""

from dataclasses import replace

import nibabel as nib
import nrrd
import numpy as np
import pytest
import xxhash
import yaml

from builders import (
    AFFINE,
    cleaned_label,
    entries,
    load,
    load_json,
    organs,
    pairs,
    run,
    save,
    save_json,
    save_nifti,
    save_segmentation,
    scan,
    snapshot,
)
from slicer_dataset_doctor import DatasetDoctorError, check, clean, demo

TARGETS = ["monailabel", "decathlon", "nnunet"]


def test_the_source_is_never_written_to_and_nothing_is_left_beside_the_output(src, out, tmp_path):
    before = snapshot(demo(src))
    check(src)
    clean(src, out, allow_lossy="segments-overlap")
    assert snapshot(src) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "source"]


@pytest.mark.parametrize("file_format", ["nii.gz", "nrrd"])
def test_a_sound_file_is_copied_and_never_linked(src, out, file_format):
    clean(pairs(src, ending=f".{file_format}"), out, file_format=file_format)
    for before, after in (("images/", ""), ("labels/", "labels/final/")):
        original, copy = src / f"{before}case_0.{file_format}", out / f"{after}case_0.{file_format}"
        assert copy.read_bytes() == original.read_bytes()
        assert not copy.is_symlink()
        assert not copy.samefile(original)


@pytest.mark.parametrize(
    ("array", "fields", "dtype"),
    [
        (scan(dtype=np.int64), {}, np.int16),
        (scan(), {"scl_inter": -1024}, np.int16),
        (scan(), {"scl_slope": 0.25}, np.float32),
        (scan(), {"qform_code": 0}, np.int16),
    ],
)
def test_other_files_get_the_form_that_all_readers_agree_on(src, out, array, fields, dtype):
    source = save_nifti(pairs(src) / "images/case_0.nii.gz", array, **fields)
    clean(src, out)
    image = nib.load(out / "case_0.nii.gz")
    assert (image.get_data_dtype(), image.dataobj.slope, image.dataobj.inter) == (dtype, 1, 0)
    assert (image.header["qform_code"], image.header["sform_code"], image.header.get_xyzt_units()[0]) == (1, 1, "mm")
    assert (image.get_fdata() == nib.load(source).get_fdata()).all()


def test_a_rewritten_label_carries_no_old_names(src, out):
    pairs(src, 1, mask=None)
    save_segmentation(src / "labels/case_0.seg.nrrd", [("liver", 1, organs(1, 0)), ("spleen", 2, organs(0, 1))])
    clean(src, out, labels="spleen,liver", file_format="nrrd")
    assert not any(key.startswith("Segment") for key in nrrd.read_header(str(out / "labels/final/case_0.nrrd")))


@pytest.mark.parametrize(
    ("to", "image", "label", "tested", "unlabelled", "side_files"),
    [
        ("monailabel", "{}", "labels/final/{}", "test/{}s/case_3", "new", []),
        ("decathlon", "imagesTr/{}", "labelsTr/{}", "{}sTs/case_3", "imagesTs/new", ["dataset.json", "task.yaml"]),
        (
            "nnunet",
            "imagesTr/{}_0000",
            "labelsTr/{}",
            "{}sTs/case_3",
            "imagesTs/new_0000",
            ["dataset.json", "splits_final.json"],
        ),
    ],
)
def test_the_three_layouts(src, out, to, image, label, tested, unlabelled, side_files):
    save(pairs(src, 4) / "images/new.nii.gz", scan(9))
    save_json(src / "datalist.json", {"training": entries(3, [1, 0, 1]), "testing": entries(4)[3:]})
    assert clean(src, out, to=to, labels="liver=1,left kidney=2").ok
    datalist = load_json(out / "datalist.json")
    assert datalist["labels"] == {"0": "background", "1": "liver", "2": "left kidney"}
    assert datalist["training"] == [
        {"image": image.format(f"case_{n}") + ".nii.gz", "label": label.format(f"case_{n}") + ".nii.gz", "fold": fold}
        for n, fold in enumerate([1, 0, 1])
    ]
    test_image = tested.format("image") + "_0000" * (to == "nnunet")
    assert datalist["testing"] == [
        {"image": f"{test_image}.nii.gz", "label": tested.format("label") + ".nii.gz"},
        {"image": f"{unlabelled}.nii.gz"},
    ]
    volumes = {entry[key] for entry in datalist["training"] + datalist["testing"] for key in entry if key != "fold"}
    assert snapshot(out).keys() == volumes | {"datalist.json", "changes.json", "labels.ctbl", *side_files}
    again = check(out)
    assert sorted(case.id for case in again.cases) == ["case_0", "case_1", "case_2", "case_3", "new"]
    assert again.findings == ()


def test_nnunet_and_auto3dseg_side_files(src, tmp_path):
    save_json(pairs(src) / "datalist.json", {"training": entries(3, [1, 0, 1])})
    result = clean(src, tmp_path / "Dataset007_Liver", to="nnunet", labels="liver,tumor", modality="ct")
    assert load_json(result.out / "dataset.json") == {
        "channel_names": {"0": "CT"},
        "labels": {"background": 0, "liver": 1, "tumor": 2},
        "numTraining": 3,
        "file_ending": ".nii.gz",
    }
    assert load_json(result.out / "splits_final.json") == [
        {"train": ["case_0", "case_2"], "val": ["case_1"]},
        {"train": ["case_1"], "val": ["case_0", "case_2"]},
    ]
    assert "nnUNetv2_plan_and_preprocess -d 7" in str(result)
    out = clean(src, tmp_path / "auto", to="decathlon", labels="no,a: b").out
    task = yaml.safe_load((out / "task.yaml").read_text())
    assert (task["modality"], task["class_names"], task["datalist"]) == (
        "MRI",
        ["no", "a: b"],
        str(out / "datalist.json"),
    )


def test_names_colours_and_terminology_reach_the_output(src, out):
    save(src / "Müller 腫瘍.nrrd", scan())
    path = save_segmentation(src / "Müller 腫瘍.seg.nrrd", [("linke Läsion", 1, organs(1, 0))])
    path.write_bytes(path.read_bytes().replace(b"\n\n", b"\nSegment0_Tags:=TerminologyEntry:List~SCT^1^Mass|\n\n", 1))
    clean(src, out)
    datalist = load_json(out / "datalist.json")
    assert (datalist["training"][0]["image"], datalist["labels"]["1"]) == ("Müller 腫瘍.nii.gz", "linke Läsion")
    assert datalist["datasetdoctor"]["classes"][0]["terminology"] == "List~SCT^1^Mass"
    assert (out / "labels.ctbl").read_text("utf-8").endswith("0 background 0 0 0 0\n1 linke_Läsion 51 102 0 255\n")
    assert check(src, labels=out / "labels.ctbl").findings == ()


def test_the_change_log(src, out):
    clean(demo(src), out, allow_lossy="segments-overlap")
    log = load_json(out / "changes.json")
    assert log["source"]["images/case_01.nii.gz"] == xxhash.xxh3_128_hexdigest(
        (src / "images/case_01.nii.gz").read_bytes()
    )
    cases = {case["id"]: case for case in log["cases"]}
    assert [(fix["rule"], fix["voxels"]) for fix in cases["case_02"]["fixes"]] == [("image-not-finite", 10)]
    assert {change["name"]: (change["old"], change["new"]) for change in cases["case_03"]["values"]} == {
        "spleen": (1, 2),
        "liver": (2, 1),
        "tumor": (3, 3),
    }
    assert cases["case_04"]["voxels_written"]["1"] == (cleaned_label(out, "case_04") == 1).sum()
    assert [(case["id"], case["reasons"][0]["rule"]) for case in log["left_out"]] == [("case_06", "label-out-of-range")]
    assert str(src.parent) not in (out / "changes.json").read_text("utf-8")


def test_ignoring_a_rule_does_not_allow_its_lossy_fix(src, out):
    assert clean(demo(src), out, ignore="segments-overlap,label-out-of-range").left_out == ("case_04", "case_06")


def test_nothing_is_written_when_no_labelled_case_remains(src, out):
    result = run("clean", pairs(src, label=organs(1, 7)), out, "--labels", "liver=1")
    assert (result.exit_code, out.exists()) == (1, False)
    assert "--allow-lossy label-out-of-range would keep" in " ".join(result.stdout.split())
    with pytest.raises(DatasetDoctorError, match="no image has a label"):
        clean(src / "labels", out)


@pytest.mark.parametrize("to", ["decathlon", "nnunet"])
def test_several_channels_need_a_layout_that_has_them(src, out, to):
    pairs(src, 2)
    for n in range(2):
        save(src / f"images/case_{n}.nii.gz", np.stack([scan(n), scan(n + 5)], -1))
    with pytest.raises(DatasetDoctorError, match="2 channels.*--to decathlon or --to nnunet"):
        clean(src, out)
    assert not out.exists()
    assert clean(src, out, to=to).ok
    second, affine = load(out / load_json(out / "datalist.json")["training"][0]["image"][1])
    assert ((second == scan(5)).all(), np.allclose(affine, AFFINE)) == (True, True)


@pytest.mark.parametrize(
    ("special", "expected"),
    [
        (
            {"labels": {"background": 0, "a": 2, "b": 5, "ignore": 9}},
            {"labels": {"background": 0, "a": 1, "b": 2, "ignore": 3}},
        ),
        (
            {"labels": {"background": 0, "whole": [2, 5], "core": 5, "ignore": 9}, "regions_class_order": [2, 5]},
            {"labels": {"background": 0, "whole": [1, 2], "core": 2, "ignore": 3}, "regions_class_order": [1, 2]},
        ),
    ],
)
def test_the_ignore_label_and_regions_survive_a_remap(src, out, special, expected):
    label = organs(2, 5)
    label[..., 0] = 9
    pairs(src, label=label, image="imagesTr/case_{}_0000", mask="labelsTr/case_{}")
    save_json(
        src / "dataset.json", {"channel_names": {"0": "MR"}, "numTraining": 3, "file_ending": ".nii.gz", **special}
    )
    assert check(src).ok
    with pytest.raises(DatasetDoctorError, match="--to nnunet"):
        clean(src, out, to="decathlon")
    assert clean(src, out, to="nnunet").report.findings == ()
    assert expected.items() <= load_json(out / "dataset.json").items()
    assert (load(out / "labelsTr/case_0.nii.gz")[0] == np.select([label == 2, label == 5, label == 9], [1, 2, 3])).all()


@pytest.mark.parametrize("id", ["../../escape", "/abs/olute", "..", "a\\..\\..\\b", "CON"])
def test_no_name_in_a_dataset_leads_outside_the_output(src, tmp_path, id):
    pairs(src, 1)
    listing = {id: {"images": ["images/case_0.nii.gz"], "label": "labels/case_0.nii.gz"}}
    save_json(
        src / "dataset.json",
        {"channel_names": {"0": "MR"}, "labels": {"background": 0, "a": 1, "b": 2}, "dataset": listing},
    )
    before = snapshot(tmp_path).keys()
    assert clean(src, tmp_path / "deep/er/out").written
    assert all(path.startswith("deep/er/out/") for path in snapshot(tmp_path).keys() - before)


@pytest.mark.parametrize("labels", ["b=2,a=1", "b=2"])
def test_a_copied_image_keeps_the_facts_that_reading_it_gives(src, out, labels):
    result = clean(pairs(src), out, labels=labels, allow_lossy="label-out-of-range")
    for kept, read in zip(*(own._diagnosis.facts.cases for own in (result.report, check(out, no_cache=True)))):
        assert replace(kept, fit=None) == replace(read, fit=None)  # the fit counts a dropped class too
        assert kept.fit.backed and read.fit.backed
