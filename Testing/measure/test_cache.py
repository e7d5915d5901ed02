import os
import time

import numpy as np
import pytest

from builders import only, organs, pairs, save, scan, snapshot
from slicer_dataset_doctor import check
from slicer_dataset_doctor.measure import cache
from slicer_dataset_doctor.processes.workers import Workers
from slicer_dataset_doctor.tables import cache_file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def read_by(monkeypatch):
    """Runs a check, and returns the ids of the cases that were handed to the workers."""
    read = []
    attempt = Workers.attempt

    def spy(self, work, items, *more):
        read.extend(sorted(task.case.id for task in items))
        return attempt(self, work, items, *more)

    def run(*arguments, **options):
        read.clear()
        check(*arguments, **options)
        return list(read)

    monkeypatch.setattr(Workers, "attempt", spy)
    return run


ALL = ["case_0", "case_1", "case_2"]


def test_only_what_changed_is_read_again_and_the_dataset_is_left_alone(src, read_by):
    before = snapshot(pairs(src))
    first = check(src).to_json()
    assert (read_by(src), read_by(src, patch=96), snapshot(src)) == ([], [], before)
    assert check(src).to_json() == first
    save(src / "labels/case_1.nii.gz", organs(2, 1))
    assert (read_by(src), read_by(src)) == (["case_1"], [])


def test_no_cache_neither_reads_nor_writes_it(src, read_by, folder):
    assert (read_by(pairs(src), no_cache=True), folder.exists()) == (ALL, False)
    check(src)
    assert read_by(src, no_cache=True) == ALL


@pytest.mark.parametrize("has_change_time", [pytest.param(True, marks=pytest.mark.posix), False])
@pytest.mark.parametrize("settled", [True, False])
@pytest.mark.parametrize(("ending", "data"), [(".nii", ".nii"), (".nhdr", ".raw")])
def test_a_file_replaced_with_its_size_and_time_kept(src, monkeypatch, has_change_time, settled, ending, data):
    monkeypatch.setattr(cache_file, "_has_change_time", lambda status: has_change_time)
    header = save(src / f"a{ending}", scan(dtype=np.float32))
    if ending == ".nhdr":
        header.write_text(header.read_text().replace("gzip", "raw").replace(".raw.gz", ".raw"))
        (src / "a.raw").write_bytes(scan(dtype=np.float32).tobytes("F"))
    time.sleep(0.1 * settled)
    assert check(header).ok
    path, status = src / f"a{data}", (src / f"a{data}").stat()
    path.write_bytes(path.read_bytes()[:-4] + np.float32("nan").tobytes())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert only(check(header), "image-not-finite").voxel == (31, 31, 15)


def test_another_version_of_the_code_reads_again(src, read_by, monkeypatch):
    check(pairs(src))
    monkeypatch.setattr(cache, "code_version", lambda: "next")
    assert read_by(src) == ALL


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"int16", b"int64")]
)
def test_a_damaged_cache_does_no_harm(src, read_by, folder, damage):
    first = check(pairs(src)).to_json()
    [file] = (folder / "facts").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert (read_by(src), read_by(src), check(src).to_json()) == (ALL, [], first)


@pytest.mark.posix
def test_another_users_cache_is_not_trusted(src, read_by, monkeypatch):
    check(pairs(src))
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert read_by(src) == ALL


def test_a_cache_that_cannot_be_written_does_no_harm(src, folder):
    folder.write_text("a file is in the way")
    assert check(pairs(src)).findings == ()
