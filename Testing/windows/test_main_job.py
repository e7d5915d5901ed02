"""The main job from end to end, in a folder whose name has what trips programs up on Windows."""

import os
import subprocess
import sys
import threading
import time

import psutil
import pydicom
import pytest

import reviewers
from builders import cleaned_label, load, load_json, organs, pairs, save, save_series, scan
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.processes.child import Child
from slicer_dataset_doctor.training.fitting import fit


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "M\u00fcller \u60a3\u8005 R&D(1)").mkdir()
    monkeypatch.chdir(folder)
    return folder


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "slicer_dataset_doctor", *arguments], input=b"", capture_output=True)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
    return done.returncode


def test_demo_check_review_clean_and_update(home):
    assert command("demo", "demo") == 0
    assert command("check", f'"{home / "demo"}"', "--report", "report.html", "--jobs", "2") == 1
    assert "data:image/" in (home / "report.html").read_text(encoding="utf-8")
    assert command("review", "demo", "--exclude", "case_04", "--note", "\u60a3\u8005") == 0
    cleaning = ("clean", "demo", "copy", "--allow-lossy", "label-out-of-range")
    assert command(*cleaning) == 0
    assert len(load_json(home / "copy/datalist.json")["training"]) == 7
    assert command("review", "demo", "--exclude", "case_05") == 0
    assert command(*cleaning, "--update") == 0
    assert len(list(home.glob("copy/labels/final/*"))) == 6


def test_a_correction_reaches_the_copy(home):
    reviewers.redraw(reviewers.opened(pairs(home / "scans")), reviewers.smaller())
    assert clean(home / "scans", home / "copy").ok
    assert (cleaned_label(home / "copy", "case_1") == reviewers.smaller()).all()


def test_a_cancelled_child_ends_and_leaves_no_copy(home):
    work = in_child(clean, pairs(home / "scans", 30), home / "copy", jobs=2)
    while not next(work):
        time.sleep(0.01)
    started = [own for own in psutil.Process().children(recursive=True) if "answers.pickle" in " ".join(own.cmdline())]
    started += [own for child in started for own in child.children(recursive=True)]
    work.close()
    alive = psutil.wait_procs(started, timeout=60)[1]
    assert started and all(own.status() == psutil.STATUS_ZOMBIE for own in alive)
    assert not (home / "copy").exists()
    assert clean(home / "scans", home / "copy", jobs=1).ok


def test_the_ct_window_is_fitted(home):
    low, high = fit(check(pairs(home / "scans"), modality="ct")._diagnosis, Folder(home / "scans")).window
    assert low < 200 < 300 < high


def test_compressed_dicom_is_read(home):
    save_series(home / "scans/images/a", scan())
    for path in (home / "scans/images/a").iterdir():
        file = pydicom.dcmread(path)
        file.compress(pydicom.uid.RLELossless)
        file.save_as(path)
    save(home / "scans/labels/a.nii.gz", organs())
    assert clean(home / "scans", home / "copy", jobs=1).ok
    assert (load(home / "copy/a.nii.gz")[0] == scan()).all()


def test_the_copy_appears_though_a_virus_scanner_holds_one_of_its_files(home):
    held = []

    def scan_for_viruses(stage, done, total):
        for path in () if held else home.glob(".copy.partial/dataset/*.nii.gz"):
            held.append(path.open("rb"))
            threading.Timer(2, held[-1].close).start()

    assert clean(pairs(home / "scans"), home / "copy", jobs=1, progress=scan_for_viruses).ok
    assert held


def test_children_do_not_load_slicers_itk_plug_ins(home, monkeypatch):
    monkeypatch.setenv("ITK_AUTOLOAD_PATH", "ITKFactories")
    script = "import os; print(repr(os.environ.get('ITK_AUTOLOAD_PATH', '')))"
    child = Child([sys.executable, "-c", script], os.environ, home / "log")
    while child.status is None:
        child.pause()
    assert child.last_line() == "''"
