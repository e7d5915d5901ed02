import nibabel as nib
import nrrd
import numpy as np
import pytest

from builders import (
    AFFINE,
    SHAPE,
    assert_same_place,
    cleaned_label,
    found,
    load,
    load_json,
    noise,
    nrrd_header,
    only,
    organs,
    pairs,
    save,
    save_json,
    save_nifti,
    save_segmentation,
    scan,
    shifted,
)
from slicer_dataset_doctor import check, clean

IMAGE, LABEL = "images/case_0.nii.gz", "labels/case_0.nii.gz"


@pytest.fixture
def src(tmp_path):
    return pairs(tmp_path / "source")


def confirmed(src, out):
    """Clean with every proposed manual fix switched on."""
    plan = out.with_name("plan.json")
    clean(src, out, dry_run=True, save_plan=plan)
    document = load_json(plan)
    for fix in document["cases"][0]["fixes"]:
        fix["apply"] = True
    return clean(src, out, plan=save_json(plan, document))


def assert_restored(result):
    assert result.ok, str(result)
    label, affine = load(result.out / "labels/final/case_0.nii.gz")
    assert (label == organs()).all()
    assert (affine == load(result.out / "case_0.nii.gz")[1]).all()
    assert affine == pytest.approx(AFFINE, abs=0.05)


@pytest.mark.parametrize("millimetres", [1e-8, 2e-4])
def test_header_rounding_is_no_finding_and_leaves_no_trace(src, out, millimetres):
    save(src / LABEL, organs(), shifted(AFFINE, [millimetres] * 3))
    assert check(src).findings == ()
    assert_restored(clean(src, out))


@pytest.mark.parametrize(
    ("kind", "severity", "label", "affine"),
    [
        ("rounding", "warning", organs(), shifted(AFFINE, [0.05, 0, 0])),
        ("crop", "error", organs()[6:28, 8:25, 2:13], shifted(AFFINE, [6, 8, 2])),
        ("crop", "error", np.pad(organs(), 3), shifted(AFFINE, [-3, -3, -3])),
        ("axis-order", "error", organs()[:, ::-1], shifted(AFFINE, [0, 31, 0]) * [1, -1, 1, 1]),
        ("axis-order", "error", organs().transpose(2, 0, 1), AFFINE[:, [2, 0, 1, 3]]),
        ("axis-order", "error", organs()[28:5:-1], shifted(AFFINE, [28, 0, 0]) * [-1, 1, 1, 1]),
    ],
)
def test_safe_kinds_of_mismatch(src, out, kind, severity, label, affine):
    save(src / LABEL, label, affine)
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.severity, finding.fix.grade) == (kind, severity, "safe")
    assert_restored(clean(src, out))


@pytest.mark.parametrize(
    ("file", "array", "affine"),
    [
        (LABEL, organs(), np.eye(4)),
        (LABEL, organs(), np.diag([0.9, 1.1, 2.5, 1])),
        (LABEL, organs(), AFFINE * [-1, -1, 1, 1]),
        (LABEL, organs(), AFFINE * [1, 1, 0.4, 1]),
        (IMAGE, scan(), np.eye(4)),
    ],
)
def test_a_lost_header_is_given_back_by_the_voxels_or_a_person(src, out, file, array, affine):
    save(src / file, array, affine)
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.fix.grade) == ("lost-header", "safe")
    assert_restored(clean(src, out.with_name("by the voxels")))
    save(src / IMAGE, noise(), affine if file == IMAGE else AFFINE)
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.fix.grade) == ("lost-header", "manual")
    assert clean(src, out, allow_lossy="grid-mismatch", dry_run=True).left_out == ("case_0",)
    assert_restored(confirmed(src, out))


def test_a_blank_header_that_happens_to_lie_on_the_lattice_is_no_crop(tmp_path):
    save(tmp_path / "one/a.nii.gz", scan(), shifted(np.eye(4), [1, 1, 1]))
    save(tmp_path / "one/a_seg.nii.gz", organs(), np.eye(4))
    assert only(check(tmp_path / "one"), "grid-mismatch").kind == "lost-header"


def test_another_resolution_is_resampled_only_when_allowed(src, out):
    fine = organs().repeat(3, 0).repeat(3, 1)
    save(src / LABEL, fine, shifted(AFFINE, [-1 / 3, -1 / 3, 0]) / [3, 3, 1, 1])
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.fix.grade) == ("resolution", "lossy")
    assert clean(src, out, dry_run=True).left_out == ("case_0",)
    assert_restored(clean(src, out, allow_lossy="grid-mismatch"))


