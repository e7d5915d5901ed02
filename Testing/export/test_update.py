"""clean --update: the copy follows its source, and nothing that a person did in it is lost."""

import os
import random
import shutil
import subprocess
import sys
from itertools import count
from json import loads
from pathlib import Path

import numpy as np
import pytest

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    load,
    load_json,
    organs,
    pairs,
    run,
    save,
    save_json,
    save_segmentation,
    scan,
    snapshot,
)
from slicer_dataset_doctor import DatasetDoctorError, check, clean
from slicer_dataset_doctor.api.options import CleaningOptions
from slicer_dataset_doctor.api.session import ClassTable, Session
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.loaded import LoadedVolume, Stored, VolumeData

RELEASED = Path(__file__).parents[1] / "released/8520aaf"
LABELS = {"monailabel": "labels/final", "decathlon": "labelsTr", "nnunet": "labelsTr"}
NAMES = "liver=1,spleen=2"


def drawn(radius, first=1, second=2):
    """`organs`, with the large one drawn otherwise."""
    return (ball(radius=radius) * first + organs(0, second)).astype(np.uint8)


CORRECTED, REDRAWN = drawn(4.3), drawn(3.8)


def update(src, out, **options):
    return clean(src, out, update=True, jobs=1, **options)


def add_case(src, number, label=None):
    save(src / f"images/case_{number}.nii.gz", scan(number))
    save(src / f"labels/case_{number}.nii.gz", organs() if label is None else label)


def remove_case(src, number):
    for file in src.glob(f"*/case_{number}.*"):
        file.unlink()


def folds(out):
    return {Path(own["label"]).name.split(".")[0]: own["fold"] for own in load_json(out / "datalist.json")["training"]}


def beside(out):
    return sorted(path.name for path in out.parent.glob(f".{out.name}.*"))


def holds(out, voxels):
    return any(np.array_equal(load(file)[0], voxels) for file in out.rglob("*.nii.gz"))


@pytest.fixture
def copied(src, out):
    update(pairs(src, 4), out, labels=NAMES, folds=2)


@pytest.fixture
def corrected(copied, out):
    return save(out / "labels/final/case_1.nii.gz", CORRECTED)


@pytest.mark.parametrize("to", LABELS)
def test_cases_are_added_rewritten_kept_and_removed(src, out, to):
    update(pairs(src, 6), out, to=to, folds=2)
    before, labels = folds(out), out / LABELS[to]
    save(labels / "case_1.nii.gz", CORRECTED)
    others = {"datastore_v2.json": b"{}", ".lock": b"", "logs/run.log": b"x", "labels/original/case_0.nii.gz": b"y"}
    for path, data in others.items():
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_bytes(data)
    (out / "empty").mkdir()
    save(src / "labels/case_2.nii.gz", REDRAWN)
    remove_case(src, 3)
    add_case(src, 6)
    source, unchanged = snapshot(src), (labels / "case_0.nii.gz").stat()

    result = update(src, out, folds=2)
    assert result.ok
    text = " ".join(str(result).split())
    assert "added 1 case: case_6 rewritten 1 case: case_2 removed 1 case" in text
    assert "left out now: case_3 kept 1 case whose label was corrected or submitted in the copy: case_1" in text
    assert np.array_equal(load(labels / "case_1.nii.gz")[0], CORRECTED)
    assert np.array_equal(load(labels / "case_2.nii.gz")[0], REDRAWN)
    assert not list(out.rglob("case_3*"))
    assert folds(out).items() >= {id: fold for id, fold in before.items() if id != "case_3"}.items()
    assert snapshot(out).items() >= others.items() and (out / "empty").is_dir()
    now = (labels / "case_0.nii.gz").stat()
    assert (now.st_ino, now.st_mtime_ns, now.st_nlink) == (unchanged.st_ino, unchanged.st_mtime_ns, 1)
    assert snapshot(src) == source and not beside(out)

    assert update(src, out).update.kept == ["case_1"]
    assert np.array_equal(load(labels / "case_1.nii.gz")[0], CORRECTED)


