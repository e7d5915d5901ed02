"""Rules that compare a case with the rest of its dataset."""

import gc
import weakref

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import (
    AFFINE,
    SHAPE,
    ball,
    cleaned_label,
    entries,
    found,
    load,
    load_json,
    noise,
    only,
    organs,
    pairs,
    save,
    save_json,
    save_segmentation,
    scan,
    shifted,
)
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.layouts.discover import discover
from slicer_dataset_doctor.measure.dataset import measure_dataset
from slicer_dataset_doctor.model.expectations import Expectations
from slicer_dataset_doctor.model.progress import silent
from slicer_dataset_doctor.processes.workers import Workers
from slicer_dataset_doctor.rules.engine import diagnose
from slicer_dataset_doctor.tables.label_tables import table_from_words

BLOBS = (((9, 10, 6), 4), ((22, 11, 9), 3), ((15, 23, 8), 2))


def patient(n, blobs=BLOBS):
    """An image and its label, a little different for each n."""
    chance = np.random.default_rng(n)
    label = sum(
        value * ball(centre + chance.uniform(-1, 1, 3), radius * chance.uniform(0.95, 1.1))
        for value, (centre, radius) in enumerate(blobs, 1)
    )
    return (chance.normal(100, 15, SHAPE) + np.array([0, 200, 120, -70])[label]).astype(np.int16), label.astype(
        np.uint8
    )


def cohort(src, count=8, odd=lambda image, label: (image, label), affine=AFFINE, blobs=BLOBS):
    """case_3 is the odd one."""
    for n in range(count):
        image, label = odd(*patient(n, blobs)) if n == 3 else patient(n, blobs)
        save(src / f"images/case_{n}.nii.gz", image, affine if n == 3 else AFFINE)
        save(src / f"labels/case_{n}.nii.gz", label.astype(np.uint8), affine if n == 3 else AFFINE)
    return src


def suspect(src, rule):
    finding = only(check(src), rule)
    assert (finding.cases, finding.severity) == (("case_3",), "warning")
    return finding


def confirmed(src, out):
    plan = out.with_name("plan.json")
    assert clean(src, out, dry_run=True, save_plan=plan).left_out == ()
    document = load_json(plan)
    for case in document["cases"]:
        for fix in case["fixes"]:
            fix["apply"] = True
    return clean(src, out, plan=save_json(plan, document))


def exchanged(image, label):
    return image, np.array([0, 1, 3, 2])[label]


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(5, 12))
def test_ordinary_variation_raises_no_alarm(tmp_path_factory, first, count):
    src = tmp_path_factory.mktemp("cohort")
    for n in range(first, first + count):
        for role, array in zip(("images", "labels"), patient(n)):
            save(src / f"{role}/case_{n}.nii.gz", array)
    assert check(src).findings == ()


def test_too_few_cases_are_not_compared_and_the_report_says_so(src):
    report = check(cohort(src, 4, exchanged))
    assert report.findings == ()
    assert {"values-exchanged", "spacing-outlier", "intensity-outlier"} <= {
        skipped.rule for skipped in report.not_checked
    }


def test_two_exchanged_values_are_proposed_not_changed(src, out, tmp_path):
    finding = suspect(cohort(src, odd=exchanged), "values-exchanged")
    assert (finding.about, finding.fix.grade) == (("label_2", "label_3"), "manual")
    assert (cleaned_label(clean(src, tmp_path / "as it is").out, "case_3") == exchanged(*patient(3))[1]).all()
    assert confirmed(src, out).report.findings == ()
    assert (cleaned_label(out, "case_3") == patient(3)[1]).all()


@pytest.mark.parametrize("blobs", [BLOBS, BLOBS[:1]])
def test_mirrored_anatomy(src, out, blobs):
    cohort(src, odd=lambda image, label: (image[:, ::-1], label[:, ::-1]), blobs=blobs)
    assert "front to back" in suspect(src, "anatomy-mirrored").message
    assert confirmed(src, out).report.ok
    label = nib.as_closest_canonical(nib.load(out / "labels/final/case_3.nii.gz"))
    assert (label.get_fdata() == patient(3, blobs)[1]).all()


@pytest.mark.parametrize("change", [lambda label: np.roll(label, 4, 0), lambda label: label[:, ::-1]])
def test_a_label_that_does_not_fit_its_image(src, change):
    suspect(cohort(src, odd=lambda image, label: (image, change(label))), "label-misfit")


