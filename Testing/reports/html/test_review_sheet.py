"""Three views for each case, keys that name what is there, and colours and windows that do not mislead."""

import shutil
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import ball, organs, pairs, save, save_segmentation, scan
from reports.html.pages import diagnosed, page_of, painted, parsed, ranked, rendered
from slicer_dataset_doctor import check
from slicer_dataset_doctor.model.labels import ClassMap, LabelClass
from slicer_dataset_doctor.reports.html.colors import BY_INDEX, FAULT, NO_CLASS, class_colors, in_lab
from slicer_dataset_doctor.reports.html.pictures import gallery


def key_of(element):
    """Each class's colour."""
    entries = (own for own in element.all("span") if "data-structure" in own.attributes)
    return {own.text: tuple(bytes.fromhex(own.one("rect")["fill"][1:])) for own in entries}


def names_in(page, section):
    return [link.text for link in page.one(id=section).all("a")]


def test_the_worst_cases_come_first_and_get_the_views(src, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_VIEWS", 2)
    save(pairs(src, 4) / "labels/case_3.nii.gz", organs(1, 9))
    save(src / "labels/case_2.nii.gz", organs(0, 0))
    report = check(src, labels="a=1,b=2")
    page = parsed(rendered(report._diagnosis))
    assert names_in(page, "sheet") == names_in(page, "table") == ["case_3", "case_2", "case_0", "case_1"]
    assert [(own["id"], len(own.all("svg", "view"))) for own in page.all("template")] == [
        ("views-3", 3),
        ("views-2", 3),
    ]
    assert "only the worst 2 cases" in page.one(id="views-capped").text
    judged = replace(report, _judgement=ranked({"case_1": 0.9, "case_3": 0.1}))
    assert names_in(parsed(judged.to_html()), "table") == ["case_1", "case_3", "case_2", "case_0"]
    assert [row["suspicion"] for row in judged.table] == [None, 0.9, None, 0.1]


def test_a_key_goes_by_structure_though_the_file_gives_two_one_colour(src):
    image = scan().astype(np.float32)
    image[12, 14, 7] = np.nan
    save(src / "a.nrrd", image)
    file = save_segmentation(src / "a.seg.nrrd", [("near", 1, ball()), ("far", 2, ball((27, 27, 13), 1))])
    file.write_bytes(file.read_bytes().replace(b"0.2 0.4 0.0", b"1.0 0.0 0.4").replace(b"0.2 0.4 0.1", b"1.0 0.0 0.4"))
    page = page_of(src)
    finding = page.one("article", rule="image-not-finite")
    assert list(key_of(finding)) == list(key_of(page.one(css="key"))) == ["near"]
    assert "Yellow ring" in finding.text and "Yellow ring" not in page.one("template").text
    assert page.one("template").one(css="elsewhere").one("figure").text == "far"


def test_each_of_totalsegmentators_structures_is_pictured_and_no_other_named(real_data, src):
    folder = real_data / "totalsegmentator"
    shutil.copytree(folder / "example_seg_fast", src / "s1/segmentations")
    shutil.copy(folder / "example_ct_sm.nii.gz", src / "s1/ct.nii.gz")
    masks = (folder / "example_seg_fast").iterdir()
    filled = [path.name.removesuffix(".nii.gz") for path in masks if np.any(nib.load(path).dataobj)]
    views = page_of(src).one("template")
    key, others = key_of(views.one(css="strip")), views.one(css="elsewhere").all("figure")
    assert sorted([*key, *(own.text for own in others if own.all("img"))]) == sorted(filled)
    assert all(any(painted(view, color).any() for view in views.all("svg", "view")) for color in key.values())


def test_beyond_the_limit_a_structure_is_named_without_a_slice(src, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_STRUCTURES", 1)
    page = page_of(pairs(src, 2, ball() + ball((27, 27, 13), 1) * np.uint8(2)))
    assert [(own.text, len(own.all("img"))) for own in page.all(css="elsewhere")] == [
        ("In other slices label_2", 1),
        ("In other slices label_2", 0),
    ]


@settings(max_examples=15)
@given(
    st.lists(st.none() | st.tuples(*[st.sampled_from([0, 0.43, 0.75, 1])] * 3), max_size=12), st.sampled_from([0, 105])
)
def test_no_two_colours_are_alike(own, more):
    classes = tuple(LabelClass(str(n), n, n, color) for n, color in enumerate([*own, *[None] * more], 1))
    lab = in_lab(np.array([FAULT, BY_INDEX, NO_CLASS, *class_colors(ClassMap(classes=classes), {}).values()]))
    distances = np.linalg.norm(lab[:, None] - lab, axis=-1) + np.diag(np.full(len(lab), np.inf))
    assert distances.min() >= (10 if more else 20) and distances[0].min() >= 40


def test_a_colour_that_misleads_nobody_is_kept():
    liver = LabelClass("liver", 1, 1, (221 / 255, 130 / 255, 101 / 255))
    assert class_colors(ClassMap(classes=(liver,)), {}) == {"liver": (221, 130, 101)}


@pytest.mark.parametrize("modality", [None, "ct"])
def test_an_mr_among_cts_gets_its_own_window(real_data, src, modality):
    for name, file in {"a": "example_ct_sm", "b": "example_ct", "c": "example_mr_sm"}.items():
        src.mkdir(exist_ok=True)
        shutil.copy(real_data / f"totalsegmentator/{file}.nii.gz", src / f"{name}.nii.gz")
    page = parsed(rendered(diagnosed(src, modality=modality), []))
    windows = [own.one("span", "quiet").text.split(" -")[0] for own in page.all("template")]
    assert windows == ["Soft-tissue window", "Soft-tissue window", "Window"]
