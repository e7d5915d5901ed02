"""The training sections, worked as a person works them, with real MONAI and MONAI Label behind them."""

import json
import re
import shutil
import sys
import urllib.request

import psutil
import pytest

from builders import organs, pairs, save
from slicer_dataset_doctor import clean
from slicer_dataset_doctor.training.environment import GIGABYTES
from training.stand_in_wheels import offline_pip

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


def test_there_is_nothing_to_train_on_until_a_folder_is_known(user, src):
    assert not user.find("trainCheck").isEnabled()
    assert not user.find("handoff").isEnabled()
    choose_folder(user, pairs(src))
    assert user.find("trainCheck").isEnabled()
    assert str(src) in user.find("trainingDataset").currentText()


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
    user.click("trainCheck")
    assert [(f.rule, f.cases) for f in user.panel.other_findings] == [("train-bad-sample", ("case_1",))]
    assert "3 of 3 tried on the CPU" in user.text("trainingHeadline")
    assert "Loss on a repeated batch" in user.find("trainingAnswer").toPlainText()
    assert 'stops training with "index out of bounds"' in user.find("trainingAnswer").toPlainText()
    assert "torch" not in sys.modules


@pytest.mark.trainers
def test_cancel_ends_the_trainer_too(user, src):
    choose_folder(user, pairs(src))
    user.click("trainCheck", wait=False)
    user.wait(trainers)
    started = trainers()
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


@pytest.mark.trainers
def test_hand_off_serves_until_it_is_cancelled(user, src, out):
    clean(pairs(src), out, labels="liver=1,left kidney=2")
    user.panel.settings.set("exported", str(out))
    user.panel.changed()
    user.click("handoff", wait=False)
    user.wait(lambda: user.text("handoffHeadline") or not user.panel.busy)
    url = re.search(r"http://127\.0\.0\.1:\d+", user.text("handoffHeadline"))[0]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/info/") as answer:
        assert json.load(answer)["trainers"]["segmentation"]["labels"] == {"liver": 1, "left kidney": 2}
    assert user.find("trainCheck").isEnabled()
    started = trainers()
    assert started
    user.click("handoffCancel")
    user.wait(lambda: not any(map(command_of, started)))
    assert user.text("handoffHeadline") == "The server has stopped."


def test_a_folder_that_was_not_exported_is_sent_to_the_export(user, src):
    choose_folder(user, pairs(src, 1))
    user.will_answer(True)
    user.click("handoff")
    assert user.dialogs[0].endswith("First export it for MONAI Label.")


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
    assert "Likely causes" in user.find("logAnswer").toPlainText()
    choose_folder(user, with_stray_value(src))
    user.click("explainLog")
    assert "At fault: case_1." in user.find("logAnswer").toPlainText()
    assert {finding.cases for finding in user.panel.other_findings} == {("case_1",)}
