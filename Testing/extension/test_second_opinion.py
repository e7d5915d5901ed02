"""Going through the cases by suspicion, and answering what is disputed."""

import nibabel as nib
import numpy as np
import pytest

import opinions
from builders import save, save_segmentation, shifted, snapshot
from opinions import SHAPE, TURNED, anatomy, ball, disputed, piece, truth, with_slips, write_case
from slicer_dataset_doctor import clean, second_opinion


def compared_with(user, folder):
    user.will_answer(folder)
    user.click("otherLabels")
    user.wait()


def cleaned(src, id, **options):
    out = src.parent / f"copy-{len(list(src.parent.iterdir()))}"
    clean(src, out, **options)
    return np.asanyarray(nib.load(out / f"labels/final/{id}.nii.gz").dataobj)


def test_the_worst_case_opens_at_its_spot_and_takes_one_region(user, look, src, out):
    leak = ball((20, 4, 12), 2, SHAPE)
    write_case(with_slips(src, 8), 3, anatomy(3) * ~piece(3) + leak)
    before = snapshot(src)
    user.check_folder(src)
    compared_with(user, truth(out, 8))
    assert [row[0] for row in user.cases()[:2]] == ["case_6", "case_3"]
    assert "is not drawn" in user.text("opinionMessage") and "2 of 8" in user.text("opinionSummary")
    user.click("keepMine")
    assert user.text("caseTitle").startswith("case_3") and "seems to be missing" in user.text("opinionMessage")
    for view in user.window.slices:
        rows, columns = view.pixels().shape[:2]
        centre = np.linalg.solve(TURNED, (*view.ras_of(np.array([rows // 2]), np.array([columns // 2]))[0], 1))
        assert piece(3)[tuple(centre[:3].round().astype(int))]
        assert len(look.pixels_of(view, look.CYAN)[0]) and len(look.pixels_of(view, look.MAGENTA)[0])
    assert not user.edited()

    user.click("takeOther")
    assert np.array_equal(cleaned(src, "case_3"), anatomy(3) + leak) and "leak" in user.text("opinionMessage")
    assert user.cases()[1][0] == "case_3"
    user.click("undo")
    assert np.array_equal(cleaned(src, "case_3"), anatomy(3) * ~piece(3) + leak)
    assert list(disputed(second_opinion(src, against=out))) == ["case_3"]  # case_6 was kept
    assert snapshot(src) == before


@pytest.mark.parametrize(
    ("form", "slip"), [("plain", "undrawn"), ("cropped", "undrawn"), ("masks", "undrawn"), ("masks", "wrong class")]
)
def test_taking_gives_the_true_label_in_every_form(user, src, out, form, slip):
    for number in range(5):
        label = anatomy(number) if number else anatomy(0) == 1 if slip == "undrawn" else anatomy(0) + piece(0)
        path, masks = write_case(src, number, label), {"liver": label == 1, "spleen": label == 2}
        if form != "plain":
            path.unlink()
        if form == "cropped":
            last = np.argwhere(label)[:, 0].max() + 1
            segments = [(name, n, mask[1:last]) for n, (name, mask) in enumerate(masks.items(), 1) if mask.any()]
            save_segmentation(src / f"labels/case_{number}.seg.nrrd", segments, shifted(TURNED, (1, 0, 0)))
        for name, mask in masks.items() if form == "masks" else ():
            save(src / f"case_{number}/segmentations/{name}.nii.gz", mask.astype(np.uint8), TURNED)
        if form == "masks":
            (src / f"images/case_{number}.nii.gz").rename(src / f"case_{number}/mri.nii.gz")
    user.check_folder(src)
    compared_with(user, truth(out, 5))
    user.click("takeOther")
    assert user.text("opinionMessage") == "Nothing is disputed."
    assert np.array_equal(cleaned(src, "case_0"), anatomy(0))


def test_in_a_scene_the_node_changes_and_comes_back(user, look, src, out):
    write_case(src, 3, anatomy(3) * ~piece(3))
    volume, label = look.load_volume(src / "images/case_3.nii.gz"), look.load_segmentation(src / "labels/case_3.nii.gz")
    drawn = look.segment(label, "Segment_1", volume).sum()
    user.click("check")
    compared_with(user, truth(out, 4))
    user.click("takeOther")
    assert look.segment(label, "Segment_1", volume).sum() == (anatomy(3) == 1).sum()
    user.click("undo")
    assert look.segment(label, "Segment_1", volume).sum() == drawn


@pytest.mark.trainers
def test_the_button_uses_networks_and_an_edit_is_judged_again(user, look, src, monkeypatch):
    opinions.few_steps(monkeypatch)
    report = second_opinion(with_slips(src))  # the panel's process would train for the full time
    user.check_folder(src)
    user.click("secondOpinion")
    user.wait()
    assert [row[:2] for row in user.cases()] == [[own.case, f"{own.suspicion:.2f}"] for own in report.opinion[:8]]
    user.select_case("case_3")
    user.click("editDisputed")
    editor = user.find("segmentEditor").node
    volume, label = editor.GetSourceVolumeNode(), editor.GetSegmentationNode()
    look.draw(label, "Segment_1", volume, (anatomy(3) == 1)[:, :, ::-1])  # Slicer has turned the slices round
    user.click("editDone")
    assert np.array_equal(cleaned(src, "case_3"), anatomy(3))
    assert list(disputed(user.panel.work.workspace.report)) == ["case_6"]
    user.select_case("case_6")
    user.click("good")
    assert not disputed(user.panel.work.workspace.report)


@pytest.mark.trainers
def test_the_panel_stays_usable_and_cancel_ends_the_training(user, src):
    user.check_folder(with_slips(src, 4))
    user.click("secondOpinion", wait=False)
    user.wait(lambda: user.text("opinionStage") == "Starting MONAI")
    assert user.find("nextCase").isEnabled() and not user.find("secondOpinion").isEnabled()
    user.click("opinionCancel")
    assert not user.children() and user.panel.work.opinion is None
