"""Predictions on a copy, back in the terms of its source."""

import json
import shutil
import tempfile
import time
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import (
    AFFINE,
    SHAPE,
    assert_same_place,
    ball,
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
    shifted,
    snapshot,
)
from slicer_dataset_doctor import DatasetDoctorError, clean, map_back
from slicer_dataset_doctor.api.mapping_back import map_back_in_background
from test_properties import datasets, orientations, outputs, reoriented
from training.support import python

LIVER, SPLEEN = organs(1, 0) > 0, organs(0, 1) > 0
RELEASE = Path(__file__).parents[1] / "released/8520aaf"


@pytest.fixture(autouse=True)
def _without_workers(request, monkeypatch):
    """Starting them would take most of the time."""
    if "workers" not in request.node.name:
        monkeypatch.setattr("slicer_dataset_doctor.processes.workers.interpreter", lambda: None)


@pytest.fixture
def back(tmp_path):
    return tmp_path / "back"


@pytest.fixture
def predicted(tmp_path):
    return tmp_path / "predicted"


@pytest.fixture(scope="module")
def gapped(tmp_path_factory):
    """A copy, with the values 1 and 2 for the source's 3 and 7. Tests only read it."""
    folder = tmp_path_factory.mktemp("gapped")
    source = pairs(folder / "source", 2, organs(3, 7))
    save(source / "images/new.nii.gz", scan(9))
    return clean(source, folder / "copy", labels="liver=3,spleen=7", to="decathlon").out


def labels_of(copy):
    return next(copy / name for name in ("labels/final", "labelsTr") if (copy / name).is_dir())


def segments_in(path):
    """Each name's layer, value and mask."""
    voxels, _ = load(path)
    header = nrrd.read_header(path.read_bytes().partition(b"\n\n")[0].decode().splitlines())
    found = {}
    for own in (key.removesuffix("Name") for key in header if key.endswith("_Name")):
        layer, value = int(header[f"{own}Layer"]), int(header[f"{own}LabelValue"])
        found[header[f"{own}Name"]] = layer, value, (voxels[layer] if voxels.ndim == 4 else voxels) == value
    return found


def said(result):
    return {own.about: list(own.cases) for own in result.remarks}


def assert_same_file(ours, theirs):
    for reader in ("nibabel", "itk"):
        (voxels, affine), (wanted, wanted_affine) = load(ours, reader), load(theirs, reader)
        assert np.array_equal(voxels, wanted)
        assert np.allclose(affine, wanted_affine, atol=2e-3)


@settings(max_examples=20)
@given(datasets(), outputs, st.booleans())
def test_after_safe_fixes_the_copys_labels_come_back_as_the_sources(write, options, hidden):
    with tempfile.TemporaryDirectory() as folder:
        src, out, back = (Path(folder, name) for name in ("src", "out", "back"))
        ids = list(write(src))
        assert clean(src, out, hide_names=hidden, **options).ok
        Path(folder, "deep").mkdir()
        src = src.rename(Path(folder, "deep/src"))  # where it is not found
        result = map_back(labels_of(out), out, back)
        assert ([case.id for case in result.cases], said(result)) == (ids, {})
        for case in result.cases:
            (ours,) = (back / name for name in case.files)
            (theirs,) = (path for path in src.glob(f"labels/{case.id}.*") if "raw" not in path.name)
            assert_same_file(ours, theirs)
            if theirs.name.endswith(".seg.nrrd"):
                places = [{name: own[:2] for name, own in segments_in(path).items()} for path in (ours, theirs)]
                assert places[0] == places[1]


