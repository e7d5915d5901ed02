"""The time is kept by a made-up clock, and the coarse grid stays on the patient."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.opinion.samples import coarse_grid
from slicer_dataset_doctor.training.child.opinion_pace import Pace


def paced(seconds, step_takes):
    now, rates = [0.0], []
    pace = Pace(seconds, 50_000, lambda: now[0])
    while rate := pace.next_rate():
        rates.append(rate)
        now[0] += step_takes(now[0])
    return now[0], rates


@given(st.floats(20, 300), st.floats(0.05, 0.5))
def test_the_training_fills_its_time_and_ends_gently(seconds, step):
    used, rates = paced(seconds, lambda now: step)
    assert 0.78 * seconds < used < 1.04 * seconds and rates[-1] < 0.07


@given(st.floats(0, 100), st.floats(1, 10))
def test_a_computer_that_slows_down_still_keeps_the_time(since, factor):
    assert paced(100, lambda now: 0.1 * (factor if now > since else 1))[0] < 114


def test_a_slightly_slower_computer_takes_the_same_steps():
    assert paced(110, lambda now: 0.1)[1] == paced(110, lambda now: 0.105)[1]


@given(
    st.sampled_from(list(permutations(range(3)))),
    st.tuples(*[st.sampled_from([-3, -0.7, 0.7, 3])] * 3),
    st.tuples(*[st.integers(1, 500)] * 3),
    st.tuples(*[st.floats(0.5, 9)] * 3),
)
def test_the_coarse_grid_covers_the_same_box(order, steps, shape, spacing):
    affine = np.eye(4)
    affine[:3] = np.column_stack([np.diag(steps)[list(order)], (5, -40, 300)])
    grid = Grid.of(shape, affine)
    coarse = coarse_grid(grid, spacing)
    first, second = (np.sort((own.affine @ own.outer_corners)[:3]) for own in (grid, coarse))
    assert coarse.axis_codes == "RAS" and first == pytest.approx(second, abs=1e-6)
    assert np.ptp(first, axis=1) / spacing == pytest.approx(np.array(coarse.shape), rel=0.06, abs=1)
