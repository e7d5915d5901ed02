"""A review stays with its dataset, whatever the dataset is called and however it is reached."""

import shutil

import pytest

from builders import cleaned_label, entries, load_json, organs, pairs, save, save_json, scan
from reviewers import LABEL, opened, redraw, smaller
from slicer_dataset_doctor import DatasetDoctorError, check, clean, review
from slicer_dataset_doctor.model.review import Status


def excluded(path, **options):
    return [own["id"] for own in review(path, **options).cases if own["status"] == "excluded"]


def about_the_review(path, **options):
    return [own["message"] for own in check(path, **options).to_dict()["assumptions"] if own["about"] == "review"]


@pytest.mark.parametrize("reviewed_before", [True, False])
def test_a_dataset_renamed_while_it_is_open_keeps_its_review(src, reviewed_before):
    pairs(src)
    if reviewed_before:
        review(src, good="case_0")
    session = opened(src)
    src.rename(renamed := src.with_name("renamed"))
    session.review.decide({"case_1": Status.EXCLUDED})
    assert excluded(renamed) == ["case_1"]


def test_a_review_that_was_moved_away_is_not_begun_again(tmp_path):
    review(src := pairs(tmp_path / "project/scans"), exclude="case_0")
    session = opened(src)
    moved = src.parent.rename(tmp_path / "moved")
    session.review.read_again()
    with pytest.raises(DatasetDoctorError, match="has been moved or deleted"):
        session.review.decide({"case_1": Status.EXCLUDED})
    session.review.move_to(moved / "review-of-scans")
    session.review.decide({"case_1": Status.EXCLUDED})
    assert (src.parent.exists(), excluded(moved / "scans")) == (False, ["case_0", "case_1"])


def test_a_new_dataset_under_the_old_name_has_a_review_of_its_own(src):
    review(pairs(src), exclude="case_1")
    src.rename(first := src.with_name("batch_1"))
    pairs(src)
    for number in range(3):
        save(src / f"images/case_{number}.nii.gz", scan(70 + number))
    assert (excluded(first), excluded(src)) == (["case_1"], [])
    assert about_the_review(src) == ["The review beside the dataset is not used: review-of-source."]
    review(src, exclude="case_2")
    review(first, exclude="case_0")
    assert (excluded(first), excluded(src)) == (["case_0", "case_1"], ["case_2"])


@pytest.mark.posix
def test_a_link_and_a_list_lead_to_the_same_review(src, tmp_path):
    (link := tmp_path / "current").symlink_to(pairs(src))
    review(link, exclude="case_1")
    inside, outside = (save_json(own / "list.json", {"training": entries(3)}) for own in (src / "splits", tmp_path))
    assert excluded(src, images="images/*", masks="labels/*") == ["case_1"]
    assert excluded(inside, data_root=src) == excluded(outside, data_root=src) == ["case_1"]


def test_a_second_review_does_not_hide_the_first(src, tmp_path):
    review(pairs(src), exclude="case_1")
    review(src, good="case_0", review=tmp_path / "second")
    assert (excluded(src), about_the_review(src)) == (["case_1"], [])
    assert about_the_review(src, review=tmp_path / "second")


def test_an_excluded_duplicate_is_known_by_its_label_after_a_rename(src):
    shutil.copy(pairs(src) / "images/case_0.nii.gz", src / "images/case_9.nii.gz")
    save(src / "labels/case_9.nii.gz", smaller())
    review(src, exclude="case_9")
    for file in list(src.glob("*/case_*")):
        file.rename(file.with_name(file.name.replace("case", "hip")))
    assert excluded(src) == ["hip_9"]


def test_a_correction_that_is_kept_is_told_against_the_changed_source(src, out):
    redraw(opened(pairs(src)), smaller())
    save(src / LABEL, organs(1, 0))
    review(src, keep_edit="case_1")
    clean(src, out)
    (fix,) = load_json(out / "changes.json")["cases"][1]["fixes"]
    assert fix["voxels"] == (smaller() != organs(1, 0)).sum()
    assert (cleaned_label(out, "case_1") == smaller()).all()


def test_a_dropped_correction_is_in_conflict_again_once_it_is_brought_back(src):
    redraw(opened(pairs(src)), smaller())
    save(src / LABEL, organs(1, 0))
    review(src, drop_edit="case_1")
    redraw(session := opened(src), smaller(7))
    assert check(src).ok
    session.review.restore("case_1", {LABEL: 1})
    assert [own.rule for own in check(src).errors] == ["correction-conflict"]


def test_a_correction_whose_file_is_gone_can_be_dropped(src):
    redraw(session := opened(pairs(src)), smaller())
    shutil.rmtree(session.review.folder.path / "labels")
    assert not check(src).ok
    review(src, drop_edit="case_1")
    assert check(src).ok
