"""Working through a folder case by case, on real anatomy where it is there."""

import csv
import os
import signal
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest

import reviewers
from builders import (
    AFFINE,
    ball,
    cleaned_label,
    load_json,
    organs,
    pairs,
    save,
    save_segmentation,
    scan,
    shifted,
    snapshot,
)
from slicer_dataset_doctor import DatasetDoctorError, check, clean, review

DOT = ball((4, 4, 4), 1)


def press(user, key, modifier="NoModifier"):
    from PySide6.QtCore import Qt

    user.press(getattr(Qt, f"Key_{key}"), getattr(Qt, modifier))


def in_view(user):
    return user.text("caseTitle")


def edited(user):
    user.click("editCase")
    editor = user.find("segmentEditor").node
    return editor.GetSegmentationNode(), editor.GetSourceVolumeNode()


def drawn_on(user, look, name="Segment_1", mask=None):
    """Opens the editor, and adds a dot to a segment."""
    label, volume = edited(user)
    look.draw(label, name, volume, look.segment(label, name, volume) | (DOT if mask is None else mask))
    return label


def reviewed_label(src, id="case_0"):
    return reviewers.content(reviewers.opened(src), f"labels/{id}.nii.gz").channels[0].T


def test_a_sound_case_can_be_opened_marked_and_excluded(user, slicer, src, out):
    before = snapshot(pairs(src, 4))
    user.will_answer(src)
    user.click("browse")
    assert (in_view(user), user.find("lists").currentIndex()) == ("case_0: not seen", 1)
    press(user, "G", "AltModifier")
    user.type("caseNote", "<b>motion</b>")
    user.click("excluded")
    press(user, "N", "AltModifier")
    assert in_view(user) == "case_3: not seen"
    assert [node.GetName() for node in slicer.util.getNodesByClass("vtkMRMLVolumeNode")] == ["case_3"]
    assert [row[1] for row in user.cases()] == ["Good", "Excluded", "Needs work", "Not seen"]
    assert (user.find("caseProgress").text(), user.cases()[1][4]) == ("3 of 4 cases seen", "<b>motion</b>")
    user.choose("caseKind", "Excluded")
    user.select_case("case_1")
    assert user.text("caseNotes").startswith("<b>motion</b>")
    user.export(out)
    assert [own["id"] for own in load_json(out / "changes.json")["left_out"]] == ["case_1"]
    assert ([own["status"] for own in review(src).cases][:3], snapshot(src)) == (
        ["good", "excluded", "needs-work"],
        before,
    )
    user.will_answer(table := out.with_suffix(".csv"))
    user.click("report")
    assert list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))[1]["notes"] == "<b>motion</b>"


def test_a_large_dataset_is_checked_again_only_when_asked(user, look, src, out, monkeypatch):
    monkeypatch.setattr("DatasetDoctorLib.scene.workspace.MOST_CASES_CHECKED_UNASKED", 3)
    user.check_folder(pairs(src, 4))
    assert not user.text("outdated")
    user.click("excluded")
    assert (in_view(user), "Press Check again" in user.text("outdated")) == ("case_1: not seen", True)
    drawn_on(user, look)
    user.export(out)
    assert [own["id"] for own in load_json(out / "changes.json")["left_out"]] == ["case_0"]
    assert np.array_equal(cleaned_label(out, "case_1"), organs() + DOT)
    assert not user.text("outdated")


@pytest.mark.parametrize("way", ["case", "module", "minute", "scene", "node", "reload", "dataset", "console"])
def test_an_edit_is_saved_on_every_way_out(user, window, slicer, look, src, out, way):
    from DatasetDoctorLib.console import clean_folder

    user.check_folder(pairs(src))
    label = drawn_on(user, look)
    assert not src.with_name("review-of-source").exists()
    result = {
        "case": lambda: user.click("nextCase"),
        "module": lambda: window.select_module("Data"),
        "minute": lambda: user.let_pass("saving"),
        "scene": window.close_scene,
        "node": lambda: slicer.mrmlScene.RemoveNode(label),
        "reload": window.load_module,
        "dataset": lambda: user.click("scene"),
        "console": lambda: clean_folder(src, out),
    }[way]()
    user.wait()
    assert np.array_equal(reviewed_label(src), organs() + DOT)
    assert way != "minute" or result < 60
    assert way != "console" or np.array_equal(cleaned_label(out, "case_0"), organs() + DOT)


