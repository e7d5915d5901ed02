"""What the pixels show: the patient upright and in proportion, and the paint on the fault."""

import nibabel as nib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from builders import AFFINE, SHAPE, ball, organs, pairs, save, save_nifti, save_segmentation, scan, shifted
from reports.html.pages import (
    centre,
    diagnosed,
    extent,
    page_of,
    painted,
    parsed,
    pixels,
    rendered,
    ring_of,
    scan_of,
    slices_of,
)
from slicer_dataset_doctor.model.finding import Finding, Severity
from slicer_dataset_doctor.model.mark import Mark, Marked
from slicer_dataset_doctor.reports.html.colors import BY_INDEX


def turned(axis, degrees):
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


DIRECTIONS = {
    "RAS": np.eye(3),
    "LPS": np.diag([-1.0, -1, 1]),
    "left-handed": np.diag([-1.0, 1, 1]),
    "feet first": np.diag([1.0, 1, -1]),
    "sagittal": np.array([[0, 0, 1.0], [-1, 0, 0], [0, -1, 0]]),
    "coronal": np.array([[-1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "oblique": turned("z", -25),
    "oblique and left-handed": turned("x", -20) @ np.array([[0, 1.0, 0], [1, 0, 0], [0, 0, 1]]),
    "sheared": np.array([[1, 0, 0], [0, 1, 0.3], [0, 0, 0.95]]),
}


def save_patient(folder, direction):
    """A ball of 60 mm, brightest towards the patient's right, then front, then top; NaN at its centre."""
    shape, affine = (81, 65, 41), np.eye(4)
    affine[:3, :3] = direction * (1, 1.25, 2)
    affine[:3, 3] = -affine[:3, :3] @ (40, 32, 20)
    ras = nib.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
    image = np.where(np.linalg.norm(ras, axis=-1) < 30, 400 + ras @ (4, 3, 2), 0).astype(np.float32)
    image[40, 32, 20] = np.nan
    save(folder / "images/a.nrrd", image, affine)
    save(folder / "labels/a.nrrd", (np.linalg.norm(ras - (15, 12, 0), axis=-1) < 6).astype(np.uint8), affine)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_the_patient_is_upright_and_in_proportion_however_the_file_is_stored(src, direction):
    save_patient(src, DIRECTIONS[direction])
    pictures = slices_of(page_of(src, modality="mr"), "image-not-finite")

    # The gradient that each picture must have, to the right and downwards, and its letters.
    for picture, (wanted, letters) in zip(pictures, [((-4, -3), "RLAP"), ((-4, -2), "RLSI"), ((-3, -2), "APSI")]):
        assert "".join(side.text for side in picture.all("text", "side")) == letters
        grey, (x, y) = scan_of(picture), ring_of(picture).astype(int)
        gradient = [(grey[y + dy, x + dx] - grey[y - dy, x - dx]) for dx, dy in ((60, 0), (0, 60))]
        cosine = np.dot(gradient, wanted) / np.linalg.norm(gradient) / np.linalg.norm(wanted)
        assert cosine > np.cos(np.radians(20))  # an oblique slice sees another part of the gradient
        ruler = float(picture.one("path", "ruler")["d"].split("h-")[1].split("v")[0])
        millimetres = float(picture.one("text", "length").text.removesuffix(" mm"))
        assert extent(grey > 70) * millimetres / ruler == pytest.approx((60, 60), abs=3)
    assert len(pictures) == 3


@pytest.mark.parametrize("direction", ["RAS", "LPS", "left-handed", "oblique"])
def test_the_contact_sheet_shows_a_right_anterior_label_at_the_top_left(src, direction):
    save_patient(src, DIRECTIONS[direction])
    thumbnail = pixels(page_of(src, modality="mr").one(id="sheet").one("img")["src"], "RGB")
    body, label = thumbnail.max(axis=-1) > 70, np.ptp(thumbnail, axis=-1) > 20
    assert (centre(label) - centre(body)) / extent(body) * 60 == pytest.approx((-15, -12), abs=2)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_the_paint_lies_on_the_faulty_voxel(src, direction):
    affine = np.eye(4)
    affine[:3, :3] = DIRECTIONS[direction] * (0.9, 1.1, 2.5)
    image, label = np.zeros(SHAPE, np.int16), organs()
    image[5, 26, 3], label[5, 26, 3] = 1000, 9
    save(src / "images/a.nrrd", image, affine)
    save(src / "labels/a.nrrd", label, affine)
    pictures = slices_of(page_of(src, labels="a=1,b=2"), "label-out-of-range")
    assert len(pictures) == 3
    for picture in pictures:
        bright, paint = scan_of(picture) > 100, painted(picture)
        assert centre(paint) == pytest.approx(centre(bright), abs=1.5)
        assert centre(paint) == pytest.approx(ring_of(picture), abs=1)
        assert paint[scan_of(picture) > 160].all()
        assert scan_of(picture)[paint].min() > 30  # a voxel fades towards its corners


def test_voxels_smaller_than_a_pixel_are_all_painted(src):
    image = np.full((1100, 900, 3), -5, np.float32)
    image[101:1000:100, 433, 1] = np.nan
    save(src / "images/a.nii", image, np.diag([0.3, 0.3, 2, 1]))
    save(src / "labels/a.nii", np.zeros(image.shape, np.uint8), np.diag([0.3, 0.3, 2, 1]))
    columns = painted(slices_of(page_of(src), "image-not-finite")[0]).any(axis=0)
    assert (np.diff(columns.astype(int)) == 1).sum() == 9


def test_a_cropped_and_flipped_label_is_painted_where_it_lies_in_the_patient(src):
    big, small = ball(), ball((14, 16, 7), 4)
    save(src / "images/a.nii.gz", (big & small) * np.int16(1000))
    flipped = shifted(AFFINE, (24, 8, 2)) @ np.diag([-1, 1, 1, 1])
    crop = np.s_[24:5:-1, 8:24, 2:14]
    save_segmentation(src / "labels/a.seg.nrrd", [("liver", 1, big[crop], 0), ("cyst", 1, small[crop], 1)], flipped)
    pictures = slices_of(page_of(src), "segments-overlap")
    assert len(pictures) == 3
    for picture in pictures:
        bright, paint = scan_of(picture) > 127, painted(picture)
        assert (bright & paint).sum() > 0.85 * (bright | paint).sum()


def test_the_mark_of_a_rule_that_the_page_has_never_heard_of_is_painted(src):
    label = organs()
    label[3, 28, 12] = 1
    image = np.zeros(SHAPE, np.int16)
    image[3, 28, 12] = 1000
    save(src / "images/a.nii.gz", image)
    save(src / "labels/a.nii.gz", label)
    mark = Mark(Marked.ISLANDS, (("labels/a.nii.gz", 0, 1),), ((3, 28, 12),))
    finding = Finding("Odd.", file="labels/a.nii.gz", cases=("a",), severity=Severity.WARNING, rule="new", mark=mark)
    axial, _, _ = slices_of(parsed(rendered(diagnosed(src), [finding])), "new")
    assert centre(painted(axial)) == pytest.approx(centre(scan_of(axial) > 100), abs=1.5)


def test_a_grid_mismatch_shows_both_boxes_and_where_a_trainer_puts_the_label(src):
    save(src / "images/a.nii.gz", ball() * np.int16(1000))
    save(src / "labels/a.nii.gz", ball().astype(np.uint8), shifted(AFFINE, (4.5, 0, 0)))
    axial, _, _ = slices_of(page_of(src), "grid-mismatch")
    image, label = (
        np.array([point.split(",") for point in axial.one("polygon", box)["points"].split()], float)
        for box in ("image-box", "other-box")
    )
    voxel = np.ptp(image[:, 0]) / SHAPE[0]
    assert label.min(axis=0) - image.min(axis=0) == pytest.approx((-4.5 * voxel, 0), abs=0.3)
    assert centre(painted(axial, BY_INDEX)) == pytest.approx(centre(scan_of(axial) > 127), abs=5)


def test_the_channel_that_holds_the_fault_is_the_one_shown(src):
    image = np.stack([np.zeros(SHAPE), ball() * 500.0], axis=-1).astype(np.float32)
    image[12, 14, 7, 1] = np.inf
    save(src / "a.nii.gz", image)
    axial, _, _ = slices_of(page_of(src / "a.nii.gz"), "image-not-finite")
    assert centre(scan_of(axial) > 127) == pytest.approx(ring_of(axial), abs=2)


@pytest.mark.parametrize(
    ("tissue", "offset", "window", "shade"),
    [
        (60, 0, "Soft-tissue window -160 to 240", 140),
        (-800, 0, "Lung window -1,350 to 150", 93),
        (700, 0, "Bone window -500 to 1,300", 170),
        (60, 1024, "Window 24 to 1,084", 255),
    ],
)
def test_a_ct_gets_the_window_of_the_labelled_tissue(src, tissue, offset, window, shade):
    image = (np.select([ball(), ball(radius=9)], [tissue, 0], -1000) + offset).astype(np.float32)
    image[12, 14, 7] = np.nan
    save(src / "images/a.nii.gz", image)
    save(src / "labels/a.nii.gz", ball().astype(np.uint8))
    page = page_of(src, modality="ct")
    axial, _, _ = slices_of(page, "image-not-finite")
    x, y = ring_of(axial).astype(int)
    assert window in page.one("article", rule="image-not-finite").text
    assert scan_of(axial)[y, x + 20] == pytest.approx(shade, abs=4)


def test_a_file_with_a_broken_affine_is_drawn_without_side_letters(src):
    save_nifti(src / "a.nii", scan(), qform_code=0, srow_x=[np.nan] * 4)
    page = page_of(src / "a.nii")
    pictures = slices_of(page, "bad-affine")
    assert [(scan_of(picture).max() > 200, picture.all("text", "side")) for picture in pictures] == [(True, [])] * 3
    assert "sides and proportions are unknown" in page.one("article", rule="bad-affine").text


def test_a_finding_about_many_cases_shows_the_first_three(src):
    pairs(src, 5, label=organs(1, 3))
    finding = page_of(src).one("article", rule="label-gaps")
    assert [strip.one("b").text for strip in finding.all("figure")] == ["case_0", "case_1", "case_2"]
    assert "slices of 3 of 5 cases" in finding.text


def test_a_real_chest_ct_has_its_right_lung_on_the_left_and_its_spine_below(real_data):
    page = page_of(real_data / "slicerio")
    key = {span.text: span.one("rect")["fill"] for span in page.one(css="key").all("span")}
    axial, _, _ = slices_of(page, "ambiguous-pairing")
    right, left, spine = (
        centre(painted(axial, tuple(bytes.fromhex(key[name][1:]))))
        for name in ("right lung", "left lung", "thoracic vertebral column")
    )
    assert right[0] < spine[0] < left[0]
    assert spine[1] > max(right[1], left[1])
    assert scan_of(axial).max() > 200
