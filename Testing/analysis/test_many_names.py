"""The short cuts that keep many distinct names linear give the answers of the long way."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import only, organs, save, save_segmentation, scan
from slicer_dataset_doctor import check
from slicer_dataset_doctor.analysis.similar_names import TypoIndex, one_typo_apart
from slicer_dataset_doctor.model.labels import folded_name


def typos_of(name):
    for at in range(len(name) + 1):
        start, rest = name[:at], name[at:]
        yield from (start + "x" + rest, start + "x" + rest[1:], start + rest[1:], start + rest[:2][::-1] + rest[2:])


def assert_as_pairwise(name):
    names = list(dict.fromkeys(typos_of(name)))
    index = TypoIndex(names)
    for asked in (name, *names[:: len(names) // 4 + 1]):
        near = [other for other in names if one_typo_apart(asked, other)]
        assert index.near(asked) == sorted(near, key=lambda other: len(folded_name(other)))
    return index.near(name)


@given(st.text("abcLß _1", min_size=4, max_size=12))
def test_the_index_finds_what_comparing_every_pair_finds(name):
    assert_as_pairwise(name)


@pytest.mark.parametrize("name", ["pancreas", "pancreas" * 14])
def test_every_kind_of_typo_is_found_anywhere_in_a_name(name):
    assert len(assert_as_pairwise(name)) > 3 * len(name)


def test_a_class_is_still_judged_among_names_that_each_occur_once(src, monkeypatch):
    monkeypatch.setattr("slicer_dataset_doctor.analysis.anatomy._MOST_CELLS", 1)
    for n in range(8):
        liver = organs(0, 1)
        if n == 3:
            liver[4:-4, 4:-4, 2:-2] = organs(1, 0)[4:-4, 4:-4, 2:-2] == 0
        save(src / f"c{n}.nrrd", scan(n))
        save_segmentation(src / f"c{n}.seg.nrrd", [(f"lesion {n}", n + 1, organs(1, 0)), ("liver", 9, liver)])
    finding = only(check(src, select="class-outlier"), "class-outlier")
    assert (finding.cases, finding.about) == (("c3",), ("liver",))