def test_a_saved_version_opens_in_slicer_and_any_version_comes_back(user, look, src):
    user.check_folder(pairs(src))
    drawn_on(user, look)
    user.click("editDone")
    drawn_on(user, look, "Segment_2", second := ball((27, 27, 4), 1))
    user.click("editDone")
    versions = user.find("versions")
    assert "value 2 gained 7 voxels" in versions.currentText()
    user.choose("versions", versions.itemText(1))
    assert np.array_equal(reviewed_label(src), organs() + DOT)
    user.choose("versions", versions.itemText(0))
    assert np.array_equal(reviewed_label(src), organs())
    node = look.load_segmentation(sorted(src.parent.rglob("*.seg.nrrd"))[-1])
    volume = look.load_volume(src / "images/case_0.nii.gz")
    assert np.array_equal(look.segment(node, "Segment_2", volume), (organs() == 2) | second)


def test_two_slicers_on_one_label_ask(user, look, src):
    user.check_folder(pairs(src))
    drawn_on(user, look)
    reviewers.redraw(reviewers.opened(src), reviewers.smaller(), "case_0", "labels/case_0.nii.gz")
    review(src, good="case_2")
    user.click("editDone")
    assert (user.rules(), user.text("answer1"), user.cases()[2][1]) == (
        ["correction-conflict"],
        "The earlier one",
        "Good",
    )
    assert np.array_equal(reviewed_label(src), organs() + DOT)
    user.click("answer1")
    assert (user.rules(), np.array_equal(reviewed_label(src), reviewers.smaller())) == ([], True)


def test_where_the_review_cannot_be_written_it_asks(user, look, src, tmp_path):
    (pairs(src).parent / "review-of-source").write_text("in the way")
    user.check_folder(src)
    label = drawn_on(user, look)
    user.will_answer(False, True)
    user.click("nextCase")
    assert (in_view(user), label.GetScene() is not None) == ("case_0: not seen", True)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    user.will_answer(True, elsewhere)
    user.click("nextCase")
    assert (elsewhere / "review-of-source/review.json").is_file()
    assert np.array_equal(reviewed_label(src), organs() + DOT)


def test_the_demo_opens_on_a_finding_and_each_step_leads_to_the_next(user):
    user.click("demo")
    assert (user.text("title").startswith("case_02"), user.find("chooseSection").property("collapsed")) == (True, True)
    user.select("case_05")
    user.click("fix")
    assert user.text("title").startswith("case_06")
    user.will_answer("A clip.")
    user.click("accept")
    assert user.text("title").startswith("case_07")
    user.click("undo")
    assert "case_05" in [row[1] for row in user.findings()]
    user.click("fix")
    assert user.find("undo").isEnabled()
    user.click("demo")
    assert (user.find("undo").isEnabled(), "Accepted" in str(user.findings())) == (False, False)


@pytest.mark.parametrize("source", ["folder", "scene"])
@pytest.mark.parametrize("same", [True, False])
def test_a_question_about_names_is_answered_by_a_click(user, look, src, out, source, same):
    for number in range(5):
        names = (
            ("Hippocampus ant", "Hippocampus post")
            if number == 4
            else ("Hippocampus anterior", "Hippocampus posterior")
        )
        image = save(src / f"p{number}.nii.gz", scan(number))
        label = save_segmentation(
            src / f"p{number}.seg.nrrd", [(name, n, organs() == n) for n, name in enumerate(names, 1)]
        )
        if source == "scene":
            look.load_volume(image), look.load_segmentation(label)
    user.check_folder(src) if source == "folder" else user.click("check")
    assert user.text("cure").startswith('Is "Hippocampus ant" the same as "Hippocampus anterior"')
    user.click("answer0" if same else "answer1")
    assert not user.find("answer0").isVisible()
    with user.agreeing():
        user.export(out)
    assert np.array_equal(cleaned_label(out, "p4"), organs() if same else organs(3, 4))
    assert source == "scene" or clean(src, out.with_name("again")).ok


def test_rival_labels_are_chosen_by_a_click(user, src, out):
    for number in range(3):
        save(src / f"p{number}.nii.gz", scan(number))
        for name, voxels in (("anna", reviewers.smaller()), ("ben", organs())):
            save(src / f"p{number}_seg_{name}.nii.gz", voxels)
    user.check_folder(src)
    assert user.text("answer1") == "p0_seg_ben.nii.gz"
    user.click("answer1")
    assert "ambiguous-pairing" not in user.rules() and clean(src, out).ok
    assert np.array_equal(cleaned_label(out, "p2"), organs())
    user.click("forgetAnswers")
    assert "ambiguous-pairing" in user.rules()


def test_settings_and_classes_stay_with_their_dataset(user, window, src, out, tmp_path):
    user.check_folder(pairs(src))
    user.type("labels", "liver=1,spleen=2")
    user.edit_class("spleen", "Name", "milt")
    user.check_folder(pairs(tmp_path / "other"))
    assert [row[0] for row in user.classes()] == ["label_1", "label_2"]
    window.close_scene()
    user.check_folder(src)
    assert (user.text("labels"), [row[0] for row in user.classes()]) == ("liver=1,spleen=2", ["liver", "milt"])
    assert load_json(clean(src, out).out / "datalist.json")["labels"]["2"] == "milt"