@settings(max_examples=10)
@given(st.lists(orientations, min_size=4, max_size=4), st.sampled_from([1, 255]), st.sampled_from([".nii.gz", ".nrrd"]))
def test_masks_come_back_as_masks_each_on_its_own_grid(turns, value, ending):
    with tempfile.TemporaryDirectory() as folder:
        src, out, back = (Path(folder, name) for name in ("src", "out", "back"))
        for n in range(2):
            save(src / f"p{n}/ct.nii.gz", scan(n))
            for name, mask in {"liver": LIVER, "spleen": SPLEEN}.items():
                save(src / f"p{n}/masks/{name}{ending}", *reoriented(mask * np.uint8(value), AFFINE, turns[n]))
                turns = turns[1:] + turns[:1]
        assert clean(src, out).ok
        result = map_back(labels_of(out), out, back)
        assert sorted(snapshot(back)) == [f"p{n}/{name}{ending}" for n in range(2) for name in ("liver", "spleen")]
        for name in snapshot(back):
            assert_same_file(back / name, src / name.replace("/", "/masks/"))
        assert said(result) == {}


def test_totalsegmentators_masks_come_back_exactly(real_data, src, out, back):
    folder = real_data / "totalsegmentator"
    shutil.copytree(folder / "example_seg_fast", src / "s1/segmentations")
    shutil.copy(folder / "example_ct_sm.nii.gz", src / "s1/ct.nii.gz")
    clean(src, out)
    map_back(labels_of(out), out, back)
    assert len(snapshot(back)) == 117
    for mask in (folder / "example_seg_fast").iterdir():
        (ours, affine), (theirs, wanted) = load(back / "s1" / mask.name), load(mask)
        assert np.array_equal(ours, theirs) and np.allclose(affine, wanted, atol=1e-4)


@pytest.mark.parametrize(
    "name", ["{}.nii.gz", "{}.nrrd", "imagesTr/{}_ensemble.nii.gz", "imagesTr/{0}/{0}_seg.nii.gz", "{}.mha"]
)
def test_the_trainers_names_are_understood(gapped, predicted, back, name):
    for id in ("case_1", "new"):
        save(predicted / name.format(id), organs())
    for litter in ("dataset.json", "plans.json", "new.npz", "._new.nii.gz"):
        (predicted / litter).write_text("{}")
    result = map_back(predicted, gapped, back)
    assert (sorted(snapshot(back)), result.without_prediction) == (["case_1.nii.gz", "new.nii.gz"], ("case_0",))
    for file in back.iterdir():
        assert_same_file(file, gapped.with_name("source") / "labels/case_1.nii.gz")


# In a process of its own, since other tests hold that torch stays out of theirs.
AS_ITS_ENSEMBLE = """
import sys
from monai.transforms import LoadImage, SaveImage

predicted, root, label, *images = sys.argv[1:]
prediction = LoadImage(ensure_channel_first=True)(images)[:1]
prediction[0] = LoadImage()(label)
save = SaveImage(predicted, "ensemble", output_dtype="uint8", data_root_dir=root, separate_folder=False, resample=False)
save(prediction)
"""


@pytest.mark.trainers
def test_what_auto3dseg_saves_for_several_channels(src, out, predicted, back):
    for n in range(2):
        for channel in range(2):
            save(src / f"imagesTr/c{n}_{channel:04}.nii.gz", scan(2 * n + channel))
        save(src / f"labelsTr/c{n}.nii.gz", organs(3, 7))
    clean(src, out, to="decathlon")
    entry = load_json(out / "datalist.json")["training"][0]
    python("-c", AS_ITS_ENSEMBLE, predicted, out, *(out / path for path in (entry["label"], *entry["image"])))
    (case,) = map_back(predicted, out, back).cases
    assert case.prediction == "imagesTr/c0_0000_ensemble.nii.gz"
    assert_same_file(back / "c0.nii.gz", src / "labelsTr/c0.nii.gz")


def test_a_case_whose_name_ends_like_a_prediction(src, out, predicted, back):
    listed = [{"image": f"images/{id}.nii.gz", "label": f"labels/{id}.nii.gz"} for id in ("a", "a_trans")]
    for n, entry in enumerate(listed):
        save(src / entry["image"], scan(n))
        save(src / entry["label"], organs())
    clean(save_json(src / "list.json", {"training": listed}), out)
    save(predicted / "a_trans.nii.gz", organs(1, 0))
    save(predicted / "a_trans_trans.nii.gz", organs(0, 2))
    assert {case.id: case.prediction for case in map_back(predicted, out, back).cases} == {
        "a": "a_trans.nii.gz",
        "a_trans": "a_trans_trans.nii.gz",
    }


