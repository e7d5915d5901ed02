"""What each release stored still opens, and what it offered is still there. store.py made the files."""

import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import slicer_dataset_doctor as doctor
from builders import load, load_json, run, save, save_json, scan

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))
SETTLED_SINCE = ("labels/blank.nii.gz",)  # its lost header needed a person, and now the voxels show where it lies
WORDING = ("message", "consequence", "summary", "problem", "reason", "checksum", "datasetdoctor", "version")


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def assert_holds(new, old, where="$"):
    """Keys may be added and sentences reworded. All else is as it was."""
    if isinstance(old, dict):
        assert new.keys() >= old.keys(), where
        for key in old:
            if key not in WORDING or not isinstance(old[key], str | int):
                assert_holds(new[key], old[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for number, pair in enumerate(zip(new, old)):
            assert_holds(*pair, f"{where}[{number}]")
    else:
        assert new == old, where


def assert_same_volumes(new, old):
    paths = [path.relative_to(old) for path in old.rglob("*") if path.name.endswith((".nii.gz", ".nrrd"))]
    assert len(paths) > 10
    for path in paths:
        for ours, theirs in zip(load(new / path), load(old / path)):
            assert np.array_equal(ours, theirs) and ours.dtype == theirs.dtype, path


def test_its_flags_rules_and_names_are_there(stored):
    surface = load_json(stored / "surface.json")
    for command, flags in surface["flags"].items():
        shown = run(command, "--help").stdout
        assert [flag for flag in flags if f"{flag} " not in shown] in ([], ["--markdown"])
    assert set(surface["rules"]) <= {line.split()[0] for line in run("explain").stdout.splitlines()}
    assert set(surface["names"]) <= set(doctor.__all__)
    for name, parameters in surface["parameters"].items():
        own = inspect.signature(getattr(doctor, name)).parameters.values()
        positional = [each.name for each in own if each.kind is each.POSITIONAL_OR_KEYWORD]
        assert positional == [each for each in parameters if each != "progress"]


def test_its_settings_give_its_findings_under_their_ids(stored):
    old, new = load_json(stored / "report.json"), doctor.check(stored / "source").to_dict()
    by_id = {finding["id"]: finding for finding in new["findings"]}
    for finding in old.pop("findings"):
        if finding["file"] in SETTLED_SINCE:
            finding["fix"]["grade"] = "safe"
        assert_holds(by_id[finding["id"]], finding)
    assert new.pop("not_checked")[0].keys() >= old.pop("not_checked")[0].keys()
    assert_holds(new, old)


def test_its_plan_writes_the_same_copy(stored, out):
    result = doctor.clean(stored / "source", out, plan=stored / "plan.json")
    assert_same_volumes(out, stored / "copy")
    for name in ("datalist.json", "changes.json"):
        assert_holds(load_json(out / name), load_json(stored / "copy" / name))
    assert result.to_dict().keys() >= load_json(stored / "clean.json").keys()


def test_a_plan_of_today_has_the_keys_of_its_plan(stored, out, tmp_path):
    doctor.clean(stored / "source", out, dry_run=True, save_plan=tmp_path / "plan.json", folds=3)
    old, new = load_json(stored / "plan.json"), load_json(tmp_path / "plan.json")
    assert new.keys() >= old.keys()
    for theirs, ours in zip(old["cases"], new["cases"], strict=True):
        assert ours.keys() >= theirs.keys() and ours["segments"] == theirs["segments"]
        for before, now in zip(theirs["fixes"], ours["fixes"], strict=True):
            assert now.keys() >= before.keys()
            same = (
                ("rule",) if before["file"] in SETTLED_SINCE else ("rule", "grade", "file", "grids", "remap", "erase")
            )
            assert all(now[key] == before[key] for key in same)


def test_its_copy_is_sound_and_its_log_finds_a_renamed_case(stored, out):
    assert doctor.check(stored / "copy").ok
    for folder in ("images", "labels"):
        (stored / "source" / folder / "sound.nii.gz").rename(stored / "source" / folder / "renamed.nii.gz")
    doctor.clean(stored / "source", out, like=stored / "copy", seed=5)
    old, new = (
        {e["image"]: e["fold"] for e in load_json(own / "datalist.json")["training"]} for own in (stored / "copy", out)
    )
    old["renamed.nii.gz"] = old["sound.nii.gz"]
    assert len(new) > 5 and new.items() <= old.items()


def test_its_key_keeps_the_stand_ins(stored, out):
    save(stored / "source/images/a_new_one.nii.gz", scan())
    doctor.clean(stored / "source", out, like=stored / "hidden", hide_names=True, to="nnunet", file_format="nrrd")
    old, new = load_json(stored / "hidden.key.json"), load_json(out.with_name("out.key.json"))
    assert all(new[kind].items() >= old[kind].items() for kind in ("cases", "files", "classes"))
    assert_same_volumes(out, stored / "hidden")


def test_its_plan_under_hidden_names_still_fits(stored, out):
    """Its key holds the stand-ins that such a plan has."""
    key, text = load_json(stored / "hidden.key.json"), (stored / "plan.json").read_text("utf-8")
    for real, hidden in (key["files"] | key["classes"]).items():
        text = text.replace(f'"{real}"', f'"{hidden}"')
    plan = json.loads(text) | {"hidden": True, "settings": {}}
    plan["cases"] = [case | {"id": key["cases"][case["id"]]} for case in plan["cases"]]
    result = doctor.clean(stored / "source", out, plan=save_json(stored / "hidden-plan.json", plan))
    assert result.written and load_json(result.key_file)["files"] == key["files"]
