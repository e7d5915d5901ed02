"""Contours and frames become the right voxels."""

import numpy as np
import pydicom
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from builders import AFFINE, SHAPE, ball, load, organs, shifted
from dicom_builders import Scan, circle, item, save_dicom, sphere
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.dicom.contours import to_voxels
from slicer_dataset_doctor.formats.reading import Folder, open_volume
from slicer_dataset_doctor.layouts.discover import discover
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.header import FlawKind

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydicom 2 and 3 spell saving differently
CENTRES = np.indices(SHAPE[:2])


def masks_in(folder):
    """Of the one case's label, by name and [i, j, k], with its header."""
    dataset = discover(folder)
    with Folder(folder, dataset.dicom).open(dataset.cases[0].labels[0]) as volume:
        layers = volume.load()
        return {own.name: own.value == layers[own.layer].T for own in volume.header.segments}, volume.header


def filled(contours, affine=AFFINE, xor=False):
    runs, flaws = to_voxels(
        [np.asarray(own) @ affine[:3, :3].T + affine[:3, 3] for own in contours], Grid.of(SHAPE, affine), xor=xor
    )
    return runs.dense().T, flaws


def inside(contour):
    return shapely.intersects_xy(shapely.Polygon(np.asarray(contour)[:, :2]), *CENTRES)


def turned(seed):
    affine = AFFINE.copy()
    affine[:3, :3] = Rotation.random(random_state=seed).as_matrix() @ AFFINE[:3, :3]
    return affine


@given(st.integers(0, 10**6), st.booleans())
def test_any_outline_with_a_hole_on_any_scan_is_what_shapely_makes_of_it(seed, on_centres):
    chance = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    outer, hole = (
        np.column_stack([16 + radii * np.cos(angles), 16 + radii * np.sin(angles), [5] * 14])
        for radii in (chance.uniform(10, 19, 14), chance.uniform(5, 7, 14))
    )
    outer, hole = (
        (np.rint(outer), np.rint(hole)) if on_centres else (outer.round(1) + np.array([0.0137, 0.0291, 0]), hole)
    )
    shape = shapely.Polygon(outer[:, :2], [hole[:, :2]])
    distance = shapely.distance(shape.boundary, shapely.points(*CENTRES))
    sure = (distance == 0) | (distance > 2e-3)
    voxels, _ = filled([hole, outer[:: chance.choice([1, -1])]], turned(seed))
    assert (voxels[..., 5] == shapely.intersects_xy(shape, *CENTRES))[sure].all()
    assert voxels.sum() == voxels[..., 5].sum()


def test_keyholes_islands_twins_and_crossings():
    outer, hole, island, beside = (circle((x, 16, 3), r) for x, r in ((14, 11.3), (14, 6.2), (14, 2.4), (25, 4.3)))
    ring = inside(outer) & ~inside(hole)
    keyhole = np.vstack([outer, outer[:1], hole[:1], hole[::-1]])
    for contours, truth in (
        ([keyhole], ring),
        ([island, outer, hole], ring | inside(island)),
        ([outer, hole, outer, hole], ring),
        ([island, beside], inside(island) | inside(beside)),
    ):
        voxels, flaws = filled(contours)
        assert (np.array_equal(voxels[..., 3], truth), flaws) == (True, {})
    voxels, flaws = filled([outer, beside])
    assert np.array_equal(voxels[..., 3], inside(outer) | inside(beside))
    assert flaws[FlawKind.CROSSING].count == (inside(outer) & inside(beside)).sum()
    assert np.array_equal(filled([outer, beside], xor=True)[0][..., 3], inside(outer) ^ inside(beside))


def test_what_lies_outside_is_counted():
    contours = [circle((2, 16, k), 5.3) for k in (14, 15, 16, 17)]
    voxels, flaws = filled(contours)
    assert flaws[FlawKind.OUTSIDE].count == 4 * inside(circle((16, 16, 0), 5.3)).sum() - voxels.sum()
    assert np.array_equal(voxels[..., 15], inside(contours[1]))


def test_tilted_contours_give_the_shape_that_they_outline():
    centre, turn = AFFINE[:3] @ (16, 16, 8, 1), Rotation.from_euler("xy", (25, 10), degrees=True)
    in_mm = [turn.apply(own) + centre for own in sphere((0, 0, 0), 11.5)]
    runs, flaws = to_voxels(in_mm, Grid.of(SHAPE, AFFINE), xor=False)
    truth = np.linalg.norm(np.indices(SHAPE).T @ AFFINE[:3, :3].T + AFFINE[:3, 3] - centre, axis=-1) <= 11.5
    assert (list(flaws), (runs.dense() != truth).sum() < 0.04 * truth.sum()) == ([FlawKind.TILTED], True)


def test_contours_halfway_between_slices_fill_one_slice_each():
    voxels, flaws = filled([circle((16, 16, k + 0.5), 5.3) for k in range(4, 9)])
    assert (list(flaws), voxels.sum()) == ([FlawKind.BETWEEN], 5 * inside(circle((16, 16, 0), 5.3)).sum())


