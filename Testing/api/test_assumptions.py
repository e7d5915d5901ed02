"""What was assumed or passed over is said in every output, briefly, and without names where these are hidden."""

import time

import pytest

from builders import load_json, pairs, run
from named_files import table, write
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.layouts.discover import discover
from slicer_dataset_doctor.model.assumption import Assumption, in_few_lines, merged
from slicer_dataset_doctor.model.message import setting, worded


def test_a_tidy_dataset_has_only_its_modality_assumed(src):
    assert [own["about"] for own in check(pairs(src)).to_dict()["assumptions"]] == ["modality"]
    assert check(src, modality="mr").to_dict()["assumptions"] == []


def test_every_output_says_it(src, out):
    (write(src, "mr:p#_pre map:p#_post mr:p1_pre_4d") / "shot.png").touch()
    result = clean(src, out)
    for text in (str(result), str(result.source), result.to_json(), result.source.to_html(), result.to_csv()):
        assert "whose names do not match" in text and "shot.png" in text
    log = load_json(out / "changes.json")
    assert (log["assumptions"], log["passed_over"]) == (
        result.to_dict()["assumptions"],
        result.to_dict()["passed_over"],
    )
    assert list(log["assumptions"][0]) == ["about", "message", "cases", "override"]


def test_the_lines_are_few_and_every_kind_has_one():
    many = [Assumption("values", f"Value {n} is a class.", (f"c{n}",)) for n in range(500)]
    alike = [Assumption("pairing", "Paired.", (f"c{n}",), "Use " + setting("prefer") + ".") for n in range(500)]
    lines = in_few_lines(merged(many + alike))
    assert (len(lines), "493 more assumptions about values" in lines[-1]) == (9, True)
    assert worded(lines[-2], lambda own: f"<{own.name}>") == "Paired. This concerns c0, c1 and 498 more. Use <prefer>."
    assert len(in_few_lines(merged(many + alike), everything=True)) == 501


@pytest.mark.parametrize(
    ("files", "rows", "options"),
    [
        ("mr:Zw#_pre map:Zw#_post", (), ()),
        ("mr:Zw#/{t1,t2} rater:Zw#/{Zwa,Zwb}_mask", (), ()),
        (
            "mr:Zw#/{Zwa,Zwb} map:Zw#/seg mr:Zw4/Zwb map:Zw4/seg",
            (),
            ("--channel", "Zwa=*Zwa*", "--channel", "Zwb=*Zwb*"),
        ),
        ("mr:P#/{CT,MR}_Zw map:P#/{CT,MR}_Zw_seg", (), ()),
        ("mr:Zw{1,2,3,4} large:Zw{1,2}_liver_seg small:Zw{3,4}_spleen_seg", (), ()),
        ("mr:i/Zw# map:{a,b}/Zw#", ("image,Zw_auto_seg,Zw_reference,Zw", "i/Zw#,a/Zw#,b/Zw#,Zw"), ()),
        ("mr:i/Zw# map:a/Zw#", ("image,label,Zw1,Zw2", "i/Zw#,a/Zw#,train,test"), ()),
        ("mr:i/Zw# map:a/Zw#", ("id,Zw", "Zw{1,2},train", "Zw3,test"), ("--images", "i", "--masks", "a")),
    ],
)
def test_hidden_names(src, out, files, rows, options):
    write(src, files)
    if rows:
        table(src / "Zw.csv", *rows)
    said = run("clean", src, out, "--to", "nnunet", "--hide-names", "--all", *options).stdout
    said += run("check", src, "--hide-names", "--format", "json", *options).stdout
    said += "".join(path.read_text() for path in out.glob("*.json"))
    assert "case_001" in said and "zw" not in said.lower()


@pytest.mark.parametrize("listed", [False, True])
def test_finding_the_cases_takes_linear_time(tmp_path, listed):
    def seconds(count):
        root = tmp_path / str(count)
        for n in range(count):
            for path in (f"images/P{n // 2}/P{n // 2}_v{n % 2}_t1", f"labels/P{n // 2}/P{n // 2}_v{n % 2}_liver"):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / f"{path}.nii.gz").touch()
        rows = (
            f"images/P{n // 2}/P{n // 2}_v{n % 2}_t1,labels/P{n // 2 + 1}/P{n // 2 + 1}_v{n % 2}_liver,train,{n % 2}"
            for n in range(count - 2)
        )
        table(root / "m.csv", "image,label,use,is_test" if listed else "a,b,use,is_test", *rows)
        start = time.process_time()
        assert len(discover(root).cases) >= count - 2
        return time.process_time() - start

    assert seconds(2400) < 16 * seconds(300)
