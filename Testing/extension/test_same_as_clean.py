"""Fixing in the panel and then exporting gives what `clean` gives: the same files, and the same change log."""

import difflib
import json
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    load_json,
    organs,
    pairs,
    save,
    save_segmentation,
    scan,
    shifted,
    snapshot,
)
from meanings import drawn
from slicer_dataset_doctor import clean

LIVER, SPLEEN, TUMOR, DOT = ball(), ball((23, 20, 8), 3), ball(radius=2), ball((4, 27, 3), 1)
BUD = ball((20, 8, 7), 2)  # of the tumour, outside the liver, which may win their overlap
LOSSY = ["grid-mismatch", "label-name-conflict", "label-not-finite", "label-out-of-range", "segments-overlap"]
OBLIQUE = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.3, -0.1, 0.2)) @ AFFINE
FLIP = np.array([[1.0, 0, 0, 0], [0, -1, 0, 31], [0, 0, 1, 0], [0, 0, 0, 1]])

cases = st.fixed_dictionaries(
    {
        "form": st.sampled_from([".nii.gz", ".nrrd", ".seg.nrrd"]),
        "affine": st.sampled_from(["plain", "oblique", "left-handed"]),
        "grid": st.sampled_from(["same", "cropped", "flipped", "coarse"]),
        "faults": st.sets(st.sampled_from(["nan", "stray", "order", "overlap", "typo", "scaled", "hole", "axis"])),
    }
)
tomls = st.fixed_dictionaries(
    {},
    optional={
        "priority": st.sampled_from(["liver", "tumor"]),
        "to": st.sampled_from(["nnunet", "decathlon"]),
        "file-format": st.just("nrrd"),
        "like": st.just("../earlier"),
        "fill": st.just("-7"),
    },
)


def write_case(root, number, tumor_value, form, affine, grid, faults):
    affine = {"plain": AFFINE, "oblique": OBLIQUE, "left-handed": AFFINE @ FLIP}[affine]
    image = scan(number, dtype=np.float32 if "nan" in faults else np.int16)
    if "nan" in faults:
        image[3, 4, 5] = np.nan
    save(root / f"images/c{number}.nii.gz", image, affine)
    take, own = {
        "same": (np.s_[:], affine),
        "cropped": (np.s_[2:, 3:], shifted(affine, (2, 3, 0))),
        "flipped": (np.s_[:, ::-1], affine @ FLIP),
        "coarse": (np.s_[::2, ::2], affine @ np.diag([2, 2, 1, 1])),
    }[grid]
    path = root / f"labels/c{number}{form}"
    if form == ".seg.nrrd":
        first, second = (2, 1) if "order" in faults else (1, 2)
        segments = [("liver", first, LIVER if "overlap" in faults else LIVER & ~TUMOR, 0)]
        segments += [("splen" if "typo" in faults else "spleen", second, SPLEEN, 0)]
        segments += [("tumor", 1, TUMOR | BUD, 1) if "overlap" in faults else ("tumor", tumor_value, TUMOR, 0)]
        segments += [("clip", 9, DOT, 0)] * ("stray" in faults)
        save_segmentation(path, [(name, value, mask[take], layer) for name, value, mask, layer in segments], own)
        return
    label = np.select([TUMOR, LIVER, SPLEEN, DOT], [tumor_value, 1, 2, 12 * ("stray" in faults)]).astype(np.uint8)
    if faults & {"scaled", "hole"}:
        label = (label * (0.999 if "scaled" in faults else 1)).astype(np.float32)
        label[22, 20, 8] = np.nan if "hole" in faults else label[22, 20, 8]
    save(path, label[take][..., None] if "axis" in faults and form == ".nii.gz" else label[take], own)


def fix_some(user, data):
    """In any order, and the rest is left to the export."""
    for _ in range(data.draw(st.integers(0, 12), label="clicks")):
        session = user.panel.work.workspace.session
        fixable = [own for own in session.report.findings if own.grade != "manual" and session.cases_to_fix(own)]
        if not fixable:
            return
        finding = fixable[data.draw(st.integers(0, 30), label="finding") % len(fixable)]
        if data.draw(st.integers(0, 7), label="all safe") == 7 and user.find("fixAll").isEnabled():
            user.click("fixAll")
            continue
        user.select_finding(finding)
        with user.agreeing():  # to a lossy fix, or to being told that another has to come first
            user.click("fix")


