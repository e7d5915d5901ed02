"""`train-check` against real MONAI, in a child process."""

import os
import subprocess
import sys
import sysconfig
import venv

import numpy as np
import pytest

from builders import entries, organs, pairs, run, save, save_json, scan
from slicer_dataset_doctor import train_check
from training.support import PACKAGES, as_json, is_gone, refusal, seen_in_training, trainers_under, wait_until

pytestmark = pytest.mark.trainers

KILLED_ON_CASE_1 = """
import os, signal, sys
def kill(event, arguments):
    if event == "open" and str(arguments[0]).endswith("case_1.nii.gz"):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
"""


def other_python(folder, *, with_torch=True, start_up=None):
    """An interpreter in which DatasetDoctor is not installed."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    if with_torch:
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if start_up:
        (packages / "start_up.py").write_text(start_up)
        (packages / "start_up.pth").write_text("import start_up")
    return folder / "bin/python"


def test_a_sound_dataset_trains_in_another_interpreter(src, tmp_path):
    python, stages = other_python(tmp_path / "other"), set()
    report = train_check(
        pairs(src), python=python, device="cpu", spacing=1.5, patch=16, progress=lambda stage, *_: stages.add(stage)
    )
    assert (report.ok, report.findings) == (True, ())
    assert report.trial.shapes == {f"case_{n}": [20, 24, 26] for n in range(3)}
    assert report.trial.batch_shape == [2, 1, 16, 16, 16]
    assert report.trial.losses[-1] < report.trial.losses[0]
    assert "Device: CPU" in str(report)
    assert "Starting MONAI" in stages
    assert "torch" not in sys.modules


def test_monai_label_pads_a_small_case(src):
    report = train_check(pairs(src), trainer="monailabel", patch=(32, 32, 24), batch_size=2, device="cpu")
    assert report.ok
    assert report.trial.batch_shape == [2, 1, 32, 32, 24]


def test_deepedit_is_tried_on_whole_scans_as_the_hand_off_resizes_them(src):
    report = train_check(pairs(src), model="deepedit", device="cpu")
    assert report.trial.batch_shape == [1, 1, 32, 32, 32]
    assert report.conclusion == "Training works: every case loads, and the model starts to learn."


def test_two_channels_train_with_workers_that_start_as_on_windows(src, tmp_path):
    listed = [{**entry, "image": [entry["image"], f"t2/{n}.nrrd"]} for n, entry in enumerate(entries(2))]
    for n in range(2):
        save(src / f"t2/{n}.nrrd", scan(n + 5))
    datalist = save_json(pairs(src, 2) / "list.json", {"training": listed})
    python = other_python(tmp_path / "other", start_up="import multiprocessing as m; m.set_start_method('spawn')")
    report = train_check(datalist, python=python, trainer="nnunet", workers=1, device="cpu")
    assert report.ok, str(report)
    assert report.trial.batch_shape == [2, 2, 32, 32, 16]


def test_every_failure_names_its_case_and_the_run_goes_on(src):
    pairs(src, 6)
    (src / "images/case_0.nii.gz").write_bytes((src / "images/case_0.nii.gz").read_bytes()[:5000])
    save(src / "labels/case_1.nii.gz", organs(1, 1.7, dtype=np.float32))
    save(src / "images/case_2.nii.gz", np.stack([scan(2)] * 2, axis=-1))
    (src / "labels/case_3.nii.gz").write_bytes(b"")
    result = run("train-check", src, "--device", "cpu", "--labels", "a=1,b=2", "--format", "csv")
    assert result.exit_code == 1
    assert str(src) not in result.stdout
    rows = [row for row in result.stdout.splitlines() if "train-" in row]
    expected = {0: "unreadable-file", 1: "label-not-integer", 2: "channels-differ", 3: "unreadable-file"}
    assert len(rows) == len(expected)
    for number, cause in expected.items():
        assert any(f"case_{number}" in row and f"Cause ({cause})" in row for row in rows), rows


def test_max_cases_takes_the_riskiest_first_and_says_what_it_left(src):
    save(pairs(src, 5) / "labels/case_3.nii.gz", organs(1, 9))
    save(src / "images/case_4.nii.gz", scan(4, (32, 32, 40)))
    save(src / "labels/case_4.nii.gz", organs(shape=(32, 32, 40)))
    settings = {"trainer": "monailabel", "patch": (40, 16, 16), "num_classes": 3}
    report = train_check(src, max_cases=2, device="cpu", find_batch_size=True, **settings)
    assert report.trial.batch_shape == [1, 1, 40, 16, 16]  # padded, as MONAI Label does
    assert report.trial.cases_tried == ("case_3", "case_4")
    reasons = {entry.rule: entry.reason for entry in report.not_checked}
    assert "2 of 5" in reasons["train-load-failed"]
    assert "only searched for on a GPU" in reasons["train-out-of-memory"]


@pytest.mark.parametrize("workers", [0, 1])
def test_a_killed_child_is_reported_with_its_case(src, tmp_path, workers):
    python = other_python(tmp_path / "other", start_up=KILLED_ON_CASE_1)
    status, document = as_json("train-check", pairs(src, 4), "--python", python, "--workers", workers)
    assert (status, list(seen_in_training(document))) == (1, [("train-crashed", "case_1")])
    assert sorted(document["training"]["shapes"]) == ["case_0", "case_2", "case_3"]
    assert document["training"]["steps"] > 0


def test_lack_of_memory_is_not_blamed_on_the_data(src):
    report = train_check(pairs(src, 1), spacing=0.001, device="cpu")
    (finding,) = report.errors
    assert (finding.rule, finding.cases) == ("train-out-of-memory", ("case_0",))
    assert "not a fault in the data" in finding.consequence


def test_hidden_names_stay_out_of_a_trainers_words(src):
    pairs(src, 2, image="images/Jane Roe {}", mask="labels/Jane Roe {}")
    (src / "images/Jane Roe 1.nii.gz").write_bytes(b"")
    result = run("train-check", src, "--hide-names", "--device", "cpu")
    assert "train-load-failed" in result.stdout
    assert "Roe" not in result.stdout


def test_cuda_without_a_gpu_is_an_error(src, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    line = refusal("train-check", pairs(src), "--device", "cuda")
    assert "CPU-only build" in line or "finds no GPU" in line or "driver" in line
    assert "The data is not at fault" in line


def test_an_interpreter_without_torch_is_named(src, tmp_path):
    python = other_python(tmp_path / "bare", with_torch=False)
    assert f"{python} cannot train: No module named 'monai'" in refusal("train-check", pairs(src), "--python", python)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--python", "no-such-python"], "is not a program"),
        (["--python", "false"], "exit status 1 before MONAI was loaded"),
        (["--device", "gpu"], "should be auto, cpu, cuda"),
        (["--max-cases", "0"], "whole number from 1"),
    ],
)
def test_bad_options_get_one_line(src, flags, words):
    assert words in refusal("train-check", pairs(src), *flags)


def test_a_dataset_cannot_choose_the_program(src):
    (pairs(src) / "datasetdoctor.toml").write_text('python = "./run-me"')
    assert "cannot be set in this file" in refusal("train-check", src)


def test_cancelling_ends_the_child_and_its_workers(src):
    started = []

    def cancel(stage, done, total):
        if len(found := trainers_under()) > 1:
            started.extend(found)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_check(pairs(src, 30), workers=2, spacing=0.4, patch=16, device="cpu", progress=cancel)
    assert wait_until(lambda: all(map(is_gone, started)))


def test_the_child_does_not_outlive_a_killed_parent(src, tmp_path):
    stuck = other_python(
        tmp_path / "other", start_up=KILLED_ON_CASE_1.replace("os.kill(os.getpid(), signal.SIGKILL)", "signal.pause()")
    )
    command = [sys.executable, "-m", "slicer_dataset_doctor", "train-check", pairs(src), "--python", stuck]
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": str(PACKAGES), "TMPDIR": str(tmp_path)}) as parent:
        children = wait_until(lambda: trainers_under(parent.pid))
        parent.kill()
    assert wait_until(lambda: all(map(is_gone, children)))


def test_labels_in_several_files_are_not_passed_untried(src):
    for n in range(2):
        save(src / f"s{n}/ct.nii.gz", scan(n))
        save(src / f"s{n}/segmentations/liver.nii.gz", organs(1, 0))
        save(src / f"s{n}/segmentations/spleen.nii.gz", organs(0, 1))
    assert "need clean first" in refusal("train-check", src)
