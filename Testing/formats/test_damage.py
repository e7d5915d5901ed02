"""Damage that the usual readers let through."""

import gzip
import io
import os
from types import SimpleNamespace

import numpy as np
import pytest

from builders import AFFINE, found, load, only, organs, pairs, save, save_nifti, save_segmentation, scan
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.streams import Inflated, read_up_to
from slicer_dataset_doctor.model.errors import UnreadableError

COMPRESSED = (".nii.gz", ".nrrd", ".mha")
LARGE = (96, 96, 40)  # several hundred kB, so that no reader inflates it in one go


@pytest.mark.parametrize("ending", COMPRESSED)
def test_every_flipped_bit_is_found(tmp_path, ending):
    sound = save(tmp_path / f"sound{ending}", scan(shape=LARGE)).read_bytes()
    chance = np.random.default_rng(0)
    for n in range(30):
        damaged = bytearray(sound)
        damaged[chance.integers(1000, len(sound))] ^= 1 << chance.integers(8)
        (tmp_path / f"flipped_{n}{ending}").write_bytes(damaged)
    assert {finding.file for finding in found(check(tmp_path), "unreadable-file")} == {
        f"flipped_{n}{ending}" for n in range(30)
    }


@pytest.mark.parametrize("ending", [*COMPRESSED, ".nii"])
@pytest.mark.parametrize("role", ["images", "labels"])
@pytest.mark.parametrize("keep", [0, 30, 0.5, 0.9, -1])
def test_a_truncated_file_is_one_finding_and_the_run_goes_on(src, ending, role, keep):
    path = pairs(src, ending=ending) / role / f"case_1{ending}"
    data = path.read_bytes()
    path.write_bytes(data[: int(keep * len(data)) if 0 < keep < 1 else keep])
    report = check(src)
    finding = only(report, "unreadable-file")
    assert (finding.file, finding.cases, len(report.cases)) == (f"{role}/case_1{ending}", ("case_1",), 3)


@pytest.mark.parametrize("real", [".nii", ".nrrd", ".mha"])
def test_a_misnamed_file_is_one_finding_and_is_written_again(src, out, tmp_path, real):
    pairs(src)
    save(tmp_path / f"label{real}", organs()).replace(src / "labels/case_1.nii.gz")
    assert only(check(src), "unreadable-file").fix.grade == "safe"
    assert clean(src, out).ok
    assert (load(out / "labels/final/case_1.nii.gz")[0] == organs()).all()


def test_a_gzip_file_of_several_members_is_whole(src):
    path = pairs(src) / "images/case_0.nii.gz"
    plain = gzip.decompress(path.read_bytes())
    path.write_bytes(gzip.compress(plain[:5000]) + gzip.compress(b"") + gzip.compress(plain[5000:]) + bytes(8))
    assert check(src).findings == ()


@pytest.mark.parametrize("piece", [1, 2, 3, 1000, 1 << 20])
def test_many_members_are_read_whole_wherever_the_reads_end(piece):
    plain = np.random.default_rng(0).integers(0, 9, 20_000, np.uint8).tobytes()
    members = [gzip.compress(plain[start : start + 500]) for start in range(0, len(plain), 500)]

    def inflated(data):
        file = io.BytesIO(data)
        return read_up_to(Inflated(SimpleNamespace(read=lambda size: file.read(min(size, piece))), "gzip"), 10**6)

    assert inflated(b"".join(members)) == plain
    with pytest.raises(UnreadableError, match="truncated"):
        inflated(b"".join(members)[:-1])
    members[20] = members[20][:-8] + bytes(4) + members[20][-4:]
    with pytest.raises(UnreadableError, match="damaged"):
        inflated(b"".join(members))


@pytest.mark.parametrize(
    ("fields", "rule", "words"),
    [
        ({"dim": [3, 1000, 1000, 1000, 1, 1, 1, 1]}, "unreadable-file", "truncated"),
        ({"dim": [3, 30000, 30000, 30000, 1, 1, 1, 1]}, "too-large", "30000x30000x30000"),
        ({"dim": [3, 32, 32, 8, 1, 1, 1, 1]}, "unreadable-file", "more data"),
        ({"dim": [3, 32, -5, 16, 1, 1, 1, 1]}, "unreadable-file", "damaged"),
        ({"dim": [9, 32, 32, 16, 1, 1, 1, 1]}, "unreadable-file", "9 dimensions"),
        ({"datatype": 77}, "unreadable-file", "no voxel type"),
        ({"datatype": 32}, "unreadable-file", "complex64"),
        ({"vox_offset": 1e9}, "too-large", "header"),
        ({"vox_offset": 100}, "unreadable-file", "byte 100"),
        ({"magic": b"xyz"}, "unreadable-file", "damaged"),
    ],
)
def test_a_damaged_nifti_header(tmp_path, fields, rule, words):
    assert words in only(check(save_nifti(tmp_path / "a.nii.gz", scan(), **fields)), rule).message


@pytest.mark.posix
def test_files_that_are_not_data_are_named_for_what_they_are(src):
    pairs(src, 6)
    images = src / "images"
    for n in range(5):
        (images / f"case_{n}.nii.gz").unlink()
    (images / "case_0.nii.gz").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    (images / "case_1.nii.gz").symlink_to("gone.nii.gz")
    (images / "case_2.nii.gz").symlink_to("case_2.nii.gz")
    os.mkfifo(images / "case_3.nii.gz")
    (images / "case_4.nii.gz").write_text("<html>Please sign in</html>")
    (images / "again").symlink_to(src)
    report = check(src)
    assert {finding.rule for finding in report.findings} == {"unreadable-file"}
    words = ["Git LFS", "broken link", "loop", "not a regular file", "not a NIfTI"]
    assert [word in finding.message for word, finding in zip(words, report.findings)] == [True] * 5


def test_detached_data_must_exist_and_lie_in_the_dataset(src, tmp_path):
    header = save(src / "a.nhdr", scan())
    assert check(header).findings == ()
    (src / "a.raw.gz").rename(tmp_path / "a.raw.gz")
    assert "missing" in only(check(header), "unreadable-file").message
    header.write_text(header.read_text().replace("a.raw.gz", "../a.raw.gz"))
    assert "outside the dataset" in only(check(header), "unreadable-file").message


@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"])
def test_nan_is_found_at_its_voxel_in_every_format(tmp_path, ending):
    image = scan(dtype=np.float32)
    image[3, 20, 9], image[4, 21, 10] = np.nan, -np.inf
    finding = only(check(save(tmp_path / f"a{ending}", image)), "image-not-finite")
    assert (finding.count, finding.voxel) == (2, (3, 20, 9))
    assert finding.ras == pytest.approx((AFFINE @ (3, 20, 9, 1))[:3], abs=1e-4)


def test_two_segments_on_one_value_are_a_damaged_header(tmp_path):
    path = save_segmentation(tmp_path / "a.seg.nrrd", [("liver", 1, organs(1, 0)), ("spleen", 1, organs(0, 1))])
    assert "layer and value of another" in only(check(path), "unreadable-file").message