def test_in_a_studies_folder_monai_labels_own_predictions_are_taken(src, out, back):
    clean(pairs(src, 2, organs(3, 7)), out)
    with pytest.raises(DatasetDoctorError, match="original: it holds no predictions"):
        map_back(out, out, back)
    save(out / "labels/original/case_1.nii.gz", organs(2, 0, dtype=np.float32))
    map_back(out, out, back)
    assert np.array_equal(load(back / "case_1.nii.gz")[0], organs(7, 0))


def test_a_segmentation_has_names_and_colours_and_a_plain_file_the_datasets_values(src, out, back):
    pairs(src, 3, mask=None)
    for n, (liver, spleen) in enumerate([(4, 9), (4, 9), (9, 2)]):
        save_segmentation(src / f"labels/case_{n}.seg.nrrd", [("liver", liver, LIVER), ("spleen", spleen, SPLEEN)])
    clean(src, out)
    map_back(labels_of(out), out, back)
    found = segments_in(back / "case_2.seg.nrrd")
    assert {name: own[1] for name, own in found.items()} == {"liver": 9, "spleen": 2}
    assert np.array_equal(found["spleen"][2], SPLEEN)
    assert nrrd.read_header(str(back / "case_2.seg.nrrd"))["Segment1_Color"] == "0.2 0.4 0.1"
    map_back(labels_of(out), out, back / "plain", file_format="nifti")
    assert np.array_equal(load(back / "plain/case_2.nii.gz")[0], organs(4, 9))


def test_a_prediction_saved_in_slicer_goes_by_its_names(gapped, predicted, back):
    segments = [("Spleen", 1, SPLEEN[4:]), ("liver", 2, LIVER[4:])]
    save_segmentation(predicted / "new.seg.nrrd", segments, shifted(AFFINE, (4, 0, 0)))
    map_back(predicted / "new.seg.nrrd", gapped, back, file_format="seg.nrrd")
    assert np.array_equal(load(back / "new.seg.nrrd")[0], organs(3, 7))
    assert {name: own[1] for name, own in segments_in(back / "new.seg.nrrd").items()} == {"liver": 3, "spleen": 7}


def test_what_reaches_beyond_a_cropped_label_is_kept(src, out, predicted, back):
    pairs(src, 1)
    save(src / "labels/case_0.nii.gz", organs()[28:5:-1], shifted(AFFINE, (28, 0, 0)) @ np.diag([-1, 1, 1, 1]))
    clean(src, out)
    more = organs() + ball((1, 3, 3), 1).astype(np.uint8)
    save(predicted / "case_0.nii.gz", more)
    assert said(map_back(predicted, out, back)) == {"grown": ["case_0"]}
    voxels, affine = load(back / "case_0.nii.gz")
    assert np.array_equal(voxels, more[::-1])
    assert_same_place(voxels == 1, affine, more == 1, AFFINE)


def test_a_label_whose_header_was_lost_comes_back_on_its_scan(src, out, back):
    save(pairs(src, 3) / "labels/case_1.nii.gz", organs(), np.eye(4))
    clean(src, out)
    assert said(map_back(labels_of(out), out, back)) == {"header": ["case_1"]}
    assert_same_file(back / "case_1.nii.gz", src / "labels/case_0.nii.gz")


