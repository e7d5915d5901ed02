"""Test cases stay out of training, however a folder, a file or a list says so."""

import pytest

from builders import only, save_json
from named_files import assumed, rules, sides, table, write
from slicer_dataset_doctor import check, clean

PAIRS = "mr:images/p# map:labels/p#"


def held_out(report):
    return [case.id for case in report.cases if case.split.value == "test"]


def entry(n):
    return {"image": f"images/p{n}.nii.gz", "label": f"labels/p{n}.nii.gz"}


def in_folders(src, first, second):
    return write(src, " ".join(f"mr:{own} map:{own}_seg" for own in (f"{first}p{{1,2}}", f"{second}p3")))


@pytest.mark.parametrize(
    "names",
    [
        "trainset/ testset/",
        "train/ holdout/",
        "train/ testA/",
        "TrainingSet/ Test1Set/",
        "MICCAI_Train/ MICCAI_TestData/",
        "cohort/ held-out/",
        "train_ test_",
    ],
)
def test_a_name_holds_a_case_out(src, names):
    report = check(in_folders(src, *names.split()))
    assert (report.findings, held_out(report)) == ((), [report.cases[0 if "/" not in names else 2].id])
    assert assumed(report, "splits")[0]["cases"] == held_out(report)
    assert held_out(check(src, split_column="none")) == []


@pytest.mark.parametrize(
    "names", ["train/ testis/", "old/ latest/", "train_ contest_", "train_ TS_", "retest_ test_", "test_a/ test_b/"]
)
def test_other_names_do_not(src, names):
    report = check(in_folders(src, *names.split()))
    assert (report.findings, held_out(report)) == ((), [])


def test_a_name_without_its_counterpart_is_a_question(src):
    assert only(check(in_folders(src, "rest_", "stress_test_")), "ambiguous-layout").cases == ("stress_test_p3",)
    assert check(src, split_column="none").findings == ()


def test_names_count_in_a_manifest_unless_it_has_splits(src):
    write(src, "mr:{train/p1,test/p2} map:{train/p1,test/p2}_seg")
    rows = ("train/p1,train/p1_seg", "test/p2,test/p2_seg")
    assert held_out(check(table(src / "m.csv", "image,label", *rows))) == ["p2"]
    assert held_out(check(table(src / "m.csv", "image,label,split", *(f"{row},train" for row in rows)))) == []


@pytest.mark.parametrize(
    "more",
    [{"holdout": [entry(3)]}, {"test_set": ["p3"]}, {"external_test": {"site": [entry(3)]}}, {"excluded": [entry(3)]}],
)
def test_a_case_under_another_key_is_not_added_to_training(src, out, more):
    save_json(write(src, PAIRS) / "datalist.json", {"training": [entry(1), entry(2)], **more})
    report = clean(src, out).source
    found = rules(report)
    assert bool(assumed(report, "unused")) == ("excluded" in more)
    assert (sides(out).get("p3"), found) == ((None, ["unused-file"]) if "excluded" in more else ("test", []))


def test_a_training_case_that_is_held_out_too(src):
    save_json(write(src, PAIRS) / "datalist.json", {"training": list(map(entry, "123")), "holdout": [entry(3)]})
    assert only(check(src), "split-leak").cases == ("p3",)


def test_a_fold_called_test_in_a_datalist(src):
    training = [{**entry(n), "fold": fold} for n, fold in zip("123", (0, 1, "test"))]
    report = check(save_json(write(src, PAIRS) / "datalist.json", {"training": training}))
    assert (report.findings, held_out(report)) == ((), ["p3"])


@pytest.mark.parametrize(
    ("column", "held", "asked"),
    [
        ("fold,0,1,test", ["p3"], []),
        ("cv_fold,0,1,hold-out", ["p3"], []),
        ("fold,0,1,-1", [], ["p3"]),
        ("fold,0,1,external", [], ["p3"]),
        ("fold,0,1,", [], []),
        ("split,train,train,", [], ["p3"]),
        ("train,x,x,", [], ["p3"]),
        ("split,,,test", ["p3"], []),
    ],
)
def test_folds_and_blanks_in_a_manifest(src, column, held, asked):
    head, *cells = column.split(",")
    rows = (f"images/p{n},labels/p{n},{cell}" for n, cell in enumerate(cells, 1))
    report = check(table(write(src, PAIRS) / "m.csv", f"image,label,{head}", *rows))
    assert held_out(report) == held
    assert [id for own in report.findings if own.rule == "ambiguous-layout" for id in own.cases] == asked
    assert "ambiguous-layout" not in rules(check(src, split_column="none"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("splits.yaml", "train: [p1, p2]\ntest: [p3]"),
        ("splits.json", '{"train": ["p1", "p2"], "holdout": ["p3"]}'),
        ("test.list", "p3"),
        ("external_testset.txt", "p3"),
    ],
)
def test_lists_beside_the_folders(src, name, text):
    (write(src, PAIRS) / name).write_text(text)
    report = check(src)
    assert (report.findings, held_out(report)) == ((), ["p3"])


def test_what_a_training_list_leaves_out_is_a_question(src):
    (write(src, PAIRS) / "train.txt").write_text("p1\np2")
    assert only(check(src), "ambiguous-layout").cases == ("p3",)


@pytest.mark.parametrize("name", ["test_results.txt", "labels/test.txt", "config.yaml"])
def test_a_list_that_is_not_read_is_named(src, name):
    (write(src, PAIRS) / name).write_text("test_roi: [3]\ntest: {patch: [3]}" if "yaml" in name else "p3")
    report = check(src)
    assert (report.findings, held_out(report), name in str(report)) == ((), [], True)
