"""The answers for public files, against facts that were measured without this product."""

import csv

import numpy as np
import pytest

from builders import assert_same_place, found, load, load_json, only
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.measure.case import CaseTask, measure_case
from slicer_dataset_doctor.model.dataset import Case
from slicer_dataset_doctor.tables.label_tables import read_label_table


def test_every_volume_has_its_recorded_facts(real_data):
    with (real_data / "FACTS.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["min"]]
    assert len(rows) > 690
    for row in rows:
        path, is_label = row["path"].rstrip("/"), row["role"] == "label"
        facts = measure_case(CaseTask(Folder(real_data), Case("", images=(path,))))
        assert facts.failed == (), path
        [image] = facts.images
        assert "x".join(map(str, image.header.axes)).endswith(row["shape"]), path
        assert min(channel.minimum for channel in image.channels) == pytest.approx(float(row["min"]), rel=1e-4), path
        assert max(channel.maximum for channel in image.channels) == pytest.approx(float(row["max"]), rel=1e-4), path
        assert image.nan_count == int(row["nan"]), path
        if row["axes"] and not path.endswith(".mgz"):  # its directions are not unit vectors
            assert image.grid.axis_codes == row["axes"], path
            assert image.grid.spacing == pytest.approx([float(x) for x in row["spacing"].split("x")[:3]], rel=1e-4)
        if is_label:
            images = (row["image"],) if row["image"] else ()
            facts = measure_case(CaseTask(Folder(real_data), Case("", images, (path,))))
            [label] = facts.labels
            assert label.foreground == int(row["foreground_voxels"]), path
            assert {segment.value for segment in label.segments if segment.count} == set(
                map(int, row["distinct_values"].split(","))
            ) - {0}
            assert sum(overlap.spot.count for overlap in facts.overlaps) == int(row["overlap_voxels"] or 0), path
            if row["same_grid_as_image"] == "yes":
                assert label.alignment.value == "same", path


def test_hippocampus_has_three_unpaired_files_and_no_other_error(real_data):
    report = check(real_data / "hippocampus")
    assert sum(bool(case.images and case.labels) for case in report.cases) == 260
    assert [(finding.rule, *finding.cases) for finding in report.errors] == [
        ("missing-image", "hippocampus_010"),
        ("missing-image", "hippocampus_281"),
    ]
    assert [finding.cases for finding in found(report, "missing-label")] == [("hippocampus_118",)]
    assert "hippocampus_011" in report.errors[0].message
    assert report.to_dict()["modality"] == "mr"


@pytest.mark.parametrize(("to", "file_format"), [("monailabel", "nii.gz"), ("nnunet", "nrrd")])
def test_hippocampus_cleans_without_moving_a_voxel(real_data, out, to, file_format):
    result = clean(real_data / "hippocampus", out, to=to, file_format=file_format)
    assert result.left_out == ("hippocampus_010", "hippocampus_281")
    assert check(out).ok
    training = load_json(out / "datalist.json")["training"]
    assert np.bincount([entry["fold"] for entry in training]).tolist() == [52] * 5
    for entry in training:
        name = entry["label"].rpartition("/")[2].partition(".")[0]
        before, affine = load(real_data / f"hippocampus/labels/{name}.nii.gz")
        for reader in ("nibabel", "itk"):
            after, new_affine = load(out / entry["label"], reader)
            assert (after == before).all()
            assert np.allclose(new_affine, affine, atol=1e-5)


def test_slicerio_needs_a_choice_and_has_15514_overlapping_voxels(real_data):
    report = check(real_data / "slicerio")
    assert {finding.rule for finding in report.findings} == {
        "ambiguous-pairing",
        "segmentation-layered",
        "segments-overlap",
    }
    [overlap] = found(report, "segments-overlap")
    assert overlap.count == 15514
    assert load(real_data / "slicerio" / overlap.file)[0][(slice(None), *overlap.voxel)].all()
    assert check(real_data / "slicerio", images="CT*", masks="Segmentation.seg.nrrd").findings == ()


@pytest.mark.parametrize("reader", ["nibabel", "itk"])
def test_slicerio_flattens_by_segment_not_by_value(real_data, out, reader):
    folder = real_data / "slicerio"
    options = {"images": "CT*", "masks": "*Overlapping*", "allow_lossy": "segments-overlap"}
    assert clean(folder, out, priority="overlapping sphere", **options).ok
    layers, affine = load(folder / "SegmentationOverlapping.seg.nrrd")
    label, new_affine = load(out / "labels/final/CTChest4.nii.gz", reader)
    labels = load_json(out / "datalist.json")["labels"]
    assert (labels["1"], labels["8"]) == ("ribs", "overlapping sphere")
    assert_same_place(layers[1] == 1, affine, label == 8, new_affine)
    assert_same_place((layers[0] == 1) & (layers[1] == 0), affine, label == 1, new_affine)


def test_older_segmentation_layouts(real_data):
    overlaps = found(check(real_data / "slicer-core"), "segments-overlap")
    assert [(finding.file, finding.count) for finding in overlaps] == [("SlicerSegmentation.seg.nrrd", 1191)]
    report = check(real_data / "slicerrt")
    assert found(report, "segments-overlap") == found(report, "grid-mismatch") == []
    assert not any(case.images and case.labels for case in report.cases)
    template = check(real_data / "neurosegmentation")
    assert (len(template.to_dict()["classes"]), len(found(template, "label-empty")), template.ok) == (23, 1, True)


def test_the_nibabel_file_has_153_nan(real_data):
    finding = only(check(real_data / "nibabel/resampled_anat_moved.nii"), "image-not-finite")
    assert finding.count == 153
    assert np.isnan(load(real_data / "nibabel/resampled_anat_moved.nii")[0][finding.voxel])


def test_a_pair_whose_names_say_nothing(real_data):
    report = check(real_data / "nnunet")
    assert [case.labels for case in report.cases] == [("example_ct_sm_T300_output.nii.gz",)]
    assert report.findings == ()


@pytest.mark.parametrize("folder", ["pynrrd", "panimg"])
def test_data_files_are_no_cases_and_every_variant_is_readable(real_data, folder):
    report = check(real_data / folder)
    assert not any(path.endswith("raw") for case in report.cases for path in case.images + case.labels)
    assert found(report, "unreadable-file") == found(report, "unsupported-file") == []


@pytest.mark.parametrize(
    ("datalist", "cases", "leaks", "miscounts"),
    [
        ("instance22/instance22_folds.json", 130, 0, 0),
        ("kits23/kits23_folds.json", 489, 8, 0),
        ("hecktor22/hecktor22_folds.json", 524, 8, 0),
        ("btcv/btcv_folds.json", 50, 0, 1),
        ("msd/Task09_Spleen/msd_task09_spleen_folds.json", 60, 0, 0),
        ("kits23/input.yaml", 489, 8, 0),
        ("btcv", 50, 0, 1),
        ("msd/Task09_Spleen/input.yaml", 60, 0, 0),
    ],
)
def test_datalists(real_data, datalist, cases, leaks, miscounts):
    report = check(real_data / "datalists" / datalist)
    assert len(report.cases) == cases
    rules = ["datalist-missing-file"] + ["split-leak"] * leaks + ["datalist-wrong-count"] * miscounts
    assert [finding.rule for finding in report.findings] == rules


def test_colour_tables(real_data):
    classes = {path.name: len(read_label_table(path).classes) for path in (real_data / "colortables").iterdir()}
    # One fewer than the entries, for a table that lists the background.
    assert classes == {
        "GenericAnatomyColors.txt": 309,
        "AbdomenColors.txt": 91,
        "PelvisColor.txt": 23,
        "EclipseEnt_Structures_ColorTable.ctbl": 17,
        "EclipseProstate_Structures_ColorTable.ctbl": 7,
        "ColorTestWithTerminology.csv": 4,
        "ColorTest.csv": 3,
        "ColorTest.ctbl": 2,
    }


def test_117_masks_merge_into_one_map(real_data, out):
    folder = real_data / "totalsegmentator"
    assert clean(folder, out, images="example_ct_sm.nii.gz", masks="example_seg_fast/*").ok
    label = load(out / "labels/final/example_ct_sm.nii.gz")[0]
    assert ((label > 0) == (load(folder / "example_seg_fast.nii.gz")[0] > 0)).all()
    assert ((label > 0).sum(), len(np.unique(label)) - 1) == (111_381, 40)
    values = {name: int(value) for value, name in load_json(out / "datalist.json")["labels"].items()}
    assert ((label == values["liver"]) == load(folder / "example_seg_fast/liver.nii.gz")[0]).all()
    alone = check(folder / "example_seg_fast")
    assert (len(alone.cases), alone.ok) == (1, True)


def test_totalsegmentator_labels_go_with_the_scan_whose_grid_they_have(real_data):
    report = check(real_data / "totalsegmentator")
    labels = {case.images: set(case.labels) for case in report.cases}
    assert labels[("example_ct.nii.gz",)] == set()
    assert labels[("example_mr_sm.nii.gz",)] == {"example_seg_mr.nii.gz"}
    assert {"example_seg.nii.gz", "example_seg_fast/liver.nii.gz"} < labels[("example_ct_sm.nii.gz",)]
    assert found(report, "grid-mismatch") == []
    named = check(real_data / "totalsegmentator/example_seg.nii.gz").to_dict()["classes"]
    assert {"name": "liver", "value": 5, "cleaned_value": 5} in named


def test_a_dicom_series_is_one_image(real_data):
    report = check(real_data / "dicom-cthead")
    assert (len(report.cases), report.ok) == (1, True)


def test_headers_without_their_voxels_and_mgz(real_data):
    report = check(real_data / "nibabel")
    assert {finding.file for finding in found(report, "unreadable-file")} == {"analyze.hdr", "nifti1.hdr"}
    assert ("test.mgz",) in [case.images for case in report.cases]
