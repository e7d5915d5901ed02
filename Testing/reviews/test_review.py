import csv
import io
import json
import multiprocessing
import os
import shutil
import signal
import time
from dataclasses import replace

import nrrd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import cleaned_label, load_json, only, organs, pairs, run, save, save_json, scan, snapshot
from reviewers import LABEL, content, keep_working, opened, redraw, smaller
from slicer_dataset_doctor import DatasetDoctorError, check, clean, demo, handoff, review
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.header import DeclaredSegment
from slicer_dataset_doctor.model.loaded import VolumeData


def statuses(path, **options):
    return {own["id"]: own["status"] for own in review(path, **options).cases if own["status"] != "not-seen"}


def with_a_stray_value(src):
    voxels = organs()
    voxels[1, 1, 1] = 77
    save(pairs(src, 4) / LABEL, voxels)
    return src


def test_looking_writes_nothing(src):
    result = run("review", pairs(src))
    assert (result.exit_code, "3 cases: 3 not seen." in result.stdout) == (0, True)
    assert (list(src.parent.iterdir()), check(src).to_dict()["review"]) == ([src], None)


def test_an_excluded_case_is_in_no_check_and_no_copy(src, out):
    before = snapshot(with_a_stray_value(src))
    assert run("check", src).exit_code == 1
    assert run("review", src, "--exclude", "case_1", "--note", "Motion artefact").exit_code == 0
    result = run("check", src)
    assert (result.exit_code, "review-of-source excludes case_1" in result.stdout) == (0, True)
    assert run("check", src, "--no-review").exit_code == 1
    result = clean(src, out)
    assert (result.ok, result.left_out, list(out.rglob("case_1*"))) == (True, ("case_1",), [])
    [entry] = load_json(out / "changes.json")["left_out"]
    assert (entry["id"], entry["reasons"][0]["rule"], entry["reasons"][0]["problem"]) == (
        "case_1",
        "excluded",
        "Motion artefact",
    )
    assert snapshot(src) == before
    assert (statuses(src, reopen="case_1"), check(src).ok) == ({}, False)


def test_with_every_case_excluded_there_is_nothing_to_train_on(src, out):
    review(pairs(src), exclude=["case_0", "case_1", "case_2"])
    assert "Nothing to train on: every case is excluded" in str(check(src, report=out.with_suffix(".html")))
    assert (run("clean", src, out).exit_code, out.exists()) == (2, False)


def test_a_list_shares_the_review_of_its_folder_and_a_review_is_no_case(src):
    review(pairs(src), exclude="case_1")
    redraw(opened(src), smaller(), "case_2", "labels/case_2.nii.gz")
    entries = [{"image": f"images/case_{n}.nii.gz", "label": f"labels/case_{n}.nii.gz"} for n in range(3)]
    save_json(src / "list.json", {"training": entries})
    assert statuses(src / "list.json") == {"case_1": "excluded"}
    assert "seg.nrrd" not in check(src.parent).to_json()


def test_accepted_findings_are_a_baseline(src, out):
    save(pairs(src, 4) / LABEL, organs(0, 0))
    [finding] = check(src).findings
    assert [run("check", src, *more).exit_code for more in ((), ("--fail-on", "warning"))] == [0, 1]
    assert finding.id in run("review", src).stdout
    review(src, accept=finding.id, note="A healthy control.")
    for more in ((), ("--hide-names",)):
        assert run("check", src, "--fail-on", "warning", *more).exit_code == 0
    [accepted] = check(src).to_dict()["review"]["accepted"]
    assert (accepted["id"], accepted["note"]) == (finding.id, "A healthy control.")
    assert clean(src, out, fail_on="warning").ok
    assert load_json(out / "changes.json")["review"]["accepted"] == [accepted]
    save(src / "labels/case_2.nii.gz", organs(0, 0))  # the same fault, in the same bytes, of another case
    assert "case_2" in only(check(src, fail_on="warning"), "label-empty").cases


