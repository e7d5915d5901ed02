"""The verdict is true, and "What to do next" works word for word, in a shell."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import slicer_dataset_doctor as doctor
from builders import ball, entries, load_json, organs, pairs, run, save, save_json, scan, snapshot
from reports.html.pages import Element, parsed
from slicer_dataset_doctor.model.finding import Finding, Severity

ODD = "Dr O'Neil's  \"scans\" $HOME; a&b"
PATHS = (Path(doctor.__file__).parents[1], Path(sys.executable).parent)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_text(text):
    """The steps as one paragraph, and their commands."""
    lines = text.partition("What to do next:\n")[2].splitlines()
    commands = [line.strip() for line in lines if line.startswith(" " * 7)]
    return " ".join(" ".join(lines).split()), commands


def on_page(page):
    def copied(element):
        return "".join(copied(own) if isinstance(own, Element) else own for own in element.children)

    return [copied(command) for command in parsed(Path(page).read_text("utf-8")).all("code", "command")]


def started(command):
    environment = {**os.environ, "PYTHONPATH": str(PATHS[0]), "PATH": f"{PATHS[1]}{os.pathsep}{os.environ['PATH']}"}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, shell=True, stdout=pipe, stderr=pipe, text=True, env=environment)


def shell(command, **placeholders):
    command = re.sub(r"\b[A-Z]{3,}\b", lambda word: shlex.quote(str(placeholders.get(word[0], word[0]))), command)
    with started(command) as process:
        stdout, stderr = process.communicate()
    assert process.returncode in (0, 1) and "Traceback" not in stderr, f"{command}\n{stderr}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def cases_in(command):
    """Of the copy that a clean command wrote."""
    return {case.id for case in doctor.check(shlex.split(command)[3]).cases}


def demo(name="data"):
    doctor.demo(name)
    return name


def stray(root, case="case_1"):
    label = organs()
    label[1, 1, 1] = 9
    save(Path(root) / f"labels/{case}.nii.gz", label)
    return root


def with_nan(root, image="images/case_0.nii.gz"):
    voxels = scan(dtype=np.float32)
    voxels[1, 1, 1] = np.nan
    save(Path(root) / image, voxels)
    return root


def odd_names():
    root = with_nan(pairs(ODD, image="it's a scan/{}", mask="drawn (2)/{}"), "it's a scan/0.nii.gz")
    Path("my classes.csv").write_text("1,liver\n2,spleen\n")
    files = ("--images", "it's a scan/*", "--masks", "drawn (2)/*")
    return root, *files, "--labels", "my classes.csv", "--group-by", r"(\d+)\w?"


def with_settings():
    root = stray(pairs("data"))
    (root / "datasetdoctor.toml").write_text('labels = "liver=1,spleen=2"\nto = "decathlon"\nfolds = 2\n')
    return (root,)


def datalist():
    with_nan(pairs("volumes"))
    return save_json("lists/my list.json", {"training": entries()}), "--data-root", "volumes"


def taken_output():
    for folder in ("cleaned-data", "cleaned-data-2"):
        pairs(folder, 1)
    return (with_nan(pairs("data")),)


def two_channels():
    for n in range(3):
        save(f"data/imagesTr/c{n}_0000.nii.gz", scan(n))
        save(f"data/imagesTr/c{n}_0001.nii.gz", scan(n + 5))
        save(f"data/labelsTr/c{n}.nii.gz", organs(1, 4))
    return ("data",)


def masks():
    for n in range(3):
        save(f"data/s{n}/ct.nii.gz", scan(n))
        save(f"data/s{n}/segmentations/liver.nii.gz", organs(1, 0))
        save(f"data/s{n}/segmentations/spleen.nii.gz", organs(0, 1))
    return ("data",)


def from_inside():
    os.chdir(with_nan(pairs("data")))
    return (".",)


def waived():
    save(pairs("data") / "images/case_0.nii.gz", np.zeros_like(scan()))
    return with_nan("data", "images/case_1.nii.gz"), "--ignore", "image-constant"


DATASETS = {
    "the demo": lambda: (demo(),),
    "spaces and quotes": odd_names,
    "a leading dash": lambda: (f"./{with_nan(pairs('-data'))}",),
    "options": lambda: (demo(), "--window", "-175,250", "--patch", "20,20,10", "--jobs", 1, "--trainer", "nnunet"),
    "a settings file": with_settings,
    "a datalist": datalist,
    "a taken output": taken_output,
    "only a warning": lambda: (pairs("data", label=organs(1, 4)),),
    "two channels": two_channels,
    "sound masks": masks,
    "a repeated option": lambda: (masks()[0], "--same", "an organ=liver", "--same", "an organ=spleen"),
    "structures": lambda: (*masks(), "--structure", "a, b=*/segmentations/l*", "--structure", "c=*/segmentations/s*"),
    "from inside": from_inside,
    "a waived error": waived,
}


@pytest.mark.parametrize("name", DATASETS)
def test_the_command_after_a_check_writes_a_sound_copy_of_every_case(name, tmp_path):
    arguments, page = DATASETS[name](), tmp_path / "page.html"
    result = run("check", *arguments, "--report", page)
    steps, [command] = in_text(result.stdout)
    [shared] = on_page(page)
    cases = int(re.search(r"Layout: .*?, (\d+) cases", result.stdout)[1])
    assert f"of all {cases} cases" in steps
    assert shared == command or (name == "from inside" and shared == "datasetdoctor clean . OUT")
    before = snapshot(tmp_path)
    assert shell(shared, OUT=shlex.split(command)[3]).returncode == 0
    assert len(cases_in(command)) == cases
    assert snapshot(tmp_path).items() >= before.items()


def test_what_the_demo_is_told_about_lossy_fixes_is_what_happens():
    steps, [command] = in_text(run("check", demo()).stdout)
    assert "2 lossy fixes, which would change 217 voxels in case_04 and case_06" in steps
    assert "Without --allow-lossy it leaves out case_04 and case_06." in steps
    partial = shell(command.partition(" --allow-lossy")[0])
    assert {f"case_0{n}" for n in range(1, 9)} - cases_in(command) == {"case_04", "case_06"}
    assert "The copy lacks 2 of the 8 cases: case_04 and case_06." in partial.stdout
    steps, (again, *_) = in_text(partial.stdout)
    assert "If you can do without case_04 and case_06" in steps
    assert (shell(again).returncode, len(cases_in(again))) == (0, 8)


def test_the_page_does_not_tell_where_the_data_lies(tmp_path):
    root = with_nan(pairs(tmp_path / ODD))
    table = tmp_path / "classes.csv"
    table.write_text("1,liver\n2,spleen\n")
    _, [command] = in_text(run("check", root, "--labels", table, "--report", "page.html").stdout)
    [shared] = on_page("page.html")
    assert tmp_path.name not in Path("page.html").read_text("utf-8")
    legend = parsed(Path("page.html").read_text("utf-8")).one(id="legend").text
    assert all(f"{word} with" in legend for word in ("DATASET", "OUT", "LABELS"))
    assert shell(command).returncode == shell(shared, DATASET=root, OUT="out", LABELS=table).returncode == 0
    assert load_json("out/datalist.json") == load_json(Path(shlex.split(command)[3]) / "datalist.json")


def test_hidden_names_stay_hidden_in_the_commands():
    root = stray(pairs("Zwetschge", image="Zwetschge scans/case_{}"))
    options = ("--images", "Zwetschge scans/*", "--masks", "labels/*", "--labels", "a=1,b=2")
    text = run("check", root, "--hide-names", *options, "--report", "page.html").stdout
    steps, [command] = in_text(text)
    assert on_page("page.html") == [command] and "IMAGES with what you gave as --images" in steps
    done = shell(command, DATASET=root, OUT="out", IMAGES=options[1], MASKS=options[3])
    assert "Zwetschge" not in text + done.stdout + Path("page.html").read_text("utf-8")
    assert (done.returncode, [case.id for case in doctor.check("out").cases]) == (0, [f"case_00{n}" for n in (1, 2, 3)])


def test_a_name_that_no_terminal_could_show_gets_a_placeholder():
    root = with_nan(pairs("two\nlines"))
    _, [command] = in_text(run("check", root).stdout)
    assert shell(command, DATASET=root, OUT="out").returncode == 0


def test_options_from_python_become_flags():
    options = {"labels": {"liver": 1, "left kidney": 2}, "spacing": (1, 1, 2.5), "group_by": re.compile(r"_\d")}
    report = doctor.check(stray(pairs("data")), ignore=["label-empty", "label-gaps"], format="json", **options)
    _, [command] = in_text(report.to_text())
    assert shell(command).stdout.startswith("Layout")
    assert load_json("cleaned-data/datalist.json")["labels"] == {"0": "background", "1": "liver", "2": "left kidney"}


def test_cases_that_only_a_person_can_save_are_named_before_they_are_left_out():
    root = stray(pairs("data", 4))
    (root / "images/case_3.nii.gz").write_bytes(b"damaged")
    steps, [command] = in_text(run("check", root).stdout)
    assert "1. Put right the error that only a person can settle, in case_3." in steps
    assert "3 of the 4 cases. It leaves out case_3. Without --allow-lossy it leaves out case_1 too." in steps
    assert "To keep case_3, put right" in in_text(shell(command).stdout)[0]
    assert cases_in(command) == {"case_0", "case_1", "case_2"}


def test_no_copy_is_offered_where_it_cures_nothing_or_would_be_refused():
    steps, commands = in_text(run("check", pairs("data"), "--patch", "64").stdout)
    assert (steps.startswith("1. Put right the 3 errors"), commands) == (True, [])
    assert "It does not cure smaller-than-patch." in in_text(run("check", with_nan("data"), "--patch", "64").stdout)[0]
    Path("data/datasetdoctor.toml").write_text('priority = "liver"')
    steps, commands = in_text(run("check", "data").stdout)
    assert ("No copy can be written yet" in steps, "liver" in steps, commands) == (True, True, [])


@pytest.mark.parametrize("saved", [(), ("--save-plan", "my plan.json"), ("--save-plan", "plan.json", "--hide-names")])
def test_a_dry_run_leads_to_the_copy_that_it_showed(saved):
    options = ("--allow-lossy", "segments-overlap", "--folds", 2, "--to", "decathlon")
    text = run("clean", demo(), "my out", "--dry-run", *options, *saved).stdout
    _, [command] = in_text(text)
    assert "The copy would lack 1 of the 8 cases" in text
    done = shell(command, DATASET="data", OUT="my out", PLAN="plan.json")
    assert "Wrote 7 training cases in 2 folds to my out (decathlon" in done.stdout


def test_a_clean_that_wrote_nothing_says_how_to_write_something():
    root = stray(pairs("data", 1), "case_0")
    _, [command] = in_text(run("clean", root, "out", "--labels", "a=1,b=2").stdout)
    assert (shell(command).returncode, cases_in(command)) == (0, {"case_0"})


def test_under_select_the_next_step_finds_what_was_not_looked_for():
    text = run("check", demo(), "--select", "label-empty", "--patch", 16, "--report", "page.html").stdout
    _, [command] = in_text(text)
    assert "Only partly checked" in text and "Only label-empty ran" in text and on_page("page.html") == [command]
    full = shell(command).stdout
    assert "7 errors" in full and "No patch size" not in full


def test_an_ignored_error_that_costs_a_case_is_not_passed_over():
    steps, _ = in_text(run("check", stray(pairs("data")), "--ignore", "label-out-of-range").stdout)
    assert "leaves out case_1" in steps


EVERYTHING = ("--patch", 16, "--batch-size", 1, "--window", "0,400", "--stride", 16)


@pytest.mark.parametrize(
    ("dataset", "options", "headline"),
    [
        (lambda: pairs("data", 12), EVERYTHING, "No faults found"),
        (lambda: pairs("data", 5), (), "The checks that ran found no fault"),
        (lambda: pairs("data", 2), EVERYTHING, "The checks that ran found no fault"),
        (lambda: pairs("data", 5), (*EVERYTHING, "--ignore", "label-gaps"), "Only partly checked"),
        (demo, ("--select", "label-empty"), "Only partly checked"),
        (lambda: pairs("data", 5, mask=None), EVERYTHING, "Nothing to train on: only scans were checked"),
        (lambda: pairs("data", 5, mask=None), ("--ignore", "missing-label"), "Nothing to train on: only scans"),
        (lambda: save("data/scan.nii.gz", scan()), (), "Nothing to train on: only scans were checked"),
        (lambda: pairs("data", 5) / "labels", EVERYTHING, "Nothing to train on: only labels were checked"),
        (lambda: pairs("data", 2, label=organs(0, 0)), (), "Nothing to train on: every label is empty"),
        (lambda: pairs("data", label=organs(1, 4)), (), "No errors, but some things look wrong"),
        (demo, (), "Not ready for training"),
    ],
)
def test_the_text_and_the_page_have_one_true_verdict_and_a_step(dataset, options, headline):
    text = run("check", dataset(), *options, "--report", "page.html").stdout
    page = parsed(Path("page.html").read_text("utf-8"))
    assert page.one("h1").text.startswith(headline)
    assert f"{page.one('h1').text}. {page.one(css='verdict').one('p').text}" in " ".join(text.split())
    assert ("sound" in page.one(css="verdict")["class"]) == (headline == "No faults found")
    assert page.one("ol").all("li") and len(page.one("ol").all("li")) == len(re.findall(r"(?m)^  \d\. ", text))


def test_clean_does_not_keep_quiet_about_a_warning_that_the_copy_no_longer_shows():
    root = pairs("data")
    (root / "labels/case_7.vtk").write_text("# vtk DataFile")
    result = doctor.clean(root, "out")
    [warning] = result.source.findings
    assert result.report.findings == ()
    text = " ".join(str(result).split())
    assert warning.message in text and "some things looked wrong in the source" in text
    assert "1. Look at the warning" in text


def test_clean_does_not_say_no_errors_while_one_of_the_source_stands():
    result = doctor.clean(pairs("data"), "out")
    lost = Finding("Contours could not be read.", severity=Severity.ERROR, rule="unsupported-file")
    result = replace(result, source=replace(result.source, findings=(lost,)))
    assert lost.message in str(result) and "Cleaning did not cure every error of the source." in str(result)


def test_a_warning_that_was_fixed_is_not_said_to_stay():
    root = pairs("data", 6)
    save(root / "labels/case_2.nii.gz", organs() + ball((2, 29, 1), 0).astype(np.uint8))
    steps, _ = in_text(run("check", root).stdout)
    assert "Look at the warning, in case_2" in steps and "--allow-lossy" not in steps
    for dry_run in (True, False):
        assert "warning" not in str(doctor.clean(root, "out", allow_lossy="label-islands", dry_run=dry_run))


def test_training_is_set_up_first_where_it_is_not_installed(monkeypatch):
    monkeypatch.setattr("slicer_dataset_doctor.training.interpreter.find_spec", lambda name: None)
    monkeypatch.setenv("XDG_DATA_HOME", str(Path.cwd()))
    _, commands = in_text(run("check", pairs("data")).stdout)
    assert commands == ["datasetdoctor set-up-training", "datasetdoctor train-check data"]


def with_a_note():
    for n in range(5):
        affine = np.diag([-1.0 if n else 1, 1, 1, 1])
        save(f"{ODD}/images/c{n}.nii.gz", scan(n)[:: -1 if n else 1], affine)
        save(f"{ODD}/labels/c{n}.nii.gz", organs()[:: -1 if n else 1], affine)
    return ODD


def with_a_warning():
    save(pairs("data") / "labels/case_0.nii.gz", organs(0, 0))
    return "data"


@pytest.mark.trainers
@pytest.mark.parametrize(
    ("dataset", "tally"),
    [(lambda: pairs("data"), "No errors in"), (with_a_note, "and 1 note in"), (with_a_warning, "and 1 warning in")],
    ids=["sound", "only a note", "only a warning"],
)
def test_data_with_nothing_to_repair_goes_on_to_training(dataset, tally):
    text = run("check", dataset(), "--patch", 16, "--report", "page.html").stdout
    _, [command] = in_text(text)
    assert tally in text and on_page("page.html") == [command]
    trained = shell(command)
    assert trained.returncode == 0 and "patch 16x16x16" in trained.stdout
    _, [command] = in_text(trained.stdout)
    assert shell(command).returncode == 0 and cases_in(command)


@pytest.mark.trainers
def test_the_hand_off_starts_whatever_options_shaped_the_copy():
    root, *ignore = waived()
    options = ("--images", "images/*", "--masks", "labels/*", "--labels", "b=2,a=1", "--patch", "20,20,10", *ignore)
    _, [command] = in_text(run("clean", root, ODD, *options, "--folds", 3).stdout)
    assert in_text(run("check", ODD, *ignore).stdout)[1] == [command]
    with started(f"exec {command}") as server:
        try:
            assert "The server is running" in next((line for line in server.stderr if "server is" in line), "")
        finally:
            server.terminate()


def test_a_hand_off_from_under_a_double_quote_names_the_cure():
    result = run("handoff", doctor.clean(pairs("data"), f"{ODD}/copy").out)
    assert (result.exit_code, "double quote. Name a new or empty folder with --app" in result.stderr) == (2, True)


@pytest.mark.parametrize(("out", "number", "move"), [("Dataset042_Organs", "42", False), ("out", "1", True)])
def test_nnunet_is_given_the_number_of_the_copy(out, number, move):
    steps, [command] = in_text(run("clean", pairs("data"), out, "--to", "nnunet").stdout)
    assert (command.split()[1:3], "like Dataset001_Name, and move it" in " ".join(steps.split())) == (
        ["-d", number],
        move,
    )


@pytest.mark.parametrize(("regions", "trainer"), [(True, "nnunet"), (False, "auto3dseg")])
def test_the_copy_is_for_the_trainer_that_its_command_names(regions, trainer):
    labels = {"background": 0, "whole": [1, 2] if regions else 1, "core": 2}
    save_json(pairs("data", 5) / "dataset.json", {"labels": labels, "regions_class_order": [1, 2]})
    text, [command] = in_text(doctor.check(with_nan("data"), trainer="auto3dseg").to_text())
    assert re.findall(r"--trainer (\w+)", command) == [trainer] and ("Auto3DSeg cannot" in text) == regions
    assert run(*shlex.split(command)[1:]).exit_code == 0
