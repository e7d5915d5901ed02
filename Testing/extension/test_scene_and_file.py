"""A loaded case gives what its files give, whatever Slicer did to it while loading, and edits count."""

import numpy as np
import pytest

from builders import AFFINE, assert_same_place, ball, load, organs, save, save_nifti, save_segmentation, scan, shifted
from slicer_dataset_doctor import check, clean

LEFT_HANDED = AFFINE @ np.diag([-1, 1, 1, 1])
LOSSY = ["segments-overlap", "label-not-integer", "label-not-finite"]


def with_value(array, voxel, value):
    array = array.astype(np.float32)
    array[voxel] = value
    return array


def stale_extent(image, label):
    path = save_segmentation(label.with_name("a.seg.nrrd"), [("liver", 1, ball())])
    path.write_bytes(path.read_bytes().replace(b"0 31 0 31 0 15", b"0 11 0 31 0 15"))
    return save(image, scan()), path


def truncated(image, label):
    save(image, scan(shape=(96, 96, 48)))
    image.write_bytes(image.read_bytes()[:-9000])
    return image, save(label, organs(shape=(96, 96, 48)))


LAYERS = [("liver", 1, ball()), ("tumor", 1, ball(radius=2), 1)]
CASES = {
    "sound": lambda image, label: (save(image, scan()), save(label, organs())),
    "nan": lambda image, label: (save(image, with_value(scan(), (1, 2, 3), np.nan)), save(label, organs())),
    "left-handed nan": lambda image, label: (
        save(image, with_value(scan(), (1, 2, 3), -np.inf), LEFT_HANDED),
        save(label, organs(3, 7), LEFT_HANDED),
    ),
    "fractions": lambda image, label: (save(image, scan()), save(label, organs(0.9882, 2.0235, dtype=np.float32))),
    "scaled": lambda image, label: (save_nifti(image, scan(), scl_slope=0.37, scl_inter=-11.3), save(label, organs())),
    "nan in label": lambda image, label: (save(image, scan()), save(label, with_value(organs(), (0, 0, 1), np.nan))),
    "cropped": lambda image, label: (save(image, scan()), save(label, organs()[4:], shifted(AFFINE, (4, 0, 0)))),
    "two forms": lambda image, label: (save_nifti(image, scan(), qoffset_x=40), save(label, organs())),
    "overlap": lambda image, label: (save(image, scan()), save_segmentation(label.with_name("a.seg.nrrd"), LAYERS)),
    "negative": lambda image, label: (save(image, scan()), save(label, organs(1, -1, dtype=np.int16))),
    "stale extent": stale_extent,
    "truncated": truncated,
}


def essence(report):
    return [(own.rule, own.severity, own.kind, own.count, own.voxel, own.ras) for own in report.findings]


@pytest.mark.parametrize("name", CASES)
def test_the_same_findings_and_the_same_copy(user, look, src, out, tmp_path, name):
    image, label = CASES[name](src / "images/a.nii.gz", src / "labels/a.nii.gz")
    look.load_volume(image)
    node = look.load_segmentation(label)
    if name == "overlap":
        node.CreateClosedSurfaceRepresentation()  # Slicer takes this for a change
    user.click("check")
    assert essence(user.panel.work.workspace.report) == essence(check(src))

    by_command = clean(src, tmp_path / "by-command", allow_lossy=LOSSY)
    assert by_command.written == (name not in ("truncated", "negative"))
    if by_command.written:
        if name == "overlap":
            user.click("allow-segments-overlap")
        user.export(out, *[True] * (name == "overlap"))
        for path in ("a.nii.gz", "labels/final/a.nii.gz"):
            for ours, theirs in zip(load(out / path), load(by_command.out / path)):
                assert np.array_equal(ours, theirs)


def test_an_edit_does_not_hide_what_slicer_hid(user, slicer, look, src, out):
    image = with_value(scan(), (1, 2, 3), np.nan)
    volume = look.load_volume(save(src / "a.nii.gz", image, LEFT_HANDED))
    label = look.load_segmentation(save(src / "a_seg.nii.gz", with_value(organs(), (30, 1, 2), np.nan), LEFT_HANDED))
    slicer.util.arrayFromVolume(volume)[0, 0, 0] = 777  # no event is raised
    label.GetSegmentation().GetNthSegment(0).SetName("liver")
    label.GetSegmentation().GetNthSegment(1).SetName("spleen")
    user.click("check")
    findings = user.panel.work.workspace.report.findings
    assert [(own.rule, own.voxel) for own in findings] == [
        ("image-not-finite", (1, 2, 3)),
        ("label-not-finite", (30, 1, 2)),
    ]
    user.export(out)
    copy, affine = load(out / "a.nii.gz")
    assert np.allclose(affine, LEFT_HANDED)
    assert copy[0, 0, -1] == 777 and copy[1, 2, 3] == np.nanmin(image)
    assert np.array_equal(load(out / "labels/final/a.nii.gz")[0], organs())


def test_an_erased_voxel_is_an_edit_although_slicer_also_drops_voxels(user, slicer, look, src, out):
    look.load_volume(save(src / "a.nii.gz", scan()))
    label = look.load_segmentation(save_segmentation(src / "a.seg.nrrd", [("liver", 1, ball())]))
    slicer.util.arrayFromSegmentInternalBinaryLabelmap(label, "id0")[7, 14, 12] = 0
    label.GetBinaryLabelmapInternalRepresentation("id0").Modified()
    user.click("check")
    user.export(out)
    assert load(out / "labels/final/a.nii.gz")[0].sum() == ball().sum() - 1


