"""`handoff` against real MONAI Label servers on 127.0.0.1."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from builders import AFFINE, load, load_json, organs, pairs, save, save_segmentation, scan, shifted
from slicer_dataset_doctor import clean, handoff
from slicer_dataset_doctor.training.monai_label.client import Client
from training.support import PACKAGES, as_json, is_gone, last_json, python, refusal, trainers_under, wait_until

pytestmark = pytest.mark.trainers

ODD_NAME = 'tumor, "core" \'); ö'
LABELS = {"left kidney": 1, ODD_NAME: 2}
FINITE_WEIGHTS = """
import json, sys, torch
weights = torch.load(sys.argv[1], weights_only=True)
print(json.dumps([bool(torch.isfinite(tensor).all()) for tensor in weights.get("model", weights).values()]))
"""


@pytest.fixture(scope="module")
def cleaned(tmp_path_factory):
    """Slicer segmentations with layers, exchanged values, a crop, a NaN and an empty case, once cleaned."""
    root = tmp_path_factory.mktemp("handoff")
    kidney, tumor = organs(1, 0), organs(0, 1)
    usual = [("left kidney", 1, kidney), (ODD_NAME, 2, tumor)]
    drawn = {
        "empty": ([(name, value, mask * 0) for name, value, mask in usual], AFFINE),
        "layered": ([("left kidney", 1, kidney), (ODD_NAME, 1, tumor, 1)], AFFINE),
        "exchanged": ([(ODD_NAME, 1, tumor), ("left kidney", 2, kidney)], AFFINE),
        "cropped 1.2": ([(name, value, mask[4:, 5:, 2:]) for name, value, mask in usual], shifted(AFFINE, [4, 5, 2])),
        "nan": (usual, AFFINE),
    }
    for n, (id, (segments, affine)) in enumerate(drawn.items()):
        image = scan(n, dtype=np.float32)
        image[1, 2, 3] = np.nan if id == "nan" else 100
        save(root / f"drawn/{id}.nrrd", image)
        save_segmentation(root / f"drawn/{id}.seg.nrrd", segments, affine)
    assert clean(root / "drawn", root / "cleaned", labels=LABELS).ok
    return root / "cleaned"


def unused_port():
    """Tests that run side by side would all find the usual one free."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def cases_of_the_train_button(server, model):
    """Slicer's request names no lists. Returns how many cases then train, and how many validate."""
    request = {"name": "from_slicer", "max_epochs": 1, "val_split": 0.5}
    server.send("POST", f"/train/{model}", {"run_sync": "true"}, json=request)
    log = server.send("GET", "/logs/", {"lines": 0}).decode().partition("from_slicer")[2]
    return tuple(map(int, re.findall(r"Total Records for \w+: (\d+)", log)))


@pytest.mark.parametrize("model", ["segmentation", "deepedit"])
def test_a_cleaned_folder_trains_with_its_own_names(cleaned, model):
    patch = 16 if model == "segmentation" else None
    with handoff(cleaned, model=model, train=True, epochs=1, patch=patch, port=unused_port()) as report:
        assert report.ok, str(report)
        server, delivery = Client(report.url), report.delivery
        assert {key: server.get("/datastore/")[key] for key in ("total", "completed")} == {"total": 5, "completed": 5}
        info = server.get("/info/")
        assert {name: value for name, value in info["trainers"][model]["labels"].items() if value} == LABELS
        assert any(ODD_NAME in metric for metric in info["train_stats"][model]["eval"]["metrics"])
        assert server.send("POST", f"/infer/{model}", {"image": "nan", "output": "image"})
        (process,) = trainers_under()
        assert {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        assert report.url in str(report)
        if model == "segmentation":
            assert cases_of_the_train_button(server, model) == (4, 1)
        assert "already running" in refusal("handoff", cleaned, "--model", model)
    assert is_gone(process)
    assert "empty" in delivery.train_cases
    assert len(delivery.validation_cases) == len(load_json(Path(delivery.app, "val.json"))) == 1
    assert np.isfinite(delivery.training.loss)
    assert set(last_json(python("-c", FINITE_WEIGHTS, delivery.weights))) == {True}
    assert "torch" not in sys.modules


@pytest.fixture(scope="module")
def second_server(tmp_path_factory):
    """Someone else's server, started by the command: its URL and its studies folder."""
    root = tmp_path_factory.mktemp("second")
    clean(pairs(root / "source", 2, image="images/own_{}", mask="labels/own_{}"), root / "studies", labels=LABELS)
    command = ["handoff", root / "studies", "--model", "deepedit", "--port", str(unused_port()), "--format", "json"]
    with subprocess.Popen(
        [sys.executable, "-m", "slicer_dataset_doctor", *command],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(PACKAGES), os.environ["PYTHONPATH"]])},
    ) as process:
        try:
            lines = []
            while (line := process.stdout.readline()) not in ("}\n", ""):
                lines.append(line)
            servers = trainers_under(process.pid)
            yield json.loads("".join(lines) + "}")["handoff"]["url"], root / "studies"
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert wait_until(lambda: all(map(is_gone, servers)))