def test_a_changed_transform_is_checked_again(user, slicer, look, src):
    look.load_volume(save(src / "a.nii.gz", scan()))
    label = look.load_segmentation(save(src / "a_seg.nii.gz", organs()))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    label.SetAndObserveTransformNodeID(transform.GetID())
    user.click("check")
    assert user.rules() == []
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(shifted(np.eye(4), (3.3, 0, 0))))
    user.let_pass("resting")
    assert (user.rules(), user.text("headline")) == (["grid-mismatch"], "Not ready for training")


def test_the_console_does_not_pass_over_an_edit_in_the_scene(user, look, src, out):
    from DatasetDoctorLib.console import clean_folder

    volume, label = (
        look.load_volume(pairs(src) / "images/case_0.nii.gz"),
        look.load_segmentation(src / "labels/case_0.nii.gz"),
    )
    look.draw(label, "Segment_1", volume, DOT)
    with pytest.raises(DatasetDoctorError, match="has edits that the copy would lack"):
        clean_folder(src, out)
    assert clean_folder(src, out, no_review=True).ok


def test_the_next_case_is_read_ahead(user, look, src, monkeypatch):
    monkeypatch.setattr("DatasetDoctorLib.scene.read_ahead._WORTH_IT", 0)
    save(pairs(src) / "labels/case_1.nii.gz", reviewers.smaller())
    user.check_folder(src)
    user.wait(lambda: user.panel.work.workspace.ahead.source_of("images/case_1.nii.gz", 0))
    (src / "images").rename(src / "away")
    press(user, "F9")
    (src / "away").rename(src / "images")
    drawn_on(user, look)
    user.click("editDone")
    assert np.array_equal(reviewed_label(src, "case_1"), reviewers.smaller() + DOT)


def test_260_real_cases_sort_filter_and_step(user, real_data, tmp_path):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    (src := tmp_path / "hippocampus").symlink_to(real_data / "hippocampus")  # so that the review lies beside the link
    user.check_folder(src)
    assert user.find("lists").tabText(1) == "Cases (263)"
    user.cases()
    header = user.find("cases").horizontalHeader()
    QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=QPoint(header.sectionPosition(2) + 15, 5))
    user.find("cases").verticalScrollBar().setValue(0)
    assert [row[0] for row in user.cases() if row[2]] == ["hippocampus_010", "hippocampus_281"]
    user.select_case("hippocampus_010")
    press(user, "X", "AltModifier")
    assert in_view(user).startswith("hippocampus_281")
    press(user, "X", "AltModifier")
    assert check(src).ok
    user.type("caseFilter", "_39")
    user.select_case("hippocampus_390")
    press(user, "F9")
    assert in_view(user).startswith("hippocampus_393")


FIRST_DAY = """
import os, sys
import slicer_host
window = slicer_host.start()
from PySide6.QtCore import QSettings
from slicer_host import looking
from slicer_host.user import User
QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, sys.argv[2])
window.load_module()
user = User(window)
user.will_answer(sys.argv[1])
user.click("browse")
user.select("p1", "Hippocampus ant")
user.click("answer0")
user.select("p2", "same voxels")
user.will_answer(True)
user.click("fix")
user.select_case("p3")
user.click("editCase")
editor = user.find("segmentEditor").node
label, volume = editor.GetSegmentationNode(), editor.GetSourceVolumeNode()
import nibabel
looking.draw(label, "Hippocampus posterior", volume, nibabel.load(sys.argv[3]).get_fdata() == 2)
user.let_pass("saving")
QSettings().sync()
os.kill(os.getpid(), 9)
"""