def test_a_structure_far_off_its_size(src):
    def unfinished(image, label):
        return image, np.where((label == 1) & (np.indices(SHAPE)[2] > 3), 0, label)

    assert suspect(cohort(src, odd=unfinished), "class-outlier").kind == "size"


def test_a_structure_far_off_its_place(src):
    moved = (*BLOBS[:2], ((27, 27, 3), 2))
    assert suspect(cohort(src, odd=lambda *_: patient(3, moved)), "class-outlier").about == ("label_3",)


def test_islands_are_removed_only_on_request(src, out, tmp_path):
    def specks(image, label):
        label[30, 30, 14] = label[1, 30, 1] = label[28, 2, 0] = 1
        return image, label

    finding = suspect(cohort(src, 10, specks), "label-islands")
    assert (finding.count, finding.voxel, finding.fix.grade) == (3, (30, 30, 14), "lossy")
    assert cleaned_label(clean(src, tmp_path / "kept").out, "case_3")[30, 30, 14] == 1
    assert clean(src, out, allow_lossy="label-islands").report.findings == ()
    assert (cleaned_label(out, "case_3") == patient(3)[1]).all()


def test_a_class_that_is_always_in_pieces_has_no_islands(src):
    for n in range(8):
        label = organs(1, 0)
        label[tuple(np.random.default_rng(n).integers(0, (32, 32, 16), (4, 3)).T)] = 1
        save(src / f"case_{n}_seg.nii.gz", label)
    assert check(src).findings == ()


@pytest.mark.parametrize("affine", [np.eye(4), AFFINE * [1e-3, 1e-3, 1e-3, 1], AFFINE * [10, 10, 10, 1]])
def test_a_spacing_that_cannot_be_right(src, out, affine):
    suspect(cohort(src, affine=affine), "spacing-outlier")
    assert confirmed(src, out).report.findings == ()
    assert np.diag(load(out / "case_3.nii.gz")[1]) == pytest.approx(np.diag(AFFINE), rel=1e-4)


def test_thick_slices_are_no_false_spacing(src):
    cohort(src, odd=lambda image, label: (image[..., ::3], label[..., ::3]), affine=AFFINE * [1, 1, 3, 1])
    assert check(src).findings == ()


def test_another_axis_order_is_only_noted(src):
    flipped = shifted(AFFINE, [31, 0, 0]) * [-1, 1, 1, 1]
    cohort(src, odd=lambda image, label: (image[::-1], label[::-1]), affine=flipped)
    finding = only(check(src), "orientation-mixed")
    assert (finding.severity, finding.cases) == ("info", ("case_3",))


def ct(n):
    image = np.where(np.indices(SHAPE)[0] < 6, -1100, -60) + scan(n)
    image[20:24, :6] += 1000
    return image.astype(np.int16)


@pytest.mark.parametrize("change", [lambda image: np.clip((image + 200) / 2, 0, 255), lambda image: image + 1024.0])
def test_ct_on_another_scale_is_one_finding(src, change):
    pairs(src, 8)
    for n in range(8):
        save(src / f"images/case_{n}.nii.gz", change(ct(n)) if n > 4 else ct(n))
    assert only(check(src), "intensity-outlier").cases == ("case_5", "case_6", "case_7")


def test_padding_and_metal_are_no_other_scale(src):
    pairs(src, 8)
    for n in range(8):
        image = ct(n)
        image[:2] = -3024 if n == 1 else image[:2]
        image[28:, 28:] = 3071 if n == 2 else image[28:, 28:]
        save(src / f"images/case_{n}.nii.gz", image)
    assert check(src).findings == ()


@pytest.mark.parametrize("names", [("lung_left", "lung_right"), ("Kidney L", "Kidney R"), ("LeftFemur", "RightFemur")])
@pytest.mark.parametrize("flip", [1, -1])
def test_left_and_right_go_by_the_patient_not_the_array(src, out, names, flip):
    affine = AFFINE * [flip, 1, 1, 1]
    low, high = ball((8, 14, 7)), ball((24, 14, 7))
    save(src / "a.nrrd", noise() + (low | high) * np.int16(200), affine)
    left, right = (low, high)[::flip]
    save_segmentation(src / "a.seg.nrrd", [(names[0], 1, left), (names[1], 2, right)], affine)
    assert check(src).findings == ()
    save_segmentation(src / "a.seg.nrrd", [(names[0], 1, right), (names[1], 2, left)], affine)
    assert only(check(src), "left-right-swapped").fix.grade == "manual"
    confirmed(src, out)
    assert (cleaned_label(out, "a") == left + 2 * right).all()


