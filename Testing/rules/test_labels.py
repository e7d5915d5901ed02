import numpy as np
import pytest
from scipy import ndimage

from builders import (
    ball,
    cleaned_label,
    entries,
    found,
    load_json,
    only,
    organs,
    pairs,
    save,
    save_json,
    save_segmentation,
    scan,
)
from meanings import drawn, names
from slicer_dataset_doctor import DatasetDoctorError, check, clean

LARGE, SMALL = organs(1, 0), organs(0, 1)
USUAL = [("liver", 1, LARGE), ("spleen", 2, SMALL)]


def with_speck(value, dtype=np.uint8):
    label = organs(dtype=dtype)
    label[2:5, 3, 4] = value
    return label


def test_segments_match_by_name_whatever_their_values(src, out):
    drawn(src, USUAL, [("spleen", 1, SMALL), ("liver", 2, LARGE)], USUAL, [("spleen", 9, SMALL)])
    assert [finding.cases for finding in found(check(src), "label-name-conflict")] == [("case_1",), ("case_3",)]
    assert clean(src, out).ok
    assert names(out) == ["liver", "spleen"]
    assert (cleaned_label(out, "case_1") == organs()).all()
    assert (cleaned_label(out, "case_3") == organs(0, 2)).all()


def test_gaps_close_with_one_map_not_case_by_case(src, out):
    drawn(src, organs(1, 4), organs(2, 4), organs(0, 4), organs(1, 2))
    assert only(check(src), "label-gaps").severity == "warning"
    assert [gap.severity for gap in found(check(src, trainer="nnunet"), "label-gaps")] == ["error"]
    clean(src, out)
    assert (cleaned_label(out, "case_2") == organs(0, 3)).all()
    assert (cleaned_label(out, "case_1") == organs(2, 3)).all()


def test_a_contiguous_map_stays_as_it_is(src, out):
    drawn(src, [("zeta", 2, LARGE), ("alpha", 3, SMALL)], [("mu", 1, LARGE), ("alpha", 3, SMALL)])
    assert check(src).findings == ()
    clean(src, out)
    assert names(out) == ["mu", "zeta", "alpha"]


def test_labels_give_the_values_of_unnamed_files_and_the_order_of_the_output(src, out):
    drawn(src, organs(5, 9), [("Liver", 1, LARGE), ("tumor", 2, SMALL)])
    assert clean(src, out, labels="tumor=9,liver=5").ok
    assert names(out) == ["tumor", "liver"]
    assert (cleaned_label(out, "case_0") == organs(2, 1)).all()
    assert (cleaned_label(out, "case_1") == organs(2, 1)).all()


@pytest.mark.parametrize("options", [{}, {"labels": "a=1,b=2"}, {"num_classes": 3}])
@pytest.mark.parametrize("value", [3, 12, 255, -1])
def test_a_stray_value_does_not_become_a_class(src, out, options, value):
    drawn(src, organs(), with_speck(value, np.int16), organs())
    finding = only(check(src, **options), "label-out-of-range")
    assert (finding.count, finding.voxel, finding.fix.grade) == (3, (2, 3, 4), "lossy")
    assert clean(src, out, dry_run=True, **options).left_out == ("case_1",)
    clean(src, out, allow_lossy="label-out-of-range", **options)
    assert len(names(out)) == 2
    assert (cleaned_label(out, "case_1") == organs()).all()


def test_a_declared_speck_and_a_rare_structure_are_classes(src):
    drawn(src, organs(), with_speck(3), organs())
    assert check(src, labels="a,b,c").findings == ()
    drawn(src, organs(), organs() + 3 * ball((5, 5, 5), 2).astype(np.uint8), organs())
    assert check(src).findings == ()


@pytest.mark.parametrize("others", [1, 255])
@pytest.mark.parametrize("options", [{}, {"labels": "liver=1"}, {"num_classes": 2}])
def test_255_is_the_one_class(src, out, others, options):
    drawn(src, LARGE * others, LARGE * 255, LARGE * others)
    assert {finding.fix.grade for finding in check(src, **options).findings} == {"safe"}
    assert clean(src, out, **options).ok
    assert all((cleaned_label(out, f"case_{n}") == LARGE).all() for n in range(3))


