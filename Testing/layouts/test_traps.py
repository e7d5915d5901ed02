"""Folders and lists that would pass for sound, or for something else, if their names were taken lightly."""

import numpy as np
import pytest

from builders import cleaned_label, entries, load, load_json, only, organs, pairs, save, save_json, scan
from slicer_dataset_doctor import DatasetDoctorError, check, clean

NNUNET = {
    "channel_names": {"0": "MR"},
    "labels": {"background": 0, "a": 1, "b": 2},
    "numTraining": 3,
    "file_ending": ".nii.gz",
}


def nnunet(folder, mask="labelsTr/c{}", **changes):
    save_json(folder / "dataset.json", {**NNUNET, **changes})
    return pairs(folder, image="imagesTr/c{}_0000", mask=mask)


def brats(src, *spellings):
    """The image at position c of each spelling is scan(10 * n + c)."""
    for n, names in enumerate(spellings):
        save(src / f"B_{n}/B_{n}_seg.nii", organs())
        for channel, name in enumerate(names.split()):
            save(src / f"B_{n}/B_{n}_{name}.nii", scan(10 * n + channel))
    return src


def test_two_releases_of_brats_get_one_channel_order(src, out):
    old, new = "flair t1 t1ce t2", "t2f t1n t1c t2w"
    assert clean(brats(src, old, new, old), out, to="nnunet").source.findings == ()
    assert list(load_json(out / "dataset.json")["channel_names"].values()) == ["FLAIR", "T1", "T1CE", "T2"]
    for channel in range(4):
        assert (load(out / f"imagesTr/B_1_000{channel}.nii.gz")[0] == scan(10 + channel)).all()


def test_another_modality_never_takes_a_channels_place(src, out):
    finding = only(check(brats(src, "t1 t2", "flair t2", "t1 t2")), "channels-differ")
    assert (finding.cases, "flair and t2, where the dataset has t1 and t2" in finding.message) == (("B_1",), True)
    assert clean(src, out, to="decathlon").left_out == ("B_1",)


def test_a_list_with_its_channels_in_another_order(src):
    orders = ("t1 t2", "t1 t2", "t2 t1")
    training = [
        {"image": [f"B_{n}/B_{n}_{name}.nii" for name in order.split()], "label": f"B_{n}/B_{n}_seg.nii"}
        for n, order in enumerate(orders)
    ]
    datalist = save_json(brats(src, *orders) / "list.json", {"training": training})
    assert only(check(datalist), "channels-differ").cases == ("B_2",)


@pytest.mark.parametrize(("named", "files"), [(2, 1), (1, 2)])
def test_nnunet_channel_names_that_no_case_has(src, named, files):
    nnunet(src, channel_names=dict.fromkeys(range(named), "MR"))
    pairs(src, image=f"imagesTr/c{{}}_000{files - 1}", mask=None)
    finding = only(check(src), "channels-differ")
    assert (finding.severity, finding.file, f"the cases have {files}" in finding.message) == (
        "error",
        "dataset.json",
        True,
    )


def test_nnunet_labels_with_a_channel_suffix(src, out):
    assert "on their labels" in only(check(nnunet(src, mask="labelsTr/c{}_0000")), "datalist-malformed").message
    assert clean(src, out, to="nnunet").ok
    assert (out / "imagesTr/c1_0000.nii.gz").exists()
    assert (out / "labelsTr/c1.nii.gz").exists()


def test_validation_folders_beside_nnunets_own_are_checked(src):
    save(nnunet(src) / "imagesVal/v_0000.nii.gz", scan(7))
    save(src / "labelsVal/v.nii.gz", organs(1, 9))
    assert [(finding.rule, *finding.cases) for finding in check(src).errors] == [("label-out-of-range", "v")]


def test_no_volume_is_skipped_in_silence(src, tmp_path):
    save(nnunet(src) / "more/x.nii.gz", scan(7))
    assert only(check(src), "unused-file").file == "more/x.nii.gz"
    store = pairs(tmp_path / "store", image="c{}", mask="labels/final/c{}")
    save(store / "labels/second_rater/c0.nii.gz", organs())
    assert only(check(store), "unused-file").file == "labels/second_rater/c0.nii.gz"


def test_entries_under_an_unknown_key_are_named(src):
    datalist = save_json(pairs(src) / "list.json", {"training": entries()[:2], "holdout": entries()[2:]})
    assert "images/case_2.nii.gz" in only(check(datalist), "unused-file").message


def test_a_dataset_is_found_from_the_folder_above(src):
    nnunet(src / "raw/Dataset001_A", labels={"background": 0, "a": 1})
    assert [finding.rule for finding in check(src).errors] == ["label-out-of-range"] * 3
    nnunet(src / "raw/Dataset002_B")
    with pytest.raises(DatasetDoctorError, match="several datasets.*Dataset001_A and raw/Dataset002_B"):
        check(src)


