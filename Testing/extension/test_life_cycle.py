"""It behaves as a Slicer module should."""

import runpy
import subprocess
import sys

import numpy as np
import pytest

from builders import organs, pairs, save, save_segmentation, scan


def test_settings_survive_saving_the_scene(user, window, slicer, tmp_path):
    typed = {"labels": 'l\u00e9sion "a"=1;b<c>%20=2', "patch": "96,96,64", "path": "/data/a b", "out": "/copy"}
    user.click("folder")
    user.click("expectations")
    for name, text in typed.items():
        user.type(name, text)
    user.choose("to", "nnU-Net")
    slicer.mrmlScene.Commit(str(tmp_path / "scene.mrml"))
    window.close_scene()
    user.wait()
    assert user.text("patch") == "" and user.find("scene").isChecked()
    slicer.mrmlScene.SetURL(str(tmp_path / "scene.mrml"))
    slicer.mrmlScene.Import()
    user.wait()
    assert {name: user.text(name) for name in typed} == typed
    assert user.find("folder").isChecked() and user.find("to").currentText() == "nnU-Net"


def test_an_edit_to_a_folders_case_survives_saving_the_scene(user, window, slicer, look, src, tmp_path):
    save(src / "images/a.nii.gz", scan())
    save_segmentation(src / "labels/a.seg.nrrd", [("liver", 1, organs() > 0)])
    user.click("expectations")
    user.type("patch", "96")
    user.check_folder(src)
    user.click("next")
    label, volume = slicer.util.getNode("a label"), slicer.util.getNode("a")
    look.draw(label, "liver", volume, organs() == 1)
    for node, name in ((label, "label.seg.nrrd"), (volume, "scan.nrrd")):
        node.AddDefaultStorageNode(str(tmp_path / name))
        node.GetStorageNode().SetFileName(str(tmp_path / name))
        assert node.GetStorageNode().WriteData(node)
    slicer.mrmlScene.SetURL(str(tmp_path / "scene.mrml"))
    slicer.mrmlScene.Commit()
    window.close_scene()
    slicer.mrmlScene.SetURL(str(tmp_path / "scene.mrml"))
    slicer.mrmlScene.Import()
    user.wait()
    user.click("check")
    assert user.classes()[0][:4] == ["liver", "1", "1", str((organs() == 1).sum())]


@pytest.mark.parametrize("event", ["close_scene", "load_module"])
def test_closing_or_reloading_in_mid_run_ends_the_child(user, window, src, event):
    user.click("folder")
    user.type("path", pairs(src))
    user.click("check", wait=False)
    user.wait(user.children)
    getattr(window, event)()
    user.wait()
    assert not user.children() and user.text("verdict") == ""


def test_closing_the_scene_under_a_highlight(user, window, slicer):
    user.click("demo")
    user.click("fixAll")
    user.select("case_06")
    window.close_scene()
    user.wait()
    assert not user.findings() and not user.find("undo").isEnabled()
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert not slicer.mrmlScene.GetFirstNodeByName("Dataset Doctor highlight")


@pytest.mark.parametrize("in_mid_run", [False, True])
def test_removing_a_node_withdraws_the_verdict(user, slicer, look, src, in_mid_run):
    look.load_volume(save(src / "a.nii.gz", scan()))
    label = look.load_segmentation(save(src / "a_seg.nii.gz", organs()))
    user.click("check", wait=not in_mid_run)
    slicer.mrmlScene.RemoveNode(label)
    user.wait()
    assert user.text("verdict") == "" and not user.find("export").isEnabled()
    user.click("check")
    assert user.rules() == ["missing-label"]


def test_loading_another_case_withdraws_the_verdict(user, look, src):
    look.load_volume(save(src / "a.nii.gz", scan()))
    user.click("check")
    assert user.text("verdict")
    look.load_volume(save(src / "b.nii.gz", scan()))
    user.wait()
    assert user.text("verdict") == ""


def test_an_edit_that_was_saved_meanwhile_is_checked(user, window, look, src):
    volume = look.load_volume(save(src / "a.nii.gz", scan()))
    label = look.load_segmentation(save_segmentation(src / "a.seg.nrrd", [("liver", 1, organs() == 1)]))
    user.click("check")
    assert user.rules() == []
    window.select_module("SegmentEditor")
    look.draw(label, "liver", volume, organs() == 9)
    assert label.GetStorageNode().WriteData(label)
    window.select_module("DatasetDoctor")
    user.wait()
    assert "label-empty" in user.rules()


def test_a_file_mended_elsewhere_is_not_overridden_by_its_old_node(user, src):
    image = scan(dtype=np.float32)
    image[1, 1, 1] = np.nan
    save(pairs(src, 1) / "images/case_0.nii.gz", image)
    user.check_folder(src)
    user.select("case_0", "NaN")
    save(src / "images/case_0.nii.gz", scan(5))
    user.click("check")
    assert user.rules() == [] and not user.edited()


def test_what_training_expects_is_applied_at_once(user, look, src):
    look.load_volume(save(src / "a.nii.gz", scan())), look.load_segmentation(save(src / "a_seg.nii.gz", organs()))
    user.click("check")
    assert "No patch size" in user.find("notChecked").toolTip()
    user.click("expectations")
    user.type("patch", "96")
    assert user.rules() == ["smaller-than-patch"]
    user.will_answer(True)
    user.type("patch", "large")
    assert "should look like 96,96,64" in user.dialogs[-1] and "--" not in user.dialogs[-1]


