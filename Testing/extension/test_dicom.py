"""A folder of DICOM files, and series that Slicer's DICOM database has loaded."""

import numpy as np
import pytest

from builders import ball, load, load_json, pairs, snapshot
from dicom_builders import Scan, circle, sphere

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydicom 2 and 3 spell saving differently
DOT = ball((4, 4, 4), 1)


def test_a_planning_set_is_chosen_corrected_and_exported(user, look, src, out):
    body = [circle((16, 16, k), 15.2) for k in range(16)]
    for name, liver in (("a", "Liver_L"), ("b", "Liver_L"), ("c", "Lt Liver")):
        Scan(name).save(src)
        Scan(name).save_contours(src / f"RS{name}", {"BODY": body, liver: sphere()})
    before = snapshot(src)
    user.check_folder(src)
    assert {"segments-overlap", "label-name-conflict", "structure-names"} <= set(user.rules())
    user.type("keep", "Liver_L")
    user.click("check")
    assert set(user.rules()) == {"keep-misses", "label-empty", "class-undrawn"}
    user.select_finding(next(own for own in user.panel.work.workspace.report.findings if own.rule == "keep-misses"))
    user.click("answer0")
    assert not user.rules()
    user.select_case(id := user.cases()[0][0])
    user.click("editCase")
    editor = user.find("segmentEditor").node
    label, volume = editor.GetSegmentationNode(), editor.GetSourceVolumeNode()
    name = label.GetSegmentation().GetNthSegment(1).GetName()
    look.draw(label, name, volume, look.segment(label, name, volume) | DOT)
    user.export(out)
    labels = {file.name.removesuffix(".nii.gz"): load(file)[0] for file in out.glob("labels/final/*")}
    assert [np.array_equal(own, ball(radius=4.2) | (DOT if key == id else False)) for key, own in labels.items()] == [
        True
    ] * 3
    assert snapshot(src) == before


def test_loaded_series_pair_by_reference_and_keep_their_patient(user, slicer, src, out):
    pairs(src, 3)
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    patients = [hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), name) for name in ("Secret (1)", "Secret (2)")]
    for number, patient in enumerate((patients[0], *patients)):
        image = slicer.util.loadVolume(str(src / f"images/case_{number}.nii.gz"))
        image.SetName("2: Thorax")
        label = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "1: RTSTRUCT: plan")
        label.GetSegmentation().AddEmptySegment("liver", "liver")
        slicer.util.updateSegmentBinaryLabelmapFromArray(
            ball(radius=2 + number).T.astype(np.uint8), label, "liver", image
        )
        label.SetNodeReferenceID(label.GetReferenceImageGeometryReferenceRole(), None)
        study = hierarchy.CreateStudyItem(patient, "study")
        hierarchy.SetItemUID(hierarchy.CreateItem(study, image), "DICOMInstance", f"1.{number}.1 1.{number}.2")
        references = f"1.{number}.2" if number < 2 else "9.9"
        hierarchy.SetItemAttribute(hierarchy.CreateItem(study, label), "DICOM.ReferencedInstanceUIDs", references)
    user.click("scene")
    user.click("check")
    user.export(out)
    entries = load_json(out / "datalist.json")["training"]
    by_size = sorted(entries, key=lambda entry: load(out / entry["label"])[0].sum())
    assert [
        np.array_equal(load(out / own["image"])[0], load(src / f"images/case_{n}.nii.gz")[0])
        for n, own in enumerate(by_size)
    ] == [True] * 3
    assert by_size[0]["fold"] == by_size[1]["fold"] != by_size[2]["fold"]
    assert b"Secret" not in b"".join(snapshot(out).values())