@pytest.mark.parametrize("on_the_source", [False, True])
def test_where_both_headers_were_replaced_it_fits_the_sources_scan(src, out, predicted, back, tmp_path, on_the_source):
    wrong = AFFINE @ np.diag([10, 10, 10, 1])
    save(pairs(src, 6) / "images/case_1.nii.gz", scan(1), wrong)
    save(src / "labels/case_1.nii.gz", organs(), wrong)
    clean(src, out, dry_run=True, save_plan=tmp_path / "plan.json")
    plan = load_json(tmp_path / "plan.json")
    for fix in plan["cases"][1]["fixes"]:
        fix["apply"] = fix["action"] is not None
    clean(src, out, plan=save_json(tmp_path / "plan.json", plan))
    repaired = load(out / "case_1.nii.gz")[1]
    assert nib.affines.voxel_sizes(repaired) == pytest.approx((0.9, 1.1, 2.5))
    save(predicted / "case_1.nii.gz", organs(), wrong if on_the_source else repaired)
    map_back(predicted, out, back)
    assert_same_file(back / "case_1.nii.gz", src / "labels/case_1.nii.gz")


def test_merged_and_dropped_classes_are_told(src, out, back, tmp_path):
    clean(pairs(src, 2, organs(3, 7) + ball((6, 25, 8), 3) * np.uint8(9)), out, dry_run=True, save_plan=tmp_path / "p")
    plan = load_json(tmp_path / "p")
    for entry, value in zip(plan["classes"], (1, 1, 0)):
        entry["value"] = value
    clean(src, out, plan=save_json(tmp_path / "p", plan))
    result = run("map-back", labels_of(out), out, back, "--format", "json")
    merged, dropped = json.loads(result.stdout)["not_undone"]
    assert merged["message"] == 'The classes "label_3" and "label_7" were merged. All come back as "label_3".'
    assert (result.exit_code, dropped["about"], "label_9" in dropped["message"]) == (0, "dropped", True)
    assert np.array_equal(load(back / "case_0.nii.gz")[0], organs(3, 3))


def test_the_first_releases_copy(tmp_path, back):
    home = shutil.copytree(RELEASE, tmp_path / "release")
    result = map_back(labels_of(home / "copy"), home / "copy", back)
    for name in "axis.nii.gz coarse.nii.gz crop.nii.gz order.seg.nrrd sound.nii.gz".split():
        (ours, affine), (theirs, wanted) = load(back / name), load(home / "source/labels" / name)
        assert np.array_equal(ours, theirs.squeeze()) and np.allclose(affine, wanted), name
    for name in ("blank", "hole", "scaled", "sides", "stray", "island"):
        assert_same_file(back / f"{name}.nii.gz", home / "source/labels/sound.nii.gz")
    assert said(result) == {
        "resampled": ["coarse"],
        "label-islands": ["island"],
        "segments-overlap": ["overlap"],
        "reassigned": ["sides"],
        "erased": ["stray"],
    }
    assert "Cannot be undone:\n  coarse: " in str(result)


def test_the_first_releases_hidden_copy_with_a_moved_source_and_without_its_key(tmp_path, back):
    home = shutil.copytree(RELEASE, tmp_path / "release")
    source, copy = (home / "source").rename(tmp_path / "moved"), home / "hidden"
    assert said(map_back(labels_of(copy), copy, back / "1")) == {"grid-unknown": ["crop"]}
    assert set(segments_in(back / "1/order.seg.nrrd")) == {"lung_left", "lung_right", "tumor"}
    assert said(map_back(labels_of(copy), copy, back / "2", source=source)) == {}
    assert_same_file(back / "2/crop.nii.gz", source / "labels/crop.nii.gz")
    with pytest.raises(DatasetDoctorError, match="--source: .* does not hold the files"):
        map_back(labels_of(copy), copy, back / "3", source=home)
    (home / "hidden.key.json").unlink()
    assert "hidden-names" in said(map_back(labels_of(copy), copy, back / "3"))
    assert (back / "3/case_001.nii.gz").is_file()


