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
import requests

from builders import AFFINE, ball, load, load_json, organs, pairs, save, save_segmentation, scan, shifted
from slicer_dataset_doctor import DatasetDoctorError, clean, handoff
from slicer_dataset_doctor.model.progress import silent
from slicer_dataset_doctor.reports.handoff_report import Training
from slicer_dataset_doctor.training.monai_label import following
from slicer_dataset_doctor.training.monai_label.client import Client
from slicer_dataset_doctor.training.monai_label.upload import keep_weights_of, labelled_on
from training.support import (
    PACKAGES,
    as_json,
    is_gone,
    last_json,
    python,
    refusal,
    trainers_under,
    unused_port,
    wait_until,
)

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
    assert clean(root / "drawn", root / "cleaned", labels=LABELS, file_format="nrrd").ok
    return root / "cleaned"


def press_train(server, model):
    """As the plug-in does. Returns how many cases train and validate, and the weights that they start from."""
    offered = server.get("/info/")["trainers"][model]["config"]
    request = {key: value[0] if isinstance(value, list) else value for key, value in offered.items()}
    before = len(log_of(server))
    server.send("POST", f"/train/{model}", {"run_sync": "true"}, json={**request, "max_epochs": 1})
    return counts_and_start(log_of(server)[before:])


def log_of(server):
    # With 0 lines the server sends the file itself, and breaks off if it grows meanwhile.
    return server.send("GET", "/logs/", {"lines": 1_000_000, "html": "false"}).decode()


def counts_and_start(log):
    return (*map(int, re.findall(r"Total Records for \w+: (\d+)", log)), *re.findall(r"Load Path (.+\.pt)", log))