def test_ten_real_cases_are_corrected_over_two_starts_and_a_kill(user, window, real_data, src, out, tmp_path):
    from PySide6.QtCore import QSettings

    names = sorted(path.name for path in (real_data / "hippocampus/images").glob("hippocampus_0*"))[10:20]
    truth = {}
    for number, name in enumerate(names):
        label = nib.load(real_data / "hippocampus/labels" / name)
        truth[f"p{number}"] = voxels = np.asanyarray(label.dataobj)
        save(
            src / f"p{number}.nii.gz",
            nib.load(real_data / "hippocampus/images" / name).get_fdata(dtype=np.float32),
            label.affine,
        )
        segments = [["Hippocampus anterior", 1, voxels == 1], ["Hippocampus posterior", 2, voxels == 2]]
        if number == 1:
            segments[0][0], segments[1][0] = "Hippocampus ant", "Hippocampus post"
        elif number == 2:
            segments[0][2] = segments[0][2] | (np.roll(voxels == 1, -1, 1) & (voxels == 2))
            segments[1].append(1)
        elif number == 3:
            segments[1][2] = segments[1][2] & (np.indices(voxels.shape)[1] % 4 == 0)
        save_segmentation(src / f"p{number}.seg.nrrd", list(map(tuple, segments)), label.affine)
    before = snapshot(src)
    arguments = src, tmp_path / "settings", real_data / "hippocampus/labels" / names[3]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    first = subprocess.run(
        [sys.executable, "-c", FIRST_DAY, *arguments], env=environment, capture_output=True, text=True
    )
    assert first.returncode == -signal.SIGKILL, first.stderr[-3000:]

    QSettings().setValue(
        name := "DatasetDoctor/lastCase",
        QSettings(str(next((tmp_path / "settings").rglob("*.ini"))), QSettings.IniFormat).value(name),
    )
    window.load_module()
    assert user.text("resume") == "Continue with source, at p3"
    user.click("resume")
    assert (in_view(user), user.panel.work.workspace.report.errors) == ("p3: not seen", ())
    user.export(out)
    log = {own["id"]: [fix["rule"] for fix in own["fixes"]] for own in load_json(out / "changes.json")["cases"]}
    assert ("segments-overlap" in log["p2"], log["p3"], snapshot(src)) == (True, ["edited-by-hand"], before)
    values = {name: int(value) for value, name in load_json(out / "datalist.json")["labels"].items()}
    for id, voxels in truth.items():
        written = cleaned_label(out, id)
        assert np.array_equal(written > 0, voxels > 0)
        assert id == "p2" or np.array_equal(written == values["Hippocampus posterior"], voxels == 2)


def exported_classes(user, out):
    with user.agreeing():
        user.export(out)
    return {name: int(value) for value, name in load_json(out / "datalist.json")["labels"].items() if int(value)}


@pytest.mark.parametrize("named", [True, False])
def test_a_new_segment_does_not_take_a_class_that_its_case_lacks(user, look, src, out, named):
    save(pairs(src) / "labels/case_0.nii.gz", organs(1, 0))
    user.check_folder(src)
    user.select_case("case_0")
    if named:
        user.edit_class("label_2", "Name", "tumor")
    label, volume = edited(user)
    look.draw(label, "cyst", volume, DOT)
    user.click("editDone")
    assert exported_classes(user, out) == {"label_1": 1, "tumor" if named else "label_2": 2, "cyst": 3}
    assert (cleaned_label(out, "case_0") == organs(1, 0) + 3 * DOT).all()
    assert (cleaned_label(out, "case_1") == organs()).all()


@pytest.mark.parametrize(("name", "value"), [("cyst", 3), ("Kidney", 1)])
def test_a_segment_renamed_in_one_case_changes_class_only_there(user, src, out, name, value):
    user.check_folder(pairs(src))
    user.select_case("case_0")
    user.edit_class("label_1", "Name", "kidney")
    user.edit_class("label_2", "Name", "tumor")
    segmentation = edited(user)[0].GetSegmentation()
    segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName("tumor")).SetName(name)
    user.click("editDone")
    assert exported_classes(user, out).items() >= {"kidney": 1, "tumor": 2}.items()
    assert (cleaned_label(out, "case_0") == organs(1, value)).all()
    assert (cleaned_label(out, "case_1") == organs()).all()


def test_an_export_notices_a_source_that_changed_under_an_edit(user, look, src, out):
    user.check_folder(pairs(src))
    user.select_case("case_0")
    drawn_on(user, look)
    user.click("editDone")
    save(src / "labels/case_0.nii.gz", reviewers.smaller())
    exported_classes(user, out)
    assert "correction-conflict" in user.rules()
    assert not (out / "labels/final/case_0.nii.gz").exists()


def test_undo_asks_before_it_takes_back_what_someone_else_saved(user, src):
    save(pairs(src) / "labels/case_0.nii.gz", organs()[4:, 5:, 2:], shifted(AFFINE, [4, 5, 2]))
    user.check_folder(src)
    user.click("fix")
    reviewers.redraw(reviewers.opened(src), reviewers.smaller(), "case_0", "labels/case_0.nii.gz")
    user.will_answer(False)
    user.click("undo")
    assert (reviewed_label(src) == reviewers.smaller()).all()


def test_the_case_that_was_open_opens_again_after_an_export(user, src, out):
    user.check_folder(pairs(src))
    user.select_case("case_0")
    user.export(out)
    user.select_case("case_0")
    assert user.panel.work.viewer.case_id == "case_0"