def test_upload_sends_each_case_once_and_overwrites_only_when_asked(cleaned, second_server, out):
    url, studies = second_server
    assert handoff(cleaned, server=url).delivery.uploaded == 5
    assert Client(url).get("/datastore/")["completed"] == 7
    for name in ("cropped 1.2.nii.gz", "labels/final/cropped 1.2.nii.gz"):
        assert (studies / name).read_bytes() == (cleaned / name).read_bytes()
    shutil.copytree(cleaned, out)
    save(out / "labels/final/layered.nii.gz", organs(2, 1))
    kept = handoff(out, server=url)
    assert (kept.delivery.uploaded, kept.delivery.unchanged) == (0, 4)
    assert [(f.kind, f.cases) for f in kept.findings if f.rule == "upload-conflict"] == [("label", ("layered",))]
    assert (load(studies / "labels/final/layered.nii.gz")[0] == organs()).all()
    assert handoff(out, server=url, overwrite=True).delivery.uploaded == 1
    assert (load(studies / "labels/final/layered.nii.gz")[0] == organs(2, 1)).all()


def test_a_label_is_never_put_on_another_image(second_server, src, out):
    url, studies = second_server
    save(src / "images/own_0.nii.gz", scan(77))
    save(src / "labels/own_0.nii.gz", organs(2, 1))
    clean(src, out, labels=LABELS)
    status, document = as_json("handoff", out, "--server", url, "--overwrite", "--hide-names")
    assert (status, [f["kind"] for f in document["findings"] if f["severity"] == "error"]) == (1, ["image"])
    assert "own_0" not in json.dumps(document)
    assert (load(studies / "labels/final/own_0.nii.gz")[0] == organs()).all()


def test_nothing_is_sent_to_a_server_with_other_labels(second_server, src, out):
    url, studies = second_server
    clean(pairs(src), out, labels={ODD_NAME: 1, "left kidney": 2})
    assert "Nothing was sent" in refusal("handoff", out, "--server", url)
    assert 'no model "segmentation"' in refusal("handoff", out, "--server", url, "--model", "segmentation")
    assert not list(studies.rglob("case_*"))


def test_a_nan_loss_is_a_failure_whatever_the_server_says(second_server, src, out, tmp_path):
    url, _ = second_server
    spoilt = scan(dtype=np.float32)
    spoilt[9, 9, 9] = np.nan
    Client(url).put_file("/datastore/image", "file", save(tmp_path / "image.nrrd", spoilt), image="spoilt")
    Client(url).put_file("/datastore/label", "label", save(tmp_path / "label.nrrd", organs()), image="spoilt")
    clean(pairs(src, 2, image="images/new_{}", mask="labels/new_{}"), out, labels=LABELS)
    status, document = as_json("handoff", out, "--server", url, "--train", "--epochs", 1)
    assert (status, [f["rule"] for f in document["findings"] if f["severity"] == "error"]) == (1, ["train-not-finite"])
    assert not document["handoff"]["training"]["finished"]


def test_a_dataset_with_errors_is_kept_back(src, out):
    clean(pairs(src), out)
    save(out / "labels/final/case_1.nii.gz", organs(1, 9))
    report = handoff(out)
    assert (report.ok, report.url, report.errors[0].cases) == (False, None, ("case_1",))
    assert "Nothing was handed off" in str(report)


def test_what_cannot_be_handed_off_gets_one_line(src, out, tmp_path):
    assert "not a folder that clean wrote" in refusal("handoff", pairs(src))
    clean(src, tmp_path / "other", to="nnunet")
    assert "laid out for nnunet" in refusal("handoff", tmp_path / "other")
    clean(src, out)
    assert "Use 64,64,32" in refusal("handoff", out, "--model", "deepedit", "--patch", "50,64,20")
    assert "--epochs needs --train" in refusal("handoff", out, "--epochs", 2)
    assert "should look like" in refusal("handoff", out, "--server", "ftp://127.0.0.1")
    assert "holds something else" in refusal("handoff", out, "--app", src)
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        assert "does not answer" in refusal("handoff", out, "--server", f"127.0.0.1:{port}")
        taken.listen()
        assert "is in use" in refusal("handoff", out, "--port", port)
