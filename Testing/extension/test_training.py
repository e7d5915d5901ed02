"""The training section, worked as a person works it, with real MONAI and MONAI Label behind it."""

import json
import re
import shutil
import sys
import urllib.request

import numpy as np
import psutil
import pytest
from PySide6 import QtWidgets

from builders import cleaned_label, organs, pairs, save
from slicer_dataset_doctor import clean
from training.stand_in_wheels import offline_pip

GIGABYTES = 9
AS_IT_IS = "The chosen folder, as it is"
OUT_OF_BOUNDS = "RuntimeError: index 12 is out of bounds for dimension 1 with size 3"


def choose_folder(user, folder):
    user.panel.settings.set("source", "folder")
    user.panel.settings.set("folder", str(folder))
    user.panel.changed()


def with_stray_value(src):
    save(pairs(src) / "labels/case_1.nii.gz", organs(1, 12))
    return src


def trainers():
    return [p for p in psutil.Process().children(recursive=True) if "datasetdoctor_child" in command_of(p)]


def command_of(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def test_two_buttons_show_and_wait_for_a_dataset(user, src):
    user.panel.go_to("training")
    assert not user.find("trainCheck").isEnabled()
    assert not user.find("handoff").isEnabled()
    choose_folder(user, pairs(src))
    assert user.find("trainCheck").isEnabled() and user.find("handoff").isEnabled()
    user.wait()
    controls = user.find("trainingSection").findChildren(QtWidgets.QAbstractButton)
    assert [own.text() for own in controls if not own.visibleRegion().isEmpty()] == ["Start training", "Check training"]


def test_the_python_is_remembered_but_not_in_the_scene(user, window):
    user.type("trainingPython", sys.executable)
    assert not user.panel.settings.get("trainingPython")
    window.unload_module()
    window.close_scene()
    window.load_module()
    assert user.text("trainingPython") == sys.executable


@pytest.mark.trainers
def test_the_training_check_names_the_case(user, src):
    choose_folder(user, with_stray_value(src))
    user.panel.settings.set("num_classes", "3")
    user.type("trainingPython", sys.executable)
    user.choose("trainingDevice", "CPU")
    user.choose("trainingDataset", AS_IT_IS)
    user.click("trainCheck")
    assert [(f.rule, f.cases) for f in user.panel.other_findings] == [("train-bad-sample", ("case_1",))]
    assert user.text("trainingHeadline") == "Training would fail on case_1."
    assert "3 of 3 cases tried on the CPU" in user.text("trainingAdvice")
    assert "Loss on a repeated batch" in user.find("trainingAnswer").toPlainText()
    assert 'stops training with "index out of bounds"' in user.find("trainingAnswer").toPlainText()
    assert "torch" not in sys.modules


@pytest.mark.trainers
def test_cancel_ends_the_trainer_too(user, src):
    choose_folder(user, pairs(src))
    user.click("trainCheck", wait=False)
    user.wait(lambda: trainers() or not user.panel.busy)
    started = trainers()
    assert started, user.text("trainingHeadline")
    user.click("trainingCancel")
    user.wait(lambda: not any(map(command_of, started)))
    assert user.text("trainingHeadline") == ""


def test_a_python_that_is_not_there_is_named(user, src, tmp_path):
    choose_folder(user, pairs(src))
    user.type("trainingPython", tmp_path / "python")
    user.will_answer(True)
    user.click("trainCheck")
    assert f"{tmp_path / 'python'} is not a program" in user.dialogs[0] and "--" not in user.dialogs[0]


def test_setting_up_asks_first_and_its_python_then_trains(user, src, tmp_path, monkeypatch):
    from DatasetDoctorLib import desktop

    if shutil.disk_usage(tmp_path).free < GIGABYTES * 10**9:
        pytest.skip(f"Setting up wants {GIGABYTES} GB free.")
    built, wheels = tmp_path / "datasetdoctor/training", tmp_path / "wheels"
    offline = {**offline_pip(wheels), "PIP_FIND_LINKS": str(tmp_path / "nothing")}
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(desktop, "outside_environment", lambda: offline)
    user.will_answer(False)
    user.click("setUpTraining")
    assert f"{GIGABYTES} GB in {built}" in user.dialogs[0] and not built.exists()

    user.will_answer(True, True)
    user.click("setUpTraining")
    assert "Installing PyTorch failed" in user.dialogs[2] and user.text("trainingPython") == ""

    offline["PIP_FIND_LINKS"] = str(wheels)
    user.will_answer(True)
    user.click("setUpTraining")
    assert user.text("trainingPython") == str(built / "bin/python")
    choose_folder(user, pairs(src))
    user.will_answer(True)
    user.click("trainCheck")
    assert f"stand-in from {built}." in user.dialogs[-1]


def test_start_training_offers_to_set_up_and_then_goes_on(user, handed, src, monkeypatch):
    from DatasetDoctorLib.panel import training_python

    built = []

    def build(job, folder, torch_build):
        built.append(job.__name__)
        yield

    monkeypatch.setattr(training_python, "can_train", lambda package: bool(built))
    monkeypatch.setattr(training_python, "training_work", build)
    user.type("trainingPython", "")
    choose_folder(user, pairs(src))
    user.will_answer(False)
    user.click("handoff")
    assert user.dialogs[0].startswith("Set up training?") and not built and not handed
    user.will_answer(True)
    user.click("handoff")
    assert built == ["build_environment"]
    assert [path for path, _ in handed] == [src.with_name(f"cleaned-{src.name}")]


@pytest.mark.trainers
def test_three_clicks_from_the_export_step_train_until_stop(user, src, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    (pairs(src) / "datasetdoctor.toml").write_text('labels = "liver=1,left kidney=2"')
    user.check_folder(src)
    user.panel.go_to("export")
    user.clicks = 0
    user.click("export")
    user.click("handoff", wait=False)
    user.wait(lambda: user.text("handoffStage").startswith("Training on the") or not user.panel.busy)
    assert user.clicks <= 3 and not user.dialogs
    assert "Training starts from nothing, on the CPU." in user.text("handoffAdvice")
    url = re.fullmatch(r"MONAI Label is training, at (http://127\.0\.0\.1:\d+)\.", user.text("handoffHeadline"))[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/info/") as answer:
        assert json.load(answer)["trainers"]["segmentation"]["labels"] == {"liver": 1, "left kidney": 2}
    assert user.find("trainCheck").isEnabled() and user.text("servesOlderCopy") == ""

    user.edit_class("liver", "Name", "hepar", until=lambda: user.text("servesOlderCopy"))
    assert "older than your edits" in user.text("servesOlderCopy")
    user.will_answer(False)
    user.click("export", wait=False)
    user.wait(lambda: user.dialogs and not user.panel.scene_busy)
    assert "MONAI Label is using the copy" in user.dialogs[0]
    assert "hepar" not in (user.panel.exported / "datalist.json").read_text()

    started = trainers()
    assert started and user.text("handoffCancel") == "Stop"
    user.click("handoffCancel")
    user.wait(lambda: not any(map(command_of, started)))
    assert user.text("handoffHeadline") == "The server has stopped."
    assert user.text("servesOlderCopy") == ""


@pytest.fixture
def handed(user, monkeypatch):
    """The folder and the options of each job that would have started a trainer."""
    from DatasetDoctorLib.panel import training_jobs, training_section

    jobs = []

    def record(job, path, options, **callbacks):
        jobs.append((path, options))
        yield
        return training_jobs.Answer("Recorded.")

    monkeypatch.setattr(training_section, "training_work", record)
    user.type("trainingPython", sys.executable)
    return jobs


def test_after_a_restart_the_copy_gets_a_changed_source_before_it_is_served(user, window, handed, src, out):
    user.check_folder(pairs(src))
    user.export(out)
    window.unload_module()
    window.close_scene()
    window.load_module()
    save(src / "labels/case_1.nii.gz", organs(2, 1))
    choose_folder(user, src)
    user.click("handoff")
    assert np.array_equal(cleaned_label(out, "case_1"), organs(2, 1))

    save(src / "labels/case_2.nii.gz", organs(2, 1))
    user.click("trainCheck")
    assert np.array_equal(cleaned_label(out, "case_2"), organs(2, 1))
    (served, serving), (checked, checking) = handed
    assert served == checked == out and serving["train"]
    assert serving["model"] == checking["model"]


def test_a_folder_is_not_served_as_it_is_once_it_lacks_an_edit(user, handed, src, out):
    clean(pairs(src), out, labels="liver=1,spleen=2")
    choose_folder(user, out)
    user.choose("trainingDataset", AS_IT_IS)
    user.click("handoff")
    user.edit_class("liver", "Name", "hepar")
    user.will_answer(True)
    user.click("handoff")
    assert "lacks your edits" in user.dialogs[0]
    assert [path for path, _ in handed] == [out]


def test_a_folder_that_was_not_exported_is_sent_to_the_export(user, src):
    choose_folder(user, pairs(src, 1))
    user.choose("trainingDataset", AS_IT_IS)
    user.will_answer(True)
    user.click("handoff")
    assert user.dialogs[0].endswith("First export it for MONAI Label, in step 4.")


def test_nothing_is_sent_to_a_server_without_consent(user, src, out):
    clean(pairs(src), out)
    choose_folder(user, out)
    user.type("handoffServer", "http://127.0.0.1:9")
    user.will_answer(False)
    user.click("handoff", wait=False)
    assert not user.panel.busy
    assert "http://127.0.0.1:9" in user.dialogs[0]


def test_a_pasted_error_is_traced_to_its_case(user, src):
    assert not user.find("explainLog").isEnabled()
    user.find("trainerLog").setPlainText(OUT_OF_BOUNDS)
    user.click("explainLog")
    assert "Likely causes" in user.text("logAdvice") and "--" not in user.text("logAdvice")
    choose_folder(user, with_stray_value(src))
    user.click("explainLog")
    assert "At fault: case_1." in user.text("logAdvice")
    assert {finding.cases for finding in user.panel.other_findings} == {("case_1",)}
