"""A fix changes what its finding marks, in the node, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

from builders import AFFINE, ball, cleaned_label, load, organs, pairs, save, save_segmentation, scan, shifted, snapshot
from slicer_dataset_doctor.model.edits import Erase, Remap, SetGrid
from slicer_dataset_doctor.model.finding import Finding, Fix, Grade, Severity
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.mark import Mark, Marked
from slicer_dataset_doctor.rules import registry

LIVER, SPLEEN, DOT = ball(), ball((23, 20, 8), 3), ball((3, 3, 3), 1)


@pytest.fixture
def loaded(user, look, src):
    def load_case(segments, labels="liver=1,spleen=2"):
        volume = look.load_volume(save(src / "a.nii.gz", scan()))
        label = look.load_segmentation(save_segmentation(src / "a.seg.nrrd", segments))
        user.click("expectations")
        user.type("labels", labels)
        user.click("check")
        return volume, label

    return load_case


def values(label):
    segmentation = label.GetSegmentation()
    segments = map(segmentation.GetNthSegment, range(segmentation.GetNumberOfSegments()))
    return {segment.GetName(): segment.GetLabelValue() for segment in segments}


def test_fix_and_undo_change_the_node_and_no_file(user, slicer, look, src):
    image = scan(dtype=np.float32)
    image[1, 2, 3] = np.nan
    volume = look.load_volume(save(src / "a.nii.gz", image))
    look.load_segmentation(save(src / "a_seg.nii.gz", organs()))
    before = snapshot(src)
    user.click("check")
    user.select("a", "NaN")
    user.click("fix")
    assert slicer.util.arrayFromVolume(volume)[3, 2, 1] == np.nanmin(image)
    assert user.rules() == []
    user.click("undo")
    assert slicer.util.arrayFromVolume(volume)[3, 2, 1] == 0
    assert user.rules() == ["image-not-finite"]
    assert snapshot(src) == before


def test_a_safe_fix_makes_no_lossy_one_on_the_way(user, look, loaded):
    tumor = ball(radius=2)
    volume, label = loaded(
        [("spleen", 1, SPLEEN), ("liver", 2, LIVER), ("other", 3, DOT), ("tumor", 1, tumor, 1)],
        "liver=1,spleen=2,tumor=3",
    )
    ids = list(label.GetSegmentation().GetSegmentIDs())
    user.click("fixAll")
    assert values(label) == {"spleen": 2, "liver": 1, "other": 4, "tumor": 3}
    for name, mask in (("spleen", SPLEEN), ("liver", LIVER), ("other", DOT), ("tumor", tumor)):
        assert np.array_equal(look.segment(label, name, volume), mask)
    assert list(label.GetSegmentation().GetSegmentIDs()) == ids
    assert user.rules() == ["label-out-of-range", "segmentation-layered", "segments-overlap"]
    assert "Safe fixes left: 1" in user.text("fixesLeft")
    user.click("undo")
    assert values(label) == {"spleen": 1, "liver": 2, "other": 3, "tumor": 1}
    assert not user.edited()


def test_safe_fixes_do_not_make_a_doubt_about_another_case_vanish(user, look, src):
    labels = {
        "first": [("liver", 1, LIVER), ("spleen", 2, SPLEEN)],
        "second": [("spleen", 1, SPLEEN), ("liver", 2, LIVER)],
        "third": [("Segment_1", 1, SPLEEN), ("Segment_2", 2, LIVER)],
    }
    for seed, (case, segments) in enumerate(labels.items()):
        look.load_volume(save(src / f"{case}.nii.gz", scan(seed)))
        look.load_segmentation(save_segmentation(src / f"{case}.seg.nrrd", segments))
    user.click("check")
    user.click("fixAll")
    assert not user.edited()
    user.select("third")
    user.will_answer(False)
    user.click("fix")
    assert 'Segment_1 becomes "liver"' in user.dialogs[-1]


def test_a_segmentation_made_of_surfaces_is_checked_fixed_and_restored(user, slicer, look, loaded):
    _, label = loaded([("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("other", 3, ball((5, 26, 8), 3))])
    label.CreateClosedSurfaceRepresentation()
    label.SetSourceRepresentationToClosedSurface()
    label.RemoveBinaryLabelmapRepresentation()
    user.click("check")
    assert user.rules() == ["label-out-of-range"]
    user.select("a", "not one of")
    user.will_answer(True)
    user.click("fix")
    assert list(values(label)) == ["liver", "spleen"]
    user.click("undo")
    assert label.GetSegmentation().GetSourceRepresentationName() == "Closed surface"
    assert "label-out-of-range" in user.rules()


def test_a_lossy_fix_can_be_declined(user, look, loaded):
    volume, label = loaded([("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("livre", 3, DOT)])
    user.select("a", "Names")
    user.will_answer(False)
    user.click("fix")
    assert "7 voxels" in user.dialogs[-1] and "livre" in values(label)
    user.will_answer(True)
    user.click("fix")
    assert values(label) == {"liver": 1, "spleen": 2}
    assert np.array_equal(look.segment(label, "liver", volume), LIVER | DOT)


def test_undo_asks_before_it_discards_a_later_edit(user, look, loaded):
    volume, label = loaded([("spleen", 1, SPLEEN), ("liver", 2, LIVER)])
    user.click("fixAll")
    look.draw(label, "liver", volume, LIVER | DOT)
    user.will_answer(False)
    user.click("undo")
    assert np.array_equal(look.segment(label, "liver", volume), LIVER | DOT)


def test_a_finding_about_data_that_has_changed_is_not_fixed(user, look, loaded):
    volume, label = loaded([("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("other", 3, DOT)])
    user.select("a", "not one of")
    look.draw(label, "other", volume, ball((6, 26, 8), 3))
    user.will_answer(True, True)
    user.click("fix")
    assert "has changed" in user.dialogs[-1]
    assert look.segment(label, "other", volume).sum() == ball((6, 26, 8), 3).sum()


def test_fixes_of_one_float_label_do_not_swallow_each_other(user, src, out):
    label = organs(0.99, 2.01, dtype=np.float32)
    label[12, 14, 7] = np.nan
    save(pairs(src, 2) / "labels/case_0.nii.gz", label[4:], shifted(AFFINE, (4, 0, 0)))
    user.check_folder(src)
    user.click("fixAll")
    assert user.rules() == ["label-not-finite"]
    user.select("case_0", "NaN")
    user.will_answer(True)
    user.click("fix")
    user.export(out)
    assert np.array_equal(cleaned_label(out, "case_0"), np.where(np.isnan(label), 0, organs()))


def test_resampling_in_the_panel_is_that_of_clean(user, src, out, tmp_path):
    from slicer_dataset_doctor import clean

    save(pairs(src, 2) / "labels/case_0.nii.gz", organs()[::2, ::2], AFFINE @ np.diag([2, 2, 1, 1]))
    user.check_folder(src)
    user.select("case_0", "grid")
    user.will_answer(True)
    user.click("fix")
    user.export(out)
    theirs = clean(src, tmp_path / "theirs", allow_lossy=["grid-mismatch"]).out
    assert np.array_equal(cleaned_label(out, "case_0"), cleaned_label(theirs, "case_0"))


def test_cutting_off_what_lies_outside_the_scan(user, look, src, out):
    wider = np.pad(organs(), ((0, 6), (0, 0), (0, 0)))
    wider[35, 5:8, 5] = 1
    look.load_volume(save(src / "a.nii.gz", scan()))
    look.load_segmentation(save(src / "a_seg.nii.gz", wider))
    user.click("check")
    user.select("a", "grid")
    assert "3 voxels" in user.text("where")
    user.will_answer(True)
    user.click("fix")
    assert user.rules() == []
    user.click("undo")
    assert user.rules() == ["grid-mismatch"]


def test_exchanging_two_mask_files(user, src, out):
    save(src / "a/ct.nii.gz", scan())
    save(src / "a/segmentations/kidney_left.nii.gz", SPLEEN.astype(np.uint8))
    save(src / "a/segmentations/kidney_right.nii.gz", LIVER.astype(np.uint8))
    user.check_folder(src)
    user.select("a", "left")
    user.will_answer(True)
    user.click("fix")
    user.export(out)
    assert np.array_equal(cleaned_label(out, "a"), LIVER + 2 * SPLEEN)


def test_overlapping_mask_files(user, src, out):
    for case in "ab":
        save(src / case / "ct.nii.gz", scan(ord(case)))
        save(src / case / "segmentations/liver.nii.gz", LIVER.astype(np.uint8))
        save(src / case / "segmentations/tumor.nii.gz", (ball(radius=2) if case == "a" else DOT).astype(np.uint8))
    user.check_folder(src)
    user.select("a", "same voxels")
    user.will_answer(True)
    user.click("fix")
    user.export(out)
    assert np.array_equal(cleaned_label(out, "a"), LIVER.astype(int) + ball(radius=2))


def test_a_label_map_is_edited_as_a_segmentation(user, window, slicer, look, src, out):
    volume = look.load_volume(save(src / "a.nii.gz", scan()))
    look.load_volume(save(src / "a_seg.nii.gz", organs(1, 5)), labelmap=True)
    user.click("check")
    user.select("a")
    user.will_answer(True)
    user.click("edit")
    look.draw(user.find("segmentEditor").node.GetSegmentationNode(), "Segment_5", volume, DOT)
    user.click("editDone")
    user.export(out)
    assert np.array_equal(cleaned_label(out, "a"), LIVER + 2 * DOT)


def test_an_acceptance_lasts_until_the_data_changes(user, window, look, loaded):
    volume, label = loaded([("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("other", 3, DOT)])
    user.select("a", "not one of")
    user.will_answer("<b>a clip</b>")
    user.click("accept")
    assert "<b>a clip</b>" in user.text("note") and "still leaves it out" in user.text("note")
    window.load_module()
    user.click("check")
    assert [row[0] for row in user.findings()] == ["Accepted (1)"]
    assert "You accepted 1" in user.text("verdict")
    look.draw(label, "other", volume, ball((4, 3, 3), 1))
    user.click("check")
    assert [row[0] for row in user.findings()] == ["Errors (1)"]


@pytest.fixture
def new_rule(monkeypatch):
    """Adds a rule that the panel has never heard of."""

    def add(find):
        def check(case, expected):
            """Something new is wrong."""
            yield from filter(None, [find(case, case.labels[0])])

        rule = replace(
            registry.all_rules()["label-empty"], id="new", check=check, per_case=True, severity=Severity.WARNING
        )
        monkeypatch.setitem(registry.all_rules(), "new", rule)

    return add


def confirm_fix(user):
    user.select("a", "Something new")
    user.will_answer(True)
    user.click("fix")
    assert "new" not in user.rules()


def test_a_new_rule_that_erases_islands(user, window, look, loaded, new_rule):
    def find(case, label):
        mark = Mark(Marked.ISLANDS, (label.segments[0].key,), ((3, 3, 3),))
        fix = Fix(Grade.MANUAL, "Erase it.", Erase(mark))
        return label.segments[0].count > LIVER.sum() and Finding("An island.", fix, file=label.path, mark=mark)

    new_rule(find)
    volume, label = loaded([("liver", 1, LIVER | DOT), ("spleen", 2, SPLEEN)])
    user.select("a", "Something new")
    look.assert_painted(window, DOT, AFFINE)
    confirm_fix(user)
    assert np.array_equal(look.segment(label, "liver", volume), LIVER)


def test_a_new_rule_that_exchanges_classes(user, look, loaded, new_rule):
    def find(case, label):
        segments = {segment.name: segment for segment in label.segments}
        remap = (segments["liver"].key, "spleen"), (segments["spleen"].key, "liver")
        fix = Fix(Grade.MANUAL, "Exchange them.", Remap(remap=remap))
        return segments["liver"].count < segments["spleen"].count and Finding("Swapped.", fix, file=label.path)

    new_rule(find)
    volume, label = loaded([("liver", 1, SPLEEN), ("spleen", 2, LIVER)])
    confirm_fix(user)
    assert values(label) == {"liver": 1, "spleen": 2}
    assert np.array_equal(look.segment(label, "liver", volume), LIVER)
    assert np.array_equal(look.segment(label, "spleen", volume), SPLEEN)


def test_a_new_rule_that_sets_grids(user, loaded, new_rule, out):
    larger = np.diag([10, 10, -10, 1]) @ AFFINE

    def find(case, label):
        grids = {file.path: Grid.of(file.grid.shape, larger) for file in case.files}
        fix = Fix(Grade.MANUAL, "Scale both.", SetGrid(grids))
        return label.grid.spacing[0] < 1 and Finding("Too small.", fix, file=case.images[0].path)

    new_rule(find)
    loaded([("liver", 1, LIVER), ("spleen", 2, SPLEEN)])
    confirm_fix(user)
    assert "9x11x25 mm" in user.dialogs[-1]
    user.export(out)
    for path, voxels in (("a.nii.gz", scan()), ("labels/final/a.nii.gz", organs())):
        copy, affine = load(out / path)
        assert np.array_equal(copy, voxels) and np.allclose(affine, larger)
