"""Where the copy goes, and how it is kept up to date."""

import numpy as np

from builders import cleaned_label, organs, pairs, save, snapshot
from slicer_dataset_doctor import clean


def restart(user, window):
    window.unload_module()
    window.close_scene()
    window.load_module()
    user.dialogs.clear()


def is_open(user, section):
    return not user.find(f"{section}Section").property("collapsed")


def test_each_dataset_gets_a_place_of_its_own(user, src, out, tmp_path):
    user.check_folder(pairs(src))
    assert (user.text("out"), user.text("export")) == (str(src.with_name(f"cleaned-{src.name}")), "Export")
    user.export(out)
    assert user.text("export") == "Update the copy" and is_open(user, "training")

    (tmp_path / "cleaned-other").mkdir()
    (tmp_path / "cleaned-other/notes.txt").touch()
    user.check_folder(pairs(tmp_path / "other"))
    assert (user.text("out"), user.text("export")) == (str(tmp_path / "cleaned-other-2"), "Export")
    assert user.text("exportHeadline") == ""


def test_a_copy_from_elsewhere_is_updated_only_after_asking(user, src):
    copy = clean(pairs(src), src.with_name(f"cleaned-{src.name}")).out
    before = snapshot(copy)
    save(src / "labels/case_1.nii.gz", organs(2, 1))
    user.check_folder(src)
    user.will_answer(False)
    user.click("export")
    assert "may be of other data" in user.dialogs[0] and snapshot(copy) == before
    user.will_answer(True)
    user.click("export")
    assert np.array_equal(cleaned_label(copy, "case_1"), organs(2, 1))


def test_an_update_after_a_restart_keeps_the_lossy_fixes_that_were_agreed_to(user, window, out):
    user.click("demo")
    user.click("allow-segments-overlap")
    user.export(out, True)
    restart(user, window)
    user.click("demo")
    assert user.text("out") == str(out) and user.find("allow-segments-overlap").isChecked()
    user.click("export")
    assert not user.dialogs and "Left out: case_06" in user.text("exportDetails")
    assert set(np.unique(cleaned_label(out, "case_04"))) == {0, 1, 2, 3}

    user.click("allow-segments-overlap")
    user.will_answer(True)
    user.click("export")
    assert "case_04" in user.dialogs[0] and "Taken out: case_04." in user.text("exportDetails")


def test_a_label_that_changed_on_both_sides_holds_training_back_until_it_is_settled(user, src, out):
    user.check_folder(pairs(src))
    user.export(out)
    for case in ("case_0", "case_1"):
        save(out / f"labels/final/{case}.nii.gz", organs(1, 1))
    save(src / "labels/case_1.nii.gz", organs(2, 1))
    user.click("trainCheck")
    assert is_open(user, "export") and user.text("trainingHeadline") == ""
    assert user.text("exportHeadline") == "Which label is right? case_1 changed both here and in the copy."
    assert "Kept as corrected in the copy: case_0." in user.text("exportDetails")

    user.click("takeSource")
    assert is_open(user, "training") and "Kept as corrected in the copy: case_0." in user.text("trainingAbout")
    assert np.array_equal(cleaned_label(out, "case_0"), organs(1, 1))
    assert np.array_equal(cleaned_label(out, "case_1"), organs(2, 1))


def test_a_change_of_the_classes_that_is_taken_back_leaves_the_copy_too(user, src, out):
    (pairs(src) / "datasetdoctor.toml").write_text('labels = "liver=1,spleen=2"')
    user.check_folder(src)
    user.pick_classes("spleen")
    user.click("drop")
    user.export(out, True)
    user.panel.work.keep_class_table(None)
    user.click("export")
    assert np.array_equal(cleaned_label(out, "case_0"), organs(1, 2))
