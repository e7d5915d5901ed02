"""Label tables that can be read in two ways, or that contradict each other."""

import json

import pytest

from builders import found, load, only, save, save_json, scan, snapshot
from meanings import LARGE, SMALL, assert_holds, assumed, drawn, names, painted, suggested
from slicer_dataset_doctor import check, clean

GLOBS = {"images": "*/imagesTr/*", "masks": "*/labelsTr/*"}


def nnunet(root, labels, label, first=0, **more):
    for n in (first, first + 1):
        save(root / f"imagesTr/c{n}_0000.nii.gz", scan(n))
        save(root / f"labelsTr/c{n}.nii.gz", label)
    document = {"channel_names": {"0": "MRI"}, "labels": {"background": 0, **labels}, "numTraining": 2}
    save_json(root / "dataset.json", {**document, "file_ending": ".nii.gz", **more})
    return root


def table(folder, text):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return folder / "table.csv"


def last_case(result):
    return result.source.cases[-1].id


def test_the_flag_overrules_the_table_with_a_warning(src, out):
    nnunet(src, {"spleen": 1, "liver": 2}, painted(2, 1))
    finding = only(check(src, labels="liver=1,spleen=2"), "label-table-conflict")
    assert finding.severity == "warning" and "spleen=1" in finding.message and "liver=1" in finding.message
    result = clean(src, out.with_name("overruled"), labels="liver=1,spleen=2")
    assert result.ok and "--out-labels" in str(result)
    assert_holds(result.out, "c0", spleen=LARGE, liver=SMALL)
    assert clean(src, out, out_labels=suggested(finding.fix.summary, "--out-labels")[0]).ok
    assert names(out) == ["liver", "spleen"]
    assert_holds(out, "c0", liver=LARGE, spleen=SMALL)


def test_that_advice_holds_under_hidden_names(src, out, tmp_path):
    nnunet(src, {"spleen": 1, "liver": 2}, painted(2, 1))
    report = check(src, labels=table(tmp_path, "1,liver\n2,spleen"), hide_names=True)
    assert "liver" not in json.dumps(report.to_dict())
    clean(src, out, hide_names=True, out_labels=suggested(report.findings[0].fix.summary, "--out-labels")[0])
    assert (load(out / "labels/final/case_001.nii.gz")[0] == painted(1, 2)).all()


@pytest.mark.parametrize(("labels", "said"), [("Liver=2,spleen=1", 0), ("Milz=1,Leber=2", 1)])
def test_the_same_table_in_other_words_is_no_conflict(src, labels, said):
    report = check(nnunet(src, {"spleen": 1, "liver": 2}, painted(2, 1)), labels=labels)
    assert (report.findings, len(assumed(report, "values"))) == ((), said)


@pytest.mark.parametrize("hidden", [False, True])
def test_two_datasets_whose_tables_conflict(src, out, hidden):
    nnunet(src / "Dataset001_A", {"liver": 1}, painted(1))
    nnunet(src / "Dataset002_B", {"spleen": 1}, painted(0, 1), first=2)
    report = check(src, hide_names=hidden, **GLOBS)
    [finding] = found(report, "label-table-conflict")
    assert finding.severity == "error" and len(finding.cases) == 4
    assert all((word in json.dumps(report.to_dict())) != hidden for word in ("spleen", "Dataset002"))
    assert not clean(src, out, hide_names=hidden, **GLOBS).written
    result = clean(src, out, labels="liver,spleen", hide_names=hidden, **GLOBS)
    assert_holds(out, last_case(result), spleen=SMALL)
    joined = clean(src, out.with_name("one"), same=suggested(finding.fix.summary, "--same"), hide_names=hidden, **GLOBS)
    assert joined.ok and len(names(joined.out)) == 1


@pytest.mark.parametrize(
    ("second", "values", "errors"),
    [({"liver": 1, "spleen": 2}, (1, 2), False), ({"spleen": 1, "liver": 2}, (2, 1), True)],
)
def test_tables_with_the_same_names_are_matched_by_name(src, out, second, values, errors):
    nnunet(src / "A", {"liver": 1, "spleen": 2}, painted(1, 2))
    nnunet(src / "B", second, painted(*values), first=2)
    result = clean(src, out, **GLOBS)
    assert (result.ok, bool(result.source.errors)) == (True, errors) and assumed(result.source, "values")
    assert_holds(out, last_case(result), liver=LARGE, spleen=SMALL)