@pytest.mark.parametrize(
    ("image", "mask"),
    [("images/p{}", "labels/p{}"), ("p{}/ct", "p{}/seg"), ("img000{}_0000", "label000{}"), ("p{}_t2", "p{}_gt")],
)
def test_a_list_zipped_from_two_sorted_folders(src, out, image, mask):
    pairs(src, 4, image=image, mask=mask)
    rows = [f"{image.format(n)}.nii.gz,{mask.format(m)}.nii.gz" for n, m in ((0, 0), (1, 1), (2, 3), (3, 2))]
    (src / "list.csv").write_text("\n".join(["image,label", *rows]))
    for hide_names in (False, True):
        report = check(src / "list.csv", hide_names=hide_names)
        assert [(finding.rule, finding.cases) for finding in report.findings] == [
            ("label-mispaired", (case.id,)) for case in report.cases[2:]
        ]
    assert len(clean(src / "list.csv", out, dry_run=True).left_out) == 2
    assert clean(src / "list.csv", out, ignore="label-mispaired").left_out == ()


def test_a_variant_or_a_copy_of_a_scan_may_share_its_label(src):
    save(pairs(src) / "images/case_0_noisy.nii.gz", scan(7))
    save(src / "images/copy.nii.gz", scan(0))
    more = [{**entries()[0], "image": f"images/{name}.nii.gz"} for name in ("case_0_noisy", "copy")]
    only(check(save_json(src / "list.json", {"training": entries() + more})), "duplicate-case")


MASKS = ["masks/{name}/p{n}", "{name}_masks/p{n}", "masks/p{n}_{name}", "masks/{name}_p{n}"]


def with_masks(src, pattern):
    """The last case has no liver."""
    training = []
    for n, names in enumerate([("liver", "spleen"), ("spleen", "liver"), ("spleen",)]):
        labels = [f"{pattern.format(n=n, name=name)}.nii.gz" for name in names]
        for name, path in zip(names, labels):
            save(src / path, organs(name == "liver", name == "spleen"))
        save(src / f"images/p{n}.nii.gz", scan(n))
        training.append({"image": f"images/p{n}.nii.gz", "label": labels})
    return training


def assert_merged(path, out):
    assert only(clean(path, out).source, "class-undrawn").cases == ("p2",)
    assert list(load_json(out / "datalist.json")["labels"].values()) == ["background", "liver", "spleen"]
    assert (cleaned_label(out, "p1") == organs()).all()
    assert (cleaned_label(out, "p2") == organs(0, 2)).all()


@pytest.mark.parametrize("pattern", MASKS)
def test_listed_masks_are_named_after_their_structure_not_their_case(src, out, pattern):
    assert_merged(save_json(src / "list.json", {"training": with_masks(src, pattern)}), out)


@pytest.mark.parametrize("pattern", MASKS[:2])
def test_a_folder_for_each_structure(src, out, pattern):
    with_masks(src, pattern)
    assert_merged(src, out)


@pytest.mark.parametrize("folders", [("liver_gt", "liver_old_gt"), ("masks/anna", "masks/ben")])
def test_a_folder_for_each_drawing_stays_a_choice(src, folders):
    for folder in folders:
        pairs(src, 1, mask=f"{folder}/case_{{}}")
    only(check(src), "ambiguous-pairing")


def test_a_folder_for_each_modality(src):
    pairs(src, image="images/t1/p{}", mask="labels/p{}")
    pairs(src, image="images/t2/p{}", mask=None)
    report = check(src)
    assert (report.findings, report.cases[1].images) == ((), ("images/t1/p1.nii.gz", "images/t2/p1.nii.gz"))


def test_a_label_map_among_masks_is_not_merged_unasked(src):
    save(src / "s1/ct.nii.gz", scan())
    save(src / "s1/segmentations/liver.nii.gz", organs())
    save(src / "s1/segmentations/spleen.nii.gz", organs(0, 0))
    assert "holds a further value, 2" in check(src).errors[0].message


def test_predictions_are_no_labels(src):
    pairs(pairs(src), mask="predictions/case_{}")
    assert only(check(src), "unused-file").count == 3


def test_a_further_file_does_not_rename_a_case(src):
    save(pairs(src, image="p{}/ct", mask="p{}/seg") / "p1/ct_resampled.nii.gz", scan(7))
    assert [case.id for case in check(src).cases if case.labels] == ["p0", "p1", "p2"]


def test_subjects_with_labels_of_their_own_are_no_caps(src):
    report = check(pairs(src, image="subjects/sub-{}/ses-1/t1", mask="subjects/sub-{}/ses-1/seg"))
    assert (report.findings, [len(case.labels) for case in report.cases]) == ((), [1, 1, 1])


def test_caps_masks_go_cropped_with_cropped_and_are_no_duplicates(src):
    for n in range(2):
        name = f"subjects/sub-{n}/ses-M000/t1_linear/sub-{n}_ses-M000_space-MNI"
        save(src / f"{name}_desc-Crop_T1w.nii.gz", scan(n))
        save(src / f"{name}_T1w.nii.gz", np.pad(scan(n), 2))
    save(src / "masks/tpl-MNI/tpl-MNI_desc-Crop_roi-hippo_mask.nii.gz", organs(1, 0)[None])
    report = check(src)
    assert ["desc-Crop" in path for case in report.cases for path in case.files] == [True] * 4
    assert {finding.severity for finding in report.findings} == {"info"}


@pytest.mark.parametrize(("order", "errors"), [([1, 2], []), ([1], ["datalist-malformed"])])
def test_regions_need_one_entry_each_in_their_order(src, order, errors):
    nnunet(src, labels={"background": 0, "whole": [1, 2], "core": [2]}, regions_class_order=order)
    assert [finding.rule for finding in check(src).findings] == errors
