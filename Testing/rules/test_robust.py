import warnings

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from slicer_dataset_doctor.analysis.robust import middle


@given(arrays(float, array_shapes(min_side=0), elements=st.just(np.nan) | st.floats(-1e6, 1e6)), st.integers(0, 2))
def test_the_middle_is_numpys_median_of_what_is_not_nan(values, axis):
    axis = axis % values.ndim - values.ndim
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = np.nanmedian(values, axis=axis)
    assert middle(values, axis).shape == expected.shape
    assert np.allclose(middle(values, axis), expected, equal_nan=True)
