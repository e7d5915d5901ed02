import numpy as np
import pytest

from builders import AFFINE, only, organs, pairs, save, scan
from slicer_dataset_doctor import check


def test_the_patch_runs_along_ras_whatever_the_files_axis_order(src):
    save(src / "a.nii.gz", scan().transpose(2, 0, 1), AFFINE[:, [2, 0, 1, 3]])
    assert check(src / "a.nii.gz", patch=(32, 32, 16)).findings == ()
    assert (
        "from head to foot (16 < 32)" in only(check(src / "a.nii.gz", patch=(16, 32, 32)), "smaller-than-patch").message
    )


@pytest.mark.parametrize("trainer", ["monailabel", "auto3dseg", "nnunet"])
def test_trainers_that_pad_are_not_stopped_by_a_small_case(src, trainer):
    report = check(pairs(src, 1), patch=64, batch_size=2, trainer=trainer)
    assert [(own.rule, own.severity) for own in report.findings] == [
        ("trainer-layout", "warning"),
        ("smaller-than-patch", "info"),
    ]


def test_equal_shapes_differ_once_they_are_resampled(src):
    pairs(src)
    save(src / "images/case_1.nii.gz", scan(1), AFFINE * [1, 1, 1.2, 1])
    save(src / "labels/case_1.nii.gz", organs(), AFFINE * [1, 1, 1.2, 1])
    assert check(src, batch_size=2).findings == ()
    assert only(check(src, batch_size=2, spacing=1), "shapes-differ").cases == ("case_1",)


def test_rules_that_lack_a_setting_have_not_passed(src):
    report = check(pairs(src, 5))
    assert {skipped.rule for skipped in report.not_checked} >= {
        "smaller-than-patch",
        "shapes-differ",
        "intensity-window",
    }
    assert "Not checked: smaller-than-patch" in str(report)


@pytest.mark.parametrize(("window", "severity"), [("5,5", "error"), ("2000,3000", "error"), ("330,3000", "warning")])
def test_windows_that_show_nothing(src, window, severity):
    assert only(check(pairs(src), window=window), "intensity-window").severity == severity


@pytest.mark.parametrize(("offset", "scale", "modality"), [(-1100, 1, "ct"), (0, 1, "mr"), (-100, 0.01, "other")])
def test_the_modality_is_inferred_not_assumed(tmp_path, offset, scale, modality):
    path = save(tmp_path / "a.nii.gz", (scan(dtype=np.float32) + offset) * scale)
    assert check(path).to_dict()["modality"] == modality
