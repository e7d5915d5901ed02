"""Crashes, kills, full disks and hostile files, with real processes."""

import gzip
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from builders import load_json, only, organs, pairs, running, save, save_nifti, scan, snapshot, wait_for
from slicer_dataset_doctor import DatasetDoctorError, check, clean
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.cli import main
from slicer_dataset_doctor.processes.capacity import cgroup_limits
from troubled_sources import Troubled, plant_bug

COMMAND = (sys.executable, "-m", "slicer_dataset_doctor")


def command(*arguments, **limits):
    def limit():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, preexec_fn=limit, env=environment, check=False)


@pytest.mark.parametrize(
    ("trouble", "words"),
    [("crash", "crashed (SIGSEGV)"), ("hang", "did not finish"), ("killed once", None)],
)
def test_a_reader_that_takes_its_process_down_costs_one_file(src, monkeypatch, trouble, words):
    if trouble == "hang":
        monkeypatch.setenv("DATASETDOCTOR_PATIENCE", "5")
    session = Session.open(pairs(src), ReadingOptions(no_cache=True))
    session.unreviewed = Troubled(src, path="labels/case_1.nii.gz", trouble=trouble)
    report = session.check()
    assert [len(case.images) for case in report._diagnosis.facts.cases] == [1, 1, 1]
    if words:
        finding = only(report, "unreadable-file")
        assert (finding.file, words in finding.message) == ("labels/case_1.nii.gz", True)
    else:
        assert (report.findings, (src.parent / "killed").exists()) == ((), True)


@pytest.mark.parametrize("in_worker", [True, False])
def test_a_bug_is_ours_and_is_never_a_finding(src, tmp_path, monkeypatch, in_worker):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    plant_bug(monkeypatch, "labels/case_1.nii.gz")
    if not in_worker:
        monkeypatch.setattr("slicer_dataset_doctor.processes.workers.interpreter", lambda: None)
    for _ in range(2):  # the cache must not turn it into an all-clear
        result = CliRunner().invoke(main, ["check", str(pairs(src))])
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert "A bug in DatasetDoctor (KeyError)" in result.stderr
        assert ("at case case_1." in result.stderr) == in_worker
        assert 'raise KeyError("size")' in Path(result.stderr.split()[-1]).read_text()


@pytest.fixture(scope="module")
def slow_source(tmp_path_factory):
    src = tmp_path_factory.mktemp("slow") / "source"
    for n in range(40):
        save(src / f"c{n}.nii", scan(n, (64, 64, 64)))
        save(src / f"c{n}_seg.nii", organs(1, 4, (64, 64, 64)))
    return src, snapshot(src), snapshot(clean(src, src.with_name("whole")).out)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("finished", [1, 12])
def test_a_stopped_clean_leaves_no_output_and_no_process_and_is_taken_up_again(slow_source, out, stop, finished):
    src, before, whole = slow_source
    stage = out.with_name(".out.partial")
    process = psutil.Popen(
        [*COMMAND, "clean", src, out], stderr=subprocess.PIPE, text=True, preexec_fn=_default_interrupt
    )
    wait_for(lambda: len(list(stage.glob("finished/*"))) >= finished)
    workers = process.children(recursive=True)
    process.send_signal(stop)
    errors = process.communicate()[1]
    wait_for(lambda: not running(workers))
    assert workers
    assert (out.exists(), snapshot(src) == before, "Traceback" in errors) == (False, True, False)
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    done = [
        file["path"] for entry in stage.glob("finished/*") if entry.stat().st_size for file in load_json(entry)["files"]
    ]
    times = [(stage / "dataset" / path).stat().st_mtime_ns for path in done]
    clean(src, out)
    assert (snapshot(out) == whole, stage.exists()) == (True, False)
    assert [(out / path).stat().st_mtime_ns for path in done] == times


def _default_interrupt():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored


def test_a_full_disk(src, out):
    pairs(src)
    save(src / "images/case_9.nii.gz", scan(9, (80, 80, 40)))
    save(src / "labels/case_9.nii.gz", organs(shape=(80, 80, 40)))
    before = snapshot(src)
    result = command("clean", src, out, "--jobs", 1, FSIZE=100_000)
    assert (result.returncode, result.stderr.count("\n"), out.exists()) == (2, 1, False)
    assert "could not be written" in result.stderr
    written = out.with_name(".out.partial").joinpath("dataset/case_0.nii.gz").stat().st_mtime_ns
    assert clean(src, out).ok
    assert ((out / "case_0.nii.gz").stat().st_mtime_ns, snapshot(src)) == (written, before)


