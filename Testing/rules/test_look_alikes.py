"""Sound scans that resemble a fault of mirroring, scale, spacing or window, each beside that fault."""

import numpy as np
import pytest

from builders import AFFINE, SHAPE, ball, found, load, only, pairs, save, scan
from slicer_dataset_doctor import check


def person(n, hand=3):
    """A trunk that is wider at the top, with an organ in its middle and a hand beside it."""
    chance = np.random.default_rng(n)
    i, j, k = np.indices(SHAPE)
    label = ball((13, 16, 7.5), 3) + 2 * ball((28, 16, hand + chance.uniform(-0.3, 0.3)), 2.2)
    image = 300.0 * (np.hypot(i - 13, j - 16) < 8 + k / 12) + 200 * (label > 0) + chance.normal(0, 10, SHAPE)
    return image.astype(np.int16), label.astype(np.uint8)


def save_case(src, n, image, label, affine=AFFINE):
    save(src / f"images/case_{n}.nii.gz", image, affine)
    if label is not None:
        save(src / f"labels/case_{n}.nii.gz", label, affine)


@pytest.mark.parametrize("count", [5, 6, 12])
def test_a_raised_hand_is_no_mirrored_patient(src, count):
    for n in range(count):
        save_case(src, n, *person(n, hand=12 if n == 3 else 3))
    assert found(check(src), "anatomy-mirrored") == []


def abdomen(real_data):
    image, affine = load(real_data / "totalsegmentator/example_ct_sm.nii.gz")
    return image.astype(np.float32), load(real_data / "totalsegmentator/example_seg.nii.gz")[0].astype(np.uint8), affine


def cropped(image, organ, margin):
    where = np.argwhere(organ)
    middle = np.median(where, axis=0).astype(int)
    return image[tuple(slice(max(0, at - margin), at + margin) for at in middle)]


@pytest.mark.parametrize("crops", [(3,), (0, 1, 2, 3, 4, 5)])
@pytest.mark.parametrize(("value", "margin"), [(5, 5), (2, 10)], ids=["within the liver", "kidney and fat"])
def test_a_ct_cropped_to_soft_tissue_is_in_hounsfield_units(src, real_data, value, margin, crops):
    image, label, affine = abdomen(real_data)
    for n in range(8):
        noisy = image + np.random.default_rng(n).normal(0, 5, image.shape).astype(np.float32)
        save_case(src, n, cropped(noisy, label == value, margin) if n in crops else noisy, None, affine)
    assert load(src / "images/case_3.nii.gz")[0].min() > -800
    assert found(check(src), "intensity-outlier") == found(check(src, modality="ct"), "intensity-outlier") == []


@pytest.mark.parametrize(
    "change",
    [
        lambda crop: crop + 1024,
        lambda crop: np.clip((crop + 175) * 0.6, 0, 255),
        lambda crop: (crop - crop.mean()) / crop.std(),
    ],
)
def test_such_a_crop_on_another_scale_is_still_found(src, real_data, change):
    image, _, affine = abdomen(real_data)
    for n in range(8):
        save_case(src, n, change(image[30:90, 40:90]) if n == 3 else image + n, None, affine)
    assert [finding.cases for finding in found(check(src), "intensity-outlier")] == [("case_3",)]


THICK = AFFINE * [1, 0.9 / 1.1, 2, 1]
THIN = THICK * [1, 1, 0.25, 1]


def thick_among_thin(src, label, thin_label):
    for n in range(8):
        own = (label, THICK) if n == 3 else (thin_label, THIN)
        save_case(src, n, scan(n), *own)
    return found(check(src), "spacing-outlier")


def tube():
    return np.broadcast_to(ball((24, 8, 0), 3, (32, 32, 1)), SHAPE).astype(np.uint8)


@pytest.mark.parametrize("label", [None, tube()])
def test_5_mm_slices_over_a_longer_stretch_are_only_noted(src, label):
    [finding] = thick_among_thin(src, label, label)
    assert (finding.cases, finding.severity, "true spacing" in finding.fix.summary) == (("case_3",), "info", False)


def test_5_mm_slices_are_judged_by_the_structures_that_the_scan_holds_whole(src):
    flat = ball() & (np.abs(np.indices(SHAPE)[2] - 7.5) < 1)
    assert thick_among_thin(src, tube() + np.uint8(2) * flat, tube() + np.uint8(2) * ball()) == []
    [finding] = thick_among_thin(src, *[tube() + np.uint8(2) * ball()] * 2)
    assert (finding.cases, finding.severity) == (("case_3",), "warning")


@pytest.mark.parametrize("background", [0, 20])
def test_a_ct_window_on_mr(src, background):
    pairs(src)
    for n in range(3):
        save(src / f"images/case_{n}.nii.gz", np.pad(scan(n)[:, background:] * 4, ((0, 0), (background, 0), (0, 0))))
    finding = only(check(src, window="-175,330"), "intensity-window")
    assert (finding.severity, finding.kind, len(finding.cases)) == ("warning", "clips-most", 3)
    assert check(src, window="0,900").findings == check(src, window="200,1400").findings == ()


@pytest.mark.parametrize(
    ("window", "values", "warned"),
    [
        ("-175,250", range(1, 118), False),
        ("20,120", [5], False),
        ("100,1500", range(27, 34), False),
        ("-1000,-400", range(10, 15), False),
        ("200,1500", [5], True),
    ],
)
def test_a_narrow_ct_window_is_judged_by_the_structures(src, real_data, window, values, warned):
    image, label, affine = abdomen(real_data)
    save_case(src, 0, image, np.isin(label, values).astype(np.uint8), affine)
    assert bool(found(check(src, window=window), "intensity-window")) == warned


def test_the_hippocampus_under_a_ct_window(real_data):
    findings = found(check(real_data / "hippocampus", window="-175,250"), "intensity-window")
    # The 56 scans of 8 bits fit into it.
    assert len({id for finding in findings for id in finding.cases}) == 261 - 56