def test_only_what_changed_is_read_and_written(copied, src, out):
    work = []
    save(src / "labels/case_2.nii.gz", REDRAWN)
    update(src, out, progress=lambda *step: work.append(step))
    assert work == [
        ("Checking", 4, 4),
        ("Writing", 1, 1),
        ("Checking", 4, 4),
    ]  # it is called for each case that is read
    file = (out / "case_0.nii.gz").stat().st_ino
    assert len(update(src, out, no_cache=True).update.unchanged) == 4
    assert (out / "case_0.nii.gz").stat().st_ino == file


@pytest.mark.parametrize(("to", "ending"), [("monailabel", "nii.gz"), ("nnunet", "nrrd")])
def test_labels_submitted_as_nifti_in_an_nrrd_folder(src, out, to, ending):
    save(pairs(src) / "images/new.nii.gz", scan(9))
    update(src, out, to=to, file_format="nrrd")
    for id in ("case_1", "new"):
        save(out / LABELS[to] / f"{id}.nii.gz", CORRECTED)
    listed = []
    for _ in range(2):
        result = update(src, out)
        assert result.ok and result.update.kept == ["case_1", "new"]
        listed.append(folds(out))
        for id in ("case_1", "new"):
            [file] = (out / LABELS[to]).glob(f"{id}.*")
            assert file.name == f"{id}.{ending}" and np.array_equal(load(file)[0], CORRECTED)
    assert "new" in listed[0] and listed[0] == listed[1]
    assert check(out, trainer=to).ok


@pytest.mark.parametrize(("answer", "taken", "other"), [("copy", CORRECTED, None), ("source", REDRAWN, CORRECTED)])
def test_where_both_changed_it_keeps_both_and_asks(corrected, src, out, answer, taken, other):
    save(src / "labels/case_1.nii.gz", REDRAWN)
    first = run("clean", src, out, "--update")
    assert first.exit_code == 1 and f"--take-{answer} case_1" in " ".join(first.stdout.split())
    second = run("clean", src, out, "--update", "--format", "json")
    [conflict] = loads(second.stdout)["update"]["conflicts"]
    assert second.exit_code == 1 and not loads(second.stdout)["passed_over"]
    assert np.array_equal(load(out / conflict["copy_label"])[0], CORRECTED)
    assert np.array_equal(load(out / conflict["source_label"])[0], REDRAWN)
    assert len(check(out).cases) == 4 and not check(out).to_dict()["passed_over"]

    assert run("clean", src, out, "--update", f"--take-{answer}", "case_1").exit_code == 0
    assert update(src, out).ok
    assert np.array_equal(cleaned_label(out, "case_1"), taken)
    assert not (out / conflict["source_label"]).exists()
    assert other is None or holds(out / "set-aside", other)


def test_a_correction_that_reaches_the_source_is_no_question(corrected, src, out):
    save(src / "labels/case_1.nii.gz", CORRECTED.astype(np.int16))
    assert update(src, out).ok
    save(src / "labels/case_1.nii.gz", REDRAWN)
    assert update(src, out).ok and np.array_equal(cleaned_label(out, "case_1"), REDRAWN)


def test_a_new_scan_under_a_corrected_label_is_a_question_and_a_resaved_one_is_not(corrected, src, out):
    save(src / "images/case_1.nii.gz", scan(1).astype(np.int32))
    assert update(src, out).ok
    save(src / "images/case_1.nii.gz", scan(77))
    for _ in range(2):
        assert [own.scan_changed for own in update(src, out).update.conflicts] == [True]
    assert holds(out / "set-aside", scan(1)) and np.array_equal(cleaned_label(out, "case_1"), CORRECTED)


def test_a_corrected_label_waits_for_its_case_and_follows_a_new_id(corrected, src, out):
    fold = folds(out)["case_1"]
    for kind in ("images", "labels"):
        (src / kind / "case_1.nii.gz").rename(src / kind / "case_9.nii.gz")
    assert update(src, out).update.kept == ["case_9"] and folds(out)["case_9"] == fold
    remove_case(src, 9)
    assert "its case has left the copy" in " ".join(str(update(src, out)).split())
    assert update(src, out).ok and len(check(out).cases) == 3
    assert holds(out / "set-aside", CORRECTED) and holds(out / "set-aside", scan(1))
    add_case(src, 1)
    assert update(src, out).ok and np.array_equal(cleaned_label(out, "case_1"), CORRECTED)
    assert not (out / "set-aside").exists()