BAD = {
    "value 7, and the copy's classes are 0, 1 and 2": lambda path: save(path, organs(1, 7)),
    "does not lie on its scan: it has 32x32x16": lambda path: save(path, organs(), shifted(AFFINE, (3, 0, 0))),
    "does not lie on its scan: it has 30x32x16": lambda path: save(path, organs()[:30]),
    "does not lie on its scan: it has 16x16x16": lambda path: save(
        path, organs()[::2, ::2], AFFINE @ np.diag([2, 2, 1, 1])
    ),
    "a scan, probabilities or NaN": lambda path: save(path, organs() * np.float32(0.3)),
    "It holds 3 volumes": lambda path: save(path, np.zeros((*SHAPE, 3), np.uint8)),
    "It is empty": lambda path: path.write_bytes(b""),
    'Did you mean "new"': lambda path: save(path.with_name("neww.nii.gz"), organs()),
    "both named after case case_0": lambda path: save(path.parent / "fold_1/case_0.nii.gz", organs()),
    'segment "heart" is no class': lambda path: save_segmentation(path.parent / "new.seg.nrrd", [("heart", 1, LIVER)]),
    "segments overlap": lambda path: save_segmentation(
        path.parent / "new.seg.nrrd", [("liver", 1, LIVER), ("spleen", 1, LIVER, 1)]
    ),
}


@pytest.mark.parametrize("cause", BAD)
def test_one_bad_prediction_stops_all(gapped, predicted, back, cause):
    save(predicted / "case_0.nii.gz", organs())
    BAD[cause](predicted / "new.nii.gz")
    result = run("map-back", predicted, gapped, back)
    assert (result.exit_code, list(back.parent.iterdir())) == (2, [predicted])
    assert cause in result.stderr and str(predicted) in result.stderr


def test_it_never_writes_into_the_source_wherever_that_is_now(src, out, tmp_path):
    clean(pairs(src, 2), out)
    (tmp_path / "archive").mkdir()
    moved = src.rename(tmp_path / "archive/2026")
    before = snapshot(tmp_path)
    for place, cause in {
        moved / "predictions": "inside the source",
        moved / "labels/new/deep": "inside the source",
        out / "back": "inside the cleaned copy",
        tmp_path / "archive": "not empty",
    }.items():
        with pytest.raises(DatasetDoctorError, match=cause):
            map_back(labels_of(out), out, place)
    with pytest.raises(DatasetDoctorError, match="it has no changes.json"):
        map_back(labels_of(out), moved, tmp_path / "back")
    assert snapshot(tmp_path) == before


def test_a_datalists_folder_is_not_its_source(tmp_path, out):
    pairs(tmp_path / "data", 2)
    listed = [{key: f"../../data/{path}" for key, path in entry.items()} for entry in entries(2)]
    clean(save_json(tmp_path / "lists/old/list.json", {"training": listed}), out)
    with pytest.raises(DatasetDoctorError, match="inside the source"):
        map_back(labels_of(out), out, tmp_path / "data/labels/back")
    assert len(map_back(labels_of(out), out, tmp_path / "results/first/back").cases) == 2


def test_an_edited_log_cannot_lead_out_of_the_folder(gapped, tmp_path, back):
    copy = shutil.copytree(gapped, tmp_path / "copy")
    log = load_json(copy / "changes.json")
    log["cases"][0]["id"] = "../=up"
    save_json(copy / "changes.json", log)
    result = map_back(labels_of(copy), copy, back)
    assert sorted(snapshot(back)) == ["_=up.nii.gz", "case_1.nii.gz"]
    assert result.to_csv().splitlines()[1] == f"../=up,case_0.nii.gz,liver,_=up.nii.gz,0,3,{LIVER.sum()},"
    log["cases"][0]["files"] = []
    save_json(copy / "changes.json", log)
    with pytest.raises(DatasetDoctorError, match="changes.json: .* is damaged"):
        map_back(labels_of(copy), copy, tmp_path / "other")


def test_a_viewer_runs_it_in_the_background_with_workers(gapped, back):
    def finish():
        finish.result = yield from map_back_in_background(labels_of(gapped), gapped, back)

    for _ in finish():
        time.sleep(0.02)
    assert [case.files for case in finish.result.cases] == [("case_0.nii.gz",), ("case_1.nii.gz",)]
    assert np.array_equal(load(back / "case_0.nii.gz")[0], organs(3, 7))
