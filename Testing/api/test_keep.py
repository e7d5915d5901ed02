import re

import numpy as np
import pytest

from builders import ball, cleaned_label, load_json, only, organs, pairs, save, save_segmentation, scan, snapshot
from slicer_dataset_doctor import DatasetDoctorError, check, clean

BODY = ball((16, 16, 8), 40)


def segmentations(src):
    for n in range(3):
        save(src / f"case_{n}.nii.gz", scan(n))
        segments = [("BODY", 1, BODY), ("liver", 1, organs() == 1, 1), ("spleen, whole", 2, organs() == 2, 1)]
        save_segmentation(src / f"case_{n}.seg.nrrd", segments)
    return {"keep": "Spleen whole"}


def masks(src):
    for n in range(3):
        save(src / f"case_{n}/ct.nii.gz", scan(n))
        for name, mask in (("body", BODY), ("liver", organs() == 1), ("spleen", organs() == 2)):
            save(src / f"case_{n}/segmentations/{name}.nii.gz", mask.astype(np.uint8))
    (src / "case_1/segmentations/body.nii.gz").write_bytes(b"damaged")
    return {"keep": "spleen"}


def with_a_stray_value(src):
    label = organs()
    label[1, 1, 1] = 77
    pairs(src, label=label)
    return {"keep": "2"}


def with_a_table(src):
    pairs(src)
    return {"keep": "Milz", "labels": "liver=1,spleen=2", "same": "Milz=spleen"}


@pytest.mark.parametrize("make", [segmentations, masks, with_a_stray_value, with_a_table])
def test_what_is_not_kept_is_background_and_causes_no_finding(src, out, make):
    options = make(src)
    report = check(src, **options)
    assert {own.rule for own in report.findings} <= {"segmentation-layered"}
    assert re.search(r"does\s+not\s+name|are\s+not\s+kept", report.to_text())
    assert "datasetdoctor clean" in report.to_text()
    assert clean(src, out, **options).ok
    assert np.array_equal(cleaned_label(out, "case_1"), organs() == 2)
    assert len(load_json(out / "datalist.json")["labels"]) == 2
    assert check(src, **options | {"keep": None}).to_dict()["classes"] != report.to_dict()["classes"]


def test_a_plan_and_a_later_copy_keep_the_same(src, out, tmp_path):
    clean(src, out, **segmentations(src), save_plan=tmp_path / "plan.json")
    clean(src, tmp_path / "planned", plan=tmp_path / "plan.json")
    clean(src, tmp_path / "later", like=out)
    assert snapshot(out / "labels") == snapshot(tmp_path / "planned/labels") == snapshot(tmp_path / "later/labels")


def test_a_value_that_nothing_names_is_not_dropped_in_silence(src):
    pairs(src)
    save(src / "labels/case_1.nii.gz", organs(1, 9))
    assert only(check(src, labels="liver=1,spleen=2", keep="spleen", ignore="label-empty"), "keep-misses").cases == (
        "case_1",
    )
    with pytest.raises(DatasetDoctorError, match='no structure is called "spleen". There are 1, 2 and 9'):
        check(src, keep="spleen")