def test_a_list_that_reaches_into_both(src):
    nnunet(src / "A", {"liver": 1}, painted(1))
    nnunet(src / "B", {"spleen": 1}, painted(0, 1), first=2)
    cases = [("A", 0), ("B", 2)]
    training = [{"image": f"{d}/imagesTr/c{n}_0000.nii.gz", "label": f"{d}/labelsTr/c{n}.nii.gz"} for d, n in cases]
    assert found(check(save_json(src / "both.json", {"training": training})), "label-table-conflict")


def test_a_damaged_table_below_is_named_and_passed_over(src):
    (nnunet(src / "A", {"liver": 1}, painted(1)) / "dataset.json").write_text("{")
    assert "A/dataset.json" in assumed(check(src, **GLOBS), "label table")[0]["message"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("id,name,pixel value\n1,spleen,2\n2,liver,1", (1, 2)),
        ("Nr.;Grauwert;Struktur\n1;2;spleen\n2;1;liver", (1, 2)),
        ("name,Label Value,index\nspleen,2,1\nliver,1,2", (1, 2)),
        ('[{"id": 1, "name": "spleen", "pixel_value": 2}, {"id": 2, "name": "liver", "pixel_value": 1}]', (1, 2)),
        ("id,name,code\n1,spleen,20\n2,liver,10", (10, 20)),
        ("id,name,code\n1,liver,10200004\n2,spleen,78961009", (1, 2)),
        ("0,liver,1\n1,spleen,2", (1, 2)),
        ("id,name,wert\n1,liver,60\n2,spleen,45", (1, 2)),
    ],
)
def test_the_heading_or_the_files_tell_the_value_column(src, out, tmp_path, text, values):
    drawn(src, painted(*values), painted(*values))
    result = clean(src, out, labels=table(tmp_path, text), save_plan=tmp_path / "plan.json")
    assert result.ok and len(assumed(result.source, "label table")) == 1
    assert_holds(out, "case_0", liver=LARGE, spleen=SMALL)
    assert clean(src, tmp_path / "again", plan=tmp_path / "plan.json", labels=tmp_path / "table.csv").ok
    assert snapshot(tmp_path / "again") == snapshot(out)


@pytest.mark.parametrize(
    "text", ["id,name,code\n1,spleen,2\n2,liver,1", "1,spleen,2\n2,liver,1", "id,name,label\n1,spleen,2\n2,liver,1"]
)
def test_two_columns_that_both_fit_are_a_question(src, out, tmp_path, text):
    drawn(src, painted(1, 2), painted(1, 2))
    finding = only(check(src, labels=table(tmp_path, text)), "label-table-conflict")
    assert not clean(src, out, labels=tmp_path / "table.csv").written
    assert "liver" not in str(check(src, labels=tmp_path / "table.csv", hide_names=True))
    clean(src, out, labels=suggested(finding.fix.summary, "--labels")[1])
    assert_holds(out, "case_0", liver=LARGE, spleen=SMALL)


@pytest.mark.parametrize(
    "text",
    [
        "id,name,voxel count\n1,liver,2\n2,spleen,1",
        "id,name,class\n1,liver,1\n2,spleen,1",
        "id,name,value\n1,liver,1\n2,spleen,2",
        "1,liver,2,9,200\n2,spleen,1,8,100",
        "index\tname\tabbreviation\n1\tliver\tL\n2\tspleen\tS",
    ],
)
def test_other_columns_are_no_rivals(src, tmp_path, text):
    document = check(drawn(src, painted(1, 2)), labels=table(tmp_path, text)).to_dict()
    assert (document["findings"], [own["about"] for own in document["assumptions"]]) == ([], ["modality"])
    assert [(own["name"], own["value"]) for own in document["classes"]] == [("liver", 1), ("spleen", 2)]


@pytest.mark.parametrize(
    ("regions", "order", "cure"),
    [
        ([[1, 2, 3, 4], [1, 2, 3], 1], [1, 2, 3], "[4, 2, 1]"),
        ([[1, 2, 3, 4], [1, 2, 3], 1], [4, 2, 9], "[4, 2, 1]"),
        ([4, [1, 2, 3, 4]], [4, 1], "r1 and r0, with the order [1, 4]"),
        ([[1, 2], [2, 3, 4]], [1, 3], "No order can"),
        ([[1, 2, 3, 4], [1, 2, 3], 1], [4, 3, 1], None),
        ([[1, 2], [3, 4], 4], [2, 3, 4], None),
    ],
)
def test_the_order_has_to_give_the_regions_back(src, out, regions, order, cure):
    labels = {f"r{n}": values for n, values in enumerate(regions)}
    report = check(nnunet(src, labels, painted(1, 2, 3, 4), regions_class_order=order))
    assert cure in only(report, "regions-order").fix.summary if cure else report.findings == ()
    if 9 not in order:
        assert clean(src, out, to="nnunet").ok == report.ok
