import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import slicer_dataset_doctor as doctor
from builders import ball, only, organs, pairs, run, save, save_segmentation, scan
from slicer_dataset_doctor.rules.registry import all_rules


def test_exit_status_and_json(src):
    assert run("check", pairs(src)).exit_code == 0
    image = scan(1, dtype=np.float32)
    image[4, 5, 6] = np.nan
    save(src / "images/case_1.nii.gz", image)
    result = run("check", src, "--format", "json")
    report = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (result.exit_code, report["schema"]) == (1, 1)
    assert report["cases"][0] == {
        "id": "case_0",
        "images": ["images/case_0.nii.gz"],
        "labels": ["labels/case_0.nii.gz"],
    }
    [finding] = report["findings"]
    expected = {"rule": "image-not-finite", "severity": "error", "cases": ["case_1"], "file": "images/case_1.nii.gz"}
    assert {**expected, "count": 1, "voxel": [4, 5, 6], "ras": [-10.7, 26.1, 22.2]}.items() <= finding.items()
    assert finding["fix"]["grade"] == "safe"
    assert {"rule": "smaller-than-patch", "reason": "No patch size was given."} in report["not_checked"]
    assert str(src) not in result.stdout


def test_an_id_lasts_as_long_as_the_fault_and_its_data(src):
    def id():
        return only(doctor.check(src, labels="a,b"), "label-out-of-range").id

    save(pairs(src) / "labels/case_1.nii.gz", organs(1, 9))
    first = id()
    save(src / "images/case_7.nii.gz", scan(7))
    save(src / "labels/case_7.nii.gz", organs())
    assert id() == first
    save(src / "labels/case_1.nii.gz", organs(1, 9) * ~ball(radius=1))
    assert id() != first


@pytest.mark.posix
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check nowhere", "nowhere: there is no such file"),
        ("check empty", "holds no volume"),
        ("check full/notes.txt", "neither a datalist"),
        ("clean source full", "not empty"),
        ("clean source full/notes.txt", "is a file"),
        ("clean source source/images/new", "inside the source"),
        ("clean source link/new", "inside the source"),
        ("clean source full/notes.txt/new", "could not be written"),
        ("clean source new --save-plan source/plan.json", "outside"),
        ("clean source new --allow-lossy all", 'no rule "all"'),
        ("clean source new --priority lable_1", 'Did you mean "label_1"'),
        ("clean source new --folds 1", "--folds"),
        ("check source --patch 96,96", "96,96,64"),
        ("check source --spacing 0,1,1", "above 0"),
        ("check source --window nan,1", "--window"),
        ("check source --labels liver=1,spleen=1", "both have the value 1"),
        ("check source --labels missing.json", "missing.json"),
        ("check source --trainer nnunnet", 'Did you mean "nnunet"'),
        ("check source --select label-gap", 'Did you mean "label-gaps"'),
        ("check source --group-by (", "regular expression"),
        ("check source --images none/*", "matches no volume"),
        ("explain label-gap", 'Did you mean "label-gaps"'),
    ],
)
def test_what_cannot_run_gets_one_line_and_status_2(src, tmp_path, monkeypatch, arguments, words):
    pairs(src, 1)
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    Path("full").mkdir()
    Path("full/notes.txt").write_text("mine")
    Path("link").symlink_to(src)
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert words in result.stderr
    assert not Path("new").exists()


def test_switched_off_rules_are_named_in_the_verdict(src):
    doctor.demo(src)
    selected = doctor.check(src, select=["image-not-finite"])
    assert (only(selected, "image-not-finite").count, len(selected.not_checked) > 25) == (10, True)
    result = run("check", src, "--ignore", "grid-mismatch", "--ignore", "label-gaps")
    assert "Not checked: label-gaps, grid-mismatch." in result.stdout
    assert "error  grid-mismatch" not in result.stdout


def test_settings_stand_in_the_folder_and_flags_win(src):
    pairs(src)
    (src / "classes.csv").write_text("1,liver\n2,spleen\n")
    (src / "datasetdoctor.toml").write_text(
        'patch = [64, 64, 64]\nbatch-size = "2"\nlabels = "classes.csv"\nto = "nnunet"'
    )
    assert len(doctor.check(src).errors) == 3
    report = doctor.check(src, patch="16x16x16")
    assert (report.ok, report.to_dict()["classes"][0]["name"]) == (True, "liver")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('allow-lossy = "segments-overlap"', "cannot be set"),
        ('python = "evil"', "cannot be set"),
        ('scheduler = "tcp://127.0.0.1:1"', "cannot be set"),
        ('plan = "plan.json"', "cannot be set"),
        ('report = "page.html"', "cannot be set"),
        ("pacth = 96", 'Did you mean "patch"'),
        ("patch = = 96", "line 1, column 9"),
        ("version = 2", "newer"),
    ],
)
def test_settings_that_are_refused(src, line, words):
    (pairs(src, 1) / "datasetdoctor.toml").write_text(line)
    with pytest.raises(doctor.DatasetDoctorError, match=f"datasetdoctor.toml.*{words}"):
        doctor.check(src)


def test_text_stays_short_for_2000_faulty_cases(src):
    (src / "labels").mkdir(parents=True)
    for n in range(2000):
        (src / f"labels/case_{n}.nii.gz").touch()
    report = doctor.check(src)
    assert len(str(report).splitlines()) < 40
    assert "1,995 more" in str(report)
    assert report.to_text(everything=True).count("error  unreadable-file") == 2000


def test_names_stay_text_in_the_terminal_and_in_a_spreadsheet(src):
    save(src / "=1+1.nrrd", scan())
    save_segmentation(src / "=1+1.seg.nrrd", [("\x1b[2Jliver", 1, organs(1, 0))])
    assert "\x1b" not in str(doctor.check(src, labels="spleen"))
    rows = list(csv.DictReader(io.StringIO(run("check", src, "--labels", "spleen", "--format", "csv").stdout)))
    assert (rows[0]["cases"], rows[0]["file"], rows[0]["count"]) == ("'=1+1", "'=1+1.seg.nrrd", "257")


def test_progress_reaches_the_caller(src, out):
    calls = []
    doctor.clean(pairs(src), out, progress=lambda *call: calls.append(call))
    assert calls == [(stage, n, 3) for stage in ("Checking", "Writing", "Checking") for n in (1, 2, 3)]


def test_every_rule_has_a_page_and_the_reference_is_current():
    for id, rule in all_rules().items():
        page = run("explain", id).stdout
        assert rule.summary in page
        assert "Fix" in page
    reference = (Path(__file__).parents[2] / "docs/rules.md").read_text("utf-8")
    assert reference == run("explain", "--markdown").stdout, "Run: datasetdoctor explain --markdown > docs/rules.md"


def test_a_script_needs_no_main_guard_and_loads_nothing_heavy(src, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, slicer_dataset_doctor as doctor\n"
        "heavy = {'torch', 'scipy', 'SimpleITK', 'charset_normalizer', 'requests'}\n"
        "print(doctor.check(sys.argv[1], jobs=2).ok, heavy & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, script, pairs(src)], capture_output=True, text=True, check=True)
    assert result.stdout == "True set()\n"


def test_every_command_has_help_and_a_misspelt_one_gets_a_guess():
    commands = [line.split()[0] for line in run("--help").stdout.partition("Commands:\n")[2].splitlines()]
    assert [run(command, "--help").exit_code for command in commands] == [0] * len(commands)
    assert {"check", "clean", "map-back"} < set(commands)
    result = run("chek", "data")
    assert (result.exit_code, 'Did you mean "check"?' in result.stderr) == (2, True)
