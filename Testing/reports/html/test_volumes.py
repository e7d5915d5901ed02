"""Figures over a case's rival or overlapping files."""

import nibabel as nib
import numpy as np
import pytest

from builders import AFFINE, ball, cleaned_label, found, organs, pairs, save, save_segmentation, scan
from reports.html.pages import diagnosed, page_of, parsed, rendered
from slicer_dataset_doctor import check, clean


def row_of(page, id):
    """Its heading, and its volumes by class."""
    table = page.one(id="table")
    names = [head.text.split()[0] for head in table.one("thead").all("th")[4:]]
    (row,) = (row for row in table.one("tbody").all("tr") if row.one("a").text == id)
    return row.one("th").text, dict(zip(names, (cell.text for cell in row.all("td")[3:])))


def millilitres(mask):
    return f"{np.count_nonzero(mask) * np.linalg.det(AFFINE) / 1000:.3g}"


def test_the_spleen_among_totalsegmentators_rival_labels(real_data):
    folder = real_data / "totalsegmentator"
    label = nib.load(folder / "example_seg.nii.gz")
    spleen = (label.get_fdata() == 1).sum() * np.prod(label.header.get_zooms()) / 1000
    heading, volumes = row_of(parsed(rendered(diagnosed(folder), source=None)), "example_ct_sm")
    assert "example_seg.nii.gz" in heading
    assert float(volumes["spleen"]) == pytest.approx(spleen, abs=0.5)


def test_one_rival_label_is_shown_and_named_and_none_is_compared(src):
    pairs(src, 6)
    save(src / "labels/case_0.nii.gz", ball(radius=7) * np.uint8(1))
    save(src / "labels/case_0.nrrd", organs())
    page = page_of(src)
    heading, volumes = row_of(page, "case_0")
    assert "labels/case_0.nii.gz, one of 2 rival labels" in heading
    assert volumes == {"label_1": millilitres(ball(radius=7)), "label_2": "\N{EN DASH}"}
    assert "label_1 in 6 cases label_2 in 5 cases" in page.one(id="table").one("thead").text
    assert f"{millilitres(ball())} in all 5 cases" in page.one(id="plots").text


def test_a_voxel_counts_once_for_its_class_and_also_for_another(src):
    first, second, core = ball(), ball((14, 14, 7)), ball((13, 14, 7), 2)
    save(src / "p.nrrd", scan())
    save_segmentation(src / "p.seg.nrrd", [("liver", 1, first), ("liver", 1, second, 1), ("tumor", 1, core, 2)])
    assert row_of(page_of(src), "p")[1] == {"liver": millilitres(first | second), "tumor": millilitres(core)}


def test_rival_labels_do_not_decide_which_class_is_the_smaller(src, out):
    tumor = ball(radius=3)
    for name in ("p", "q"):
        save(src / f"{name}.nrrd", scan(ord(name)))
    save_segmentation(src / "p.seg.nrrd", [("liver", 1, ball()), ("tumor", 2, tumor, 1)])
    for rater in "abc":
        save_segmentation(src / f"q_{rater}.seg.nrrd", [("liver", 1, ball((3, 3, 3), 1)), ("tumor", 2, tumor)])
    assert clean(src, out, allow_lossy="segments-overlap").left_out == ("q",)
    assert (cleaned_label(out, "p") == ball() * 1 + tumor).all()


def test_rival_images_are_not_compared_as_channels(src):
    pairs(src, 5)
    for n in range(5):
        save(src / f"images/case_{n}.nrrd", scan(n, dtype=np.float32) * (1000 if n else 1))
    report = check(src)
    assert (len(found(report, "ambiguous-pairing")), found(report, "intensity-outlier")) == (5, [])
    assert "Intensity of" not in page_of(src).text


def test_the_rival_labels_of_one_case_do_not_outvote_the_other_cases(src):
    for name in "pqr":
        save(src / f"{name}.nrrd", scan(ord(name)))
    for name, (liver, spleen) in {"p": (1, 2), "q": (1, 2), "r_a": (2, 1), "r_b": (2, 1), "r_c": (2, 1)}.items():
        save_segmentation(src / f"{name}.seg.nrrd", [("liver", liver, organs(1, 0)), ("spleen", spleen, organs(0, 1))])
    assert {finding.cases for finding in check(src).findings} == {("r",)}