@pytest.mark.parametrize("model", ["segmentation", "deepedit"])
def test_train_correct_a_label_and_train_again(cleaned, model, out, tmp_path):
    from monailabel.client import MONAILabelClient

    shutil.copytree(cleaned, out)
    patch, notices = 16 if model == "segmentation" else None, []
    options = {"model": model, "port": unused_port(), "on_notice": notices.append}
    assert "nothing to resume" in refusal("handoff", out, "--model", model, "--resume")
    with handoff(out, train=True, epochs=1, patch=patch, **options) as report:
        assert report.ok, str(report)
        server, first = Client(report.url), report.delivery
        assert {key: server.get("/datastore/")[key] for key in ("total", "completed")} == {"total": 5, "completed": 5}
        info = server.get("/info/")
        assert {name: value for name, value in info["trainers"][model]["labels"].items() if value} == LABELS
        assert any(ODD_NAME in metric for metric in info["train_stats"][model]["eval"]["metrics"])
        assert server.send("POST", f"/infer/{model}", {"image": "nan", "output": "image"})
        (process,) = trainers_under()
        assert {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        assert report.url in str(report)
        assert "already running" in refusal("handoff", out, "--model", model)
        assert notices == ["Training starts from nothing, on the CPU."]
        weights = [Path(first.weights).read_bytes()]
        correction = save(tmp_path / "correction.nii.gz", np.where(ball((6, 6, 4), 2), 1, organs()).astype(np.uint8))
        MONAILabelClient(report.url).save_label("layered", str(correction), params={})
        assert press_train(server, model) == (4, 1, first.weights)
        weights.append(Path(first.weights).read_bytes())
    assert is_gone(process)
    assert "empty" in first.train_cases
    assert len(first.validation_cases) == len(load_json(Path(first.app, "val.json"))) == 1
    assert np.isfinite(first.training.loss)
    assert "(window), so there is nothing" in refusal("handoff", out, "--model", model, "--resume", "--window", "0,500")

    with handoff(out, resume=True, epochs=1, **options) as report:
        second = report.delivery
        assert report.ok, str(report)
        assert counts_and_start(log_of(Client(report.url)).rpartition("Train Request (final)")[2]) == (
            4,
            1,
            first.weights,
        )
    assert (second.patch, second.spacing, second.window) == (first.patch, first.spacing, first.window)
    listed = load_json(Path(second.app, "train.json")) + load_json(Path(second.app, "val.json"))
    assert str(out / "labels/final/layered.nii.gz") in [entry["label"] for entry in listed]
    kept = [path.read_bytes() for path in sorted(Path(first.app).glob("model-until-*/*.pt"))]
    assert (kept, len({*weights, Path(second.weights).read_bytes()})) == (weights, 3)
    assert second.kept_weights in notices[1]
    assert f"Earlier weights: kept in {second.kept_weights}" in str(report)
    assert set(last_json(python("-c", FINITE_WEIGHTS, second.weights))) == {True}
    assert "torch" not in sys.modules


@pytest.fixture(scope="module")
def second_server(tmp_path_factory):
    """Someone else's server, started by the command: its URL and its studies folder."""
    root = tmp_path_factory.mktemp("second")
    clean(pairs(root / "source", 2, image="images/own_{}", mask="labels/own_{}"), root / "studies", labels=LABELS)
    command = ["handoff", root / "studies", "--model", "deepedit", "--port", str(unused_port()), "--format", "json"]
    command += ["--allow-origin", "HTTPS://viewer.example:443/ohif"]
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
    for name in ("cropped 1.2.nrrd", "labels/final/cropped 1.2.nrrd"):
        assert (studies / name).read_bytes() == (cleaned / name).read_bytes()
    shutil.copytree(cleaned, out)
    save(out / "labels/final/layered.nrrd", organs(2, 1))
    kept = handoff(out, server=url)
    assert (kept.delivery.uploaded, kept.delivery.unchanged) == (0, 4)
    assert [(f.kind, f.cases) for f in kept.findings if f.rule == "upload-conflict"] == [("label", ("layered",))]
    assert (load(studies / "labels/final/layered.nrrd")[0] == organs()).all()
    assert handoff(out, server=url, overwrite=True).delivery.uploaded == 1
    assert (load(studies / "labels/final/layered.nrrd")[0] == organs(2, 1)).all()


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
    label = save(tmp_path / "label.nrrd", organs())
    with pytest.raises(DatasetDoctorError, match="would break training.*NaN"):
        Client(url).put_file("/datastore/label", "label", label, image="spoilt")
    Client(url).put_file("/datastore/label", "label", label, {"checked": True}, image="spoilt")
    clean(pairs(src, 2, image="images/new_{}", mask="labels/new_{}"), out, labels=LABELS)
    status, document = as_json("handoff", out, "--server", url, "--train", "--epochs", 1)
    assert (status, [f["rule"] for f in document["findings"] if f["severity"] == "error"]) == (1, ["train-not-finite"])
    assert not document["handoff"]["training"]["finished"]
    assert Client(url).send("GET", "/model/deepedit", {}) is None


def test_without_validation_cases_only_the_list_trains(second_server, tmp_path):
    server = Client(second_server[0])
    lists = {"train_ds": [labelled_on(server)["own_0"]], "val_ds": []}
    before = len(log_of(server))
    training, _ = following.train(server, "deepedit", lists, Training(1), silent)
    assert (training.finished, counts_and_start(log_of(server)[before:])) == (True, (1, 0))
    published = second_server[1].with_name("studies-monailabel") / "deepedit/model/deepedit_dynunet.pt"
    kept = keep_weights_of(server, "deepedit", tmp_path)
    assert (kept / "model.pt").read_bytes() == published.read_bytes()
    assert keep_weights_of(server, "deepedit", tmp_path) == kept


@pytest.mark.parametrize(
    ("headers", "status", "readable_by"),
    [
        ({}, 200, None),
        ({"Origin": "https://viewer.example"}, 200, "https://viewer.example"),
        ({"Origin": "https://other.example"}, 403, None),
        ({"Origin": "null"}, 403, None),
        ({"Host": "other.example"}, 403, None),
    ],
)
def test_only_the_allowed_web_pages_get_an_answer(second_server, headers, status, readable_by):
    with requests.Session() as session:
        session.trust_env = False
        answer = session.get(f"{second_server[0]}/datastore/image?image=own_0", headers=headers)
    assert (answer.status_code, answer.headers.get("Access-Control-Allow-Origin")) == (status, readable_by)


def test_the_plug_in_hears_at_once_of_a_label_that_would_break_training(second_server, tmp_path):
    from monailabel.client.client import MONAILabelClient, MONAILabelClientException

    url, studies = second_server
    plug_in, final = MONAILabelClient(url), studies / "labels/final/own_1.nii.gz"
    before, drawing = final.read_bytes(), save(tmp_path / "drawing.nii.gz", organs(1, 3))
    names = [{"name": name, "idx": n} for n, name in enumerate([*LABELS, "Segment_3"], start=1)]
    with pytest.raises(MONAILabelClientException) as refused:
        plug_in.save_label("own_1", str(drawing), params={"label_info": names})
    assert "would break training. The model has no class 'Segment_3'" in refused.value.msg
    assert Path(re.search('kept as (.+)"', refused.value.msg)[1]).read_bytes() == drawing.read_bytes()
    assert final.read_bytes() == before
    # With the first segment deleted, Slicer stores the second as 1.
    save(drawing, organs(0, 1))
    answer = plug_in.save_label(
        "own_1", str(drawing), params={"label_info": [{"name": ODD_NAME, "idx": 1}], "model": ""}
    )
    assert (load(final)[0] == organs(0, 2)).all()
    assert "by their names" in answer["remarks"][0]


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
    assert "not both" in refusal("handoff", out, "--resume", "--refit")
    assert "should look like" in refusal("handoff", out, "--allow-origin", "*")
    assert "should look like" in refusal("handoff", out, "--server", "ftp://127.0.0.1")
    assert "holds something else" in refusal("handoff", out, "--app", src)
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        assert "does not answer" in refusal("handoff", out, "--server", f"127.0.0.1:{port}")
        taken.listen()
        assert "is in use" in refusal("handoff", out, "--port", port)