def test_an_acceptance_lapses_with_its_data_and_can_be_taken_back(src):
    [finding] = check(with_a_stray_value(src)).errors
    review(src, accept=finding.id)
    assert check(src).ok
    review(src, reopen=finding.id)
    assert not check(src).ok
    review(src, accept=finding.id)
    voxels = smaller()
    voxels[1, 1, 1] = 77
    save(src / LABEL, voxels)
    assert not check(src).ok


def test_good_lapses_when_the_label_changes_and_an_exclusion_does_not(src):
    review(pairs(src), good="case_1", exclude="case_2")
    for number in (1, 2):
        save(src / f"labels/case_{number}.nii.gz", smaller())
    save(src / "images/case_2.nii.gz", scan(9))
    assert statuses(src) == {"case_2": "excluded"}


def test_a_correction_is_checked_written_and_logged_against_the_source(src, out):
    checksum = clean(with_a_stray_value(src), out.with_name("plain"))._plan.source[LABEL]
    redraw(opened(src), smaller())
    assert (check(src).ok, check(src, no_review=True).ok, clean(src, out).ok) == (True, False, True)
    assert np.array_equal(cleaned_label(out, "case_1"), smaller())
    log = load_json(out / "changes.json")
    case = next(own for own in log["cases"] if own["id"] == "case_1")
    [fix] = case["fixes"]
    assert (fix["rule"], fix["voxels"]) == ("edited-by-hand", int((smaller() != organs()).sum()) + 1)
    assert "value 77 was removed (1 voxel)" in fix["summary"]
    assert [(own["old"], own["new"], own["voxels"]) for own in case["values"]] == [
        (1, 1, (organs() == 1).sum()),
        (2, 2, (organs() == 2).sum()),
        (77, 0, 1),
    ]
    assert log["source"][LABEL] == checksum


def test_a_folder_is_not_served_without_its_review(src, out):
    review(clean(pairs(src), out).out, exclude="case_0")
    with pytest.raises(DatasetDoctorError, match="Hand off a cleaned copy"):
        handoff(out)


def test_a_saved_plan_notices_a_later_correction(src, out, tmp_path):
    redraw(session := opened(pairs(src)), smaller())
    clean(src, out, dry_run=True, save_plan=tmp_path / "plan.json")
    assert clean(src, out, plan=tmp_path / "plan.json").ok
    redraw(session, smaller(7))
    with pytest.raises(DatasetDoctorError, match="has changed"):
        clean(src, tmp_path / "second", plan=tmp_path / "plan.json")


@settings(max_examples=15)
@given(st.data())
def test_a_saved_version_reads_back_as_it_was(tmp_path_factory, data):
    session = opened(pairs(tmp_path_factory.mktemp("saved") / "data", 1))
    chance, layers = np.random.default_rng(data.draw(st.integers(0, 99))), data.draw(st.integers(1, 3))
    dtype = data.draw(st.sampled_from([np.uint8, np.int16, np.float32]))
    name = data.draw(st.sampled_from(["liver", "Leber \\n rechts", "肝", "a:=b: c", "#1"]))
    affine = np.vstack([chance.normal(size=(3, 4)), (0, 0, 0, 1)])
    channels = [chance.integers(0, 2, (3, 4, 5)).astype(dtype) * 3 for _ in range(layers)]
    segments = tuple(DeclaredSegment(n, 3, f"{name}{n}", (0.25, 0.5, 1.0)) for n in range(layers))
    named = layers > 1 or data.draw(st.booleans())
    volume = VolumeData(Grid.of((5, 4, 3), affine), channels, segments if named else (), named)
    session.review.keep("case_0", {(path := "labels/case_0.nii.gz"): volume}, {path: 0})
    session.check()
    read = content(session, path)
    assert (read.header, np.array_equal(read.channels, channels)) == (volume.header, True)
    voxels, header = nrrd.read(str(next(session.review.folder.path.rglob("*.seg.nrrd"))))
    assert np.array_equal(voxels.reshape(layers, 5, 4, 3).transpose(0, 3, 2, 1), channels)
    assert header["Segment0_LabelValue"] == "3"