@given(st.integers(0, 10**6), st.sampled_from(["BINARY", "FRACTIONAL", "LABELMAP"]), st.permutations(range(3)))
def test_a_seg_in_any_order_and_crop_is_laid_on_its_scan_exactly(tmp_path_factory, seed, kind, axes):
    chance, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("seg")
    scan = Scan(affine=turned(seed), voxels=np.zeros((7, 5, 4), int))
    values = chance.integers(0, 3, (7, 5, 4))
    values[:2], values[..., 2], values[3, 0, 0], values[3, 1, 0] = 0, 0, 1, 2
    truth = {"a": values == 1, "b": values == 2 if kind == "LABELMAP" else values > 0}
    signs = chance.choice([1, -1], 3)
    move = np.eye(4)
    move[:3, :3] = np.eye(3)[:, axes] * signs
    move[:3, 3] = (2, 0, 0)
    for axis, sign in zip(axes, signs):
        move[axis, 3] += (sign < 0) * ((5, 5, 4)[axis] - 1)
    stored = {name: own[2:].transpose(axes)[:: signs[0], :: signs[1], :: signs[2]] for name, own in truth.items()}
    scan.save_multi_frame(folder / "scan")
    scan.save_segments(
        folder / "seg",
        {n: own * (255 if kind == "FRACTIONAL" else 1) for n, own in stored.items()},
        kind,
        scan.affine @ move,
    )
    masks, header = masks_in(folder)
    assert all(np.array_equal(masks[name], truth[name]) for name in truth)
    assert (np.allclose(header.grid.affine, scan.affine, atol=1e-4), header.flaws) == (True, ())


@pytest.mark.parametrize(
    "syntax", [pydicom.uid.ImplicitVRLittleEndian, pydicom.uid.DeflatedExplicitVRLittleEndian, "RLE"]
)
def test_transfer_syntaxes(src, syntax):
    Scan().save(src)
    masks = {"liver": organs() == 1, "Läsion": organs() == 2}
    file = Scan().save_segments(src / "seg", masks, "LABELMAP", **({} if syntax == "RLE" else {"syntax": syntax}))
    if syntax == "RLE":
        tags = pydicom.dcmread(file)
        tags.compress(pydicom.uid.RLELossless)
        tags.save_as(file)
    found, _ = masks_in(src)
    assert [np.array_equal(found[name], own) for name, own in masks.items()] == [True, True]


@pytest.mark.parametrize("scale", [(0.5, 0.5, 1), (1, 1, 2)])
def test_a_seg_on_another_grid_is_resampled_only_when_asked(src, out, scale):
    own = shifted(AFFINE, (0.1, 0.1, 0)) @ np.diag([*scale, 1]) if scale[2] == 1 else AFFINE @ np.diag([*scale, 1])
    mask = ball().repeat(2, 0).repeat(2, 1) if scale[2] == 1 else ball()[..., ::2]
    Scan().save(src)
    Scan().save_segments(src / "seg", {"liver": mask}, affine=own)
    assert [(own.rule, own.fix.grade) for own in check(src).errors] == [("grid-mismatch", "lossy")]
    assert clean(src, out, allow_lossy="grid-mismatch").ok
    label = load(next(out.glob("labels/final/*")))[0] > 0
    assert 2 * (label & ball()).sum() / (label.sum() + ball().sum()) > (0.99 if scale[2] == 1 else 0.8)


def test_a_hundred_segments_share_a_layer(src):
    Scan().save(src)
    masks = {f"part {n}": n == np.arange(np.prod(SHAPE)).reshape(SHAPE[::-1]).T // 150 for n in range(100)}
    Scan().save_segments(src / "seg", masks)
    found, header = masks_in(src)
    assert (header.channels, all(np.array_equal(found[name], masks[name]) for name in masks)) == (1, True)


@pytest.mark.parametrize("modality", ["CT", "MR", "PT"])
def test_multi_frame_scans_in_any_order_and_in_several_files(src, modality):
    scan = Scan(modality=modality, affine=turned(3))
    order = np.random.default_rng(0).permutation(16).tolist()
    scan.save_multi_frame(src / "one.dcm", order[:9])
    with open_volume(scan.save_multi_frame(src / "two.dcm", order[9:])) as volume:
        assert np.array_equal(volume.load()[0].T, scan.voxels)
        assert (np.allclose(volume.header.grid.affine, scan.affine, atol=1e-4), volume.header.modality) == (
            True,
            modality,
        )


def test_a_structure_in_another_frame_of_reference_gives_no_voxels(src):
    Scan().save(src)
    tags = pydicom.dcmread(Scan().save_contours(src / "RS", {"liver": sphere(), "on the MR": sphere((20, 20, 8))}))
    tags.StructureSetROISequence[1].ReferencedFrameOfReferenceUID = "1.2.3"
    code = item(CodeValue="10200004", CodingSchemeDesignator="SCT", CodeMeaning="Liver")
    tags.RTROIObservationsSequence = [item(ReferencedROINumber=1, RTROIIdentificationCodeSequence=[code])]
    save_dicom(src / "RS", tags)
    masks, header = masks_in(src)
    assert (list(masks), "~SCT^10200004^Liver~" in header.segments[0].terminology) == (["liver"], True)
    assert [(own.rule, own.kind) for own in check(src).errors] == [("contours-off-slice", "other-frame")]


def test_a_bridge_between_islands_has_no_width():
    left, right = (np.array([(x, 9, 3), (x + 4.5, 9, 3), (x + 4.5, 14.5, 3), (x, 14.5, 3)]) for x in (3.2, 20.2))
    bridged = np.vstack([left[:2], right, right[:1], left[1:]])
    assert np.array_equal(filled([bridged])[0], filled([left, right])[0])


def test_frames_of_bits_that_each_start_with_a_byte(src):
    Scan(voxels=np.zeros((45, 45, 9), int)).save(src)
    mask = ball((20, 22, 4), 9, (45, 45, 9))
    tags = pydicom.dcmread(Scan().save_segments(src / "seg", {"liver": mask}))
    tags.PixelData = np.packbits(mask.T.reshape(9, -1), axis=1, bitorder="little").tobytes()
    save_dicom(src / "seg", tags)
    assert np.array_equal(masks_in(src)[0]["liver"], mask)
