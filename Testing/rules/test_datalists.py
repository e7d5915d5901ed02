import numpy as np
import pytest

from builders import entries, found, load_json, only, organs, pairs, save, save_json, scan
from slicer_dataset_doctor import DatasetDoctorError, check, clean


def listed(src, count=4, **document):
    return save_json(pairs(src, count) / "list.json", document)


def folds(out):
    return [entry["fold"] for entry in load_json(out / "datalist.json")["training"]]


@pytest.mark.parametrize(
    ("written", "cleaned"),
    [
        ([1, 1, 2, 2], [0, 0, 1, 1]),
        ([0, 3, 3, 0], [0, 1, 1, 0]),
        (["1", "0", "0", "1"], [1, 0, 0, 1]),
        ([-1, 0, 1, 1], [0, 1, 2, 2]),
    ],
)
def test_badly_written_folds_keep_their_grouping(src, out, written, cleaned):
    datalist = listed(src, training=entries(4, written))
    assert only(check(datalist), "datalist-bad-folds").severity == "error"
    assert clean(datalist, out).ok
    assert folds(out) == cleaned


def test_an_entry_without_an_image_or_a_label(src, out):
    training = entries(4)
    del training[0]["image"], training[1]["label"]
    datalist = listed(src, training=training)
    assert [(finding.rule, *finding.cases) for finding in check(datalist).findings] == [
        ("datalist-missing-key", "case_0"),
        ("datalist-missing-key", "case_1"),
    ]
    assert clean(datalist, out).left_out == ("case_0",)
    assert load_json(out / "datalist.json")["testing"] == [{"image": "case_1.nii.gz"}]


def test_a_missing_file_is_one_finding(src):
    datalist = listed(src, training=entries(4))
    (src / "labels/case_2.nii.gz").unlink()
    finding = only(check(datalist), "datalist-missing-file")
    assert (finding.cases, finding.file) == (("case_2",), "labels/case_2.nii.gz")


def test_data_root(src, tmp_path):
    pairs(src)
    datalist = save_json(tmp_path / "lists/far/list.json", {"training": entries()})
    assert "--data-root" in only(check(datalist), "datalist-missing-file").fix.summary
    assert check(datalist, data_root=src).findings == ()


def test_a_wrong_count(src):
    assert only(check(listed(src, training=entries(4), numTraining=80)), "datalist-wrong-count").count == 4


def test_a_last_comma_is_placed_and_cured(src, out):
    datalist = listed(src, training=entries(4), name="a, ]")
    datalist.write_text(datalist.read_text().replace('"a, ]"', '"a, ]",'))
    assert "line 20, column 16" in only(check(datalist), "datalist-malformed").message
    assert clean(datalist, out).ok


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"training": [\n {"image": "a" "label": "b"}]}', "line 2, column 16"),
        ("", "empty"),
        ('{"cases": []}', "lists no case"),
        ("[" * 100_000, "nested"),
        ('{"training": ["a.nii"], "training": ["b.nii"]}', "twice"),
    ],
    ids=lambda value: value[:12],
)
def test_a_list_that_cannot_be_understood_stops_the_run(tmp_path, text, words):
    (tmp_path / "list.json").write_text(text)
    with pytest.raises(DatasetDoctorError, match=f"list.json.*{words}"):
        check(tmp_path / "list.json")


def test_copies_are_found_by_voxels_and_kept_in_one_fold(src, out):
    pairs(src, 6)
    (src / "images/case_4.nii.gz").unlink()
    other = np.diag([1.0, 1, 3, 1])
    save(src / "images/case_4.nrrd", scan(1).astype(np.float32), other)
    save(src / "labels/case_4.nii.gz", organs(), other)
    assert [finding.cases for finding in found(check(src), "duplicate-case")] == [("case_1", "case_4")]
    assert clean(src, out).ok
    assert folds(out)[1] == folds(out)[4]


def test_copies_in_two_folds_are_a_leak_and_are_gathered(src, out):
    datalist = listed(src, 6, training=entries(6, [0, 0, 1, 1, 2, 2]))
    save(src / "images/case_4.nii.gz", scan(1))
    assert [(finding.rule, finding.cases) for finding in check(datalist).errors] == [
        ("split-leak", ("case_1", "case_4"))
    ]
    assert clean(datalist, out).ok
    assert folds(out) == [0, 0, 1, 1, 0, 2]


def test_a_case_in_training_and_test_is_only_tested(src, out):
    datalist = listed(src, training=entries(4), testing=[{"image": "./images/case_3.nii.gz"}])
    assert only(check(datalist), "split-leak").cases == ("case_3",)
    assert clean(datalist, out).ok
    document = load_json(out / "datalist.json")
    assert len(document["training"]) == 3
    assert document["testing"] == [{"image": "test/images/case_3.nii.gz", "label": "test/labels/case_3.nii.gz"}]


def test_an_unlabelled_copy_is_no_leak_before_or_after_cleaning(src, out):
    save(pairs(src) / "images/case_9.nii.gz", scan(0))
    assert check(src).ok
    assert clean(src, out).ok


def test_one_patient_on_both_sides(src, out):
    datalist = listed(src, 6, training=entries(6, [0, 1, 0, 1, 2, 2]))
    finding = only(check(datalist, group_by="(case)_[01]"), "split-leak")
    assert (finding.cases, finding.severity) == (("case_0", "case_1"), "warning")
    clean(datalist, out, group_by="(case)_[01]")
    assert folds(out) == [0, 0, 0, 1, 2, 2]


def test_a_list_with_nothing_to_train_on(src, out):
    datalist = listed(src, training=[], validation=entries(4))
    assert only(check(datalist), "datalist-bad-folds").kind == "no-training"
    assert clean(datalist, out).ok