@pytest.mark.parametrize("answer", ["keep_edit", "drop_edit"])
def test_a_source_that_changes_under_an_edit_is_a_question(src, out, answer):
    redraw(opened(pairs(src)), smaller(6))
    save(src / LABEL, smaller(7))
    assert only(check(src), "correction-conflict").kind == "source"
    assert clean(src, out.with_name("without")).left_out == ("case_1",)
    review(src, **{answer: "case_1"})
    assert clean(src, out).ok
    assert np.array_equal(cleaned_label(out, "case_1"), smaller(6 if answer == "keep_edit" else 7))


def test_a_corrected_label_that_is_gone_is_a_question(src):
    redraw(opened(pairs(src)), smaller())
    (src / LABEL).unlink()
    assert [(own.rule, own.kind) for own in check(src).errors] == [("correction-conflict", "gone")]
    with pytest.raises(DatasetDoctorError, match="put back"):
        review(src, keep_edit="case_1")
    assert review(src, drop_edit="case_1").report.ok


@pytest.mark.parametrize("answer", ["keep_edit", "drop_edit"])
def test_two_people_who_correct_one_label_lose_nothing(src, out, answer):
    first, second = opened(pairs(src)), opened(src)
    redraw(first, smaller(6))
    redraw(second, smaller(7))
    assert only(check(src), "correction-conflict").kind == "rival"
    review(src, **{answer: "case_1"})
    assert clean(src, out).ok
    assert np.array_equal(cleaned_label(out, "case_1"), smaller(7 if answer == "keep_edit" else 6))
    assert len(list(first.review.folder.path.rglob("*.seg.nrrd"))) == 2


def test_an_answer_that_another_has_given_first_drops_nothing(src, out):
    first, second = opened(pairs(src)), opened(src)
    redraw(first, smaller(6))
    redraw(second, smaller(7))
    for session in (first, second):
        session.review.settle("case_1", keep=False, only_conflicts=True)
    clean(src, out)
    assert np.array_equal(cleaned_label(out, "case_1"), smaller(6))


@pytest.mark.posix
def test_two_programs_at_once_and_a_kill_lose_nothing(src):
    start = multiprocessing.get_context("spawn").Process
    finishing, killed = (
        start(target=keep_working, args=(pairs(src), *own)) for own in (("case_0", 30), ("case_1", 10**6))
    )
    finishing.start()
    killed.start()
    try:
        finishing.join()
        while not (saved := len(review(src).cases[1]["notes"])):
            assert killed.is_alive()
            time.sleep(0.05)
    finally:
        os.kill(killed.pid, signal.SIGKILL)
        killed.join()
    first, second, _ = (result := review(src, good="case_2")).cases
    assert [own["text"] for own in first["notes"]] == [f"round {number}" for number in range(30)]
    assert (len(second["notes"]) >= saved, result.report.errors) == (True, ())


@pytest.mark.parametrize("new", ["renamed", "elsewhere/source"])
def test_the_review_follows_a_renamed_or_moved_dataset(src, out, tmp_path, new):
    review(pairs(src), exclude="case_0")
    redraw(opened(src), smaller())
    shutil.copytree(src, tmp_path / "copy")
    assert statuses(tmp_path / "copy") == {}
    (moved := tmp_path / new).parent.mkdir(exist_ok=True)
    shutil.rmtree(tmp_path / "copy")
    src.rename(moved)
    assert statuses(pairs(tmp_path / "other", label=smaller(), image="scans/case_{}")) == {}
    assert clean(moved, out).left_out == ("case_0",)
    assert np.array_equal(cleaned_label(out, "case_1"), smaller())
    assert statuses(moved, good="case_2") == statuses(moved) == {"case_0": "excluded", "case_2": "good"}


