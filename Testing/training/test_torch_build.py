"""The build of torch that each computer gets, and that what is to be installed exists for it."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from uv import find_uv_bin

from slicer_dataset_doctor.training import requirements
from slicer_dataset_doctor.training.computer import Card, Computer, this_computer
from slicer_dataset_doctor.training.torch_build import choose_build


@pytest.mark.parametrize(
    ("system", "driver", "capability", "source", "words"),
    [
        ("Windows", 581.15, 8.9, "auto", "with CUDA"),
        ("Windows", 560.94, 8.6, "auto", "with CUDA"),
        ("Windows", 581.15, 6.1, "cu126", "with CUDA"),
        ("Windows", 472.12, None, "pypi", "update the driver to 580"),
        ("Linux", 580.65, 9.0, "pypi", "with CUDA"),
        ("Linux", 535.183, 8.0, "auto", "with CUDA"),
        ("Linux", 580.65, 7.0, "cu126", "with CUDA"),
        ("Linux", 570.86, 12.0, "cpu", "update the driver to 580"),
        ("Linux", 550.54, 3.7, "cpu", "too old for torch"),
    ],
)
def test_the_card_and_its_driver_decide(system, driver, capability, source, words):
    build = choose_build(Computer(system, "x86_64", Card("card", driver, capability)))
    assert (build.source, words in build.description, build.or_pypi) == (source, True, source == "cpu")


def test_a_mac_needs_a_native_python():
    assert choose_build(Computer("Darwin", "x86_64", apple_silicon=True)).native_python
    assert not choose_build(Computer("Darwin", "arm64", apple_silicon=True)).native_python


@pytest.mark.parametrize(
    ("script", "card"),
    [
        ("echo 'RTX 4090, 580.65.06, 8.9'; echo 'T4, 580.65.06, 7.5'", Card("RTX 4090", 580.65, 8.9)),
        ("case $1 in *cap) exit 2;; esac; echo 'Tesla K80, 470.82.01'", Card("Tesla K80", 470.82, None)),
        ("echo 'It could not communicate with the driver.'; exit 9", None),
    ],
)
def test_what_nvidia_smi_says(tmp_path, monkeypatch, script, card):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert this_computer().card == card


@pytest.mark.trainers
def test_the_requirements_resolve_for_every_platform():
    """As wheels, since a clinician's computer has no compiler. It asks the package index."""
    platforms = ("x86_64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin")

    def resolved(platform, wanted, *flags):
        command = [find_uv_bin(), "pip", "compile", "-", "--python-platform", platform, "--python-version", "3.12"]
        done = subprocess.run(
            [*command, "--only-binary", ":all:", "--no-binary", "timeloop", *flags],  # which is pure Python
            input="\n".join(wanted),
            env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def everything(platform):
        together = resolved(platform, requirements.TORCH + requirements.MONAI + requirements.UV)
        return together + resolved(platform, requirements.MONAI_LABEL, "--no-deps")

    with ThreadPoolExecutor() as pool:
        for pins in pool.map(everything, platforms):
            assert all(f"\n{name}==" in pins for name in ("torch", "monai", "monailabel", "fire"))