def test_a_case_uploaded_to_the_copy_stays_and_may_reach_the_source(copied, src, out):
    save(out / "case_7.nii.gz", scan(7))
    save(out / "labels/final/case_7.nii.gz", CORRECTED)
    assert update(src, out).update.other_files == 2
    save(src / "images/case_7.nii.gz", scan(7))
    assert update(src, out).ok and "case_7" in folds(out)
    add_case(src, 7)
    assert not update(src, out).ok and np.array_equal(cleaned_label(out, "case_7"), CORRECTED)


def test_other_edits_are_set_aside_and_what_was_deleted_returns(copied, src, out):
    save(out / "case_0.nii.gz", scan(50))
    (out / "labels/final/case_2.nii.gz").unlink()
    edited = save_json(out / "datalist.json", load_json(out / "datalist.json") | {"note": "mine"})
    os.utime(edited, (edited.stat().st_mtime + 60,) * 2)
    result = update(src, out)
    assert result.update.rewritten == ["case_0", "case_2"]
    assert np.array_equal(load(out / "case_0.nii.gz")[0], scan(0)) and holds(out / "set-aside", scan(50))
    assert load_json(out / "set-aside/update-1/datalist.json")["note"] == "mine"


def test_a_fold_that_empties_is_said(src, out):
    update(pairs(src), out)
    first = min(folds(out), key=folds(out).get)
    remove_case(src, first[-1])
    assert update(src, out).update.refolded == sorted(folds(out))


def in_a_viewer(src, edit=None):
    """A session as the panel has it: opened and checked before anyone knows where it will be exported to."""
    session = Session.checked(src, CleaningOptions(labels=NAMES, jobs=1))
    session.configure(CleaningOptions(labels=NAMES, update=True, jobs=1))
    if edit:
        session.class_table = ClassTable.of(session.plan(like=False))
        edit(session.class_table)
    return session


class Loaded(VolumeData):
    @classmethod
    def with_voxels(cls, voxels):
        return cls(Grid.of(voxels.shape, AFFINE), [voxels.T])

    def file(self):
        return None


def test_a_changed_table_wins_and_kept_labels_get_its_values(corrected, src, out):
    def edit(table):
        table.move("liver", 1)
        table.rename("spleen", "Milz")

    save(out / "up.nii.gz", scan(7))
    save(out / "labels/final/up.nii.gz", CORRECTED)
    save_segmentation(out / "labels/final/case_2.nrrd", [("spleen", 1, REDRAWN == 2), ("liver", 1, REDRAWN == 1, 1)])
    result = in_a_viewer(src, edit).export(out)
    assert result.update.renumbered == ["case_1", "case_2", "up"] and holds(out / "set-aside", CORRECTED)
    # Neither the same table again nor a run without it changes anything.
    for again in (lambda: result, lambda: in_a_viewer(src, edit).export(out), lambda: update(src, out)):
        assert not again().update.conflicts
        assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "Milz", "2": "liver"}
        assert np.array_equal(cleaned_label(out, "case_0"), organs(2, 1))
        assert np.array_equal(cleaned_label(out, "case_1"), drawn(4.3, 2, 1))
        assert np.array_equal(cleaned_label(out, "up"), drawn(4.3, 2, 1))
        assert np.array_equal(cleaned_label(out, "case_2", "nrrd"), drawn(3.8, 2, 1))


def test_merged_classes_stay_merged_and_parting_them_is_a_question(corrected, src, out):
    in_a_viewer(src, lambda table: table.merge(["liver", "spleen"])).export(out)
    assert update(src, out).ok
    assert np.array_equal(cleaned_label(out, "case_0"), organs(1, 1))
    assert np.array_equal(cleaned_label(out, "case_1"), drawn(4.3, 1, 1))
    with pytest.raises(DatasetDoctorError, match='case_1.nii.gz: its value 1 stood for "liver" and "spleen"'):
        in_a_viewer(src, lambda table: None).export(out)