@pytest.mark.parametrize("file", ["images/case_2.nii.gz", "labels/case_2.nii.gz"])
@pytest.mark.parametrize("file_format", ["nii.gz", "nrrd"])
def test_a_source_that_changes_in_mid_run(src, out, file, file_format):
    def change(stage, done, total):
        if (stage, done) == ("Checking", total):
            save(src / file, scan(7) if "images" in file else organs(2, 1))

    with pytest.raises(DatasetDoctorError, match="case_2.*changed since"):
        clean(pairs(src), out, progress=change, file_format=file_format)
    assert not out.exists()
    assert clean(src, out, file_format=file_format).ok


def test_work_left_by_a_run_with_other_options_is_not_taken_up(src, out, tmp_path):
    def stop(stage, done, total):
        if (stage, done) == ("Writing", total):
            raise KeyboardInterrupt

    pairs(src)
    for options in ({"to": "nnunet"}, {"labels": "a=2,b=1,c=5"}):
        with pytest.raises(KeyboardInterrupt):
            clean(src, out, progress=stop, **options)
    assert snapshot(clean(src, out).out) == snapshot(clean(src, tmp_path / "fresh").out)


def test_two_runs_cannot_write_one_output(src, out):
    def meanwhile(stage, done, total):
        if (stage, done) == ("Writing", 1):
            results.append(command("clean", src, out))

    results = []
    assert clean(pairs(src), out, progress=meanwhile).ok
    assert (results[0].returncode, "another run" in results[0].stderr) == (2, True)


def test_a_read_only_source_and_a_file_without_permission(src, out):
    pairs(src)
    (src / "images/case_1.nii.gz").chmod(0)
    for folder in (src, src / "images", src / "labels"):
        folder.chmod(0o555)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    result = subprocess.run([*as_user, *COMMAND, "clean", src, out], capture_output=True, text=True, check=False)
    assert (result.returncode, "permission to read" in result.stdout) == (1, True)
    assert len(load_json(out / "datalist.json")["training"]) == 2


def test_hostile_files_stay_within_a_cap_on_memory_and_time(src):
    nrrd = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: {}\nencoding: gzip\n{}\n"
    save_nifti(src / "voxels.nii.gz", scan(), dim=[3, 30000, 30000, 30000, 1, 1, 1, 1])
    save_nifti(src / "slices.nii.gz", scan(), dim=[3, 30000, 30000, 2, 1, 1, 1, 1])
    save_nifti(src / "channels.nii.gz", scan(), dim=[4, 2, 2, 2, 30000, 1, 1, 1])
    save_nifti(src / "claim.nii.gz", scan(dtype="f8"), dim=[3, 1500, 1500, 1500, 1, 1, 1, 1])
    (src / "header.nrrd").write_text(nrrd.format("2 2 2", "#" * 2**25))
    (src / "line.mha").write_text("NDims = " + "3" * 2**25)
    (src / "segments.seg.nrrd").write_text(nrrd.format("2 2 2", "".join(f"Segment{n}_ID:=a\n" for n in range(6000))))
    (src / "bomb.nrrd").write_bytes(nrrd.format("2 2 2", "").encode() + gzip.compress(bytes(2**24)) * 600)
    result = command("check", src, "--format", "json", AS=2**30, CPU=30)
    findings = {
        finding["file"]: finding["rule"]
        for finding in json.loads(result.stdout)["findings"]
        if finding["rule"] != "missing-image"
    }
    unreadable = ("claim.nii.gz", "bomb.nrrd")
    assert findings == {
        path.name: "unreadable-file" if path.name in unreadable else "too-large" for path in src.iterdir()
    }


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step",
            {"job/cpu.max": "150000 100000", "job/step/cpu.max": "max 100000", "job/step/memory.max": "4096"},
        ),
        (
            "4:cpu,cpuacct:/job\n3:memory:/job",
            {
                "cpu,cpuacct/job/cpu.cfs_quota_us": "150000",
                "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "4096",
            },
        ),
    ],
)
def test_the_limits_of_a_container_or_batch_job(tmp_path, membership, files):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_limits(tmp_path, tmp_path / "membership") == (1.5, 4096)


def test_a_path_that_is_not_unicode(src, out):
    name = os.fsdecode(b"M\xfcller")
    save(src / "a.nii.gz", scan()).rename(src / f"{name}.nii.gz")
    save(src / "a.nii.gz", organs()).rename(src / f"{name}_seg.nii.gz")
    assert json.loads(check(src).to_json().encode())["cases"][0]["images"] == [f"{name}.nii.gz"]
    assert clean(src, out).ok
