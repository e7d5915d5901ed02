"""Classes that were divided by a number, and the blends that look like them."""

import numpy as np
import pytest
from scipy import ndimage

from builders import cleaned_label, found, only, organs, pairs, save
from slicer_dataset_doctor import check, clean

LABEL = "labels/case_0.nii.gz"


def floats(first, second):
    return organs(first, second, dtype=np.float32)


@pytest.mark.parametrize(("values", "factor"), [((1, 2), 1 / 2), ((1, 2), 1 / 255), ((1, 2), 127.5), ((1, 3), 1 / 3)])
def test_scaled_classes_are_scaled_back(src, out, values, factor):
    save(pairs(src, label=organs(*values)) / LABEL, floats(*values) * np.float32(factor))
    [finding] = found(check(src), "label-not-integer")
    assert finding.fix.grade == "safe" and "interpolated" not in finding.message
    assert clean(src, out).ok and np.array_equal(cleaned_label(out, "case_0"), organs())


@pytest.mark.parametrize(
    ("usual", "scaled"), [((1, 1), (0.5, 1)), ((1, 2), (0.25, 1)), ((1, 2), (0.3173, 0.7719)), ((2, 1), (1.5, 2))]
)
def test_levels_that_give_other_values_than_the_classes_are_manual(src, out, usual, scaled):
    save(pairs(src, label=organs(*usual)) / LABEL, floats(*scaled))
    assert only(check(src), "label-not-integer").fix.grade == "manual"
    result = clean(src, out, allow_lossy="label-not-integer")
    assert result.left_out == ("case_0",) and result.report.findings == ()


def test_where_all_are_scaled_the_classes_have_to_be_declared_and_none_may_be_alone(src):
    def grades(**options):
        return {own.fix.grade for own in found(check(src, **options), "label-not-integer")}

    pairs(src, label=floats(0.5, 1))
    assert grades() == {"manual"} and grades(labels="a=1,b=2") == {"safe"}
    save(src / LABEL, floats(0, 1))
    assert grades(labels="a=1,b=2") == {"manual"}


@pytest.mark.parametrize("shift", [(0.5, 0, 0), (0, 0, 0.5), (0.5, 0.5, 0.5)])
def test_a_blend_with_few_values_is_still_interpolated(src, shift):
    save(pairs(src) / LABEL, ndimage.shift(floats(1, 2), shift, order=1))
    [finding] = found(check(src), "label-not-integer")
    assert finding.fix.grade == "lossy" and "interpolated" in finding.message