def test_a_value_drawn_in_the_copy_does_not_become_a_new_class_unasked(copied, src, out):
    save(out / "labels/final/case_1.nii.gz", organs(1, 3))
    before = snapshot(out)
    with pytest.raises(DatasetDoctorError, match='case_1.nii.gz: its value 3 .* "tumor".*--take-copy case_1'):
        update(src, out, labels=f"{NAMES},tumor=3")
    assert snapshot(out) == before
    assert update(src, out, labels=f"{NAMES},tumor=3", take_copy="case_1").update.kept == ["case_1"]


def test_a_damaged_label_is_kept_but_cannot_be_renumbered(corrected, src, out):
    corrected.write_bytes(damaged := corrected.read_bytes()[:150])
    assert not update(src, out).ok and corrected.read_bytes() == damaged
    with pytest.raises(DatasetDoctorError, match="case_1.nii.gz: this label has to be rewritten.*--take-source case_1"):
        in_a_viewer(src, lambda table: table.move("liver", 1)).export(out)


def test_a_session_with_an_edited_label(corrected, src, out):
    session, before = in_a_viewer(src), folds(out)
    image, label = session.cases["case_2"].entry.files
    handles = {image: Stored(session.folder, image), label: Loaded.with_voxels(REDRAWN)}
    session.substitute(session.cases["case_2"].entry, handles)
    result = session.export(out)
    assert (result.update.rewritten, result.update.kept) == (["case_2"], ["case_1"]) and folds(out) == before
    assert np.array_equal(cleaned_label(out, "case_2"), REDRAWN)
    assert session.options.like is None


def test_a_scene(out):
    def export(*labels):
        volumes = [
            own
            for n in range(len(labels))
            for own in (LoadedVolume(f"ct{n}", False, None), LoadedVolume(f"seg{n}", True, 2 * n))
        ]
        session, _ = Session.of_loaded(volumes)
        session.configure(CleaningOptions(update=True))
        for n, case in enumerate(session.dataset.cases):
            session.substitute(case, dict(zip(case.files, map(Loaded.with_voxels, (scan(n), labels[n])))))
        return session.export(out).update

    assert export(organs(), organs()) is None
    save(out / "labels/final/ct0.nii.gz", CORRECTED)
    done = export(organs(), REDRAWN, organs())
    assert (done.kept, done.rewritten, done.added, done.conflicts) == (["ct0"], ["ct1"], ["ct2"], [])


def test_hidden_names(src, out):
    pairs(src, image="images/Zwetschge{}", mask="labels/Zwetschge{}")
    update(src, out, hide_names=True)
    save(out / "labels/final/case_002.nii.gz", CORRECTED)
    save(src / "labels/Zwetschge1.nii.gz", REDRAWN)
    save(src / "images/Apfel.nii.gz", scan(8))
    result = update(src, out, hide_names=True)
    assert result.update.added == ["case_004"] and [own.case for own in result.update.conflicts] == ["case_002"]
    assert "Zwetschge" not in str(result) and not any(b"Zwetschge" in data for data in snapshot(out).values())
    assert update(src, out, hide_names=True, take_copy="Zwetschge1").ok
    with pytest.raises(DatasetDoctorError, match="it hides names. Give --hide-names"):
        update(src, out)
    out.with_name("out.key.json").unlink()
    with pytest.raises(DatasetDoctorError, match="^--update: .* out.key.json is gone"):
        update(src, out, hide_names=True)


def test_a_dry_run_tells_and_changes_nothing(corrected, src, out, tmp_path):
    add_case(src, 5)
    before = snapshot(out)
    dry = update(src, out, dry_run=True, save_plan=tmp_path / "plan.json")
    assert snapshot(out) == before and not beside(out) and not dry.written
    assert "would do this" in str(dry)
    done = run(*dry._steps[0].words(shared=False)[1:], "--format", "json")
    assert loads(done.stdout)["update"] == dry.to_dict()["update"] and dry.update.added == ["case_5"]