@pytest.mark.parametrize(("source", "cause"), [("scene", "Nothing is loaded"), ("folder", "Choose a folder")])
def test_nothing_to_check(user, source, cause):
    user.click(source)
    user.will_answer(True)
    user.click("check")
    assert cause in user.dialogs[-1]


def test_names_stay_text(user, look, src):
    from PySide6 import QtCore, QtWidgets

    look.load_volume(save(src / "a.nii.gz", scan()))
    look.load_segmentation(save_segmentation(src / "a.seg.nrrd", [("<h1>big", 1, organs() == 1)]))
    user.click("expectations")
    user.type("labels", "liver=1")
    user.click("check")
    user.select("a", "not one of")
    assert "<h1>big" in user.text("message")
    assert user.find("message").textFormat() == QtCore.Qt.PlainText
    assert all("<h1>" not in item.toolTip(1) for *_, item in user.findings())
    named = [own for own in user.window.scroll.widget().findChildren(QtWidgets.QPushButton) if own.objectName()]
    assert [button.objectName() for button in named if not button.toolTip()] == []


def test_findings_from_elsewhere_join_the_list(user):
    from slicer_dataset_doctor.model.finding import Finding, Severity

    user.panel.show_findings([Finding("The loss is NaN.", rule="unknown", cases=("x",), severity=Severity.ERROR)])
    user.select("x")
    assert user.text("message").startswith("The loss is NaN.") and not user.find("fix").isEnabled()


def test_missing_packages_are_installed_with_consent(user, window, slicer, tmp_path, monkeypatch):
    from DatasetDoctorLib import packages

    (tmp_path / "requirements.txt").write_text("xxhash>=3\nnot-there>=2\n")
    monkeypatch.setattr(packages, "REQUIREMENTS", tmp_path / "requirements.txt")
    window.load_module()
    assert user.panel is None and "not-there>=2" in user.text("missingPackages")
    user.will_answer(False)
    user.click("install")
    assert slicer.app.pip_calls == []

    def fail(requirements):
        slicer.app.pip_calls.append(requirements)
        assert not user.find("install").isEnabled()
        raise subprocess.CalledProcessError(1, "pip")

    user.will_answer(True, True)
    with monkeypatch.context() as patch:
        patch.setattr(slicer.util, "pip_install", fail)
        user.click("install")
    [asked] = slicer.app.pip_calls
    assert asked[0] == "not-there>=2" and f"numpy=={np.__version__}" in asked
    assert "could not be installed" in user.dialogs[-1]

    (tmp_path / "not_there-2.0.dist-info").mkdir()
    (tmp_path / "not_there-2.0.dist-info/METADATA").write_text("Name: not-there\nVersion: 2.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    user.will_answer(True)
    user.click("install")
    assert user.find("check").isVisible()


def test_the_module_opens_without_the_packages(window, request):
    script = """
import sys
from importlib import metadata
absent = "click filelock isal jinja2 msgspec nibabel nrrd platformdirs psutil tqdm xxhash yaml".split()
sys.modules.update(dict.fromkeys(absent))
metadata.version = lambda name: "0"
import slicer_host
window = slicer_host.open_window()
window.load_module()
import DatasetDoctorLib.self_test
print([button.text() for button in window.scroll.findChildren(sys.modules["PySide6.QtWidgets"].QPushButton)])
"""
    testing = request.config.rootpath / "Testing"
    done = subprocess.run([sys.executable, "-c", script], cwd=testing, capture_output=True, text=True)
    assert done.stdout.strip() == "['Install...']", done.stderr


def test_the_script_that_clicks_through_the_module(user, slicer, monkeypatch, request, capsys):
    statuses = []
    monkeypatch.setattr(slicer.util, "exit", statuses.append)
    runpy.run_path(str(request.config.rootpath / "Testing/click_through.py"))
    user.wait()
    assert statuses == [0], capsys.readouterr().err
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_the_self_test_fails_on_a_logged_error(user, window, slicer, monkeypatch):
    from DatasetDoctorLib.scene.highlight import Highlight

    def paint_late(self, mask, grid, solid):
        self._add(node := slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLSegmentationDisplayNode())
        node.GetSegmentation().AddEmptySegment()

    monkeypatch.setattr(Highlight, "paint", paint_late)
    with pytest.raises(AssertionError, match="Failed to access subject hierarchy item"):
        window.entry.DatasetDoctorTest().runTest()


def test_a_case_that_is_left_is_not_taken_apart_segment_by_segment(user, slicer, src):
    user.check_folder(pairs(src))
    before = slicer.app.subject_hierarchy.removed_one_by_one
    user.click("nextCase")
    assert (user.panel.work.viewer.case_id, slicer.app.subject_hierarchy.removed_one_by_one) == ("case_1", before)
    assert len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeDisplayNode")) == 1


def test_a_scroll_bar_does_not_hide_the_last_class(user, src):
    user.check_folder(pairs(src))
    user.pick_classes("label_2")
    (table := user.find("classes")).setColumnWidth(1, 900)
    user.pick_classes("label_1")
    assert table.horizontalScrollBar().isVisible()
    assert table.visualItemRect(table.item(1, 1)).bottom() < table.viewport().height()


def test_the_console_lines(user, look, src, out):
    from DatasetDoctorLib.console import check_scene, clean_folder

    pairs(src)
    look.load_volume(src / "images/case_0.nii.gz"), look.load_segmentation(src / "labels/case_0.nii.gz")
    assert "smaller-than-patch" in repr(check_scene(patch=(96, 96, 96)))
    result = clean_folder(src, out, to="nnunet")
    assert result.ok and "Wrote 3 training cases" in repr(result)
