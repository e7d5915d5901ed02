"""What the page says, and what it keeps to itself."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import slicer_dataset_doctor
from builders import AFFINE, ball, organs, pairs, run, save, scan
from reports.html.pages import diagnosed, page_of, parsed, rendered
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.model.finding import Finding, Severity
from slicer_dataset_doctor.processes.workers import Workers
from slicer_dataset_doctor.reports.html.pictures import gallery as gallery
from slicer_dataset_doctor.reports.html.public_text import public_text


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "demo"
    run("demo", folder)
    return diagnosed(folder)


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    return diagnosed(pairs(tmp_path_factory.mktemp("five"), 5))


def warning(rule, *cases, **more):
    return Finding("Look.", cases=cases, severity=Severity.WARNING, rule=rule, **more)


def named_in(page, topic):
    (card,) = (card for card in page.one(id="plots").all(css="card") if card.one("h3").text.startswith(topic))
    return {name.text for name in card.all("text", "name") + card.all("a")}


def test_the_demo_has_its_verdict_and_slices_of_every_finding(demo):
    page = parsed(rendered(demo))
    assert page.one("h1").text == "Not ready for training"
    assert "smaller-than-patch" in page.one(id="not-checked").text
    assert [len(card.all("svg", "slice")) for card in page.all("article")] == [
        3 * min(3, len(finding.cases)) for finding in demo.findings
    ]
    assert len(page.one(id="sheet").all("img")) == len(demo.facts.cases)


def test_the_verdict_follows_the_worst_finding(five):
    sound, doubtful = (parsed(rendered(five, findings, source=None)) for findings in ([], [warning("x", "case_1")]))
    assert sound.one("h1").text == "The checks that ran found no fault"
    assert "4 did not" in sound.one(css="verdict").text
    assert doubtful.one("h1").text == "No errors, but some things look wrong"


def test_worker_processes_give_the_same_page(demo):
    steps = []
    assert rendered(demo, workers=Workers(2), progress=lambda *step: steps.append(step)) == rendered(demo)
    assert steps[-1] == ("Drawing", len(demo.facts.cases), len(demo.facts.cases))


def test_without_a_source_only_the_pictures_are_missing(demo):
    html = rendered(demo, source=None)
    page = parsed(html)
    assert "data:image" not in html
    assert len(page.all("article")) == len(demo.findings)
    assert len(page.one(id="table").one("tbody").all("tr")) == len(demo.facts.cases)
    assert page.all("figure", "plot")


def test_the_table_gives_each_class_in_millilitres(src):
    pairs(src, 2)
    save(src / "labels/case_1.nii.gz", organs(1, 0))
    save(src / "images/case_2.nii.gz", scan(2))
    save(src / "labels/case_3.nii.gz", organs(0, 2))
    rows = page_of(src).one(id="table").one("tbody").all("tr")
    first, second = (f"{(organs() == value).sum() * np.linalg.det(AFFINE) / 1000:.3g}" for value in (1, 2))
    dash = "\N{EN DASH}"
    cells = [[cell.text for cell in row.all("td")[3:]] for row in sorted(rows, key=lambda row: row["id"])]
    assert cells == [[first, second], [first, dash], ["", ""], [dash, second]]


def test_each_plot_names_its_own_outlier(src):
    pairs(src, 8)
    wide = AFFINE @ np.diag([1, 1, 2, 1])
    save(src / "images/case_1.nii.gz", scan(1), wide)
    save(src / "labels/case_1.nii.gz", organs(), wide)
    save(src / "images/case_2.nii.gz", scan(2) // 10)
    save(src / "images/case_3.nii.gz", scan(3, (32, 32, 40)))
    save(src / "labels/case_3.nii.gz", organs(shape=(32, 32, 40)))
    save(src / "labels/case_4.nii.gz", ball(radius=1) + organs(0, 2))
    page = parsed(rendered(diagnosed(src), [], source=None))
    assert named_in(page, "Spacing") == {"case_1"}
    assert named_in(page, "Intensity") == {"case_2"}
    assert named_in(page, "Size") == {"case_3"}
    assert named_in(page, "Class volume") == {"case_1", "case_4"}


def test_a_plot_names_a_mild_outlier_only_if_a_finding_does(src):
    pairs(src, 5)
    save(src / "images/case_1.nii.gz", scan(1), AFFINE @ np.diag([1, 1, 1.1, 1]))
    diagnosis = diagnosed(src)
    for rule, named in (("spacing-outlier", {"case_1"}), ("label-empty", set())):
        assert named_in(parsed(rendered(diagnosis, [warning(rule, "case_1")], source=None)), "Spacing") == named


@pytest.mark.parametrize("name", ["images/case_1.nii.gz", "labels/case_1.nii.gz"])
@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (Path.unlink, "could not be read again"),
        (lambda path: path.write_bytes(path.read_bytes()[:120]), "could not be read again"),
        (lambda path: save(path, organs(2, 1)), "has changed since the check"),
        (lambda path: save(path, np.full((40, 3, 50), np.nan, np.float32)), "has changed since the check"),
    ],
    ids=["deleted", "truncated", "other voxels", "other size"],
)
def test_a_file_that_is_no_longer_the_same_gives_a_note(src, name, spoil, note):
    pairs(src, 2)
    broken = organs(dtype=np.float32)
    broken[1, 2, 3] = np.nan
    save(src / name, broken)
    diagnosis = diagnosed(src)
    spoil(src / name)
    page = parsed(rendered(diagnosis, [f for f in diagnosis.findings if f.rule.endswith("not-finite")]))
    assert f"{name} {note}" in page.one("article").text
    assert not page.all("svg", "slice")
    spoilt, sound = page.one(id="sheet").all("figure")
    assert sound.all("img")
    assert note in spoilt.text


def test_a_case_is_read_once_for_all_its_slices(five):
    opened = Counter()

    class Counting(Folder):
        def open(self, path):
            opened[path] += 1
            return super().open(path)

    findings = [warning("x", "case_0", file="labels/case_0.nii.gz", voxel=(n, n, n)) for n in range(4)]
    assert len(parsed(rendered(five, findings, source=Counting(five.facts.dataset.root))).all("svg", "slice")) == 12
    assert opened == {path: 1 for case in five.facts.cases for path in case.paths}


def test_when_slices_are_capped_every_rule_keeps_some_and_the_page_says_so(five, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_STRIPS", 3)
    page = parsed(rendered(five, [*(warning("common", f"case_{n}") for n in range(5)), warning("rare", "case_4")]))
    assert [bool(card.all("figure")) for card in page.all("article")] == [True, True, False, False, False, True]
    assert "3 findings have none" in page.one(id="capped").text


def test_no_absolute_path_is_shown(five):
    root = five.facts.dataset.root
    message = f'See {root / "images" / "a.nii"} and "/home/some one/b.nii".'
    html = rendered(five, [replace(warning("x", "case_0", file="/mnt/study/c.nii"), message=message)])
    assert not [word for word in (root.name, root.parent.name, "some one", "/mnt") if word in html]
    assert "a.nii" in html


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"D:\Ward 4\set\images\a.nii", r"images\a.nii"),
        (r"in D:\Ward 4\set.", "in the dataset's folder."),
        (r"D:\Ward 4\settings\a.nii", "…/a.nii"),
        (r"\\server\share\a.nii", "…/a.nii"),
        ("/a/b.nii and /c/d.nii", "…/b.nii and …/d.nii"),
        ("labels/final/a.nii, 1 / 2 or </b></i>", "labels/final/a.nii, 1 / 2 or </b></i>"),
        ("a\udcff\u202e", r"a\udcff\u202e"),
    ],
)
def test_paths_lose_their_folders(text, shown):
    assert public_text(PureWindowsPath(r"D:\Ward 4\set"))(text) == shown


def test_jinja_and_pillow_wait_until_a_page_is_made():
    code = "import sys, slicer_dataset_doctor.reports.html; print({'jinja2', 'PIL'} & sys.modules.keys())"
    folder = Path(slicer_dataset_doctor.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).strip() == "set()"
