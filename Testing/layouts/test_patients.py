"""Ids of one patient, beside ids that only look so."""

import pytest

from named_files import assumed, expand, sides, write
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.layouts.pairing.variants import by_variant


def pairs(src, ids):
    return write(src, f"mr:images/{ids} map:labels/{ids}")


@pytest.mark.parametrize(
    "ids",
    [
        "p#_{preRT,midRT}",
        "p#_{baseline,6months}",
        "{pre,post}_p#",
        "{preRT,midRT}_#",
        "{pre,post}_0#",
        "visit{1,2}_p#",
        "knee_00#_{left,right}",
        "p#{L,R}",
        "p#{,_aug1,_aug2,_rot180}",
        "p#_{inhale,exhale}",
        "p#_{liver,spleen}",
        "site2_p#_day{3,10}",
    ],
)
def test_variants_of_one_patient(ids):
    assert sorted(map(sorted, by_variant(expand(ids)))) == [sorted(expand(ids.replace("#", n))) for n in "123"]


@pytest.mark.parametrize(
    "ids",
    [
        "{liver,spleen}_#",
        "#_{liver,spleen}",
        "site{A,B}_#",
        "00#_site{A,B}",
        "site#_{anna,ben}",
        "study{1,2}_00#",
        "H#_P0{1,2}",
        "0#_00{1,2}",
        "A#_case{A,B}",
        "left_#",
        "post_#_{1,2}",
        "p{1_anna,1_ben,2_carl,2_dora}",
    ],
)
def test_other_ids_stay_apart(ids):
    assert by_variant(expand(ids)) == []


def test_variants_share_a_fold(src, out):
    result = clean(pairs(src, "p#_{pre,post,6months}"), out)
    assert len({(id[:2], fold) for id, fold in sides(out).items()}) == len(set(sides(out).values())) == 3
    assert (result.source.findings, len(assumed(result, "patients"))) == ((), 1)


@pytest.mark.parametrize(("ids", "said"), [("{liver,spleen}_#", 1), ("site{A,B}_#", 0), ("p1_{preRT,midRT}", 1)])
def test_what_cannot_be_told_is_stated(src, ids, said):
    report = check(pairs(src, ids))
    assert not any(case.group or case.likely_group for case in report.cases)
    assert ["--group-by" in own["override"] for own in assumed(report, "patients")] == [True] * said


@pytest.mark.parametrize(("names", "patients"), [("{T1,T2}", {"P_1"}), ("series_00{1,2}", {None})])
def test_the_only_folder(src, names, patients):
    report = check(write(src, f"mr:P_1/{names}_image map:P_1/{names}_mask"))
    assert {case.group for case in report.cases} == patients