def test_an_undeclared_value_is_never_clipped_or_renumbered_into_range(src):
    drawn(src, organs(17, 25, dtype=np.float32))
    [finding] = check(src, num_classes=25).errors
    assert (finding.rule, finding.count, finding.fix.grade) == ("label-out-of-range", SMALL.sum(), "lossy")


def test_the_right_number_of_classes_numbered_too_high(src, out):
    drawn(src, organs(1, 5), organs(1, 5))
    assert [finding.fix.grade for finding in found(check(src, num_classes=3), "label-out-of-range")] == ["safe"] * 2
    assert clean(src, out, num_classes=3).ok


def test_too_few_outputs_for_the_named_classes_leave_no_case_out(src, out):
    result = clean(drawn(src, USUAL, USUAL), out, num_classes=2)
    assert (result.left_out, result.ok) == ((), False)
    assert "Train with 3 classes" in str(result)


@pytest.mark.parametrize("variant", ["Liver", "li ver", "livre", "liverr"])
def test_similar_names_are_offered_for_merging(src, out, variant):
    drawn(src, USUAL, [(variant, 1, LARGE), ("spleen", 2, SMALL)], USUAL)
    assert only(check(src), "label-name-conflict").fix.grade == "lossy"
    assert clean(src, out, dry_run=True).left_out == ("case_1",)
    clean(src, out, allow_lossy="label-name-conflict")
    assert names(out) == ["liver", "spleen"]
    assert (cleaned_label(out, "case_1") == organs()).all()


@pytest.mark.parametrize(
    "pair", [("rib_1", "rib_2"), ("lung L", "lung R"), ("LungL", "LungR"), ("segment IV", "segment VI")]
)
def test_sides_and_numbers_are_no_typos(src, pair):
    assert check(drawn(src, [(pair[0], 1, LARGE)], [(pair[1], 2, SMALL)])).errors == ()


def test_a_name_used_twice_is_not_merged_unasked(src):
    drawn(src, [("kidney", 1, LARGE)], [("kidney", 1, LARGE), ("kidney", 2, SMALL)])
    finding = only(check(src), "label-name-conflict")
    assert (finding.kind, finding.fix.grade) == ("repeated-name", "lossy")


@pytest.mark.parametrize("unnamed", [organs(), [("Segment_1", 1, LARGE), ("Segment_2", 2, SMALL)]])
def test_unnamed_among_named_files(src, out, unnamed):
    assert only(check(drawn(src, USUAL, unnamed)), "label-name-conflict").severity == "warning"
    drawn(src, USUAL, unnamed, [("spleen", 1, SMALL), ("liver", 2, LARGE)])
    assert clean(src, out, dry_run=True).left_out == ("case_1",)
    assert clean(src, out, labels="liver=1,spleen=2").ok


def test_an_unnamed_segment_never_joins_a_named_one_of_its_file(src, out):
    drawn(src, USUAL, [("Segment_1", 1, SMALL), ("liver", 2, LARGE)])
    assert clean(src, out, labels="liver=1,spleen=2").left_out == ("case_1",)


def test_a_segment_called_background_is_the_background(src, out):
    clean(drawn(src, [("liver", 1, LARGE), ("Background", 2, SMALL)]), out)
    assert (names(out), (cleaned_label(out, "case_0") == LARGE).all()) == (["liver"], True)


@pytest.mark.parametrize("segments", [("liver", "spleen"), ("Segment_1", "Segment_2")])
def test_layers_that_share_a_value_stay_two_classes(src, out, segments):
    drawn(src, [(segments[0], 1, LARGE), (segments[1], 1, SMALL, 1)])
    assert only(check(src), "segmentation-layered").fix.grade == "safe"
    clean(src, out)
    assert (cleaned_label(out, "case_0") == organs()).all()


@pytest.mark.parametrize(("priority", "inside"), [(None, 1), ("liver", 2)])
def test_overlaps_follow_one_priority_for_all_cases(src, out, priority, inside):
    core = ball(radius=2)
    # In the second case the tumour is the larger of the two, yet it is smaller overall.
    bud = core | ball((4, 27, 3), 1)
    drawn(
        src,
        [("tumor", 1, bud), ("liver", 1, ball(radius=6), 1)],
        [("tumor", 1, ball(radius=3)), ("liver", 1, bud, 1)],
    )
    assert [finding.count for finding in found(check(src), "segments-overlap")] == [core.sum()] * 2
    clean(src, out, allow_lossy="segments-overlap", priority=priority)
    assert [set(cleaned_label(out, id)[core]) for id in ("case_0", "case_1")] == [{inside}] * 2


