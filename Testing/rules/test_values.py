"""A value means the same in all cases, and that is decided once."""

import numpy as np
import pytest

from builders import cleaned_label, found, load, load_json, only, save, save_json, scan
from meanings import LARGE, PLACES, SMALL, assert_holds, assumed, drawn, names, painted, suggested
from slicer_dataset_doctor import check, clean, explain_log

FOUR = "a=1,b=2,c=3,d=4"
SCALES = [
    (10.92, 14.25, 17.52, 21.26),
    (11, 14, 18, 21),
    (1 / 255, 0.5, 0.7, 0.0004),
    (100, 100, 100),
    (14.25, 14.25, 1, 255),
    (2.5, 1, 10.92),
]


def masks(src, scales):
    return drawn(src, *(painted(scale, dtype=np.float32) for scale in scales))


@pytest.mark.parametrize("mark", [255, 65535])
@pytest.mark.parametrize("options", [{"labels": "tumour=1"}, {"num_classes": 2}])
@pytest.mark.parametrize("marked", [4, 1])
def test_a_mark_beside_the_class_is_not_the_class_where_it_is_alone(src, out, mark, options, marked):
    both = [painted(1, mark * (n < marked), dtype=np.uint16) for n in range(4)]
    drawn(src, *both, painted(0, mark, dtype=np.uint16))
    assert {finding.fix.grade for finding in check(src, **options).errors} == {"lossy"}
    clean(src, out, allow_lossy="label-out-of-range", **options)
    assert not cleaned_label(out, "case_4").any()


def test_255_in_most_labels_is_said_to_be_a_class(src, out):
    drawn(src, painted(1, 255), painted(1, 255), painted(0, 255))
    [assumption] = assumed(check(src), "values")
    assert "ignore=255" in assumption["override"]
    assert clean(src, out, labels="tumour=1,ignore=255", to="nnunet").ok
    assert (load(out / "labelsTr/case_2.nii.gz")[0] == painted(0, 2)).all()


def test_a_speck_does_not_change_what_255_means(src, out):
    specked = painted(255)
    specked[1, 1, 1] = 12
    drawn(src, painted(1), painted(255), specked)
    assert assumed(check(src), "values")[0]["cases"] == ["case_1", "case_2"]
    clean(src, out, allow_lossy="label-out-of-range")
    assert_holds(out, "case_2", label_1=LARGE)


@pytest.mark.parametrize("scales", SCALES)
@pytest.mark.parametrize("options", [{"labels": "lesion=1"}, {"num_classes": 2}])
def test_each_files_one_value_is_the_one_class(src, out, scales, options):
    report = check(masks(src, scales), **options)
    assert {finding.fix.grade for finding in report.findings} == {"safe"}
    assert clean(src, out, **options).ok
    assert all((cleaned_label(out, f"case_{n}") == LARGE).all() for n in range(len(scales)))


def test_fractions_are_no_classes_and_one_finding_each(src, out):
    report = check(masks(src, SCALES[0]))
    assert [finding.rule for finding in report.findings] == ["label-not-integer"] * 4
    assert "14.25" in assumed(report, "values")[0]["message"]
    assert clean(src, out).ok and names(out) == ["label_1"]


@pytest.mark.parametrize("scales", [(1, 1, 2), (2, 2, 3, 3), (0.9882, 0.9882, 2.0235)])
def test_values_that_may_be_other_classes_are_not_joined(src, out, scales):
    report = check(masks(src, scales), labels="lesion=1")
    asked = [finding for finding in found(report, "label-out-of-range") if finding.fix.grade != "safe"]
    assert f"case_{len(scales) - 1}" in clean(src, out, labels="lesion=1", dry_run=True).left_out
    same = [pair for finding in asked for pair in suggested(finding.fix.summary, "--same")]
    assert clean(src, out, labels="lesion=1", same=same).ok
    assert_holds(out, f"case_{len(scales) - 1}", lesion=LARGE)


@pytest.mark.parametrize("others", [[painted(1, 2)] * 2, [painted(1.25, dtype=np.float32)] * 3])
def test_a_scaled_mask_that_could_be_one_of_several_classes_is_manual(src, out, others):
    drawn(src, painted(2.5, dtype=np.float32), painted(2.5, dtype=np.float32), *others)
    assert "case_0" in clean(src, out, allow_lossy="label-not-integer,label-out-of-range").left_out


def test_a_value_for_each_file_is_a_question(src, out):
    finding = only(check(masks(src, (11, 14, 18, 21))), "label-gaps")
    assert finding.severity == "error" and not clean(src, out).written
    assert clean(src, out, labels=suggested(finding.fix.summary, "--labels")[0]).ok
    assert check(masks(src, (1, 2, 3, 4, 5))).ok