def test_decisions_follow_renumbered_cases(src, out):
    review(pairs(src), exclude="case_0")
    redraw(opened(src), smaller())
    for folder in (src / "images", src / "labels"):
        for number in (2, 1, 0):
            (folder / f"case_{number}.nii.gz").rename(folder / f"case_{number + 1}.nii.gz")
    assert clean(src, out).left_out == ("case_1",)
    assert [np.array_equal(cleaned_label(out, f"case_{n}"), smaller()) for n in (2, 3)] == [True, False]


def test_deleting_an_excluded_duplicate_does_not_exclude_its_twin(src):
    shutil.copy(pairs(src) / "images/case_0.nii.gz", src / "images/case_1.nii.gz")
    review(src, exclude="case_1")
    for path in src.glob("*/case_1.nii.gz"):
        path.unlink()
    assert statuses(src) == {}


def test_flags_win_over_the_review_and_it_over_the_settings_file(src, out):
    (pairs(src) / "datasetdoctor.toml").write_text('labels = "a=1,b=2"\nout-labels = "liver=1"')
    opened(src).review.configure({"labels": "liver=1,spleen=2"})
    session = opened(src)
    table = ClassTable.of(session.plan())
    table.move("liver", 1)
    table.rename("spleen", "milt")
    session.review.keep_class_table(table)
    assert [own["name"] for own in check(src, labels="x=1,y=2").to_dict()["classes"]] == ["x", "y"]
    assert "sets labels; has a class table" in " ".join(str(clean(src, out)).split())
    assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "milt", "2": "liver"}
    assert np.array_equal(cleaned_label(out, "case_1"), organs(2, 1))
    for name, options in {
        "flag": {"out_labels": "milt=2"},
        "like": {"like": out},
        "hidden": {"hide_names": True},
    }.items():
        (src / "datasetdoctor.toml").unlink(missing_ok=True)
        clean(src, out.with_name(name), **options)
        label = cleaned_label(out.with_name(name), "case_001" if name == "hidden" else "case_1")
        assert np.array_equal(label, organs() if name == "flag" else organs(2, 1))


def test_hidden_names_drop_people_and_notes(src, out, monkeypatch):
    monkeypatch.setenv("LOGNAME", "drhouse")
    review(pairs(src, 4, image="images/meier{}", mask="labels/meier{}"), exclude="meier0", note="Mrs Secret")
    redraw(opened(src), smaller(), "meier1", "labels/meier1.nii.gz")
    assert "drhouse" in review(src).to_csv()
    results = review(src, hide_names=True), check(src, hide_names=True), clean(src, out, hide_names=True)
    texts = [text for own in results for text in (own.to_text(everything=True), own.to_json(), own.to_csv())]
    shown = " ".join([*texts, results[1].to_html(), (out / "changes.json").read_text()])
    assert [word for word in ("drhouse", "Secret", "meier", "review-of") if word in shown] == []
    assert np.array_equal(cleaned_label(out, "case_002"), smaller())


def test_the_csv_keeps_notes_as_text(src):
    review(pairs(src), needs_work="case_1", note='=HYPERLINK("x"), twice')
    rows = list(csv.DictReader(io.StringIO(run("review", src, "--format", "csv").stdout)))
    assert [(own["case"], own["status"], own["notes"]) for own in rows][1] == (
        "case_1",
        "needs-work",
        '\'=HYPERLINK("x"), twice',
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--good case_1 --exclude case_11", 'no case "case_11". Did you mean "case_1"'),
        ("--good case_1 --exclude case_1", "cannot be both"),
        ("--good case_1 --accept 00000000", "no finding"),
        ("--note hello", "needs a case"),
        ("--good case_1 --no-review", "nothing can be recorded"),
        ("--keep-edit case_1", "no case with a conflict"),
        ("--good case_1 --review SOURCE/inside", "inside the dataset"),
    ],
)
def test_a_wrong_decision_records_nothing(src, flags, words):
    before = snapshot(pairs(src).parent)
    result = run("review", src, *flags.replace("SOURCE", str(src)).split())
    assert (result.exit_code, words in result.stderr, snapshot(src.parent)) == (2, True, before)


