"""Every fix that a plan proposes can be applied, and the log says what it did."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import AFFINE, SHAPE, cleaned_label, load_json, noise, organs, pairs, run, save, save_json, scan
from slicer_dataset_doctor import DatasetDoctorError, clean, demo
from slicer_dataset_doctor.model.edits import Edit
from slicer_dataset_doctor.model.finding import Finding, Severity, lossy
from slicer_dataset_doctor.model.runs import Runs
from slicer_dataset_doctor.rules import registry


def with_every_fix(src, out, edit=lambda document: None):
    plan = out.with_name("plan.json")
    clean(src, out, dry_run=True, save_plan=plan)
    document = load_json(plan)
    for fix in (fix for case in document["cases"] for fix in case["fixes"]):
        fix["apply"] = fix["action"] is not None
    edit(document)
    return clean(src, out, plan=save_json(plan, document))


@pytest.mark.parametrize("header", ["the image's", "blank"])
def test_a_confirmed_pad_or_cut_may_cut(src, out, header):
    affine = AFFINE if header == "the image's" else np.diag([1.0, 1, 1, 1]) + np.eye(4, k=3) * 2
    label = np.pad(organs(), ((0, 32), (0, 32), (0, 0)))
    label[40:43, 5, 5] = 1
    save(src / "images/a.nii.gz", noise(), affine)
    save(src / "labels/a.nii.gz", label, AFFINE if header == "the image's" else np.eye(4))
    assert clean(src, out, dry_run=True).left_out == ("a",)
    result = with_every_fix(src, out)
    start = 0 if header == "the image's" else 2
    assert result.ok and np.array_equal(cleaned_label(out, "a"), label[start : start + 32, :32])
    assert "Padded or cut to the image's grid." in str(result)


def test_a_fix_that_calls_itself_safe_cannot_cut(src, out):
    label = np.pad(organs(), ((0, 4), (0, 0), (0, 0)))
    label[34, 5, 5] = 1
    save(pairs(src) / "labels/case_0.nii.gz", label)
    with pytest.raises(DatasetDoctorError, match="case_0.*would lose voxels.*outside the image"):
        with_every_fix(src, out, lambda document: document["cases"][0]["fixes"][0].update(grade="safe"))
    assert not out.exists()


def test_the_list_of_fixes_says_what_was_done(src, out):
    text = run("clean", demo(src), out, "--allow-lossy", "label-out-of-range,segments-overlap").stdout
    done = [fix["summary"] for case in load_json(out / "changes.json")["cases"] for fix in case["fixes"]]
    assert done == [
        "Filled with the image's finite minimum, or maximum for +inf.",
        'Assigned "spleen" to spleen and "liver" to liver.',
        "Layers flattened into one label map.",
        "Each shared voxel given to the first of tumor and liver that holds it.",
        "Padded or cut to the image's grid.",
        "Assigned value 12 to background.",
        "Axes put in the image's order.",
    ]
    assert all(line in text for line in done) and "--labels" not in text


def test_the_log_follows_an_edited_plan(src, out):
    def keep_it_as_tumor(document):
        next(own for own in document["cases"][5]["segments"] if own["value"] == 12)["to"] = "tumor"

    assert "Assigned value 12 to tumor." in str(with_every_fix(demo(src), out, keep_it_as_tumor))


@dataclass(frozen=True)
class DropSlice(Edit):
    """A kind that the product has never heard of."""

    action = "drop-slice"
    file: str
    number: int
    change: str = "Slice dropped."

    def apply(self, case):
        layers = case.labels[self.file].edit_segments()
        layers[:] = [runs.where(runs.first_voxels[2] != self.number) for runs in layers]


def test_a_new_kind_of_fix_takes_only_its_rule_and_its_edit(src, out, monkeypatch):
    def check(case, expected):
        """Slice 7 is drawn."""
        if (label := case.labels[0]).foreground == np.count_nonzero(organs()):
            yield Finding("Slice 7 is drawn.", lossy(DropSlice(label.path, 7), "Drop it.", 1), file=label.path)

    rule = replace(registry.all_rules()["label-empty"], id="new", check=check, per_case=True, severity=Severity.ERROR)
    monkeypatch.setitem(registry.all_rules(), "new", rule)
    monkeypatch.setattr("slicer_dataset_doctor.processes.workers.interpreter", lambda: None)  # none could import it
    result = with_every_fix(pairs(src), out)
    assert result.ok and "Slice dropped." in str(result)
    assert np.array_equal(cleaned_label(out, "case_0"), organs() * (np.arange(SHAPE[2]) != 7))


@given(st.integers(0, 2**32), st.integers(1, 4))
def test_runs_combine_as_arrays_do(seed, count):
    chance = np.random.default_rng(seed)
    layers = chance.integers(0, 4, (count, 3, 4, 3)).repeat(chance.integers(1, 4, 3), axis=-1)
    layers *= chance.integers(0, 2, (count, 1, 1, 1))
    highest = Runs.highest([Runs.of(voxels) for voxels in layers])
    assert np.array_equal(highest.dense(), layers.max(axis=0))
    pieces = Runs.of(layers[0]).cut_by(highest)
    assert np.array_equal(pieces.dense(), layers[0])
    assert np.array_equal(
        highest.values_at(pieces.starts).repeat(pieces.lengths), highest.dense().flat[pieces.positions()]
    )


def test_a_plan_that_fills_a_label_is_refused(src, out):
    image = scan(dtype=np.float32)
    image[1, 2, 3] = np.nan
    save(pairs(src) / "images/case_0.nii.gz", image)
    with pytest.raises(DatasetDoctorError, match="case_0: image-not-finite cannot be applied to labels/case_0"):
        with_every_fix(src, out, lambda document: document["cases"][0]["fixes"][0].update(file="labels/case_0.nii.gz"))
