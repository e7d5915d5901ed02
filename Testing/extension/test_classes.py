"""The class table, and the copy that follows from it."""

import numpy as np
import pytest

from builders import ball, cleaned_label, load_json, save, save_segmentation, scan

MASKS = {"liver": ball(), "spleen": ball((23, 20, 8), 3), "cyst": ball((4, 4, 4), 2), "vein": ball((26, 6, 9), 2)}


@pytest.fixture(autouse=True)
def checked(user, look, src):
    for case, names in (("first", list(MASKS)), ("second", ["liver", "spleen"])):
        look.load_volume(save(src / f"{case}.nii.gz", scan(len(case))))
        segments = [(name, value, MASKS[name]) for name, value in zip(names, (1, 2, 4, 7))]
        look.load_segmentation(save_segmentation(src / f"{case}.seg.nrrd", segments))
    user.click("check")


def new_values(user):
    return [(row[0], int(row[4])) for row in user.classes()]


def test_it_sums_up_every_class(user):
    assert [row[:5] for row in user.classes()] == [
        ["liver", "1", "2", str(2 * ball().sum()), "1"],
        ["spleen", "2", "2", str(2 * MASKS["spleen"].sum()), "2"],
        ["cyst", "4", "1", "33", "3"],
        ["vein", "7", "1", "33", "4"],
    ]


def test_the_names_can_be_read_in_a_narrow_panel(user):
    table = user.find("classes")
    table.setFixedWidth(250)
    user.wait()
    assert table.columnWidth(1) >= table.sizeHintForColumn(1)


def test_merge_drop_reorder_and_rename_reach_the_copy_of_a_folder(user, src, out):
    user.check_folder(src)
    user.pick_classes("liver", "cyst")
    user.click("merge")
    user.pick_classes("spleen")
    user.click("drop")
    user.pick_classes("vein")
    user.click("up")
    user.edit_class("vein", "Name", "<i>Vène</i>")
    user.export(out, True)
    assert "Make contiguous" in user.dialogs[-1] and not out.exists()

    user.click("contiguous")
    assert new_values(user) == [("<i>Vène</i>", 1), ("liver", 2), ("liver", 2), ("spleen", 0)]
    user.export(out, True)
    assert '"spleen" is dropped: 246 voxels' in user.dialogs[-1] and "become one class" in user.dialogs[-1]
    assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "<i>Vène</i>", "2": "liver"}
    assert np.array_equal(cleaned_label(out, "first"), MASKS["vein"] + 2 * (MASKS["liver"] | MASKS["cyst"]))
    assert np.array_equal(cleaned_label(out, "second"), 2 * MASKS["liver"])


def test_it_is_saved_loaded_and_outlasts_a_check(user, tmp_path):
    user.edit_class("liver", "New value", 9)
    user.edit_class("spleen", "Overlap rank", 1)
    edited = user.classes()
    user.click("check")
    assert user.classes() == edited
    user.will_answer(tmp_path / "table.json")
    user.click("saveClasses")
    user.click("resetClasses")
    assert user.classes() != edited
    user.will_answer(tmp_path / "table.json")
    user.click("loadClasses")
    assert user.classes() == edited


def test_a_colour_table_is_matched_by_name(user, tmp_path):
    (tmp_path / "colors.ctbl").write_text("1 Vein 0 0 255 255\n2 liver 255 0 0 255\n")
    user.will_answer(tmp_path / "colors.ctbl")
    user.click("loadClasses")
    assert new_values(user) == [("Vein", 1), ("liver", 2), ("spleen", 3), ("cyst", 4)]


@pytest.mark.parametrize(
    ("heading", "text", "cause"),
    [("New value", "-1", "whole number"), ("Name", "spleen", "is taken"), ("Name", " ", "needs a name")],
)
def test_a_bad_entry_is_explained_and_not_taken(user, heading, text, cause):
    before = user.classes()
    user.will_answer(True)
    user.edit_class("liver", heading, text)
    assert cause in user.dialogs[-1]
    assert user.classes() == before
