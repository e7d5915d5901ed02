"""The findings that compare a case with the others show and fix like the rest, in a folder and in the scene."""

import numpy as np
import pytest
from scipy import ndimage

from builders import AFFINE, SHAPE, assert_same_place, ball, cleaned_label, load, noise, save, save_segmentation
from slicer_dataset_doctor import check

BLOBS = (((9, 10, 6), 4), ((22, 11, 9), 3), ((15, 23, 8), 2))
SPECKS = ([30, 1, 28], [30, 30, 2], [14, 1, 0])


def patient(n):
    chance = np.random.default_rng(n)
    masks = (ball(centre + chance.uniform(-1, 1, 3), radius * chance.uniform(0.95, 1.1)) for centre, radius in BLOBS)
    label = sum(value * mask for value, mask in enumerate(masks, 1)).astype(np.uint8)
    return (chance.normal(100, 15, SHAPE) + np.array([0, 200, 120, -70])[label]).astype(np.int16), label


IMAGE, LABEL = patient(3)


@pytest.fixture(params=["folder", "scene"])
def shown(request, user, look, src):
    """Checks ten cases, of which case_3 is the given one, and selects the only finding."""

    def show(rule, image=IMAGE, label=LABEL, affine=AFFINE):
        for n in range(10):
            *arrays, grid = (image, label, affine) if n == 3 else (*patient(n), AFFINE)
            paths = [
                save(src / f"{role}/case_{n}.nii.gz", own, grid) for role, own in zip(("images", "labels"), arrays)
            ]
            if request.param == "scene":
                volume = look.load_volume(paths[0])
                look.load_segmentation(paths[1], name=f"label {n}").SetReferenceImageGeometryParameterFromVolumeNode(
                    volume
                )
        user.click("check") if request.param == "scene" else user.check_folder(src)
        assert user.rules() == [rule] == [finding.rule for finding in check(src).findings]
        user.select("case_3")
        assert user.panel.work.viewer.volume.GetName() == "case_3"

    return show


def fix_undo_and_export(user, out, *notes):
    before = user.rules()
    assert not user.find("fixAll").isEnabled()
    for button, left in (("fix", [*notes]), ("undo", before), ("fix", [*notes])):
        if button == "fix":
            user.select("case_3")
            user.will_answer(True)
        user.click(button)
        assert user.rules() == left
    user.export(out)
    assert user.text("exportVerdict").startswith("Exported. Check of the copy: No")


def assert_outlined(window, look, mask):
    """A whole organ is outlined, so that the scan under it can be judged."""
    for view in window.slices:
        places = (view.ras_of(*look.pixels_of(view, look.MAGENTA)) - AFFINE[:3, 3]) / np.diag(AFFINE)[:3]
        assert len(places) and mask[tuple(np.round(places).astype(int).T)].mean() > 0.9


def test_values_exchanged(user, window, look, shown, out):
    shown("values-exchanged", label=np.array([0, 1, 3, 2], np.uint8)[LABEL])
    assert_outlined(window, look, LABEL > 1)
    fix_undo_and_export(user, out)
    assert np.array_equal(cleaned_label(out, "case_3"), LABEL)


def test_label_islands(user, window, look, shown, out):
    label = LABEL.copy()
    label[SPECKS] = 1
    shown("label-islands", label=label)
    look.assert_painted(window, label != LABEL, AFFINE)
    assert user.text("where").startswith("Spot 1 of 3")
    fix_undo_and_export(user, out)
    assert "3 voxels" in user.dialogs[0]
    assert np.array_equal(cleaned_label(out, "case_3"), LABEL)


def test_outline_unfilled(user, window, look, shown, out):
    label = LABEL.copy()
    label[..., 6][ndimage.binary_erosion(LABEL[..., 6] == 1)] = 0
    shown("outline-unfilled", label=label)
    look.assert_painted(window, label != LABEL, AFFINE)
    fix_undo_and_export(user, out)
    assert np.array_equal(cleaned_label(out, "case_3"), LABEL)


def test_anatomy_mirrored(user, shown, out):
    shown("anatomy-mirrored", IMAGE[:, ::-1], LABEL[:, ::-1])
    fix_undo_and_export(user, out, "orientation-mixed")
    (image, image_affine), (label, affine) = load(out / "case_3.nii.gz"), load(out / "labels/final/case_3.nii.gz")
    for value in (1, 2, 3):
        assert_same_place(label == value, affine, value == LABEL, AFFINE)
    assert_same_place(image > 250, image_affine, IMAGE > 250, AFFINE)


def test_spacing_outlier(user, shown, out):
    shown("spacing-outlier", affine=AFFINE * [1e-3, 1e-3, 1e-3, 1])
    fix_undo_and_export(user, out)
    label, affine = load(out / "labels/final/case_3.nii.gz")
    assert np.array_equal(label, LABEL) and np.allclose(np.diag(affine), np.diag(AFFINE), rtol=1e-4)


@pytest.mark.parametrize("rule", ["class-outlier", "label-misfit"])
def test_what_only_a_person_can_mend_is_mended_by_hand(user, window, slicer, look, shown, rule):
    unfinished = np.where((LABEL == 1) & (np.indices(SHAPE)[2] > 3), 0, LABEL)
    label = unfinished if rule == "class-outlier" else np.roll(LABEL, 4, 0)
    shown(rule, label=label)
    assert_outlined(window, look, label > 0)
    assert not user.find("fix").isEnabled()
    user.click("edit")
    editor = user.find("segmentEditor").node
    assert editor.GetSelectedSegmentID()
    for value in (1, 2, 3):
        look.draw(editor.GetSegmentationNode(), f"Segment_{value}", editor.GetSourceVolumeNode(), value == LABEL)
    user.let_pass("resting")
    assert user.rules() == [] and editor.GetSegmentationNode()


def test_left_right_swapped(user, window, look, src, out):
    left, right = ball((8, 14, 7)), ball((24, 14, 7))
    look.load_volume(save(src / "case_3.nrrd", noise() + (left | right) * np.int16(200)))
    look.load_segmentation(save_segmentation(src / "a.seg.nrrd", [("lung_left", 1, right), ("lung_right", 2, left)]))
    user.click("check")
    assert user.rules() == ["left-right-swapped"]
    user.select("case_3")
    assert_outlined(window, look, left | right)
    fix_undo_and_export(user, out)
    assert np.array_equal(cleaned_label(out, "case_3"), left + 2 * right)


def test_every_case_of_an_intensity_outlier_can_be_seen(user, slicer, src):
    for n in range(8):
        image, label = patient(n)
        image = np.where(np.indices(SHAPE)[0] < 4, -1100, -60) + image
        image[20:24, :6] += 1000
        save(src / f"images/case_{n}.nii.gz", (image + 1024 * (n > 4)).astype(np.int16))
        save(src / f"labels/case_{n}.nii.gz", label)
    user.check_folder(src)
    assert user.rules() == ["intensity-outlier"]
    user.click("next")
    for case in ("case_5", "case_7", "case_6"):
        user.choose("shownCase", f"Showing {case}")
        assert [node.GetName() for node in slicer.util.getNodesByClass("vtkMRMLVolumeNode")] == [case]
        assert user.find("shownCase").currentText() == f"Showing {case}"
