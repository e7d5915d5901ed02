"""The other opinion from files."""

import csv
import json

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import cdist

from builders import AFFINE, ball, organs, pairs, run, save, save_segmentation, shifted
from opinions import NAMES, SHAPE, TURNED, anatomy, disputed, piece, truth, unchecked, with_slips, write_case
from slicer_dataset_doctor import DatasetDoctorError, check, second_opinion
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.opinion.comparing import surface_distance


def figures(report):
    return {own.case: {name: round(agreed.dice, 4) for name, agreed in own.classes.items()} for own in report.opinion}


def test_two_raters(real_data):
    first, second = (real_data / "two-raters" / rater for rater in ("oncologist", "radiographer"))
    result = json.loads(run("second-opinion", first, "--against", second, "--format", "json").stdout)
    [row] = result["opinion"]
    dices = {name: own["dice"] for name, own in row["classes"].items()}
    assert dices == {"Brainstem": 0.9043, "Lens-Lt": 0.8982, "Parotid-Rt": 0.8431, "Mandible": 0.9556}
    masks = (sitk.ReadImage(str(own / "0522c0017/segmentations/Parotid-Rt.nrrd")) for own in (first, second))
    assert sorted(bool(mask[row["voxel"]]) for mask in masks) == [False, True]
    assert "label-disputed" not in [own["rule"] for own in result["findings"]]


def test_the_json_is_that_of_check_with_the_ranking(src, out):
    arguments = ("second-opinion", with_slips(src), "--against", truth(out), "--labels", NAMES, "--python", "none")
    result = json.loads(run(*arguments, "--format", "json").stdout)
    assert result.keys() >= check(src).to_dict().keys()
    first, second, *rest = result["opinion"]
    assert (first["case"], first["classes"]["spleen"]) == ("case_6", {"dice": 0, "surface_mm": None})
    assert piece(3)[tuple(second["voxel"])] and 1 > first["suspicion"] > second["suspicion"] > 0.5
    assert {(own["suspicion"], own["voxel"], own["classes"]["liver"]["surface_mm"]) for own in rest} == {(0, None, 0)}
    assert "paired by their values: liver=1 and spleen=2" in str(result["assumptions"])
    rows = list(csv.DictReader(run(*arguments, "--format", "csv").stdout.splitlines()))
    assert (len(rows), rows[1]["case"], rows[1]["class"], rows[1]["dice"]) == (24, "case_6", "spleen", "0.0")
    assert (run(*arguments).exit_code, run(*arguments, "--fail-on", "warning").exit_code) == (0, 1)


LIVER, LEAK = anatomy(0) == 1, ball((8, 17, 8), 4, SHAPE) & (anatomy(0) == 0)
SLIPS = {
    "undrawn": anatomy(0) * LIVER,
    "missing-piece": anatomy(0) * ~piece(0),
    "leak": anatomy(0) + LEAK,
    "wrong-class": anatomy(0) + piece(0),
    "shifted": np.roll(anatomy(0), 1, axis=2),
}


@pytest.mark.parametrize("kind", SLIPS)
def test_each_slip_is_called_by_its_name(src, out, kind):
    for number in range(6):
        write_case(src, number, None if number else SLIPS[kind])
    found, changed = disputed(second_opinion(src, against=truth(out, 6), labels=NAMES)), SLIPS[kind] != anatomy(0)
    assert (list(found), found["case_0"].kind) == (["case_0"], kind) and changed[found["case_0"].voxel]
    if kind != "shifted":
        assert found["case_0"].count == changed.sum() and f"{changed.sum() / 1000:.2g} mL" in found["case_0"].message


def test_a_few_voxels_are_no_finding(src, out):
    for number in range(6):
        write_case(src, number, anatomy(number) + ball((2, 20, 3), 0 if number else 1, SHAPE) * (not number))
    report = second_opinion(src, against=truth(out, 6))
    assert report.opinion[0].case == "case_0" and not disputed(report)