@pytest.mark.parametrize(
    ("name", "label"), [("copy", "labels/final/sound.nii.gz"), ("hidden", "labelsTr/case_001.nrrd")]
)
def test_copies_of_the_first_release(tmp_path, name, label):
    out = shutil.copytree(RELEASED / name, tmp_path / name)
    shutil.copy(RELEASED / "hidden.key.json", tmp_path)
    voxels, affine = load(out / label)
    voxels[tuple(np.argwhere(voxels)[0])] = 0
    save(out / label, voxels, affine)
    before = load_json(out / "datalist.json")
    done = update(RELEASED / "source", out, hide_names=name == "hidden").update
    assert len(done.kept) == 1 and done.unchanged and not done.conflicts
    assert np.array_equal(load(out / label)[0], voxels)
    assert load_json(out / "datalist.json")["labels"] == before["labels"]
    assert not done.refolded


@pytest.mark.posix
def test_refusals_leave_the_folder_as_it_is(copied, src, out, tmp_path):
    other = tmp_path / "other"
    for number in range(4):  # the same ids and labels, on other scans
        add_case(other, number)
        save(other / f"images/case_{number}.nii.gz", scan(20 + number))
    before = snapshot(out)
    for arguments, message in (
        ((src, out), "up to date with --update"),
        ((src, other, "--update"), "no copy that clean wrote"),
        ((other, out, "--update"), "copy of another dataset"),
        ((src, out, "--update", "--to", "nnunet"), "written with --to monailabel"),
        ((src, out, "--update", "--out-labels", "liver=2"), "but --update keeps it at 1"),
        ((src, out, "--update", "--take-copy", "case_11"), 'no case "case_11"'),
        ((src, out, "--update", "--take-copy", "case_1", "--take-source", "case_1"), "not both"),
        ((src, tmp_path / "new", "--take-copy", "case_1"), "a question of --update"),
    ):
        result = run("clean", *arguments)
        assert result.exit_code == 2 and message in " ".join(result.stderr.split())
    assert snapshot(out) == before
    (out / "labels").rename(tmp_path / "elsewhere")
    (out / "labels").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(DatasetDoctorError, match="labels: it is a link"):
        update(src, out)
    save_json(out / "changes.json", {"version": 1})
    with pytest.raises(DatasetDoctorError, match="changes.json: "):
        update(src, out)
    (src / "datasetdoctor.toml").write_text("update = true")
    with pytest.raises(DatasetDoctorError, match="update cannot be set in this file"):
        clean(src, out)


def test_a_source_in_another_format_is_the_same_dataset(corrected, tmp_path, out):
    assert update(pairs(tmp_path / "converted", 4, ending=".mha"), out).update.kept == ["case_1"]


def test_what_a_server_writes_meanwhile_is_not_lost(copied, src, out):
    def writing(write):
        def progress(stage, done, total):
            if (out.parent / ".out.partial/dataset/changes.json").exists():
                write()

        return progress

    assert update(src, out, progress=writing(lambda: (out / "datastore_v2.json").write_text("{}"))).ok
    assert (out / "datastore_v2.json").read_text() == "{}"
    save(src / "labels/case_1.nii.gz", REDRAWN)
    with pytest.raises(DatasetDoctorError, match="case_1.nii.gz: it changed during the update"):
        update(src, out, progress=writing(lambda: save(out / "labels/final/case_1.nii.gz", CORRECTED)))
    assert update(src, out).update.conflicts and np.array_equal(cleaned_label(out, "case_1"), CORRECTED)


