import os

import pytest

from builders import cleaned_label, load_json, organs, pairs, run, save, save_json, scan, snapshot
from slicer_dataset_doctor import DatasetDoctorError, clean, demo


@pytest.fixture
def plan(tmp_path):
    return tmp_path / "plan.json"


def edited(src, out, plan, edit):
    clean(src, out, dry_run=True, save_plan=plan)
    document = load_json(plan)
    edit(document)
    return clean(src, out, plan=save_json(plan, document))


def test_a_dry_run_shows_the_plan_and_writes_nothing(src, out, tmp_path):
    result = run("clean", demo(src), out, "--dry-run")
    assert all(words in result.stdout for words in ("To be fixed", "image-not-finite", "Left out: 2", "Would write 6"))
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_a_saved_plan_gives_the_same_folder_without_the_options(src, out, tmp_path, plan):
    options = {"to": "nnunet", "file_format": "nrrd", "allow_lossy": "segments-overlap", "priority": "liver", "seed": 4}
    direct = clean(demo(src), tmp_path / "direct", save_plan=plan, images="images/*", masks="labels/*", **options)
    clean(src, out, plan=plan)
    assert snapshot(out) == snapshot(direct.out)


def test_classes_can_be_renamed_reordered_merged_and_dropped(src, tmp_path, plan):
    pairs(src)
    for number, values in enumerate([(2, 1), (1, 1), (0, 1)]):

        def edit(document, values=values):
            for entry, value, name in zip(document["classes"], values, ("liver", "spleen")):
                entry.update(value=value, name=name)

        result = edited(src, tmp_path / str(number), plan, edit)
        assert (cleaned_label(result.out, "case_0") == organs(*values)).all()
    assert load_json(result.out / "datalist.json")["labels"] == {"0": "background", "1": "spleen"}


def test_cases_can_be_left_out_or_held_for_testing(src, out, plan):
    def edit(document):
        document["cases"][0]["include"] = False
        document["cases"][1]["split"] = "test"

    assert edited(pairs(src, 4), out, plan, edit).left_out == ("case_0",)
    datalist = load_json(out / "datalist.json")
    assert (sorted(entry["fold"] for entry in datalist["training"]), len(datalist["testing"])) == ([0, 1], 1)


def _replace_keeping_times(src):
    path = src / "images/case_0.nii"
    status = path.stat()
    save(path, scan(9))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        _replace_keeping_times,
        lambda src: save(src / "images/new.nii", scan()),
        lambda src: (src / "labels/case_1.nii").unlink(),
    ],
)
def test_a_plan_is_refused_once_its_source_has_changed(src, out, plan, change):
    clean(pairs(src, ending=".nii"), out, dry_run=True, save_plan=plan)
    change(src)
    result = run("clean", src, out, "--plan", plan)
    assert (result.exit_code, "the source has changed" in result.stderr, out.exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda plan: plan["classes"][1].update(value=7), "without gaps"),
        (lambda plan: plan["classes"][1].update(name="label_1"), "twice"),
        (lambda plan: plan["cases"][0]["segments"][0].update(to="label_11"), 'Did you mean "label_1"'),
        (lambda plan: plan["cases"][0]["segments"].pop(), "segments are not those"),
        (lambda plan: plan["cases"][0].update(id="../../x"), "not those of the source"),
        (lambda plan: plan["cases"][0].update(fold="first"), r"cases\[0\].fold"),
        (lambda plan: plan["cases"][0].update(inclde=False), 'Did you mean "include"'),
        (lambda plan: plan.update(to="zip"), r"\$.to"),
        (lambda plan: plan.update(version=99), "newer"),
    ],
)
def test_a_badly_edited_plan_says_what_is_wrong(src, out, plan, edit, words):
    with pytest.raises(DatasetDoctorError, match=f"plan.json.*{words}"):
        edited(pairs(src), out, plan, edit)
    assert not out.exists()


def test_an_edit_cannot_lose_voxels_unnoticed(src, out, plan):
    with pytest.raises(DatasetDoctorError, match="case_04.*would lose voxels"):
        edited(demo(src), out, plan, lambda document: document["cases"][3].update(fixes=[]))
    assert not out.exists()
