"""The settings and lists that MONAI Label is given."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from builders import entries, organs, pairs, save, save_json, scan
from slicer_dataset_doctor import DatasetDoctorError, check, train_check
from slicer_dataset_doctor.api.handing_off import HandoffArguments, _make_way
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.model.options import Model
from slicer_dataset_doctor.training.fitting import Fit, fit, trained_cases
from slicer_dataset_doctor.training.monai_label.app_folder import AppFolder, AppSettings
from slicer_dataset_doctor.training.monai_label.split import Lists, split_cases
from slicer_dataset_doctor.training.trial.planning import handoff_pipeline


def fitted(folder, model="segmentation", **options):
    return fit(check(folder, **options)._diagnosis, Folder(folder), Model(model))


def test_patch_and_spacing_follow_the_data_along_r_a_s(src):
    affine = np.array([[0, 0, 3, 0], [0.5, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
    save(src / "images/a.nii.gz", scan(0, (600, 50, 20)), affine)
    save(src / "labels/a.nii.gz", organs(shape=(600, 50, 20)), affine)
    assert fitted(src, modality="mr") == Fit((16, 96, 48), (3.0, 1.17, 1.0), None)
    assert fitted(src, "deepedit", modality="mr") == Fit((32, 128, 64), None, None)
    assert fitted(src, patch=24, spacing=2, window="0,9") == Fit((24, 24, 24), (2, 2, 2), (0, 9))


def test_the_ct_window_covers_lung_and_a_small_bone(src):
    save(src / "images/a.nii.gz", scan() + organs(-1100, 900, dtype=np.int16))
    save(src / "labels/a.nii.gz", organs())
    low, high = fitted(src, modality="ct").window
    assert -1200 < low < -850
    assert 1150 < high < 1500


def test_an_empty_label_never_validates(src):
    save(pairs(src, 4) / "labels/case_0.nii.gz", organs() * 0)
    datalist = save_json(src / "list.json", {"training": entries(4, folds=[0, 0, 1, 1])})
    diagnosis = check(datalist)._diagnosis
    lists = split_cases(trained_cases(diagnosis), diagnosis.facts.dataset)
    assert [case.id for case in lists.validation] == ["case_1"]
    assert [case.id for case in lists.train] == ["case_0", "case_2", "case_3"]


def test_test_cases_and_validated_patients_never_train_even_once_labelled(src):
    pairs(src, 6)
    unlabelled = [{"image": entry["image"]} for entry in entries(6)[4:]]
    listed = {"training": entries(3, folds=[0, 1, 1]) + unlabelled, "test": entries(6)[3:4]}
    diagnosis = check(save_json(src / "list.json", listed))._diagnosis
    patients = ["validated", "b", "c", "tested", "validated", "f"]
    cases = sorted(diagnosis.facts.cases, key=lambda case: case.id)
    cases = [replace(case, entry=replace(case.entry, group=own)) for case, own in zip(cases, patients)]
    dataset = replace(diagnosis.facts.dataset, cases=tuple(case.entry for case in cases))
    assert {case.id for case in split_cases(cases[:3], dataset).held_out} == {"case_3", "case_4"}


@pytest.mark.parametrize("model", list(Model))
def test_kept_settings_give_way_only_to_the_users_own(src, model):
    kept = Fit((64, 64, 64), (3, 3, 3) if model is Model.SEGMENTATION else None, None)
    assert fit(check(pairs(src), modality="ct")._diagnosis, Folder(src), model, kept) == kept
    assert fit(check(src, window="0,9")._diagnosis, Folder(src), model, kept) == replace(kept, window=(0, 9))


def test_weights_for_other_labels_are_set_aside(out):
    def write(labels):
        settings = AppSettings(Model.SEGMENTATION, labels, (32, 32, 32), (1, 1, 1), None)
        _make_way(HandoffArguments(out), AppFolder(out), settings, Lists((), (), ()), Folder(out))

    write({"liver": 1})
    (weights := out / "model/segmentation.pt").write_bytes(b"liver")
    write({"liver": 1})
    assert weights.exists()
    write({"spleen": 1})
    assert not weights.exists()
    assert [path.read_bytes() for path in out.glob("model-until-*/*.pt")] == [b"liver"]


def test_the_first_releases_app_keeps_its_settings_and_its_weights(out):
    stored = {"version": 1, "model": "segmentation", "labels": {"liver": 1}, "patch": [32, 32, 16]}
    save_json(out / "settings.json", {**stored, "spacing": [1.0, 1.0, 2.5], "window": None})
    (out / "model").mkdir()
    (out / "model/segmentation.pt").write_bytes(b"liver")
    app = AppFolder(out)
    assert app.kept_fit(Model.SEGMENTATION, {"liver": 1}) == Fit((32, 32, 16), (1, 1, 2.5), None)
    assert app.kept_fit(Model.SEGMENTATION, {"spleen": 1}) is app.kept_fit(Model.DEEPEDIT, {"liver": 1}) is None
    aside = app.set_weights_aside()
    app.write(AppSettings(Model.SEGMENTATION, {"spleen": 1}, (16, 16, 16), (1, 1, 1), None), Lists((), (), ()), None)
    assert app.trained_with() is None
    shutil.rmtree(out / "model")
    aside.rename(out / "model")  # as the manual says, to go back
    assert (app.trained_with().labels, app.weights(Model.SEGMENTATION).read_bytes()) == ({"liver": 1}, b"liver")


@pytest.mark.parametrize("model", list(Model))
def test_the_check_of_a_model_has_the_settings_of_its_hand_off(src, model):
    diagnosis = check(pairs(src), modality="ct")._diagnosis
    pipeline = handoff_pipeline(diagnosis, Folder(src), 0, model, None)
    tried = (own and tuple(own) for own in (pipeline.patch, pipeline.spacing, pipeline.window))
    assert Fit(*tried) == fitted(src, model, modality="ct")
    assert pipeline.batch_size == 1


def test_the_check_of_a_model_refuses_what_its_hand_off_would(src):
    with pytest.raises(DatasetDoctorError, match="does not fit the segmentation network"):
        train_check(pairs(src), model="segmentation", patch=12)
    with pytest.raises(DatasetDoctorError, match="does not go with nnunet"):
        train_check(src, model="deepedit", trainer="nnunet")


def test_a_copy_of_a_validation_scan_does_not_train(src):
    shutil.copy(pairs(src, 4) / "images/case_0.nii.gz", src / "images/case_3.nii.gz")
    diagnosis = check(save_json(src / "list.json", {"training": entries(4, folds=[0, 1, 1, 1])}))._diagnosis
    lists = split_cases(trained_cases(diagnosis), diagnosis.facts.dataset)
    assert ([case.id for case in lists.train], [case.id for case in lists.held_out]) == (
        ["case_1", "case_2"],
        ["case_3"],
    )
