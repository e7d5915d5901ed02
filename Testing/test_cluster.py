"""--scheduler, on a real Dask cluster on this machine."""

import os
import select
import signal
import socket
import subprocess
import sys

import pytest
from distributed import Client, LocalCluster

from builders import load_json, only, pairs, run, snapshot, wait_for
from slicer_dataset_doctor import DatasetDoctorError, check, clean, demo
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import Session
from troubled_sources import Troubled, plant_bug

ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
ON_THIS_MACHINE = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, **ON_THIS_MACHINE) as cluster, Client(cluster) as client:
        yield client


def test_the_cluster_gives_the_same_findings_and_the_same_copy(client, src, out, tmp_path):
    demo(src)
    options = {"scheduler": client.scheduler.address, "no_cache": True}
    assert check(src, **options).to_json() == check(src, no_cache=True).to_json()
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 8
    assert snapshot(clean(src, out, **options).out) == snapshot(clean(src, tmp_path / "local").out)


def test_a_worker_that_is_killed_in_the_middle(client, src):
    pairs(demo(src), 60, image="images/more_{}", mask="labels/more_{}")
    victim = next(iter(client.run(os.getpid).values()))

    def kill(stage, done, total):
        if done == 3:
            os.kill(victim, signal.SIGKILL)

    report = check(src, scheduler=client.scheduler.address, no_cache=True, progress=kill)
    assert report.to_json() == check(src, no_cache=True).to_json()
    assert victim not in client.run(os.getpid, on_error="ignore").values()


def test_no_scheduler_at_the_address(src, monkeypatch):
    monkeypatch.setattr("slicer_dataset_doctor.processes.cluster._CONNECT_SECONDS", 1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        result = run(
            "check", pairs(src, 1), "--no-cache", "--scheduler", f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        )
    assert (result.exit_code, "no Dask scheduler answers" in result.stderr) == (2, True)


def test_a_bug_on_the_cluster_is_ours(client, src, monkeypatch):
    plant_bug(monkeypatch, "images/case_2.nii.gz")
    with pytest.raises(DatasetDoctorError, match=r"A bug in DatasetDoctor \(KeyError\).* at case case_2") as raised:
        check(pairs(src), scheduler=client.scheduler.address)
    assert 'raise KeyError("size")' in raised.value.details


def test_a_crash_on_the_cluster_is_a_finding(client, src):
    session = Session.open(pairs(src), ReadingOptions(no_cache=True, scheduler=client.scheduler.address))
    session.unreviewed = Troubled(src, path="labels/case_1.nii.gz", trouble="crash")
    assert only(session.check(), "unreadable-file").file == "labels/case_1.nii.gz"


def waiting_check(src, address):
    """The command, once it has said that it waits."""
    command = [sys.executable, "-m", "slicer_dataset_doctor", "check", src, "--no-cache", "--scheduler", address]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT)
    if not select.select([process.stderr], [], [], 60)[0]:
        process.kill()
    assert "has no workers. Waiting" in process.stderr.readline()
    return process


def test_a_cluster_without_workers_says_that_it_waits(src):
    with LocalCluster(n_workers=0, threads_per_worker=1, **ON_THIS_MACHINE) as cluster:
        process = waiting_check(pairs(src), cluster.scheduler_address)
        cluster.scale(1)
        printed, errors = process.communicate(timeout=60)
    assert (process.returncode, "3 cases" in printed, "Waiting" in errors) == (0, True, False)


@pytest.fixture
def scheduler(tmp_path):
    """A process of its own, and its address."""
    details = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1", "--port", "0"]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", details]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: details.exists() and details.read_text().endswith("}"))
            yield process, load_json(details)["address"]
        finally:
            process.kill()


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
def test_a_scheduler_that_is_lost(src, scheduler, end):
    process = waiting_check(pairs(src), scheduler[1])
    scheduler[0].send_signal(end)
    printed, errors = process.communicate(timeout=60)
    assert (process.returncode, printed, errors.count("\n"), "was lost" in errors) == (2, "", 1, True), errors


def test_a_scheduler_that_is_lost_in_the_middle(src, scheduler):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler[1], "--host", "127.0.0.1", "--no-nanny"]
    command += ["--nthreads", "1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=ENVIRONMENT) as worker:
        try:
            with pytest.raises(DatasetDoctorError, match="was lost"):
                check(pairs(src, 40), scheduler=scheduler[1], progress=lambda *step: scheduler[0].kill())
        finally:
            worker.kill()
