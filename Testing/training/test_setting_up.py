"""`set-up-training`, without its downloads."""

import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from builders import pairs, run
from slicer_dataset_doctor.training import environment, interpreter
from slicer_dataset_doctor.training.computer import Card, Computer
from slicer_dataset_doctor.training.interpreter import choose_interpreter
from training.stand_in_wheels import offline_pip
from training.support import refusal

WHERE = "import json, sys, pip; print(json.dumps([sys.base_prefix, pip.__file__, sys.path]))"


@pytest.fixture(autouse=True)
def _nothing_to_download(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(environment, "this_computer", lambda: Computer("Linux", "x86_64"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**12))
    monkeypatch.delitem(sys.modules, "slicer", raising=False)  # or pip would start in the environment that Slicer did
    monkeypatch.setattr(interpreter, "find_spec", lambda _: None)  # as for a user who has no MONAI
    for name, value in offline_pip(tmp_path_factory.mktemp("wheels")).items():
        monkeypatch.setenv(name, value)


def test_what_it_builds_is_used_only_once_it_works(tmp_path, monkeypatch, src):
    built = tmp_path / "data/datasetdoctor/training"
    with monkeypatch.context() as patch:
        patch.setenv("PIP_FIND_LINKS", offline_pip(tmp_path / "broken", without="monailabel")["PIP_FIND_LINKS"])
        assert "Trying it out failed: ModuleNotFoundError" in refusal("set-up-training", "--yes")
    assert choose_interpreter(None, "monai") == sys.executable

    shutil.rmtree(next(built.glob("lib/*/site-packages/monailabel-*.dist-info")))
    result = run("set-up-training", "--yes")
    assert (result.exit_code, result.stdout) == (0, "Training is set up.\n"), result.stderr
    assert "for the CPU. No NVIDIA graphics card" in result.stderr
    assert "--torch-backend cpu" in (built / "asked-of-uv").read_text()
    assert f"stand-in from {built}." in refusal("train-check", pairs(src))


def test_it_is_built_from_slicers_python_without_slicers_packages(tmp_path, monkeypatch):
    """Laid out and started as Slicer's installer and launcher do it."""
    monkeypatch.setattr(environment, "_PROOF", WHERE)
    real, home = tmp_path / "Slicer/bin/python-real", tmp_path / "Slicer/lib/Python"
    standard = Path(sysconfig.get_path("stdlib"))
    library = home / standard.relative_to(sys.base_prefix)
    (library / "site-packages").mkdir(parents=True)
    for entry in standard.iterdir():
        if entry.name != "site-packages":
            (library / entry.name).symlink_to(entry)
    real.parent.mkdir()
    shutil.copy(Path(sys.executable).resolve(), real)
    monkeypatch.setattr(sys, "executable", str(real))
    monkeypatch.delitem(sys.modules, "slicer", raising=False)  # this is PythonSlicer's side
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path(sys.base_prefix, "lib")))
    monkeypatch.setenv("PYTHONHOME", str(home))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, (library, library / "site-packages", real.parent))))

    assert run("set-up-training", "--yes", "--torch", "pypi").exit_code == 0
    built = Path(choose_interpreter(None, "monai")).parents[1]
    base, pip, searched = json.loads((built / "set-up.log").read_text())
    assert Path(base) == home and Path(pip).is_relative_to(built)
    assert not {str(library / "site-packages"), str(real.parent)} & set(searched)


def test_a_build_for_the_card_is_never_replaced_by_another(monkeypatch, tmp_path):
    monkeypatch.setattr(
        environment, "this_computer", lambda: Computer("Windows", "amd64", Card("GTX 1080", 581.1, 6.1))
    )
    assert "Installing PyTorch failed: Failed to fetch" in refusal("set-up-training", tmp_path / "built", "--yes")
    assert "--torch-backend cu126" in (tmp_path / "built/asked-of-uv").read_text()
    assert not list(tmp_path.glob("built/lib/*/site-packages/torch*"))


def test_under_rosetta_uv_provides_the_python(monkeypatch, tmp_path):
    monkeypatch.setattr(environment, "this_computer", lambda: Computer("Darwin", "x86_64", apple_silicon=True))
    monkeypatch.setattr(environment, "_NATIVE_PYTHON", os.path.realpath(sys.executable))
    result = run("set-up-training", tmp_path / "built", "--yes")
    assert (result.exit_code, "A Python for Apple silicon" in result.stderr) == (0, True), result.stderr
    assert "uv = " in (tmp_path / "built/pyvenv.cfg").read_text()


def test_an_intel_mac_is_told_before_any_download(monkeypatch, tmp_path):
    monkeypatch.setattr(environment, "this_computer", lambda: Computer("Darwin", "x86_64"))
    assert "torch for Intel Macs ends at 2.2" in refusal("set-up-training", tmp_path / "built", "--yes")
    assert not (tmp_path / "built").exists()


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "holds something else" in refusal("set-up-training", tmp_path, "--yes")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