def test_where_the_review_cannot_be_written_another_folder_serves_every_command(src, tmp_path):
    (pairs(src).parent / "review-of-source").write_text("in the way")
    assert "--review" in run("review", src, "--exclude", "case_1").stderr
    assert "holds no review" in run("check", src, "--review", tmp_path / "mine").stderr
    review(src, exclude="case_1", review=tmp_path / "mine")
    assert statuses(src) == {"case_1": "excluded"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda own: own.update(version=2), "newer DatasetDoctor"),
        (lambda own: own.update(settings={"allow_lossy": "label-islands"}), "cannot be set"),
        (lambda own: own.update(settings={"python": "/bin/sh"}), "cannot be set"),
        (lambda own: own["cases"][0]["corrections"][0].update(current=5), "does not have"),
        (lambda own: own["cases"][0]["corrections"][0]["versions"][0].update(file="labels/../../a.nrrd"), "Expected"),
    ],
)
def test_a_review_cannot_name_what_it_should_not(src, change, words):
    redraw(session := opened(pairs(src)), smaller())
    change(document := json.loads(session.review.folder.file.read_text()))
    save_json(session.review.folder.file, document)
    result = run("check", src)
    assert (result.exit_code, words in result.stderr, "review.json" in result.stderr) == (2, True, True)


def test_a_lost_version_is_an_error_and_not_the_source(src):
    redraw(session := opened(pairs(src)), smaller())
    next(session.review.folder.path.rglob("*.seg.nrrd")).unlink()
    assert "corrected version" in only(check(src), "unreadable-file").message


def test_fixes_that_the_review_keeps_give_the_copy_and_the_log_of_clean(src, out):
    session, lossy = opened(demo(src)), ["label-out-of-range", "segments-overlap"]
    while finding := next(
        (own for own in session.report.findings if session.cases_to_fix(own) and own.rule != "segmentation-layered"),
        None,
    ):
        [case] = session.cases_to_fix(finding)
        session.keep(case, session.fix(finding, case, session.plan()))
        session.check()
    plain = out.with_name("plain")
    assert clean(src, out).ok and clean(src, plain, no_review=True, allow_lossy=lossy).ok
    assert load_json(out / "changes.json")["cases"][3]["fixes"]
    for ours, theirs in zip(*(load_json(own / "changes.json")["cases"] for own in (out, plain)), strict=True):
        assert (ours["fixes"], ours["values"]) == (theirs["fixes"], theirs["values"])
        assert np.array_equal(cleaned_label(out, ours["id"]), cleaned_label(plain, ours["id"]))


def test_a_class_table_keeps_what_others_decided_and_what_is_out_of_sight(src):
    save(pairs(src) / LABEL, organs(1, 3))
    first, second = opened(src), opened(src)
    table = ClassTable.of(first.plan())
    table.drop(["label_3"])
    first.review.keep_class_table(table)
    with pytest.raises(DatasetDoctorError, match="Someone else has changed the classes"):
        second.review.keep_class_table(ClassTable.of(second.plan()))
    review(src, exclude="case_1")
    table = ClassTable.of((without := opened(src)).plan())
    table.rename("label_1", "kidney")
    without.review.keep_class_table(table)
    review(src, reopen="case_1")
    rows = {row.key: (row.name, row.value) for row in opened(src).plan().classes}
    assert (rows["label_1"], rows["label_3"][1]) == (("kidney", 1), 0)


def test_an_edit_is_counted_in_the_patient_whichever_way_the_axes_run(src):
    before = content(session := opened(pairs(src)), LABEL)
    after = replace(before, channels=[np.ascontiguousarray(smaller().T)]).reversed_slices()
    session.review.keep_hand_edit("case_1", LABEL, before, after, 0)
    (change,) = session.changes["case_1"]
    assert (change.voxels, "place" in change.done) == ((smaller() != organs()).sum(), False)
