"""From choosing to exporting, by clicks alone."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion

from builders import assert_same_place, cleaned_label, load, load_json, snapshot
from slicer_dataset_doctor import check, clean

LOSSY = ["segments-overlap", "label-out-of-range"]


def test_the_demo(user, window, look, out, tmp_path):
    user.click("demo")
    demo = user.panel.folder
    before, report = snapshot(demo), check(demo)
    assert user.panel.work.workspace.report.findings == report.findings
    assert len(user.findings()) == len(report.findings)
    assert (user.text("headline"), user.text("verdict")) == (report._verdict.headline, report._verdict.summary)
    assert 'Without "Also fix" it leaves out case_04 and case_06' in user.text("nextSteps")

    user.select("case_02", "NaN")
    image, affine = load(demo / "images/case_02.nii.gz")
    look.assert_painted(window, ~np.isfinite(image), affine)

    user.click("fixAll")
    assert "image-not-finite" not in user.rules()
    for case, words, voxels in (("case_04", "same voxels", "199 voxels"), ("case_06", "not one of", "18 voxels")):
        user.select(case, words)
        user.will_answer(True)
        user.click("fix")
        assert voxels in user.dialogs[-1]
    assert user.text("verdict").startswith("No errors")

    user.edit_class("tumor", "Name", "lesion")
    user.export(out)
    assert "No errors" in user.text("exportVerdict")
    assert user.panel.exported == out
    assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "liver", "2": "spleen", "3": "lesion"}
    assert snapshot(demo) == before

    by_command = clean(demo, tmp_path / "by-command", allow_lossy=LOSSY).out
    for path in by_command.rglob("*.nii.gz"):
        (ours, our_affine), (theirs, their_affine) = load(out / path.relative_to(by_command)), load(path)
        assert np.array_equal(ours, theirs), path.name
        assert np.allclose(our_affine, their_affine)


def test_slicers_own_files(user, window, look, real_data, out):
    folder = real_data / "slicerio"
    look.load_volume(folder / "CTChest4.nrrd")
    look.load_segmentation(folder / "Segmentation.seg.nrrd", name="plain")
    look.load_segmentation(folder / "SegmentationOverlapping.seg.nrrd", name="overlapping")
    user.click("check")
    assert "ambiguous-pairing" in user.rules()
    user.select("CTChest4", "Several files")
    assert '"Use as" in step 1' in user.text("cure")

    user.choose(user.find("pairs").cellWidget(1, 1), "Leave out")
    user.click("check")
    assert {"segmentation-layered", "segments-overlap"} <= set(user.rules())
    layers, affine = load(folder / "SegmentationOverlapping.seg.nrrd")
    overlap = (layers > 0).all(axis=0)
    assert overlap.sum() == 15_514
    user.select("CTChest4", "same voxels")
    edge = binary_dilation(overlap, np.ones((3, 3, 3))) & ~binary_erosion(overlap, np.ones((3, 3, 3)))
    for view in window.slices:  # it is outlined, and the colours within stay in sight
        places = view.ras_of(*look.pixels_of(view, look.MAGENTA))
        voxels = np.round((places - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T).astype(int)
        assert len(voxels) and edge[tuple(voxels.T)].mean() > 0.95

    user.edit_class("overlapping sphere", "Overlap rank", 1)
    user.will_answer(True)
    user.click("fix")
    assert "15,514 voxels" in user.dialogs[-1]
    assert user.text("verdict").startswith("No errors")

    user.choose("fileFormat", "NRRD (.nrrd)")
    user.export(out)
    values = {name: int(value) for value, name in load_json(out / "datalist.json")["labels"].items()}
    label, copy_affine = load(out / "labels/final/CTChest4.nrrd")
    assert_same_place(label == values["overlapping sphere"], copy_affine, layers[1] > 0, affine)
    assert_same_place(label == values["ribs"], copy_affine, (layers[0] == 1) & ~overlap, affine)


def test_unfixed_cases_are_left_out_only_after_asking(user, out):
    user.click("demo")
    user.export(out, False)
    assert "case_04" in user.dialogs[-1] and "case_06" in user.dialogs[-1]
    assert not out.exists()

    user.click("allow-segments-overlap")
    user.export(out, True)
    assert "199 voxels" in user.dialogs[-1]
    assert user.text("exportHeadline") == "The copy lacks 1 of the 8 cases: case_06"
    assert "Left out: case_06" in user.text("exportDetails")
    assert set(np.unique(cleaned_label(out, "case_04"))) == {0, 1, 2, 3}


def test_the_report_is_saved_and_opened(user, tmp_path):
    from PySide6 import QtCore, QtGui

    class Browser(QtCore.QObject):
        @QtCore.Slot(QtCore.QUrl)
        def open(self, url):
            self.opened = url.toLocalFile()

    browser = Browser()
    QtGui.QDesktopServices.setUrlHandler("file", browser, "open")
    user.click("demo")
    user.select("case_02", "NaN")
    user.click("fix")
    user.will_answer(tmp_path / "page")
    user.click("report")
    QtGui.QDesktopServices.unsetUrlHandler("file")
    assert browser.opened == str(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "199 voxels" in page and "data:image/" in page and "are NaN or infinite" not in page


@pytest.mark.parametrize(("name", "cause"), [("", "not empty"), ("relative", "not a whole path")])
def test_an_unfit_output_is_refused(user, look, real_data, tmp_path, name, cause):
    look.load_volume(real_data / "slicerio/CTChest4.nrrd")
    (tmp_path / "taken").touch()
    user.click("check")
    user.export(name or tmp_path, True)
    assert cause in user.dialogs[-1]
