"""The loaded labels follow the class table: the scene's own take it, and a folder's show it."""

import numpy as np
import pytest

from builders import ball, cleaned_label, load_json, organs, pairs, save, save_segmentation, scan

LIVER, SPLEEN, CYST, VEIN = ball(), ball((23, 20, 8), 3), ball((4, 4, 4), 2), ball((26, 6, 9), 2)
NODE, SPECK = ball((5, 26, 10), 3), np.zeros_like(LIVER)
SPECK[14:17, 27:30, 2] = True


def label_of(*values):
    return sum(value * mask for value, mask in zip(values, (LIVER, SPLEEN, CYST, VEIN, NODE, SPECK))).astype(np.uint8)


@pytest.fixture
def load(look, src):
    def load(case, label, *, labelmap=False):
        volume = look.load_volume(save(src / f"{case}.nii.gz", scan(len(case))))
        if isinstance(label, list):
            return volume, look.load_segmentation(save_segmentation(src / f"{case}.seg.nrrd", label))
        path = save(src / f"{case}_label.nii.gz", label)
        return volume, look.load_volume(path, labelmap=True) if labelmap else look.load_segmentation(path)

    return load


def segments(node):
    segmentation = node.GetSegmentation()
    return [segmentation.GetNthSegment(n) for n in range(segmentation.GetNumberOfSegments())]


def values(node):
    return {own.GetName(): own.GetLabelValue() for own in segments(node)}


def color_in_table(user, name):
    icon = user.find("classes").item([row[0] for row in user.classes()].index(name), 0).icon()
    picture = icon.pixmap(12, 12).toImage()
    return pytest.approx(picture.pixelColor(picture.rect().center()).getRgbF()[:3], abs=0.01)


def logged(out):
    log = load_json(out / "changes.json")
    by_case = {case["id"]: {own["old"]: own["new"] for own in case["values"]} for case in log["cases"]}
    return {own["old"]: own["new"] for own in log["classes"]}, by_case


@pytest.mark.parametrize("button", ["contiguous", "fix"])
def test_gaps_close_in_all_cases_at_once_and_undo_opens_them(user, slicer, look, load, out, button):
    volume, first = load("first", label_of(1, 2, 3, 5, 52, 255))
    _, second = load("second", label_of(1, 2, 3, 0, 52), labelmap=True)
    user.click("check")
    table = user.classes()
    user.select("first", "1 to N")
    user.click(button)
    assert values(first) == {f"Segment_{n}": n for n in (1, 2, 3, 4, 5, 255)}
    assert np.array_equal(look.segment(first, "Segment_5", volume), NODE)
    assert np.array_equal(slicer.util.arrayFromVolume(second).T, label_of(1, 2, 3, 0, 5))
    assert "label-gaps" not in user.rules() and "label-out-of-range" in user.rules()
    assert not user.find("contiguous").isEnabled()
    if button == "fix":
        user.click("undo")
        assert user.classes() == table and not user.edited() and "Segment_52" in values(first)
        return
    user.select("first", "not one of")
    with user.agreeing():
        user.click("fix")
        user.export(out)
    assert np.array_equal(cleaned_label(out, "first"), label_of(1, 2, 3, 4, 5))
    classes, cases = logged(out)
    assert classes == {1: 1, 2: 2, 3: 3, 5: 4, 52: 5}
    assert cases == {"first": classes | {255: 0}, "second": {1: 1, 2: 2, 3: 3, 52: 5}}
    assert [fix["rule"] for fix in load_json(out / "changes.json")["cases"][1]["fixes"]] == ["label-gaps"]


def test_a_speck_in_the_only_case_is_no_class_unasked(user, load):
    _, label = load("only", label_of(1, 2, 3, 5, 52, 255))
    user.click("check")
    assert len(user.classes()) == 5 and "label-out-of-range" in user.rules()
    segments(label)[-1].SetName("Segment_77")
    user.click("check")
    user.will_answer(False)
    user.click("contiguous")
    assert "Value 77 has only 9 voxels, and looks stray" in user.dialogs[-1] and "Segment_52" in values(label)


