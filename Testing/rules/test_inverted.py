"""Masks whose background and structure have changed places, and the large masks that look like them."""

import numpy as np
import pytest
from scipy import ndimage

from builders import found, load, only, organs, pairs, save
from slicer_dataset_doctor import check


@pytest.mark.parametrize("label", [organs() == 0, (organs() == 0) * 255, np.choose(organs(), (2, 1, 0))])
def test_inverted_labels_are_one_warning(src, label):
    [finding] = found(check(pairs(src, label=label.astype(np.uint8))), "label-inverted")
    assert finding.severity == "warning" and len(finding.cases) == 3


def test_one_inverted_label_among_sound_ones_is_named(src):
    save(pairs(src, label=organs(1, 1)) / "labels/case_1.nii.gz", 1 - organs(1, 1))
    assert only(check(src), "label-inverted").cases == ("case_1",)


def test_a_label_without_a_0_and_voxels_to_ignore_are_not_inverted(src):
    only(check(pairs(src, label=organs() + 1)), "background-absent")
    pairs(src, label=np.choose(organs(), (2, 1, 0)).astype(np.uint8))
    assert not found(check(src, labels="organ=1,ignore=2"), "label-inverted")


@pytest.mark.parametrize("inverted", [False, True])
def test_a_body_that_fills_its_scan_is_not_inverted(real_data, src, inverted):
    image, affine = load(real_data / "totalsegmentator/example_ct_sm.nii.gz")
    body = ndimage.binary_opening(image > -500, iterations=2)
    box = ndimage.find_objects(body.astype(np.uint8))[0] if not inverted else ...
    save(src / "images/a.nii.gz", image[box], affine)
    save(src / "labels/a.nii.gz", (body[box] ^ inverted).astype(np.uint8), affine)
    assert bool(found(check(src), "label-inverted")) == inverted