def test_foreground_outside_the_image_is_counted_and_cut_only_when_allowed(src, out):
    label = np.pad(organs(), 3)
    label[0:5, 10, 10] = 1
    save(src / LABEL, label, shifted(AFFINE, [-3, -3, -3]))
    finding = only(check(src), "grid-mismatch")
    assert (finding.fix.grade, finding.fix.voxels, finding.count, finding.voxel) == ("lossy", 3, 3, (0, 10, 10))
    assert clean(src, out, dry_run=True).left_out == ("case_0",)
    clean(src, out, allow_lossy="grid-mismatch")
    assert (cleaned_label(out, "case_0") == label[3:-3, 3:-3, 3:-3]).all()


def test_the_same_shape_at_another_origin_is_moved_only_if_the_voxels_show_it(src, out):
    save(src / LABEL, organs(), shifted(AFFINE, [2, 0, 0]))
    assert_restored(clean(src, out))
    save(src / IMAGE, noise())
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.fix.grade) == ("shift", "lossy")


@pytest.mark.parametrize(("image", "grade"), [(noise(), "manual"), (scan(), "safe")])
def test_a_label_from_elsewhere_is_manual_unless_the_voxels_show_its_place(src, image, grade):
    save(src / IMAGE, image)
    save(src / LABEL, organs()[:30], shifted(AFFINE, [500, 0, 0]))
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.fix.grade) == ("elsewhere", grade)


def test_an_undrawn_slicer_segmentation_becomes_an_empty_label(src, out):
    (src / LABEL).unlink()
    save_segmentation(src / "labels/case_0.seg.nrrd", [("Segment_1", 1, np.zeros((1, 1, 1)))], np.eye(4))
    assert clean(src, out).ok
    assert (cleaned_label(out, "case_0") == np.zeros(SHAPE)).all()


def save_sform(path, array, sform):
    save_nifti(path, array, qform_code=0, **dict(zip(("srow_x", "srow_y", "srow_z"), sform)))


def test_a_slight_skew_is_straightened_so_that_itk_opens_it(src, out):
    skewed = AFFINE + np.diag([1e-3, 0, 0], 1)
    save_sform(src / IMAGE, scan(), skewed)
    save_sform(src / LABEL, organs(), skewed)
    assert only(check(src), "bad-affine").fix.grade == "safe"
    assert_restored(clean(src, out))
    assert (load(out / "case_0.nii.gz", "itk")[0] == scan()).all()


def test_a_real_shear_is_resampled_only_when_allowed(src, out):
    sheared = AFFINE + np.diag([0, 0.7, 0], 1)
    save(src / IMAGE, scan(), sheared)
    save(src / LABEL, organs(), sheared)
    assert only(check(src), "bad-affine").fix.grade == "lossy"
    assert clean(src, out, allow_lossy="bad-affine").ok
    label, affine = load(out / "labels/final/case_0.nii.gz", "itk")
    assert nib.affines.apply_affine(affine, np.argwhere(label == 1).mean(0)) == pytest.approx(
        (sheared @ (12, 14, 7, 1))[:3], abs=0.5
    )
    assert load(out / "case_0.nii.gz")[0][label == 1].mean() > 260


@pytest.mark.parametrize("entry", [np.nan, np.inf, 0])
@pytest.mark.parametrize(("file", "array"), [(IMAGE, scan()), (LABEL, organs())])
def test_one_broken_axis_is_taken_from_the_partner(src, out, entry, file, array):
    broken = AFFINE.copy()
    broken[2, 2] = entry
    save_sform(src / file, array, broken)
    finding = only(check(src), "bad-affine")
    assert (finding.file, finding.fix.grade) == (file, "safe")
    assert_restored(clean(src, out))


def test_a_bare_nrrd_takes_its_partners_geometry_only_when_confirmed(src, out):
    (src / LABEL).unlink()
    nrrd.write(str(src / "labels/case_0.nrrd"), organs())
    assert only(check(src), "bad-affine").fix.grade == "manual"
    assert_restored(confirmed(src, out))


def test_metres_become_millimetres(src, out):
    save_nifti(src / IMAGE, scan(), AFFINE * [[1e-3], [1e-3], [1e-3], [1]], xyzt_units=1)
    assert only(check(src), "bad-affine").kind == "not-millimetres"
    assert_restored(clean(src, out))


def test_an_abbreviated_space_is_spelt_out(src, out):
    (src / LABEL).unlink()
    nrrd.write(str(src / "labels/case_0.nrrd"), organs(), {**nrrd_header(), "space": "LPS"})
    assert only(check(src), "bad-affine").kind == "rare-space"
    clean(src, out, file_format="nrrd")
    assert nrrd.read_header(str(out / "labels/final/case_0.nrrd"))["space"] == "left-posterior-superior"


