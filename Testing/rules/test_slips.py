"""Slips of the hand, each beside the sound anatomy that looks like it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from builders import AFFINE, ball, cleaned_label, found, load, only, save, save_segmentation
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.measure.case import CaseTask, measure_case
from slicer_dataset_doctor.model.dataset import Case
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.runs import Runs
from slicer_dataset_doctor.model.sections import Sections, areas_along
from slicer_dataset_doctor.reports.marked_voxels import marked_voxels

SHAPE = (40, 40, 40)
INDEX = I, J, K = np.indices(SHAPE)  # noqa: E741
RULES = ("slices-skipped", "outline-unfilled", "label-box", "class-missing")
PLANES = ("sagittal slices (axis i)", "coronal slices (axis j)", "axial slices (axis k)")
axes = pytest.mark.parametrize("axis", [0, 1, 2])


def round_(radius=11, centre=(19, 20, 18)):
    return ball(centre, radius, SHAPE)


def rod(radius):
    return np.hypot(I - 19, J - 20) <= radius


ORGAN, OTHER = round_(), round_(4, (34, 34, 33))


def inside(mask, axis, line=1):
    return ndimage.binary_erosion(mask, np.expand_dims(ndimage.generate_binary_structure(2, 1), axis), line)


def cases(src, *labels, anatomy=ORGAN, affine=AFFINE):
    for n, label in enumerate(labels):
        image = np.random.default_rng(n).normal(100, 15, SHAPE) + 200 * anatomy
        save(src / f"images/c{n}.nii.gz", image.astype(np.int16), affine)
        save(src / f"labels/c{n}.nii.gz", label.astype(np.uint8), affine)
    return src


def slips(src, **options):
    return [finding for finding in check(src, **options).findings if finding.rule in RULES]


def painted(src, finding):
    case = measure_case(CaseTask(Folder(src), Case("", labels=(finding.file,))))
    return marked_voxels(Folder(src), case, case.labels[0], finding.mark).T


@axes
@pytest.mark.parametrize("step", [2, 4])
def test_every_nth_slice_in_all_cases_is_one_finding(src, axis, step):
    label = (ORGAN + 2 * OTHER) * (INDEX[axis] % step == 0)
    finding = only(check(cases(src, *[label] * 6)), "slices-skipped")
    assert (finding.severity, len(finding.cases), finding.fix.grade) == ("warning", 6, "manual")
    assert f"one in {step} of the {PLANES[axis]}" in finding.message
    assert ORGAN[finding.voxel] and not label[finding.voxel]


def test_many_structures_on_every_other_sagittal_slice_are_no_scan(src, real_data):
    label, affine = load(real_data / "totalsegmentator/example_seg.nii.gz")
    label[::2] = 0
    save(src / "a.nii.gz", load(real_data / "totalsegmentator/example_ct_sm.nii.gz")[0], affine)
    report = check(save(src / "a_seg.nii.gz", label, affine).parent)
    assert report.ok and "sagittal" in found(report, "slices-skipped")[0].message


def test_the_plane_is_named_in_the_patient_whatever_the_axis_order(src):
    [finding] = slips(cases(src, ORGAN, ORGAN & (I % 3 == 0), affine=AFFINE[:, [2, 0, 1, 3]]))
    assert (finding.cases, "axial slices (axis i)" in finding.message) == (("c1",), True)


@axes
@pytest.mark.parametrize("numbers", [[18], [12], [19, 20, 21], [14, 23]])
def test_skipped_slices_are_shown_where_they_are(src, axis, numbers):
    label = ORGAN & ~np.isin(INDEX[axis], numbers)
    [finding] = slips(cases(src, ORGAN, label))
    assert (finding.rule, finding.cases, finding.voxel[axis] in numbers) == ("slices-skipped", ("c1",), True)
    assert PLANES[axis] in finding.message
    mark = painted(src, finding)
    assert mark.sum() == finding.count and mark[finding.voxel] and not (mark & (label | ~ORGAN)).any()


def test_a_slice_skipped_in_one_of_two_kidneys(src):
    left, right = round_(7, (10, 20, 20)), round_(7, (30, 20, 20))
    [finding] = slips(cases(src, left | right & (K != 21)))
    assert right[finding.voxel] and finding.voxel[2] == 21


def test_a_cut_off_cap_is_no_island_to_erase(src):
    only(check(cases(src, *[ORGAN] * 7, ORGAN & ~np.isin(K, (22, 23, 24, 25)))), "slices-skipped")


@axes
@pytest.mark.parametrize("line", [1, 2])
@pytest.mark.parametrize("numbers", [[18], [15, 16, 23]])
def test_an_outline_on_a_few_slices_is_filled_on_request(src, out, tmp_path, axis, line, numbers):
    hole = inside(ORGAN, axis, line) & np.isin(INDEX[axis], numbers)
    finding = only(check(cases(src, ORGAN & ~hole)), "outline-unfilled")
    assert (finding.count, finding.fix.voxels, finding.fix.grade) == (hole.sum(), hole.sum(), "lossy")
    assert hole[finding.voxel] and np.array_equal(painted(src, finding), hole)
    assert np.array_equal(cleaned_label(clean(src, tmp_path / "kept").out, "c0"), ORGAN & ~hole)
    assert found(clean(src, out, allow_lossy="outline-unfilled").report, "outline-unfilled") == []
    assert np.array_equal(cleaned_label(out, "c0"), ORGAN)


@axes
def test_outlines_within_outlines_on_all_slices(src, out, tmp_path, axis):
    tumour = round_(5)
    truth = ORGAN + tumour.astype(np.uint8)
    label = np.where(tumour, 2 * ~inside(tumour, axis), ORGAN & ~inside(ORGAN, axis))
    finding = only(check(cases(src, label)), "outline-unfilled")
    assert finding.fix.voxels == (label != truth).sum()
    clean(src, out, dry_run=True, allow_lossy="outline-unfilled", save_plan=tmp_path / "plan.json")
    assert clean(src, out, plan=tmp_path / "plan.json").ok
    assert np.array_equal(cleaned_label(out, "c0"), truth)


@pytest.mark.parametrize("wall", [ORGAN & ~inside(ORGAN, 2, 2), ORGAN & ~ndimage.binary_erosion(ORGAN)])
def test_a_wall_is_a_slip_only_where_the_others_are_solid(src, wall):
    assert slips(cases(src, wall, wall, wall)) == []
    [finding] = slips(cases(src, ORGAN, wall, ORGAN))
    assert (finding.rule, finding.cases) == ("outline-unfilled", ("c1",))


BOX = (abs(I - 19) <= 11) & (abs(J - 20) <= 11) & (abs(K - 18) <= 11)


@pytest.mark.parametrize(
    "label",
    [
        BOX,
        np.where(round_(5, (28, 20, 18)), 2, BOX),
        ORGAN | BOX & (K == 20),
        ORGAN | (I > 31) & (J > 31) & (K < 8),
        ORGAN.any(axis=0, keepdims=True) & ORGAN.any(axis=1, keepdims=True),
    ],
    ids=["box", "around another class", "one slice", "beside the organ", "a rectangle on each slice"],
)
def test_a_filled_box(src, label):
    [finding] = slips(cases(src, ORGAN, ORGAN, label))
    assert (finding.rule, finding.cases, label[finding.voxel]) == ("label-box", ("c2",), 1)


def test_the_blocks_of_a_phantom_stay_quiet(src):
    assert slips(cases(src, BOX, BOX, anatomy=BOX)) == []


def test_a_box_without_other_cases_is_judged_by_the_image(src, real_data):
    image, affine = load(real_data / "totalsegmentator/example_ct_sm.nii.gz")
    label = (load(real_data / "totalsegmentator/example_seg.nii.gz")[0] == 2).astype(np.uint8)
    label[ndimage.find_objects(label)[0]] = 1
    save(src / "a.nii.gz", image, affine)
    save(src / "a_seg.nii.gz", label, affine)
    only(check(src), "label-box")


SOUND = {
    "vertebrae": rod(8) & (K % 10 < 8),
    "vertebrae and discs": rod(8) * (1 + (K % 8 == 7)),
    "two halves with another class between": ORGAN * (1 + (K == 18)),
    "ribs": (abs(np.hypot(I - 19, J - 20) - 15) < 1.5) & (J > 12) & ((K + J // 4) % 7 < 3),
    "bladder wall": round_(12) & ~round_(10),
    "a closed wall of one voxel": round_(12) & ~ndimage.binary_erosion(round_(12)),
    "a wall with flat lids": rod(9) & (abs(K - 20) < 10) & ~(rod(7) & (abs(K - 20) < 8)),
    "skull, cut off": round_(18, (19, 20, 5)) & ~round_(16, (19, 20, 5)),
    "myocardium": round_(13) & ~round_(9) & (K < 24),
    "a thin ring around another class": round_(12) * (1 + round_(11)),
    "colon wall": rod(7) & ~rod(5),
    "a tumour inside": ORGAN * (1 + round_(5)),
    "an unlabelled cyst": ORGAN & ~round_(4),
    "lesions above one another": round_(5, (20, 20, 10)) | round_(5, (20, 20, 22)) | round_(3, (20, 20, 32)),
    "two lesions between slices": round_(5, (20, 20, 10.5)) | round_(5, (20, 20, 21.5)),
    "lesions on single slices": sum(round_(4, (8 * n, 8 * n, 4 * n)) & (4 * n == K) for n in range(1, 5)),
    "cut off by the scan": round_(14, (2, 3, 38)),
    "upsampled": ndimage.zoom(ball((4, 4, 4), 3.2, (10, 10, 10)), 4, order=0),
}


@pytest.mark.parametrize("thickness", [1, 2])
@pytest.mark.parametrize("name", SOUND)
def test_sound_anatomy_stays_quiet(src, name, thickness):
    label = SOUND[name]
    assert slips(cases(src, label, anatomy=label > 0, affine=AFFINE * [1, 1, thickness, 1])) == []


def test_discs_in_thick_slices_stay_quiet(src):
    assert slips(cases(src, rod(9) & (K % 6 == 2), affine=AFFINE * [2, 2, 2, 1])) == []


@pytest.mark.parametrize("form", ["files", "layers"])
def test_another_mask_may_fill_the_hole_but_a_body_around_it_hides_nothing(src, form):
    def findings(other):
        save(src / "p/ct.nii.gz", np.random.default_rng(0).normal(100, 15, SHAPE).astype(np.int16))
        if form == "layers":
            save_segmentation(src / "p/ct.seg.nrrd", [("organ", 1, ORGAN & (K != 18)), ("other", 1, other, 1)])
            return slips(src)
        save(src / "p/masks/organ.nii.gz", (ORGAN & (K != 18)).astype(np.uint8))
        save(src / "p/masks/other.nii.gz", other.astype(np.uint8))
        return slips(src)

    assert findings(ORGAN & (K == 18)) == []
    assert [finding.rule for finding in findings(round_(16))] == ["slices-skipped"]


@pytest.mark.parametrize(("count", "lacking", "warned"), [(12, 1, 1), (40, 2, 2), (40, 3, 0), (11, 1, 0)])
def test_a_class_that_very_few_cases_lack(src, count, lacking, warned):
    for n in range(count):
        save(src / f"labels/c{n}.nii.gz", np.roll(ORGAN + 2 * OTHER * (n >= lacking), -(n % 4), 0).astype(np.uint8))
    findings = found(check(src), "class-missing")
    assert [finding.cases for finding in findings] == [(f"c{n}",) for n in range(warned)]
    assert all(OTHER[finding.voxel] and finding.about == ("label_2",) for finding in findings)


def test_a_class_beyond_a_shorter_scan_is_not_missing(src):
    for n in range(14):
        save(src / f"c{n}_seg.nii.gz", (ORGAN + 2 * OTHER)[:, :, : 40 if n else 28].astype(np.uint8))
    assert slips(src) == []


def test_real_labels_have_no_slips(real_data):
    assert slips(real_data / "hippocampus") == []
    for path in ("totalsegmentator", "ibsi/nifti", "slicerio", "slicerrt", "slicer-core", "two-raters"):
        assert slips(real_data / path) == [], path


@pytest.mark.parametrize("step", [1, 2, 3])
def test_real_ribs_and_vertebrae_as_one_class_each_in_thick_slices(src, real_data, step):
    label, affine = load(real_data / "totalsegmentator/example_seg.nii.gz")
    merged = np.select([(label >= 26) & (label <= 50), (label >= 92) & (label <= 115)], [1, 2]).astype(np.uint8)
    assert merged.max() == 2
    assert slips(save(src / "a_seg.nii.gz", merged[..., ::step], affine * [1, 1, step, 1]).parent) == []


@given(arrays(bool, st.tuples(*[st.integers(3, 8)] * 3), fill=st.nothing()).filter(np.any), st.integers(0, 2))
def test_sections_agree_with_arrays(mask, axis):
    runs = Runs.of(np.ascontiguousarray(mask.T, np.uint8))
    sections = Sections(("a", 0, 1), {"a": (Grid.of(mask.shape, np.eye(4)), [runs])})
    slices = np.moveaxis(mask, axis, 0)
    assert areas_along(runs, axis).tolist() == slices.sum(axis=(1, 2)).tolist()
    holes = np.array([ndimage.binary_fill_holes(own) & ~own for own in slices])
    large = np.flatnonzero(holes.sum(axis=(1, 2)) >= 4).tolist()
    found = np.moveaxis(sections.holes(axis, large).dense(bool).T, axis, 0)
    assert np.array_equal(found[large], holes[large]) and found.sum() == holes[large].sum()
    between = np.moveaxis(sections.skipped(axis, [1]).dense(bool).T, axis, 0)
    assert np.array_equal(between[1], slices[0] & slices[2] & ~slices[1])
    whole = Runs.merged([runs, sections.skipped(axis, [1])])
    assert len(whole) == len(Runs.of(whole.dense()))
