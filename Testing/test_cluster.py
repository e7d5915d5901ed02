"""--scheduler, on a real Dask cluster on this machine."""

import os
import signal
import socket

import pytest
from distributed import Client, LocalCluster

from builders import pairs, run, snapshot
from slicer_dataset_doctor import check, clean, demo


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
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