@pytest.mark.parametrize("ending", [".nii.gz", ".seg.nrrd"])
def test_drawing_on_an_unnamed_segment_keeps_its_class(user, look, src, out, ending):
    masks = {1: ball((4, 4, 4), 2), 2: ball((23, 20, 8), 3), 3: ball()}
    volume = look.load_volume(save(src / "a.nii.gz", scan()))
    if ending == ".nii.gz":
        path = save(src / "a_seg.nii.gz", sum(value * mask for value, mask in masks.items()).astype(np.uint8))
    else:
        path = save_segmentation(src / "a.seg.nrrd", [(f"Segment_{n}", n, mask) for n, mask in masks.items()])
    label = look.load_segmentation(path)
    masks[1], masks[2] = ball((5, 4, 4), 2), ball((23, 21, 8), 3)
    for value in (2, 1):
        look.draw(label, f"Segment_{value}", volume, masks[value])
    assert label.GetSegmentation().GetNthSegment(1).GetLabelValue() != 2
    user.click("check")
    user.export(out)
    assert np.array_equal(load(out / "labels/final/a.nii.gz")[0], sum(value * mask for value, mask in masks.items()))


def test_a_segmentation_drawn_in_the_scene(user, slicer, look, src, out):
    volume = look.load_volume(save(src / "a.nii.gz", scan(), LEFT_HANDED))
    label = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    label.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    look.draw(label, "liver", volume, ball())
    look.draw(label, "spleen", volume, ball((23, 20, 8), 3))
    user.click("check")
    assert "segmentation-layered" not in user.rules()
    user.export(out)
    copy, affine = load(out / "labels/final/a.nii.gz")
    assert_same_place(copy == 1, affine, ball()[:, :, ::-1], LEFT_HANDED)
    assert_same_place(copy == 2, affine, ball((23, 20, 8), 3)[:, :, ::-1], LEFT_HANDED)


def test_parent_transforms_count(user, slicer, look, src, out):
    volume = look.load_volume(save(src / "a.nii.gz", scan()))
    label = look.load_segmentation(save_segmentation(src / "a.seg.nrrd", [("liver", 1, ball())]))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix = shifted(np.eye(4), (1.3, 0, 0))
    slicer.util.updateTransformMatrixFromArray(transform, matrix)
    label.SetAndObserveTransformNodeID(transform.GetID())
    user.click("check")
    assert user.rules() == ["grid-mismatch"]

    volume.SetAndObserveTransformNodeID(transform.GetID())
    user.click("check")
    assert user.rules() == []
    user.export(out)
    copy, affine = load(out / "labels/final/a.nii.gz")
    assert_same_place(copy, affine, ball(), matrix @ AFFINE)


def test_a_warping_transform_is_no_all_clear(user, slicer, look, src):
    import vtk

    look.load_volume(save(src / "a.nii.gz", scan()))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode")
    transform.SetAndObserveTransformToParent(vtk.vtkThinPlateSplineTransform())
    look.load_segmentation(save(src / "a_seg.nii.gz", organs())).SetAndObserveTransformNodeID(transform.GetID())
    user.click("check")
    user.select("a")
    assert user.rules() == ["warping-transform"] and "harden the transform" in user.text("cure")
    assert "damaged" not in user.text("title") and "warping" in user.text("message")


def test_files_that_crash_slicers_loader_are_reported(user, slicer, window, look, src):
    for name in "abc":
        save(src / f"images/{name}.nii.gz", scan(ord(name), dtype=np.int64), LEFT_HANDED)
    save(src / "labels/a.nrrd", with_value(organs(), (30, 1, 2), np.inf), LEFT_HANDED)
    cut = save_segmentation(src / "labels/b.seg.nrrd", [("liver", 1, ball())], LEFT_HANDED)
    cut.write_bytes(cut.read_bytes()[:-40])
    save(src / "labels/c.nii.gz", organs(), LEFT_HANDED)
    user.check_folder(src)
    user.select("a", "NaN or infinite")
    look.assert_painted(window, np.isinf(load(src / "labels/a.nrrd")[0]), LEFT_HANDED)
    user.select("b", "damaged")
    assert "truncated" in user.text("message")
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def pairing(user):
    user.wait()
    table = user.find("pairs")
    return {table.item(row, 0).text(): table.cellWidget(row, 1).currentText() for row in range(table.rowCount())}


def test_pairing_by_reference_then_geometry_then_name_and_never_by_guess(user, look, src):
    far = shifted(AFFINE, (500, 0, 0))
    scans, masks = (
        {"anna": AFFINE, "bert": AFFINE, "carl": far},
        {"x": AFFINE, "y": far, "bert_seg": AFFINE, "z": AFFINE},
    )
    volumes = [look.load_volume(save(src / f"{name}.nii.gz", scan(), at)) for name, at in scans.items()]
    labels = [look.load_segmentation(save(src / f"{name}.nii.gz", organs(), at)) for name, at in masks.items()]
    labels[0].SetReferenceImageGeometryParameterFromVolumeNode(volumes[0])
    assert list(pairing(user).values())[3:] == [
        "Label of anna",
        "Label of carl",
        "Label of bert",
        "Label without a scan",
    ]

    user.choose(user.find("pairs").cellWidget(4, 1), "Label of anna")
    user.choose(user.find("pairs").cellWidget(3, 1), "Leave out")
    user.click("check")
    cases = user.panel.work.workspace.report.cases
    assert {case.id: case.labels for case in cases} == {"anna": ("y",), "bert": ("bert_seg",), "carl": (), "z": ("z",)}
