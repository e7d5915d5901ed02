"""The change log stays true, whatever is fixed, renamed or declared in the panel, and in whatever order."""

import numpy as np
import xxhash
from PySide6.QtWidgets import QLabel

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    load_json,
    noise,
    organs,
    pairs,
    save,
    save_nifti,
    save_segmentation,
    scan,
    shifted,
)
from slicer_dataset_doctor import clean

LIVER, SPLEEN, DOT = ball(), ball((23, 20, 8), 3), ball((4, 27, 3), 1)
CROP = shifted(AFFINE, (2, 0, 0))


def logged(out, id):
    return next(case for case in load_json(out / "changes.json")["cases"] if case["id"] == id)


def mapping(out, id):
    return {own["old"]: own["new"] for own in logged(out, id)["values"]}


def pad_then_rename(user, slicer, src, out, segments, names):
    for n in range(3):
        save(src / f"c{n}.nii.gz", scan(n))
        save_segmentation(src / f"c{n}.seg.nrrd", [("liver", 1, LIVER), ("spleen", 2, SPLEEN)])
    save_segmentation(src / "c0.seg.nrrd", [(name, value, mask[2:]) for name, value, mask in segments], CROP)
    user.check_folder(src)
    user.select("c0", "grid")
    user.click("fix")
    segmentation = slicer.util.getNode("c0 label").GetSegmentation()
    for old, new in names.items():
        segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName(old)).SetName(new)
    user.export(out)
    assert np.array_equal(cleaned_label(out, "c0"), organs())


def test_a_segment_renamed_after_a_fix_is_logged_with_its_class(user, slicer, src, out):
    pad_then_rename(user, slicer, src, out, [("liver", 1, LIVER), ("Milz", 2, SPLEEN)], {"Milz": "spleen"})
    assert "background" not in str(logged(out, "c0")["fixes"])
    assert mapping(out, "c0") == {1: 1, 2: 2}


def test_segments_named_after_a_fix_are_logged_with_their_classes(user, slicer, src, out):
    segments = [("Segment_1", 1, SPLEEN), ("Segment_2", 2, LIVER)]
    pad_then_rename(user, slicer, src, out, segments, {"Segment_1": "spleen", "Segment_2": "liver"})
    assert "Segment_1 to liver" not in str(logged(out, "c0")["fixes"])
    assert mapping(out, "c0") == {1: 2, 2: 1}


def test_an_exchange_found_after_another_fix_is_logged(user, src, out):
    pairs(src)
    save_nifti(src / "labels/case_0.nii.gz", organs(2, 1), srow_x=[0] * 4, srow_y=[0] * 4, qform_code=0)
    (src / "datasetdoctor.toml").write_text('labels = "kidney_left=1,kidney_right=2"')
    with user.agreeing():
        user.check_folder(src)
        for words in ("geometry", "left"):
            user.select("case_0", words)
            user.click("fix")
        user.export(out)
    assert np.array_equal(cleaned_label(out, "case_0"), organs())
    assert mapping(out, "case_0") == {1: 2, 2: 1}


def test_a_class_declared_after_it_was_dropped_is_logged_as_dropped(user, src, out):
    save(pairs(src) / "labels/case_0.nii.gz", organs() + 12 * DOT.astype(np.uint8))
    with user.agreeing():
        user.click("expectations")
        user.type("labels", "liver=1,spleen=2")
        user.check_folder(src)
        user.select("case_0", "not one of")
        user.click("fix")
        user.type("labels", "liver=1,spleen=2,clip=12")
        user.export(out)
    assert np.array_equal(cleaned_label(out, "case_0"), organs())
    assert mapping(out, "case_0").get(12, 0) == 0


def test_lossy_cut_is_not_logged_as_safe(user, slicer, look, src, out):
    image = scan(dtype=np.float32)
    image[1, 1, 1] = np.nan
    look.load_volume(save(src / "a.nii.gz", image))
    label = look.load_segmentation(save_segmentation(src / "a.seg.nrrd", [("liver", 1, LIVER[2:])], CROP))
    with user.agreeing():
        user.click("check")
        user.select("a", "NaN")
        user.click("fix")
        move, matrix = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode"), np.eye(4)
        matrix[0, 3] = -11 * 0.9
        move.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        label.SetAndObserveTransformNodeID(move.GetID())
        user.click("check")
        user.find("allow-grid-mismatch").setChecked(True)
        user.export(out)
    assert np.count_nonzero(cleaned_label(out, "a")) < LIVER.sum()
    assert "lossy" in [fix["grade"] for fix in logged(out, "a")["fixes"]], logged(out, "a")["fixes"]


def test_source_checksum_after_the_scan_is_replaced(user, src, out):
    save(pairs(src) / "labels/case_0.nii.gz", organs()[2:], CROP)
    user.check_folder(src)
    user.select("case_0", "grid")
    user.click("fix")
    image = save(src / "images/case_0.nii.gz", scan(77))
    user.click("check")
    user.click("answer0")
    user.export(out)
    stated = load_json(out / "changes.json")["source"]["images/case_0.nii.gz"]
    assert stated == xxhash.xxh3_128_hexdigest(image.read_bytes())


def test_loading_a_windows_1251_table_says_so(user, src, tmp_path):
    user.check_folder(pairs(src))
    (tmp_path / "t.csv").write_bytes("value,name\n1,печень\n2,селезёнка\n".encode("cp1251"))
    user.will_answer(tmp_path / "t.csv")
    user.click("loadClasses")
    said = user.dialogs + [own.text() for own in user.window.scroll.widget().findChildren(QLabel)]
    assert any("UTF-8" in text for text in said), user.classes()


def test_like_with_hidden_names_does_not_stop_the_panel(user, src, out, tmp_path):
    clean(pairs(src), tmp_path / "earlier", hide_names=True)
    save(src / "labels/case_0.nii.gz", organs()[2:], CROP)
    (src / "datasetdoctor.toml").write_text('like = "../earlier"\nhide-names = true\n')
    assert clean(src, tmp_path / "theirs").ok
    with user.agreeing():
        user.check_folder(src)
        user.select("case_0", "grid")
        user.click("fix")
    assert user.rules() == [], user.dialogs


def test_a_label_is_never_resampled_twice(user, src, out, tmp_path):
    skewed = AFFINE @ (np.eye(4) + np.diag([0.2, 0, 0], 1))
    save(pairs(src) / "images/case_0.nii.gz", noise(), skewed)
    save(src / "labels/case_0.nii.gz", organs(), shifted(skewed, (0.6, 0.3, 0)))
    theirs = clean(src, tmp_path / "theirs", allow_lossy=["bad-affine", "grid-mismatch"]).out
    with user.agreeing():
        user.check_folder(src)
        user.select("case_0", "grid")
        user.click("fix")
        assert "resampled twice" in user.dialogs[-1]
        user.find("allow-bad-affine").setChecked(True)
        user.find("allow-grid-mismatch").setChecked(True)
        user.export(out)
    assert (cleaned_label(out, "case_0") != cleaned_label(theirs, "case_0")).sum() == 0