@settings(max_examples=settings().max_examples // 5)
@given(st.lists(cases, min_size=2, max_size=3), tomls, st.sampled_from([3, 5]), st.data())
def test_fixing_and_exporting_is_cleaning(user, window, faulty, toml, tumor_value, data):
    window.close_scene()
    user.wait()
    with tempfile.TemporaryDirectory() as folder:
        src, ours, theirs = (Path(folder, name) for name in ("source", "panel/out", "clean/out"))
        for number, case in enumerate(faulty):
            write_case(src, number, tumor_value, **case)
        if "like" in toml:
            clean(pairs(Path(folder, "old")), Path(folder, "earlier"), labels="spleen=1,liver=2")
        toml = {"labels": f"liver=1,spleen=2,tumor={tumor_value}", **toml}
        (src / "datasetdoctor.toml").write_text("".join(f'{key} = "{value}"\n' for key, value in toml.items()))
        assert clean(src, theirs, allow_lossy=LOSSY).ok

        user.check_folder(src)
        fix_some(user, data)
        for box in filter(None, (user.find(f"allow-{rule}", maybe=True) for rule in LOSSY)):
            box.setChecked(True)
        with user.agreeing():
            user.export(ours)

        assert_alike(ours, theirs)
        assert_alike(clean(src, Path(folder, "reviewed/out"), allow_lossy=LOSSY).out, theirs)


def assert_alike(ours, theirs):
    """But for what the log says of the review, and for the path in task.yaml."""
    for name in ("changes.json", "datalist.json"):
        texts = (json.dumps(load_json(own / name) | {"review": None}, indent=1).splitlines() for own in (theirs, ours))
        assert not (differences := "\n".join(difflib.unified_diff(*texts, n=6))), differences
    apart = {"task.yaml": "", "changes.json": ""}
    assert snapshot(ours) | apart == snapshot(theirs) | apart


def test_the_datasets_own_settings_reach_the_panel(user, src, out, tmp_path):
    clean(pairs(tmp_path / "old"), tmp_path / "earlier", labels="spleen=1,liver=2")
    for number in range(2):
        save(src / f"c{number}.nii.gz", scan(number))
        segments = [("liver", 1, LIVER), ("spleen", 2, SPLEEN), ("tumor", 1, TUMOR | BUD, 1)]
        save_segmentation(src / f"c{number}.seg.nrrd", segments)
    (src / "datasetdoctor.toml").write_text('priority = "liver"\nlike = "../earlier"\nto = "nnunet"\n')
    user.check_folder(src)
    assert [(row[0], row[4], row[5]) for row in user.classes()] == [
        ("spleen", "1", "3"),
        ("liver", "2", "1"),
        ("tumor", "3", "2"),
    ]
    assert user.find("to").currentText() == "nnU-Net"
    user.select("c0", "same voxels")
    with user.agreeing():
        user.click("fix")
        user.find("allow-segments-overlap").setChecked(True)
        user.export(out)
    for number in range(2):
        assert np.array_equal(nib.load(out / f"labelsTr/c{number}.nii.gz").dataobj, organs(2, 1) + 3 * BUD)


def assert_same_copy(user, src, out, **options):
    theirs = clean(src, out.parent / "clean/out", no_review=True, **options).out
    for rule in options.get("allow_lossy", ()):
        if box := user.find(f"allow-{rule}", maybe=True):
            box.setChecked(True)
    with user.agreeing():
        user.export(out)
    assert_alike(out, theirs)


@pytest.mark.parametrize(
    ("labels", "toml"),
    [
        ([organs(1, 255), organs(0, 255), organs(1, 0)], 'labels = "tumour=1"'),
        ([organs(own, 0) for own in (11, 14, 18)], 'labels = "lesion=1"'),
        ([organs(own, 0, dtype=np.float32) for own in (14.25, 10.92, 0.3)], ""),
    ],
)
def test_a_fix_in_one_case_does_not_change_what_a_value_means_in_the_next(user, src, out, labels, toml):
    (drawn(src, *labels) / "datasetdoctor.toml").write_text(toml)
    user.check_folder(src)
    user.select_finding(user.panel.work.workspace.report.findings[0])
    with user.agreeing():
        user.click("fix")
    assert_same_copy(user, src, out, allow_lossy=["label-out-of-range"])


def test_same_and_out_labels_reach_the_panel(user, src, out):
    usual = [("liver", 1, LIVER), ("spleen", 2, SPLEEN)]
    drawn(src, usual, usual, [("Milz", 1, SPLEEN), ("Leber", 2, LIVER)])
    (src / "datasetdoctor.toml").write_text('same = "liver=Leber,spleen=Milz"\nout-labels = "spleen=1"\n')
    user.check_folder(src)
    user.click("fixAll")
    assert_same_copy(user, src, out)
    assert np.array_equal(cleaned_label(out, "case_2"), organs(2, 1))


def test_no_other_fix_hides_a_question_and_its_own_answers_it(user, src, out):
    usual = [("liver", 1, LIVER), ("spleen", 2, SPLEEN)]
    user.check_folder(drawn(src, usual, usual, usual, [("Milz", 1, SPLEEN), ("liver", 2, LIVER)]))
    user.click("fixAll")
    [question] = [own for own in user.panel.work.workspace.report.findings if own.same]
    user.select_finding(question)
    with user.agreeing():
        user.click("fix")
        user.export(out)
    assert np.array_equal(cleaned_label(out, "case_3"), organs())


def test_the_ranks_in_the_class_table_decide_what_would_vanish(user, src, out):
    cases = [[("liver", 1, LIVER), ("tumor", 1, tumor, 1)] for tumor in (TUMOR, TUMOR | BUD)]
    user.check_folder(drawn(src, *cases))
    user.edit_class("liver", "Overlap rank", 1)
    user.select("case_0", "same voxels")
    with user.agreeing():
        user.click("fix")
        assert 'erase all of "tumor"' in user.dialogs[-1]
        user.find("allow-segments-overlap").setChecked(True)
        user.export(out)
    assert [case["id"] for case in load_json(out / "changes.json")["left_out"]] == ["case_0"]


def test_a_setting_that_names_no_class_is_explained(user, src, out):
    (pairs(src) / "datasetdoctor.toml").write_text('priority = "livre"\n')
    user.check_folder(src)
    assert 'there is no class "livre"' in user.text("classesHint") and "--" not in user.text("classesHint")
    user.export(out, True)
    assert 'there is no class "livre"' in user.dialogs[-1] and not out.exists()


def test_undo_takes_a_fix_out_of_the_log_and_a_new_check_does_not(user, src, out):
    pairs(src)
    for case in ("case_0", "case_1"):
        save(src / f"labels/{case}.nii.gz", organs() + 12 * DOT.astype(np.uint8))
    (src / "datasetdoctor.toml").write_text('labels = "liver=1,spleen=2"\n')
    user.check_folder(src)
    with user.agreeing():
        for case in ("case_0", "case_1"):
            user.select(case, "not one of")
            user.click("fix")
        user.click("undo")
        user.click("check")
        user.export(out)
    log = load_json(out / "changes.json")
    assert [(case["id"], [fix["summary"] for fix in case["fixes"]]) for case in log["cases"]] == [
        ("case_0", ["Assigned value 12 to background."]),
        ("case_2", []),
    ]
    assert [(entry["old"], entry["new"]) for entry in log["cases"][0]["values"]] == [(1, 1), (2, 2), (12, 0)]


def test_a_new_colour_after_a_fix_does_not_stop_the_export(user, slicer, src, out):
    save(pairs(src) / "labels/case_0.nii.gz", organs()[2:], shifted(AFFINE, (2, 0, 0)))
    user.check_folder(src)
    user.select("case_0", "grid")
    user.click("fix")
    slicer.util.getNode("case_0 label").GetSegmentation().GetNthSegment(0).SetColor(0, 0, 1)
    user.export(out)
    assert np.array_equal(nib.load(out / "labels/final/case_0.nii.gz").dataobj, organs())