def test_a_file_system_without_hard_links(corrected, src, out, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    before = {path: data for path, data in snapshot(out).items() if path.endswith(".gz")}
    assert update(src, out).ok and snapshot(out).items() >= before.items()


def _before_each_change(monkeypatch, call):
    """Of the names in a folder. Between two of them, only files that nothing refers to yet are written."""

    def wrap(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **named: call(name, given[0]) or real(*given, **named))

    for name in ("rename", "replace", "hardlink_to"):
        wrap(Path, name)
    wrap(shutil, "rmtree")


@pytest.fixture
def pending(src, out, tmp_path):
    """A copy with work in it, whose source has changed: what it holds now, and what it will."""
    update(pairs(src, 3), out)
    save(out / "labels/final/case_1.nii.gz", CORRECTED)
    (out / "datastore_v2.json").write_text("{}")
    save(src / "labels/case_1.nii.gz", REDRAWN)
    remove_case(src, 2)
    save(src / "images/new.nii.gz", scan(9))
    update(src, shutil.copytree(out, tmp_path / "expected"))
    return snapshot(out), snapshot(tmp_path / "expected")


def test_a_kill_at_any_step(pending, src, out, tmp_path, monkeypatch):
    """What is on the disk before a step is what a kill would leave."""
    home = tmp_path / "home"
    home.mkdir()
    out, states = out.rename(home / "out"), []
    with monkeypatch.context() as patch:
        _before_each_change(patch, lambda *_: states.append(shutil.copytree(home, tmp_path / f"kill{len(states)}")))
        update(src, out)
    left = [snapshot(state / "out") for state in states]
    assert all(own in (*pending, {}) for own in left) and all(own in left for own in (*pending, {}))
    for state in states:
        update(src, state / "out")
        assert snapshot(state / "out") == pending[1] and not beside(state / "out")


def test_a_failure_at_any_step(pending, src, out, monkeypatch):
    for step in count():
        steps = count()

        def fail(name, path, step=step, steps=steps):
            if name in ("rename", "replace") and path.is_relative_to(out.parent) and next(steps) == step:
                raise OSError(28, "No space left on device")

        shutil.rmtree(out.with_name(".out.partial"), ignore_errors=True)  # so that the steps are the same each time
        with monkeypatch.context() as patch, pytest.raises(DatasetDoctorError, match="No space left"):
            _before_each_change(patch, fail)
            update(src, out)
        if snapshot(out) != pending[0]:  # only clearing up failed
            break
    assert step > 5 and snapshot(out) == pending[1]
    update(src, out)
    assert snapshot(out) == pending[1] and not beside(out)


KILLED = """
import os, pathlib, sys
from slicer_dataset_doctor import clean
rename = pathlib.Path.replace
pathlib.Path.replace = lambda path, to: os._exit(9) if path.name == "dataset" else rename(path, to)
clean(sys.argv[1], sys.argv[2], update=True, jobs=1)
"""


def test_after_a_real_kill_no_run_destroys_the_earlier_copy(pending, src, out):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", KILLED, src, out], env=environment, check=False).returncode == 9
    save_json(out / "datastore_v2.json", {})  # as a server does that is started on the missing folder
    with pytest.raises(DatasetDoctorError, match=r"\.out\.previous: it may be what out held"):
        update(src, out)
    shutil.rmtree(out)
    with pytest.raises(DatasetDoctorError, match="--update"):
        clean(src, out)
    assert snapshot(out) == pending[0]


@pytest.mark.parametrize("seed", range(4))
def test_an_update_equals_a_fresh_copy_like_the_earlier_one(src, out, tmp_path, seed):
    chance, numbers = random.Random(seed), count(6)
    options = {"hide_names": seed == 3, "jobs": 1}
    clean(pairs(src, 6), out, to=list(LABELS)[seed % 3], file_format=chance.choice(["nrrd", "nii.gz"]), **options)

    def rename(number):
        new = next(numbers)
        for file in src.glob(f"*/case_{number}.*"):
            file.rename(file.with_name(file.name.replace(str(number), str(new))))

    changes = (
        lambda number: add_case(src, next(numbers), chance.choice([organs(), organs(1, 3), organs(2, 0)])),
        lambda number: save(src / f"labels/case_{number}.nii.gz", drawn(chance.uniform(3.5, 4.5))),
        lambda number: save(src / f"images/case_{number}.nii.gz", scan(100 + next(numbers))),
        lambda number: (src / f"labels/case_{number}.nii.gz").unlink(missing_ok=True),
        lambda number: save(src / f"labels/case_{number}.nii.gz", organs()[::2]),  # it is left out
        lambda number: remove_case(src, number),
        rename,
    )
    for round in range(2):
        for change in chance.sample(changes, 3):
            change(chance.choice(sorted(file.name[5:-7] for file in (src / "images").iterdir())))
        fresh = tmp_path / f"fresh{round}" / "out"
        clean(src, fresh, like=out, **options)
        assert clean(src, out, update=True, **options).written
        expected = {path: data.replace(bytes(fresh), bytes(out)) for path, data in snapshot(fresh).items()}
        assert snapshot(out) == expected