def test_names_pair_across_formats_grids_and_overlaps(src, out):
    liver, tumour, other_tumour = ball(radius=6), ball(radius=3), ball((13, 14, 7), 3)
    save_segmentation(
        src / "labels/p7.seg.nrrd", [("Liver", 1, liver), ("tumour", 1, tumour, 1), ("Rib L", 2, ball((26, 26, 9), 2))]
    )
    save(out / "p7/liver.mha", liver[::-1].astype(np.uint8), shifted(AFFINE, (31, 0, 0)) @ np.diag([-1, 1, 1, 1]))
    save(out / "p7/lesion.nrrd", 255 * other_tumour[6:20, 8:22].astype(np.uint8), shifted(AFFINE, (6, 8, 0)))
    finer = shifted(AFFINE, (-1 / 3, 0, 0)) @ np.diag([1 / 3, 1, 1, 1])
    save(out / "p7/rib_left.nii.gz", ball((26, 26, 9), 2).repeat(3, axis=0).astype(np.uint8), finer)
    report = second_opinion(src, against=out, same="tumour=lesion")
    dice = round((tumour & other_tumour).sum() / tumour.sum(), 4)
    assert figures(report) == {"p7": {"Liver": 1, "tumour": dice, "Rib L": 1}}
    assert "No segment is called" not in report.to_text()
    assert 'has no class "tumour"' in unchecked(second_opinion(src, against=out))
    with pytest.raises(DatasetDoctorError, match='neither opinion has .* "lesoin"'):
        second_opinion(src, against=out, same="tumour=lesoin")


def test_what_lies_beyond_a_cropped_label_counts(src, out):
    save(src / "labels/a.nii.gz", ball()[:12].astype(np.uint8))
    save(out / "a_seg.nii.gz", ball().astype(np.uint8))
    report = second_opinion(src, against=out)
    assert figures(report) == {"a": {"label_1": round(2 * ball()[:12].sum() / (ball()[:12].sum() + ball().sum()), 4)}}
    assert report.opinion[0].voxel[0] == 11


def test_cases_without_a_partner_or_a_place_are_not_checked(src, out):
    save(out / "case_0.nii.gz", organs())
    save(out / "case_1.nii.gz", organs(), shifted(AFFINE, (3000, 3000, 3000)))
    save(out / "other_2.nii.gz", organs())
    report = second_opinion(pairs(src), against=out)
    assert {own.case: own.not_checked for own in report.opinion} == {
        "case_0": None,
        "case_1": "The two labels lie far apart in the patient.",
        "case_2": "The other opinion has no such case.",
    }


def test_classes_that_always_differ_are_findings_with_one_remark(src, out):
    for number in range(6):
        write_case(src, number, (3 - anatomy(number)) % 3)
    report = second_opinion(src, against=truth(out, 6))
    assert disputed(report) and "differ in most cases" in unchecked(report)


def test_hidden_names_hide_the_other_side_too(src, out):
    for name, folder in (("Smith", src / "labels"), ("Jones", src / "labels"), ("Smith", out), ("Brown", out)):
        extra = [("Miller", 2, ball((25, 25, 8), 2))] * (folder == out)
        save_segmentation(folder / f"{name}.seg.nrrd", [("secret", 1, ball(radius=5 if folder == out else 3)), *extra])
    report = second_opinion(src, against=out, hide_names=True)
    assert list(disputed(report)) == ["case_002"]
    for text in (report.to_json(), report.to_text(), report.to_csv(), report.to_html()):
        assert not any(word in text for word in ("Smith", "Jones", "Brown", "Miller", "secret", str(out)))


def test_nothing_to_compare_is_an_error(src, out):
    for name in ("x", "y"):
        save(out / f"{name}.nii.gz", anatomy(0), TURNED)
    for other, cause in ((out, "no such case"), (out / "absent", "absent")):
        result = run("second-opinion", pairs(src), "--against", other)
        assert result.exit_code == 2 and "--against" in result.stderr and cause in result.stderr


@given(st.integers(0, 10**6), st.tuples(*[st.floats(0.3, 5)] * 3))
def test_the_surface_distance_is_that_of_all_pairs(seed, spacing):
    masks = [ndimage.gaussian_filter(own, 1) > 0 for own in np.random.default_rng(seed).normal(size=(2, 6, 7, 8))]
    distances = cdist(*(np.argwhere(own ^ ndimage.binary_erosion(own))[:, ::-1] * spacing for own in masks))
    found = surface_distance(*masks, Grid.of((8, 7, 6), np.diag([*spacing, 1])))
    assert found == (
        pytest.approx(max(np.percentile(distances.min(axis), 95) for axis in (0, 1))) if distances.size else None
    )
