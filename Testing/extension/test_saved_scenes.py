"""Scenes as Slicer itself saves them: as .mrb bundles and as folders, checked in place or opened."""

import zipfile

import numpy as np
import pytest

from builders import AFFINE, ball, cleaned_label, load, save, save_segmentation, scan, snapshot
from slicer_dataset_doctor import check

MASKS = {1: ball((4, 4, 4), 2), 2: ball((23, 20, 8), 3), 3: ball()}
IMAGE = scan(dtype=np.float32)
IMAGE[5, 9, 2] = np.nan


@pytest.fixture
def save_bundle(user, window, slicer, look, tmp_path):
    def save_as(path, image, segments):
        volume = look.load_volume(save(tmp_path / "work/CT.nrrd", image))
        label = look.load_segmentation(save_segmentation(tmp_path / "work/Segmentation.seg.nrrd", segments))
        label.SetReferenceImageGeometryParameterFromVolumeNode(volume)
        path.parent.mkdir(exist_ok=True)
        assert slicer.mrmlScene.WriteToMRB(str(path))
        window.close_scene()
        user.wait()
        return path

    return save_as


def open_bundle(slicer, path):
    """Slicer unpacks it, loads it, and deletes the files."""
    assert slicer.mrmlScene.ReadFromMRB(str(path), False)
    return slicer.util.getNode("CT"), slicer.util.getNode("Segmentation")


@pytest.mark.parametrize("form", ["bundles", "folders", "one bundle", "opened"])
def test_a_fault_in_a_saved_scene_is_shown_fixed_and_exported(user, window, slicer, look, save_bundle, src, out, form):
    for name, image in (("p01", IMAGE), ("p02", scan(2))):
        bundle = save_bundle(src / f"{name}.mrb", image, [("liver", 1, MASKS[3]), ("spleen", 2, MASKS[2])])
        if form == "folders":
            with zipfile.ZipFile(bundle) as archive:
                archive.extractall(src)
            bundle.unlink()
    before, case = snapshot(src), "CT" if form == "opened" else "p01"
    if form == "opened":
        open_bundle(slicer, src / "p01.mrb")
        user.click("check")
    elif form == "one bundle":
        user.click("folder")
        user.will_answer(src / "p01.mrb")
        user.click("browseList")
        user.click("check")
    else:
        user.check_folder(src)
    assert [rule for rule in user.rules() if rule != "unused-file"] == ["image-not-finite"]
    user.select(case, "NaN")
    look.assert_painted(window, np.isnan(IMAGE), AFFINE)
    user.click("fix")
    user.export(out)
    assert np.array_equal(cleaned_label(out, case), MASKS[3] + 2 * MASKS[2])
    assert load(out / f"{case}.nii.gz")[0][5, 9, 2] == np.nanmin(IMAGE)
    assert snapshot(src) == before


def test_an_opened_bundle_has_the_values_of_its_file(user, slicer, save_bundle, src):
    bundle = save_bundle(src / "p01.mrb", scan(), [("Segment_1", 1, MASKS[1]), ("Segment_2", 5, MASKS[2])])
    open_bundle(slicer, bundle)
    user.click("check")
    assert user.rules() == [finding.rule for finding in check(bundle).findings] == ["label-gaps"]


@pytest.mark.parametrize("origin", ["opened", "drawn"])
def test_an_unnamed_segment_without_a_file_keeps_its_class(user, slicer, look, save_bundle, src, out, origin):
    if origin == "drawn":
        volume = look.load_volume(save(src / "CT.nrrd", scan()))
        label = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
        label.SetReferenceImageGeometryParameterFromVolumeNode(volume)
        for value, mask in MASKS.items():
            look.draw(label, f"Segment_{value}", volume, mask)
    else:
        segments = [(f"Segment_{value}", value, mask) for value, mask in MASKS.items()]
        volume, label = open_bundle(slicer, save_bundle(src / "p01.mrb", scan(), segments))
    user.wait()
    masks = {**MASKS, 1: ball((5, 4, 4), 2), 2: ball((23, 21, 8), 3)}
    for value in (2, 1):
        look.draw(label, f"Segment_{value}", volume, masks[value])
    user.click("check")
    user.export(out)
    assert np.array_equal(cleaned_label(out, "CT"), sum(value * mask for value, mask in masks.items()))
