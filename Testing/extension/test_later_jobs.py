"""Merging, partial labels, regions, one-hot labels and mapping back, from the panel."""

import numpy as np

from builders import ball, cleaned_label, load, load_json, noise, organs, pairs, save, save_segmentation, scan

LIVER, SPLEEN = organs() == 1, organs() == 2


def segmentations(folder, seeds, segments):
    for seed in seeds:
        save(folder / f"case_{seed}.nii.gz", scan(seed))
        save_segmentation(folder / f"case_{seed}.seg.nrrd", segments)
    return folder


def test_merge_and_map_back(user, src, out, tmp_path):
    user.check_folder(segmentations(src, [0, 1], [("liver", 1, LIVER), ("spleen", 2, SPLEEN)]))
    user.will_answer(segmentations(tmp_path / "other", [2, 3], [("Leber", 5, LIVER)]))
    user.click("mergeAdd")
    user.type("mergeSame", "liver=Leber")
    user.choose("undrawn", "Ignore it")
    out.mkdir()
    (tmp_path / "back").mkdir()
    user.will_answer(out)
    user.click("mergeDatasets")
    assert "liver in mL" in user.text("mergeOutcome")
    assert np.array_equal(cleaned_label(out, "case_2"), LIVER)
    assert load_json(out / "datalist.json")["training"][2]["drawn"] == {"liver": True, "spleen": False}
    user.type("out", out)
    user.will_answer(out / "labels/final", tmp_path / "back")
    user.click("mapBack")
    assert np.array_equal(load(tmp_path / "back/other/case_2.seg.nrrd")[0], 5 * LIVER)
    assert "4" in user.text("mapBackOutcome")
    user.will_answer(tmp_path / "cases.csv")
    user.click("saveMeasures")
    assert "volume_ml_spleen" in (tmp_path / "cases.csv").read_text(encoding="utf-8-sig")


def test_nested_structures_and_an_undrawn_one(user, src, tmp_path):
    for id, masks in (("a", {"liver": ball(radius=7), "tumor": ball(radius=3)}), ("b", {"liver": ball(radius=7)})):
        save(src / id / "ct.nii.gz", noise(ord(id)))
        for name, mask in masks.items():
            save(src / id / f"segmentations/{name}.nii.gz", mask.astype(np.uint8))
    user.check_folder(src)
    user.choose("regions", "Become regions (nnU-Net)")
    user.choose("undrawn", "Ignore it")
    user.export(out := tmp_path / "Dataset001_Liver")
    assert load_json(out / "dataset.json")["labels"] == {"background": 0, "liver": [1, 2], "tumor": 2, "ignore": 3}
    user.choose("regions", "Are overlaps")
    assert [own.grade for own in user.panel.work.workspace.report.errors] == ["lossy"]


def test_a_one_hot_label_is_drawn_on_with_its_classes(user, look, src, out):
    pairs(src, 2, np.stack([organs() == value for value in range(3)], -1).astype(np.uint8))
    user.check_folder(src)
    user.select_case("case_0")
    user.click("editCase")
    editor = user.find("segmentEditor").node
    label, volume, dot = editor.GetSegmentationNode(), editor.GetSourceVolumeNode(), ball((4, 4, 4), 1)
    look.draw(label, "Segment_2", volume, look.segment(label, "Segment_2", volume) | dot)
    user.export(out)
    assert np.array_equal(cleaned_label(out, "case_0"), organs() + 2 * dot)
    assert np.array_equal(cleaned_label(out, "case_1"), organs())
