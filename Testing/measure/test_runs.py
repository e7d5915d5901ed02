"""Whatever is worked out from runs equals what the dense arrays give."""

import nibabel as nib
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from scipy import ndimage

from slicer_dataset_doctor.measure.overlaps import Layer, find_overlaps
from slicer_dataset_doctor.measure.segments import beyond, find_segments, structures_in
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.header import Header
from slicer_dataset_doctor.model.pieces import piece_numbers
from slicer_dataset_doctor.model.runs import Runs

shapes = array_shapes(min_dims=3, max_dims=3, max_side=9)
chances = st.integers(0, 2**32).map(np.random.default_rng)
CUBE = np.ones((3, 3, 3))


def label(chance, shape):
    return chance.integers(1, 4, shape) * (chance.random(shape) < chance.choice([0.02, 0.2, 0.6, 1]))


@given(shapes, chances)
def test_segments(shape, chance):
    voxels = label(chance, shape)
    runs = Runs.of(voxels)
    assert (runs.dense() == voxels).all()
    header = Header(Grid.of(shape[::-1], np.eye(4)), "int64", shape[::-1])
    segments = find_segments("", structures_in((runs,)), header, None, None)[0]
    assert [segment.value for segment in segments] == sorted(set(voxels.ravel()) - {0})
    for segment in segments:
        where = np.argwhere(segment.value == voxels.T)
        assert (segment.count, segment.box) == (len(where), (tuple(where.min(0)), tuple(where.max(0))))
        assert voxels.T[segment.voxel] == segment.value
        assert np.allclose(segment.centre, where.mean(0))


@given(shapes, chances)
def test_pieces(shape, chance):
    voxels = label(chance, shape)
    for value in (1, 2, 3):
        runs = Runs.of(voxels == value)
        pieces = runs.with_values(piece_numbers(runs) + 1).dense()
        expected, count = ndimage.label(voxels == value, CUBE)
        assert len(set(pieces[voxels == value])) == count
        assert len(set(zip(pieces[voxels == value], expected[voxels == value]))) == count


@given(shapes, chances)
def test_touching(shape, chance):
    first, second = (chance.random(shape) < 0.02 for _ in range(2))
    assert Runs.of(first).touches(Runs.of(second)) == (ndimage.binary_dilation(first, CUBE) & second).any()


@given(shapes, chances)
def test_overlaps(shape, chance):
    layers = np.array([label(chance, shape) for _ in range(3)])
    overlaps = find_overlaps([Layer("", n, Runs.of(layer)) for n, layer in enumerate(layers)], "")
    assert sum(overlap.spot.count for overlap in overlaps) == ((layers > 0).sum(0) > 1).sum()
    for overlap in overlaps:
        values = np.zeros((3, 1, 1, 1), int)
        for _, layer, value in overlap.segments:
            values[layer] = value
        exactly = (layers == values).all(0)
        assert (exactly.sum(), exactly.T[overlap.spot.voxel]) == (overlap.spot.count, True)


@given(shapes, shapes, chances, st.booleans())
def test_foreground_beyond_the_image(shape, image_shape, chance, turned):
    voxels = label(chance, shape)
    turn = nib.eulerangles.euler2mat(*chance.uniform(-3, 3, 3)) if turned else np.eye(3)
    affine = nib.affines.from_matvec(turn * chance.uniform(-2, 2, 3), chance.uniform(0, 5, 3))
    where = np.argwhere(voxels.T)
    placed = np.round(nib.affines.apply_affine(affine, where))
    outside = where[((placed < 0) | (placed >= image_shape)).any(1)].tolist()
    spot = beyond(Runs.of(voxels), Grid.of(shape[::-1], affine), Grid.of(image_shape, np.eye(4)))
    assert (spot.count if spot else 0) == len(outside)
    assert spot is None or list(spot.voxel) in outside


def test_a_large_volume_is_encoded_piece_by_piece():
    voxels = np.zeros((9, 512, 512), np.uint8)
    voxels[2:, 100:103, 500:], voxels[8, 0, 0] = 3, 1
    runs = Runs.of(voxels)
    assert (len(runs), runs.count, (runs.dense() == voxels).all()) == (22, 253, True)