@pytest.mark.parametrize("wrong", [{"qoffset_x": -4.3}, {"srow_x": [0.9, 0, 0, -4.3]}])
def test_the_label_decides_between_qform_and_sform(src, out, wrong):
    save_nifti(src / IMAGE, scan(), **wrong)
    finding = only(check(src), "qform-sform-conflict")
    assert (finding.fix.grade, "10 mm" in finding.message) == ("safe", True)
    assert_restored(clean(src, out))
    assert nib.load(out / "case_0.nii.gz").get_qform() == pytest.approx(AFFINE, abs=1e-5)


def test_a_conflict_that_the_label_shares_is_manual(src, out):
    save_nifti(src / IMAGE, scan(), qoffset_x=-4.3)
    save_nifti(src / LABEL, organs(), qoffset_x=-4.3)
    assert [(finding.rule, finding.fix.grade) for finding in check(src).findings] == [
        ("qform-sform-conflict", "manual")
    ] * 2
    assert_restored(confirmed(src, out))


@pytest.mark.parametrize("tilt", [1e-4, 5e-4, 1e-3, 0.3])
def test_the_rounding_of_a_quaternion_is_no_conflict(tmp_path, tilt):
    affine = nib.affines.from_matvec(nib.eulerangles.euler2mat(np.pi + tilt, tilt, 0) * 0.5)
    assert check(save(tmp_path / "a.nii.gz", scan(shape=(512, 512, 2)), affine)).findings == ()


def test_an_axis_of_length_one_is_dropped(src, out):
    save(src / LABEL, organs()[..., None])
    assert only(check(src), "extra-dimension").fix.grade == "safe"
    assert_restored(clean(src, out))


def test_a_label_with_several_label_maps_is_manual(src):
    save(src / LABEL, np.stack([organs(1, 2), organs(2, 1)], -1))
    assert only(check(src), "extra-dimension").fix.grade == "manual"


def test_one_image_with_two_volumes(src, out):
    save(src / IMAGE, np.stack([scan(), scan(9)], -1))
    assert only(check(src), "channels-differ").cases == ("case_0",)
    assert clean(src, out).left_out == ("case_0",)


def test_a_channel_in_another_axis_order_is_brought_to_the_first(tmp_path, out):
    src = tmp_path / "channels"
    flipped = shifted(AFFINE, [0, 31, 0]) * [1, -1, 1, 1]
    save(src / "p1/p1_t1.nii.gz", scan())
    save(src / "p1/p1_t2.nii.gz", scan(1)[:, ::-1], flipped)
    save(src / "p1/p1_seg.nii.gz", organs())
    assert [finding.file for finding in found(check(src), "grid-mismatch")] == ["p1/p1_t2.nii.gz"]
    assert clean(src, out, to="nnunet").ok
    second, affine = load(out / "imagesTr/p1_0001.nii.gz")
    assert_same_place(scan(1) > 150, AFFINE, second > 150, affine)


@pytest.mark.parametrize(
    "label", [organs()[::2, ::2], organs()[::2, ::2, ::2], organs().repeat(3, 0).repeat(3, 1), organs().T]
)
def test_a_resized_or_transposed_array_under_the_images_header_is_no_crop(src, out, label):
    save(src / LABEL, label)
    finding = only(check(src), "grid-mismatch")
    assert (finding.kind, finding.fix.grade) == ("copied-header", "safe" if label.size == organs().size else "lossy")
    assert clean(src, out.with_name("by the voxels"), allow_lossy="grid-mismatch").ok
    assert (cleaned_label(out.with_name("by the voxels"), "case_0") != organs()).sum() < 0.5 * (organs() > 0).sum()
    save(src / IMAGE, noise())
    assert only(check(src), "grid-mismatch").fix.grade == "manual"
    assert clean(src, out, allow_lossy="grid-mismatch").left_out == ("case_0",)


def test_a_crop_that_starts_at_the_first_voxel_is_still_padded(src, out):
    save(src / LABEL, organs()[:28, :28, :14])
    assert clean(src, out).ok
    assert (cleaned_label(out, "case_0") == organs()).all()


def test_a_crop_with_a_blank_header_is_not_padded_at_a_chance_place(src, out):
    save(src / IMAGE, scan(), shifted(np.eye(4), [-10, -10, -4]))
    save(src / LABEL, organs()[6:26, 8:26, 2:13], np.eye(4))
    assert only(check(src), "grid-mismatch").kind == "lost-header"
    assert clean(src, out).left_out == ("case_0",)


def test_a_label_saved_with_its_channels_first_is_one_finding(src):
    save(src / LABEL, np.stack([organs(1, 0), organs(0, 1)]))
    report = check(src)
    assert (only(report, "extra-dimension").kind, len(report.to_dict()["classes"])) == ("channels-first", 2)
