"""A region of an opinion that is coarser than the label."""

import numpy as np
import pytest

from builders import ball, save
from slicer_dataset_doctor.api.consulting import _subjects
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.model.opinion import Difference, Dispute, Fault
from slicer_dataset_doctor.model.regrid import regrid
from slicer_dataset_doctor.opinion.pairing import Pairing
from slicer_dataset_doctor.opinion.samples import coarse_grid
from slicer_dataset_doctor.opinion.taking import disputed_region, taken
from slicer_dataset_doctor.reviews.hand_edits import as_edited_from

SHAPE = (72, 60, 48)
ORGAN, NEIGHBOUR = ball((28, 30, 24), 18, SHAPE), ball((30, 54, 24), 5, SHAPE)
TRUTH = (ORGAN + 2 * NEIGHBOUR).astype(np.uint8)
SLIPS = {
    Difference.EXTRA: ball((52, 30, 24), 11, SHAPE) & ~ORGAN,
    Difference.MISSING: ORGAN & (np.indices(SHAPE)[0] > 33),
}


@pytest.mark.parametrize("difference", SLIPS)
def test_the_slip_goes_and_the_rest_keeps_its_fine_outline(src, difference):
    drawn = TRUTH ^ SLIPS[difference]
    session = Session.checked(save(src / "labels/a.nii.gz", drawn, np.diag([-1.0, 1, 1, 1])).parent, ReadingOptions())
    subjects = _subjects(session, with_scans=False)
    [subject], [label] = subjects.cases, session.cases["a"].labels
    grid = coarse_grid(label.grid, (3.1, 3.1, 3.1))
    pairing = Pairing(grid, *([regrid(own.T, label.grid, grid)] for own in (drawn, TRUTH)), 2.0)
    dispute = Dispute(Fault.LEAK, "label_1", difference, None, 0, label.path, (0, 0, 0), (0, 0, 0), 1, True)
    region = disputed_region(pairing, dispute, subjects.structures)
    before = {label.path: as_edited_from(session.source, subject.facts, label.path)}
    [after] = taken(region, subject, session.diagnosis.expected.classes, before)[label.path].channels
    assert (after.T != TRUTH).sum() < 0.2 * SLIPS[difference].sum()
    assert np.array_equal(after.T[:27], drawn[:27]) and np.array_equal(after.T == 2, NEIGHBOUR)
    assert np.array_equal(before[label.path].channels[0].T, drawn)