@pytest.mark.parametrize(("stray", "words"), [(3, "would join that class"), (4, "would pass for a class")])
def test_renumbering_never_takes_in_a_stray_value(user, slicer, load, stray, words):
    drawn = label_of(1, 0, 0, 7, 9, stray)
    _, label = load("first", drawn, labelmap=True)
    load("second", label_of(1, 0, 0, 7, 9), labelmap=True)
    user.click("check")
    table = user.classes()
    user.will_answer(True)
    user.click("contiguous")
    assert words in user.dialogs[-1]
    assert np.array_equal(slicer.util.arrayFromVolume(label).T, drawn)
    assert user.classes() == table and not user.edited() and not user.find("undo").isEnabled()


def test_merge_drop_move_and_rename_change_the_segments(user, look, load, out):
    drawn = [("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("cyst", 4, CYST), ("vein", 7, VEIN)]
    (volume, first), (_, second) = load("first", drawn), load("second", drawn[:2])
    vein = first.GetSegmentation().GetSegmentIdBySegmentName("vein")
    user.click("check")
    user.edit_class("vein", "Name", "Vène")
    assert values(first) == {"liver": 1, "spleen": 2, "cyst": 4, "Vène": 7}
    user.pick_classes("liver", "cyst")
    user.will_answer(False, True, True)
    user.click("merge")
    assert "33 voxels change class" in user.dialogs[-1] and "cyst" in values(first)
    user.pick_classes("liver", "cyst")
    user.click("merge")
    table = user.classes()
    user.pick_classes("spleen")
    user.click("drop")
    assert "246 voxels become background" in user.dialogs[-1] and values(second) == {"liver": 1}
    user.click("undoClasses")
    assert user.classes() == table and values(second) == {"liver": 1, "spleen": 2}
    user.pick_classes("spleen")
    with user.agreeing():
        user.click("drop")
        user.pick_classes("Vène")
        user.click("up")
        user.click("contiguous")
        assert values(first) == {"liver": 2, "Vène": 1} and first.GetSegmentation().GetSegment(vein).GetName() == "Vène"
        assert np.array_equal(look.segment(first, "liver", volume), LIVER | CYST)
        user.export(out)
    assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "Vène", "2": "liver"}
    assert np.array_equal(cleaned_label(out, "first"), label_of(2, 0, 2, 1))
    assert logged(out) == ({1: 2, 2: 0, 4: 2, 7: 1}, {"first": {1: 2, 2: 0, 4: 2, 7: 1}, "second": {1: 2, 2: 0}})


def test_typed_classes_follow_an_exchange_and_reset_goes_back(user, slicer, load, out):
    (_, first), (_, second) = load("first", organs(1, 5)), load("second", organs(1, 5), labelmap=True)
    user.type("labels", "liver=1,spleen=5")
    user.click("check")
    user.pick_classes("spleen")
    user.click("up")
    assert user.text("labels") == "spleen=1,liver=2" and user.rules() == []
    assert values(first) == {"liver": 2, "spleen": 1}
    assert np.array_equal(slicer.util.arrayFromVolume(second).T, organs(2, 1))
    user.click("check")
    user.export(out)
    assert np.array_equal(cleaned_label(out, "first"), organs(2, 1))
    assert logged(out) == ({1: 2, 5: 1}, {key: {1: 2, 5: 1} for key in ("first", "second")})
    user.click("resetClasses")
    assert user.text("labels") == "liver=1,spleen=5" and values(first) == {"liver": 1, "spleen": 5}
    user.click("undo")
    assert user.text("labels") == "spleen=1,liver=2" and values(first) == {"liver": 2, "spleen": 1}


def test_names_and_colours_agree_with_the_views(user, look, load, tmp_path):
    (_, first), (_, second) = load("first", organs()), load("second", organs(), labelmap=True)
    user.click("check")
    nodes = look.node_ids()
    shown = [
        segments(first)[0].GetColor(),
        second.GetDisplayNode().GetColorNode().GetLookupTable().GetTableValue(1)[:3],
    ]
    assert color_in_table(user, "label_1") in shown
    user.edit_class("label_2", "Name", "spleen")
    assert values(first) == {"Segment_1": 1, "spleen": 2} and user.rules() == []
    colors = second.GetDisplayNode().GetColorNode()
    assert colors.GetColorName(2) == "spleen"
    assert (
        segments(first)[1].GetColor() == color_in_table(user, "spleen") == colors.GetLookupTable().GetTableValue(2)[:3]
    )
    user.click("undo")
    assert "Segment_2" in values(first) and look.node_ids() == nodes and user.classes()[1][0] == "label_2"


def test_a_loaded_table_renumbers_overlapping_segments(user, look, load, tmp_path):
    tumor = ball(radius=2)
    volume, label = load("only", [("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("tumor", 1, tumor, 1)])
    user.click("check")
    (tmp_path / "colors.ctbl").write_text("1 spleen 0 0 255 255\n2 Tumor 0 255 0 255\n3 liver 255 0 0 255\n")
    user.will_answer(tmp_path / "colors.ctbl")
    user.click("loadClasses")
    assert values(label) == {"liver": 3, "spleen": 1, "Tumor": 2} and segments(label)[0].GetColor() == (1, 0, 0)
    assert np.array_equal(look.segment(label, "Tumor", volume), tumor)
    assert np.array_equal(look.segment(label, "liver", volume), LIVER)


def test_a_doubtful_name_is_settled_first_and_a_latecomer_is_named(user, load):
    for case in ("first", "second"):
        load(case, [("liver", 1, LIVER), ("spleen", 4, SPLEEN)])
    _, third = load("the third", [("liver", 1, LIVER), ("splen", 4, SPLEEN)])
    user.click("check")
    user.will_answer(True)
    user.click("contiguous")
    assert 'which class "splen" is' in user.dialogs[-1] and not user.edited()
    segments(third)[1].SetName("spleen")
    user.click("check")
    user.click("contiguous")
    load("late", organs(), labelmap=True)
    user.click("check")
    assert "late came after the classes were renumbered" in user.text("classesHint")


def open_case(user, slicer, src, labels):
    """A case with a finding, whose label lacks the third class."""
    image = scan(dtype=np.float32)
    image[1, 1, 1] = np.nan
    save(pairs(src, 3, label_of(1, 2, 0, 5)) / "images/case_0.nii.gz", image)
    save(src / "labels/case_0.nii.gz", organs())
    if labels:
        user.type("labels", labels)
    user.check_folder(src)
    user.select("case_0", "NaN")
    node = slicer.util.getNode("case_0 label")
    return node, user.panel.work.links.of(node)


def test_a_folders_case_shows_the_table_and_is_not_edited(user, slicer, src):
    node, link = open_case(user, slicer, src, "liver=1,spleen=2,vein=5")
    assert values(node) == {"liver": 1, "spleen": 2}
    user.edit_class("liver", "Name", "hepar")
    user.pick_classes("spleen")
    user.click("up")
    assert values(node) == {"hepar": 1, "spleen": 2} and segments(node)[0].GetColor() == color_in_table(user, "hepar")
    assert link.edits() is None
    assert [(own.name, own.value) for own in link.read().segments] == [("Segment_1", 1), ("Segment_2", 2)]
    user.click("resetClasses")
    assert values(node) == {"liver": 1, "spleen": 2}


@pytest.mark.parametrize("labels", ["liver=1,spleen=2,vein=5", ""])
def test_a_segment_that_is_named_after_a_class_gets_it(user, slicer, look, src, out, labels):
    node, _link = open_case(user, slicer, src, labels)
    user.edit_class("vein" if labels else "label_5", "Name", "vena")
    user.edit_class("liver" if labels else "label_1", "Name", "hepar")
    volume = slicer.util.getNode("case_0")
    look.draw(node, "vena", volume, VEIN)
    second = node.GetSegmentation().AddEmptySegment("", "hepar")
    slicer.util.updateSegmentBinaryLabelmapFromArray(np.ascontiguousarray(NODE.T, np.uint8), node, second, volume)
    user.export(out)
    assert np.array_equal(cleaned_label(out, "case_0"), label_of(1, 2, 0, 3, 1))