def test_empty_labels_are_counted_and_kept(src, out):
    drawn(src, organs(), organs(0, 0), organs(0, 0), organs())
    finding = only(check(src), "label-empty")
    assert (finding.cases, finding.severity) == (("case_1", "case_2"), "warning")
    assert clean(src, out).ok
    assert len(load_json(out / "datalist.json")["training"]) == 4


def test_a_declared_class_that_never_occurs(src):
    assert "c (3)" in only(check(pairs(src), labels="a,b,c"), "class-absent").message
    assert only(check(src, num_classes=4), "class-absent").severity == "warning"


def test_a_class_that_only_one_fold_holds(src, out):
    drawn(src, *(organs(1, 2 * (n % 5 == 0)) for n in range(10)))
    save_json(src / "datalist.json", {"training": entries(10, [n % 5 for n in range(10)])})
    assert only(check(src), "class-absent").cases == ("case_0", "case_5")
    assert clean(src, out, folds=5).report.findings == ()


def test_labels_alone_get_the_label_rules(src):
    drawn(src, organs(), with_speck(12), organs())
    report = check(src / "labels")
    assert only(report, "label-out-of-range").cases == ("case_1",)
    assert {"missing-image", "image-not-finite", "grid-mismatch"} <= {skipped.rule for skipped in report.not_checked}


def test_more_than_255_classes(src, out):
    label = np.arange(320, dtype=np.int32).repeat(16 * 16 * 16 // 64).reshape(16, 20, 64).T * 2
    save(src / "a_seg.nii.gz", label)
    save(src / "a.nii.gz", np.random.default_rng(0).normal(size=label.shape))
    assert clean(src, out).ok
    assert (cleaned_label(out, "a") == label // 2).all()


def test_classes_numbered_from_one_leave_no_background(src):
    finding = only(check(pairs(src, label=organs() + 1)), "background-absent")
    assert (len(finding.cases), finding.severity) == (3, "warning")


@pytest.mark.parametrize("shift", [(0.3, 0.4, 0.5), (0.5, 0.5, 0.5)])
@pytest.mark.parametrize("others", [1, 255, None])
def test_the_grey_edges_of_an_interpolated_mask_are_no_classes(src, out, shift, others):
    grey = ndimage.shift(organs(255, 0, dtype=np.float32), shift, order=1).astype(np.uint8)
    save(pairs(src, label=organs(others, 0) if others else grey) / "labels/case_0.nii.gz", grey)
    report = check(src)
    blended = [finding for finding in report.errors if finding.kind == "blended"]
    assert (len(report.to_dict()["classes"]), len(blended)) == (1, 1 if others else 3)
    assert blended[0].count == ((grey > 0) & (grey < 255)).sum()
    assert "case_0" in clean(src, out, dry_run=True).left_out
    assert clean(src, out, allow_lossy="label-out-of-range").ok
    assert (cleaned_label(out, "case_0") == (grey > 127)).all()


def test_classes_spread_over_0_to_255_are_no_grey_edges(src):
    label = np.zeros_like(organs())
    label[2:30, 2:30, 2:14] = 255
    for n in range(1, 7):
        label[4 * n : 4 * n + 2, 8:12, 6:9] = round(n * 255 / 7)
    only(check(pairs(src, label=label)), "label-gaps")


def test_nnunet_takes_ignore_only_as_the_highest_value(src, out):
    with pytest.raises(DatasetDoctorError, match="highest value"):
        clean(pairs(src), out, to="nnunet", labels="ignore=1,liver=2")


@pytest.mark.parametrize(("names", "warned"), [(("Segment_2", "Segment_1"), True), (("Segment_1", "Segment_3"), False)])
def test_default_names_with_each_others_values(src, names, warned):
    for n, (first, second) in enumerate([("Segment_1", "Segment_2")] * 2 + [names]):
        save(src / f"p{n}.nrrd", scan(n))
        save_segmentation(src / f"p{n}.seg.nrrd", [(first, 1, organs(1, 0)), (second, 2, organs(0, 1))])
    report = check(src)
    assert [(finding.rule, finding.cases) for finding in report.findings] == [("segment-order", ("p2",))] * warned
    assert report.ok