@pytest.mark.parametrize(
    "values", [(2, 3, 4, 5), (11, 12, 13, 14), (10, 20, 30, 40), (1, 2, 3, 5), (64, 128, 192, 255)]
)
def test_shifted_values_are_one_finding_that_proposes_renumbering(src, out, values):
    drawn(src, painted(*values), painted(*values), painted(*values[:3]), painted(0, *values[1:]))
    finding = only(check(src, labels=FOUR), "label-out-of-range")
    assert (finding.kind, finding.fix.grade) == ("shifted", "manual")
    assert "case_0" in clean(src, out, labels=FOUR, allow_lossy="label-out-of-range", dry_run=True).left_out
    assert clean(src, out, labels=suggested(finding.fix.summary, "--labels")[0]).ok
    assert_holds(out, "case_0", **dict(zip("abcd", PLACES)))


def test_both_answers_to_a_shift(src, out, tmp_path):
    drawn(src, painted(2, 3, 4, 5), painted(2, 3, 4, 5))
    assert check(src, labels=FOUR + ",e=5").ok
    clean(src, out, labels=FOUR, save_plan=tmp_path / "plan.json")
    plan = load_json(tmp_path / "plan.json")
    for case in plan["cases"]:
        case["fixes"][0]["apply"] = True
    assert clean(src, out, plan=save_json(tmp_path / "plan.json", plan)).ok
    assert_holds(out, "case_1", **dict(zip("abcd", PLACES)))


def test_a_table_that_counts_from_0(src, out):
    drawn(src, painted(1, 2), painted(1, 2))
    finding = only(check(src, labels="liver=0,spleen=1"), "label-out-of-range")
    assert suggested(finding.fix.summary, "--labels") == ["liver=1,spleen=2"]
    drawn(src, painted(0, 1), painted(0, 1))
    assert '"liver" is the background' in assumed(check(src, labels="liver=0,spleen=1"), "values")[0]["message"]
    assert check(src, labels="Hintergrund=0,spleen=1", modality="mr").to_dict()["assumptions"] == []


def test_a_background_of_1_is_a_shift_too(src, out):
    drawn(src, painted(1, 2) + 1, painted(1, 2) + 1)
    [labels] = suggested(only(check(src, labels="a,b"), "label-out-of-range").fix.summary, "--labels")
    clean(src, out, labels=labels, allow_lossy="label-out-of-range")
    assert_holds(out, "case_0", a=LARGE, b=SMALL)


def test_one_shifted_file_among_others(src, out):
    drawn(src, painted(1, 2), painted(1, 2), painted(2, 3))
    assert only(check(src, labels="a,b"), "label-out-of-range").kind == "shifted"
    assert clean(src, out, labels="a,b", allow_lossy="label-out-of-range").left_out == ("case_2",)


@pytest.mark.parametrize(
    ("labels", "cases"),
    [
        ("a,b", [(1, 2, 3), (1, 2, 3), (0, 2, 3)]),  # a further structure
        ("a,b,c", [(0, 2, 3), (0, 2, 3), (0, 2, 3), (12, 2, 3)]),  # an absent class, and a stray value
    ],
)
def test_what_is_no_shift(src, labels, cases):
    report = check(drawn(src, *(painted(*values) for values in cases)), labels=labels)
    assert {finding.fix.grade for finding in report.errors} == {"lossy"}


@pytest.mark.parametrize(
    ("cases", "size", "needed"),
    [([(1, 2, 3, 4)] * 3, 2, 5), ([(1, 2, 4)] * 2, 3, 4), ([(1, 2), (1, 0, 3), (1, 0, 0, 4), (1, 2)], 2, 5)],
)
def test_well_formed_classes_need_more_outputs(src, out, cases, size, needed):
    drawn(src, *(painted(*values) for values in cases))
    explanation = explain_log(f"RuntimeError: index 3 is out of bounds for dimension 1 with size {size}", src)
    cures = {finding.fix.summary for finding in explanation.findings if finding.rule == "label-out-of-range"}
    assert len(cures) == 1 and f"{needed} outputs (--num-classes {needed})" in cures.pop()
    assert "--allow-lossy" not in str(explanation)
    assert clean(src, out, num_classes=needed).ok


def test_real_labels_that_were_shifted(real_data, src, out):
    for path in sorted((real_data / "hippocampus/images").glob("*.nii.gz"))[:6]:
        label, affine = load(real_data / "hippocampus/labels" / path.name)
        save(src / "images" / path.name, *load(path))
        save(src / "labels" / path.name, np.where(label, label + 1, 0).astype(np.uint8), affine)
    [finding] = check(src, labels="anterior,posterior").errors
    clean(src, out, labels=suggested(finding.fix.summary, "--labels")[0])
    assert (cleaned_label(out, path.name.partition(".")[0]) == label).all()


def test_a_scaled_mask_file_is_its_structure(src, out):
    save(src / "p1/ct.nii.gz", scan())
    for name, mask in {"liver": LARGE * 14.25, "spleen": SMALL * 0.3}.items():
        save(src / f"p1/segmentations/{name}.nii.gz", mask.astype(np.float32))
    assert clean(src, out).ok
    assert_holds(out, "p1", liver=LARGE, spleen=SMALL)
