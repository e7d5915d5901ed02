"""Datasets for the tests of a second opinion, and a training that is counted in steps and not in seconds."""

import nibabel as nib
import numpy as np

from builders import ball, save

SHAPE = (24, 24, 16)
# Left-handed, and with the axes in another order than R, A, S.
TURNED = np.array([[0, -1.0, 0, 30], [-1.0, 0, 0, -12], [0, 0, 1.0, 5], [0, 0, 0, 1]])
NAMES = "liver=1,spleen=2"


def anatomy(number):
    step = np.random.default_rng(number).integers(-1, 2, 3)
    return (ball(np.add(step, (8, 9, 8)), 5, SHAPE) + 2 * ball(np.add(step, (18, 17, 7)), 3.5, SHAPE)).astype(np.uint8)


def piece(number):
    """A third of the liver."""
    return (anatomy(number) == 1) & (np.indices(SHAPE)[0] < np.argwhere(anatomy(number) == 1)[:, 0].min() + 4)


def write_case(root, number, label=None, id=None):
    grain = np.random.default_rng(number).normal(0, 10, SHAPE)
    id = id or f"case_{number}"
    save(root / f"images/{id}.nii.gz", (grain + np.array([100, 300, 200])[anatomy(number)]).astype(np.int16), TURNED)
    return save(root / f"labels/{id}.nii.gz", anatomy(number) if label is None else label.astype(np.uint8), TURNED)


def with_slips(root, count=12):
    """case_3 lacks a piece of its liver, and case_6 its spleen."""
    slips = {3: anatomy(3) * ~piece(3), 6: anatomy(6) == 1}
    for number in range(count):
        write_case(root, number, slips.get(number))
    return root


def truth(root, count=12):
    for number in range(count):
        save(root / f"case_{number}.nii.gz", anatomy(number), TURNED)
    return root


def few_steps(patch, steps=100):
    patch.setenv("OMP_NUM_THREADS", "1")
    patch.setattr("slicer_dataset_doctor.opinion.budget.MOST_STEPS", steps)


def disputed(report):
    return {own.cases[0]: own for own in report.findings if own.rule == "label-disputed"}


def unchecked(report):
    return " ".join(own.reason for own in report.not_checked if own.rule == "label-disputed")


def nib_label(root, number):
    return np.asanyarray(nib.load(root / f"labels/case_{number}.nii.gz").dataobj).copy()
