"""The rules that need --trainer, apart from what training/test_trainer_faults.py shows with the real programs."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import found, load_json, only, pairs, run, save, save_json, scan
from slicer_dataset_doctor import DatasetDoctorError, check, clean, explain_log
from slicer_dataset_doctor.model.options import Trainer
from training.trainer_faults import FAULTS, SOUND, changed, ct, described, elsewhere, saved, task


def objections(report):
    return [(finding.rule, finding.kind) for finding in report.findings if finding.rule.startswith("trainer-")]


@pytest.mark.parametrize("trainer", Trainer)
@pytest.mark.parametrize("options", [{}, {"hide_names": True}, {"file_format": "nrrd", "folds": 2}], ids=str)
def test_a_copy_for_the_trainer_is_quiet(src, out, trainer, options):
    pairs(src, 3, image="images/p.{}_seg", mask="labels/p.{}_seg")
    save(src / "images/unlabelled.nii.gz", scan(7))
    save(src / "imagesTs/tested.nii.gz", scan(8))
    assert clean(src, out, to=trainer.layout, trainer=trainer, **options).ok
    assert not check(out, trainer=trainer).findings
    assert not check(out / "datalist.json", trainer=trainer).findings


@pytest.mark.parametrize("trainer", Trainer)
def test_the_fix_names_the_command_that_cures_it(src, out, trainer):
    finding = only(check(pairs(src), trainer=trainer), "trainer-layout")
    flags = finding.fix.summary.partition(" clean ")[2].rstrip(".").split()
    assert run("clean", src, out, *flags).exit_code == 0
    assert run("check", out, "--trainer", trainer).exit_code == 0


def test_a_copy_for_another_trainer_gets_a_warning(src, out):
    result = run("clean", pairs(src), out, "--trainer", "nnunet")
    assert (result.exit_code, "--to nnunet" in result.stdout) == (0, True)
    assert len(load_json(out / "datalist.json")["training"]) == 3


def test_a_copy_is_judged_under_its_final_name(src, tmp_path):
    (tmp_path / "nnUNet_raw/Dataset001_Old").mkdir(parents=True)
    assert clean(pairs(src), tmp_path / "nnUNet_raw/Dataset002_New", to="nnunet", trainer="nnunet").ok
    assert not clean(src, tmp_path / "nnUNet_raw/Dataset001_New", to="nnunet", trainer="nnunet").ok


@pytest.mark.parametrize(("name", "severity"), [("organs", "info"), ("Task001_Organs", "warning")])
def test_outside_nnunets_folder_a_name_is_no_error(tmp_path, monkeypatch, name, severity):
    folder = SOUND["nnunet"](tmp_path).rename(tmp_path / name)
    assert only(check(folder, trainer="nnunet"), "trainer-dataset-name").severity == severity
    monkeypatch.setenv("nnUNet_raw", str(tmp_path))
    assert only(check(folder, trainer="nnunet"), "trainer-dataset-name").severity == "error"


def test_one_case_can_still_train_nnunets_fold_all(src, out):
    assert clean(pairs(src, 1), out, to="nnunet", trainer="nnunet").ok
    assert only(check(out, trainer="nnunet"), "trainer-folds").severity == "warning"


def test_a_case_that_takes_the_place_of_a_preprocessed_label(src, out):
    pairs(src, 2)
    for folder in ("images", "labels"):
        (src / folder / "case_1.nii.gz").rename(src / folder / "case_0_seg.nii.gz")
    clean(src, out, to="nnunet", images="images/*", masks="labels/*")
    assert only(check(out, trainer="nnunet"), "trainer-layout").cases == ("case_0_seg",)


def test_with_patterns_nnunet_still_goes_by_its_own_file(tmp_path):
    folder, patterns = SOUND["nnunet"](tmp_path), {"images": "imagesTr/*", "masks": "labelsTr/*"}
    assert not objections(check(folder, trainer="nnunet", **patterns))
    described(numTraining=9)(folder)
    assert objections(check(folder, trainer="nnunet", **patterns)) == [("trainer-settings", "not-read")]


def test_a_variable_that_leads_to_no_file_is_not_shown(tmp_path, monkeypatch):
    folder = SOUND["nnunet"](tmp_path)
    elsewhere(start="$WARD/")(folder)
    monkeypatch.setenv("WARD", "/private")
    assert "$WARD" in str(check(folder)) and "private/" not in str(check(folder)).replace(str(tmp_path), "")


def test_a_copied_folder_would_train_on_the_original(src, out, tmp_path):
    clean(pairs(src), out, to="decathlon")
    assert objections(check(shutil.copytree(out, tmp_path / "twin"), trainer="auto3dseg")) == [
        ("trainer-settings", "other-datalist")
    ]


def test_a_relative_path_in_a_task_may_start_elsewhere(tmp_path):
    folder = SOUND["auto3dseg"](tmp_path)
    task(datalist="data/datalist.json", dataroot="data")(folder)
    assert not objections(check(folder, trainer="auto3dseg"))
    task(datalist="../tasks/datalist.json")(folder)
    assert only(check(folder, trainer="auto3dseg"), "trainer-settings").severity == "warning"


def test_the_modality_of_a_task(tmp_path):
    folder = SOUND["auto3dseg"](tmp_path)
    task(modality="MR")(folder)
    assert objections(explain_log("ValueError: Modality must be either CT or MRI, but gotmr", folder)) == [
        ("trainer-settings", "modality")
    ]
    task(modality="mri")(folder)
    saved("images/case_{}.nii.gz", ct)(folder)
    assert objections(check(folder / "task.yaml", trainer="auto3dseg")) == [("trainer-channels", "not-ct")]
    assert not objections(check(folder, trainer="auto3dseg", modality="mr"))


@pytest.mark.parametrize(
    "name",
    [
        "nnunet: litter",
        "nnunet: a case named like a label",
        "nnunet: a shared number",
        "auto3dseg: a dataroot that moved",
        "monailabel: a screenshot",
    ],
)
def test_hidden_names_stay_hidden(tmp_path, name):
    fault = FAULTS[name]
    report = check(fault.build(tmp_path), trainer=fault.program, hide_names=True)
    assert found(report, fault.rule)
    assert not [
        word for word in ("case_2", "b_seg", "Old", "moved", "view.png") if word in str(report.to_dict()["findings"])
    ]


@pytest.mark.parametrize("error", ["KeyError: 'train'", "AttributeError: 'list' object has no attribute 'keys'"])
def test_an_error_that_any_program_could_raise_is_known_only_by_its_traceback(error):
    assert explain_log(f'  File "train.py", line 3\n{error}').meaning is None
    assert explain_log(f'  File "C:\\lib\\nnunetv2\\utils.py", line 3\n{error}').origin == "nnU-Net"


KEYS = {
    "nnunet": ("dataset.json", "channel_names labels numTraining file_ending dataset overwrite_image_reader_writer"),
    "auto3dseg": ("datalist.json", "training validation val testing"),
    "task": ("task.yaml", "modality dataroot datalist num_fold extra_modalities"),
    "monailabel": ("datastore_v2.json", "name images_dir labels_dir objects"),
}
WORDS = st.sampled_from(
    ["image", "label", "fold", "ignore", "background", "0", "case_2", "ext", "", "a\0", "{}", "x" * 300]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.just(1.5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("kind", KEYS)
@given(data=st.data())
def test_any_value_gives_a_report_or_a_refusal_that_names_the_file(tmp_path_factory, kind, data):
    trainer, (name, keys) = "auto3dseg" if kind == "task" else kind, KEYS[kind]
    folder = SOUND[trainer](tmp_path_factory.mktemp("odd"))
    changes = {data.draw(st.sampled_from(keys.split())): data.draw(VALUES)}
    if not (folder / name).exists():
        save_json(folder / name, {"name": "", "description": ""})
    changed(name, **changes)(folder)
    try:
        assert check(folder, trainer=trainer, jobs=1).to_dict()
    except DatasetDoctorError as error:
        assert name in str(error)