def test_a_rescaled_and_flipped_copy_is_a_warning_and_stays_with_its_twin(src, out):
    flipped = shifted(AFFINE, [31, 0, 0]) * [-1, 1, 1, 1]
    cohort(src, odd=lambda *_: (patient(6)[0][::-1] * 1.2, patient(6)[1][::-1]), affine=flipped)
    [finding] = found(check(src), "duplicate-case")
    assert (finding.cases, finding.severity) == (("case_3", "case_6"), "warning")
    assert clean(src, out).ok
    folds = [entry["fold"] for entry in load_json(out / "datalist.json")["training"]]
    assert (folds[3], len(set(folds))) == (folds[6], 5)
    save_json(src / "datalist.json", {"training": entries(8, [0] * 4 + [1] * 4)})
    assert [finding.severity for finding in found(check(src), "split-leak")] == ["warning"]


def test_ids_that_suggest_one_patient_on_both_sides(src):
    listed = {}
    for n, id in enumerate(["0997", "0998a", "0999", "0998b"]):
        listed[id] = {
            "image": save(src / f"{id}.nii", scan(n)).name,
            "label": save(src / f"{id}_seg.nii", organs()).name,
        }
    save_json(src / "datalist.json", {"training": list(listed.values())[:3], "validation": [listed["0998b"]]})
    finding = only(check(src), "split-leak")
    assert (finding.cases, finding.severity, finding.fix.grade) == (("0998a", "0998b"), "warning", "manual")


def test_what_only_looks_wrong_is_no_error(src):
    """Oblique scans of all sizes, float labels, empty labels, absent classes and unlabelled test images."""
    for n in range(10):
        shape = (32 + n, 32, 16 + n)
        affine = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.1 * n, 0.2, 0) * [0.5 + n / 10, 1, 1 + n % 4])
        save(src / f"imagesTr/c{n}.nii.gz", scan(n, shape), affine)
        save(
            src / f"labelsTr/c{n}.nii.gz",
            organs(n % 2, 2 * (n % 4 == 1), shape, np.float32),
            affine + np.diag([1e-8, 0, 0, 0]),
        )
    save(src / "imagesTs/t.nii.gz", scan(99))
    report = check(src)
    assert report.ok
    assert len(found(report, "label-empty")[0].cases) == 5
    assert found(report, "missing-label") == found(report, "class-absent") == []


@pytest.mark.parametrize("renumbered", [(3,), (1, 4, 6)])
def test_one_structure_under_two_values(src, renumbered):
    cohort(src)
    for n in renumbered:
        save(src / f"labels/case_{n}.nii.gz", np.array([0, 1, 2, 4], np.uint8)[patient(n)[1]])
    finding = only(check(src), "class-split")
    assert (finding.cases, finding.severity) == (tuple(f"case_{n}" for n in renumbered), "warning")
    assert "Value 4" in finding.message
    assert check(src, labels="a,b,benign,malignant").findings == ()


def test_two_structures_that_never_meet_are_two_classes(src):
    cohort(src)
    for n in range(8):
        save(src / f"labels/case_{n}.nii.gz", np.array([0, 1, 2 * (n % 2), 3 * (1 - n % 2)], np.uint8)[patient(n)[1]])
    assert check(src).findings == ()


def test_facts_that_are_judged_again_under_other_names_get_those_names(src):
    cohort(src)
    save(src / "labels/case_2.nii.gz", np.array([0, 2, 1, 3], np.uint8)[patient(2)[1]])
    facts = measure_dataset(discover(src), Folder(src), Workers(1), silent)
    for names in ("liver,spleen,aorta", "Leber,Milz,Aorta"):
        [finding] = diagnose(facts, Expectations(labels=table_from_words(names))).findings
        assert finding.rule == "values-exchanged" and names.partition(",")[0] in finding.message


def test_a_judged_dataset_is_not_kept_alive(src):
    cohort(src)
    facts = measure_dataset(discover(src), Folder(src), Workers(1), silent)
    diagnose(facts, Expectations())
    watched = weakref.ref(facts)
    del facts
    gc.collect()
    assert watched() is None
