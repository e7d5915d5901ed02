"""A quick part of benchmarks/agreement.py: every planted fault once, and as many sound datasets."""

import pytest

from training.support import HERE, python


@pytest.mark.trainers
def test_no_dataset_that_passes_fails_in_monai_and_every_shape_is_exact():
    printed = python(HERE.parents[1] / "benchmarks/agreement.py", 50)
    total = next(line for line in printed.splitlines() if "**all**" in line)
    datasets, stops, damaged, errs, missed, _ = map(int, total.split("|")[2:-1])
    assert (datasets, missed) == (50, 0)
    assert 15 < stops + damaged <= errs < 40
    exact, _, shapes = printed.partition("resampling: ")[2].split()[:3]
    assert int(exact) == int(shapes) > 100
