import numpy as np
import pytest
from scipy import ndimage

from builders import ball, cleaned_label, load, load_json, only, organs, pairs, save, save_nifti, scan
from slicer_dataset_doctor import check, clean

IMAGE, LABEL = "images/case_0.nii.gz", "labels/case_0.nii.gz"


@pytest.fixture
def src(tmp_path):
    return pairs(tmp_path / "source")


@pytest.mark.parametrize("fill", [None, -1000])
def test_non_finite_image_voxels_take_the_finite_extremes_or_the_given_value(src, out, fill):
    image = scan(dtype=np.float32)
    image[1, 2, 3:6] = np.nan, -np.inf, np.inf
    save(src / IMAGE, image)
    assert clean(src, out, fill=fill).ok
    finite = np.isfinite(image)
    low, high = (fill or image[finite].min(), fill or image[finite].max())
    cleaned = load(out / "case_0.nii.gz")[0]
    assert cleaned[1, 2, 3:6].tolist() == [low, low, high]
    assert (cleaned[finite] == image[finite]).all()
    [filled] = load_json(out / "changes.json")["cases"][0]["filled"]
    assert (filled["voxels"], filled["nan_and_minus_inf"], filled["plus_inf"]) == (3, low, high)


@pytest.mark.parametrize("slices", [10, 16])
def test_a_mostly_non_finite_image_is_manual(src, out, slices):
    image = scan(dtype=np.float32)
    image[..., :slices] = np.nan
    save(src / IMAGE, image)
    assert only(check(src), "image-not-finite").fix.grade == "manual"
    assert clean(src, out).left_out == ("case_0",)


def test_a_value_that_overflows_float32_is_not_finite(src):
    image = scan(dtype=np.float64)
    image[1, 2, 3] = 1e300
    save(src / IMAGE, image)
    assert only(check(src), "image-not-finite").voxel == (1, 2, 3)


@pytest.mark.parametrize(("voxel", "grade"), [((0, 31, 0), "safe"), ((12, 14, 7), "lossy"), ((17, 14, 7), "lossy")])
def test_non_finite_label_voxels_are_lossy_where_they_touch_a_structure(src, out, voxel, grade):
    label = organs(dtype=np.float32)
    label[voxel] = np.nan
    save(src / LABEL, label)
    finding = only(check(src), "label-not-finite")
    assert (finding.voxel, finding.count, finding.fix.grade) == (voxel, 1, grade)
    assert clean(src, out, dry_run=True).ok == (grade == "safe")
    clean(src, out, allow_lossy="label-not-finite")
    assert (cleaned_label(out, "case_0") == np.nan_to_num(label)).all()


def test_whole_floats_are_fine_and_become_integers(src, out):
    save(src / LABEL, organs(dtype=np.float32))
    assert check(src).findings == ()
    clean(src, out)
    assert cleaned_label(out, "case_0").dtype == np.uint8


def test_values_near_integers_are_rounded_not_cut(src, out):
    save_nifti(src / LABEL, organs(84, 172), scl_slope=3 / 255)  # 0.9882 and 2.0235
    finding = only(check(src), "label-not-integer")
    assert (finding.fix.grade, finding.count) == ("safe", (organs() > 0).sum())
    clean(src, out)
    assert (cleaned_label(out, "case_0") == organs()).all()


def test_a_soft_mask_is_cut_at_one_half(src, out):
    soft = ndimage.gaussian_filter(ball().astype(np.float32), 1)
    save(src / LABEL, soft)
    assert only(check(src), "label-not-integer").fix.grade == "lossy"
    clean(src, out, allow_lossy="label-not-integer")
    assert (cleaned_label(out, "case_0") == (soft >= 0.5)).all()


@pytest.mark.parametrize("shift", [(0.5, 0, 0), (0.5, 0.5, 0.5)])
def test_interpolation_invents_no_class(tmp_path, out, shift):
    blocks = np.zeros((32, 32, 16), np.float32)
    blocks[6:14, 8:20, 4:12], blocks[14:22, 8:20, 4:12] = 1, 3
    src = pairs(tmp_path / "blocks", 1, ndimage.shift(blocks, shift, order=1))
    report = check(src)
    assert [(finding.rule, finding.fix.grade) for finding in report.errors] == [("label-not-integer", "lossy")]
    clean(src, out, allow_lossy="label-not-integer")
    assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "label_1", "2": "label_3"}
    label = cleaned_label(out, "case_0")
    assert (label[7:14, 9:20, 5:12] == 1).all()
    assert (label[15:22, 9:20, 5:12] == 2).all()


@pytest.mark.parametrize("values", [(1, 3), (5, 20), (255, 0)])
def test_cubic_interpolation_is_left_to_a_person_and_adds_no_class(tmp_path, out, values):
    src = pairs(tmp_path / "blocks", 3, organs(*values))
    save(src / "labels/case_1.nii.gz", ndimage.shift(organs(*values).astype(np.float32), (0.3, 0.2, 0), order=3))
    result = clean(src, out, allow_lossy="label-not-integer")
    own = [finding for finding in result.source.findings if finding.cases == ("case_1",)]
    assert [(finding.rule, finding.fix.grade) for finding in own] == [("label-not-integer", "manual")]
    assert list(result.left_out) == ["case_1"]
    assert len(load_json(out / "datalist.json")["labels"]) == len({0, *values})


def test_a_constant_image_is_left_out_unless_its_rule_is_ignored(src, out):
    save(src / IMAGE, np.full((32, 32, 16), 7, np.int16))
    assert only(check(src), "image-constant").cases == ("case_0",)
    assert clean(src, out, dry_run=True).left_out == ("case_0",)
    assert clean(src, out, ignore="image-constant").ok


@pytest.mark.parametrize(
    ("image", "label"),
    [
        (organs(), scan()),
        (scan(), scan()),
        (scan(), scan(5)),
        (organs(), scan(dtype=np.float32) / 400),
        (organs(), organs()),
    ],
)
def test_a_scan_in_the_labels_place_is_one_finding(src, image, label):
    save(src / IMAGE, image)
    save(src / LABEL, label)
    assert only(check(src), "image-label-swapped").cases == ("case_0",)


def test_a_label_that_was_scaled_down_is_never_wiped(src, out):
    save(pairs(src) / "labels/case_0.nii.gz", (organs() / 255).astype(np.float32))
    assert clean(src, out, allow_lossy="label-not-integer").ok
    assert np.array_equal(cleaned_label(out, "case_0"), organs())


def test_a_mask_in_the_place_of_one_scan(src):
    save(pairs(src) / "images/case_1.nii.gz", organs(1, 0))
    finding = only(check(src), "image-label-swapped")
    assert (finding.cases, finding.severity) == (("case_1",), "warning")
