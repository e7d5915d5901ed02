"""The highlight, judged by the pixels that Slicer draws."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from builders import AFFINE, SHAPE, ball, organs, pairs, save, scan, shifted

OBLIQUE = AFFINE.copy()
OBLIQUE[:3, :3] = Rotation.from_euler("xyz", (25, -15, 35), degrees=True).as_matrix() @ AFFINE[:3, :3]
MIRROR = np.diag([1, -1, 1, 1])
GEOMETRIES = {"plain": AFFINE, "oblique": OBLIQUE, "left-handed": AFFINE @ MIRROR, "both": OBLIQUE @ MIRROR}


def only_at(*voxels, shape=SHAPE):
    mask = np.zeros(shape, bool)
    mask[tuple(np.transpose(voxels))] = True
    return mask


@pytest.mark.parametrize(("geometry", "source"), [*((name, "scene") for name in GEOMETRIES), ("both", "folder")])
def test_the_highlight_lies_on_the_faulty_voxel(user, window, look, src, geometry, source):
    affine, image, label = GEOMETRIES[geometry], scan(dtype=np.float32), organs(dtype=np.float32)
    image[5, 9, 2], label[27, 4, 13] = np.nan, 2.4
    paths = save(src / "images/a.nii.gz", image, affine), save(src / "labels/a.nii.gz", label, affine)
    if source == "scene":
        look.load_volume(paths[0]), look.load_segmentation(paths[1])
        user.click("check")
    else:
        user.check_folder(src)
    user.select("a", "image holds NaN")
    look.assert_painted(window, only_at((5, 9, 2)), affine)
    user.select("a", "whole numbers")
    look.assert_painted(window, only_at((27, 4, 13)), affine)


def test_the_highlight_follows_a_parent_transform(user, window, slicer, look, src):
    image = scan(dtype=np.float32)
    image[5, 9, 2] = np.inf
    moved = OBLIQUE @ np.linalg.inv(AFFINE)
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, moved)
    look.load_volume(save(src / "a.nii.gz", image, AFFINE @ MIRROR)).SetAndObserveTransformNodeID(transform.GetID())
    user.click("check")
    user.select("a", "NaN")
    look.assert_painted(window, only_at((5, 9, 2)), OBLIQUE @ MIRROR)


def test_one_voxel_in_a_large_scan_is_easy_to_spot(user, window, look, src):
    image = np.zeros((512, 512, 512), np.uint8)
    image[::2] = 100
    label = np.zeros_like(image)
    label[100:140, 100:140, 100:140], label[400, 37, 491] = 1, 9
    affine = np.diag([0.7, 0.7, 0.7, 1])
    look.load_volume(save(src / "a.nii", image, affine))
    look.load_volume(save(src / "a_label.nii", label, affine), labelmap=True)
    user.click("expectations")
    user.type("labels", "liver=1")
    user.click("check")
    user.select("a", "not one of")
    look.assert_painted(window, label == 9, affine)
    for view in window.slices:
        assert len(look.pixels_of(view, look.MAGENTA)[0]) >= 16
        rows, columns = look.pixels_of(view, look.YELLOW)
        assert min(np.ptp(rows), np.ptp(columns)) > 40
    picture = window.three_d.pixels()
    red, green, blue = picture[len(picture) // 2, picture.shape[1] // 2]
    assert min(red, blue) > green + 80


def test_an_organ_keeps_its_colour_and_gets_no_ring(user, window, look, src):
    look.load_volume(save(src / "a.nii.gz", scan()))
    label = look.load_segmentation(save(src / "a_seg.nii.gz", 9 * ball(radius=6).astype(np.uint8)))
    label.GetSegmentation().GetNthSegment(0).SetColor(0, 1, 0)
    label.GetDisplayNode().SetOpacity2DFill(1)
    label.CreateClosedSurfaceRepresentation()
    user.type("labels", "liver=1")
    user.click("check")
    user.select("a", "not one of")
    for view in (*window.slices, window.three_d):
        assert len(look.pixels_of(view, look.MAGENTA)[0]) and not len(look.pixels_of(view, look.YELLOW)[0])
        red, green, blue = view.pixels().astype(int).transpose(2, 0, 1)
        assert ((green > 100) & (red < 12) & (blue < 12)).sum() > 3 * len(look.pixels_of(view, look.MAGENTA)[0])
    widest = max(np.array(SHAPE) * np.diag(AFFINE)[:3])
    assert min(window.slices[0].node.GetFieldOfView()[:2]) < 1.2 * widest


def test_next_and_previous_go_through_spots_and_then_findings(user, window, look, src):
    from PySide6.QtCore import Qt

    image, label = scan(dtype=np.float32), organs(dtype=np.float32)
    image[3:5, 3, 3], image[28, 28, 12], label[2, 29, 1] = np.nan, np.nan, np.nan
    look.load_volume(save(src / "a.nii.gz", image)), look.load_segmentation(save(src / "a_seg.nii.gz", label))
    user.click("check")
    assert user.text("where").startswith("Spot 1 of 2: 2 voxels")
    user.press(Qt.Key_F8)
    look.assert_painted(window, only_at((28, 28, 12)), AFFINE)
    user.press(Qt.Key_F8)
    look.assert_painted(window, only_at((2, 29, 1)), AFFINE)
    user.press(Qt.Key_F8, Qt.ShiftModifier)
    assert user.text("where") == "Spot 2 of 2: 1 voxel at 28,28,12"
    user.click("previous")
    look.assert_painted(window, only_at((3, 3, 3), (4, 3, 3)), AFFINE)


def test_a_grid_mismatch_shows_both_outlines(user, window, look, src):
    save(pairs(src, 1) / "labels/case_0.nii.gz", organs()[6:29, 8:26], shifted(AFFINE, (6, 8, 0)))
    user.check_folder(src)
    user.select("case_0", "grid")
    axial = window.slices[0]
    for color, low, high in ((look.CYAN, (0, 0), (32, 32)), (look.ORANGE, (6, 8), (29, 26))):
        voxels = (axial.ras_of(*look.pixels_of(axial, color))[:, :2] - AFFINE[:2, 3]) / np.diag(AFFINE)[:2] + 0.5
        assert np.allclose([voxels.min(axis=0), voxels.max(axis=0)], [low, high], atol=0.6)


def test_highlights_alter_nothing_are_not_saved_and_leave_nothing(user, window, slicer, look, src, tmp_path):
    image = scan(dtype=np.float32)
    image[5, 9, 2] = np.nan
    volume = look.load_volume(save(src / "first.nii.gz", image))
    label = look.load_segmentation(save(src / "first_seg.nii.gz", organs()))
    look.load_volume(save(src / "second.nii.gz", scan(1)))
    other = look.load_segmentation(save(src / "second_seg.nii.gz", organs()))
    user.wait()
    before = look.node_ids()
    user.click("check")
    user.select("first", "NaN")
    assert look.node_ids() > before
    assert label.GetDisplayVisibility() and not other.GetDisplayVisibility()
    slicer.mrmlScene.Commit(str(tmp_path / "scene.mrml"))
    assert "highlight" not in (tmp_path / "scene.mrml").read_text()

    window.select_module("SegmentEditor")
    assert look.node_ids() == before
    assert other.GetDisplayVisibility()
    assert not (volume.GetModifiedSinceRead() or label.GetModifiedSinceRead())
    assert not len(look.pixels_of(window.slices[0], look.MAGENTA)[0])


def test_the_cases_of_a_folder_leave_nothing_in_the_scene(user, look):
    before = look.node_ids()
    user.click("demo")
    user.select("case_02")
    user.select("case_04")
    user.click("scene")
    assert look.node_ids() == before


def test_the_filter(user):
    user.click("demo")
    user.type("filter", "CASE_04 overlap")
    assert [(row[1], row[2][:14]) for row in user.findings()] == [("case_04", "199 voxels are")]
    user.click("next")
    assert user.text("title").startswith("case_04")
