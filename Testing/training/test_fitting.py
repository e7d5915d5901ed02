"""The settings and lists that MONAI Label is given."""

import numpy as np
import pytest

from builders import entries, organs, pairs, save, save_json, scan
from slicer_dataset_doctor import DatasetDoctorError, check, train_check
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.model.options import Model
from slicer_dataset_doctor.training.fitting import Fit, fit, trained_cases
from slicer_dataset_doctor.training.monai_label.app_folder import published_weights, write_app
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
    lists = split_cases(trained_cases(check(datalist)._diagnosis))
    assert [case.id for case in lists.validation] == ["case_1"]
    assert [case.id for case in lists.train] == ["case_0", "case_2", "case_3"]


def test_weights_for_other_labels_are_set_aside(out):
    def write(labels):
        write_app(out, Model.SEGMENTATION, labels, Fit((32, 32, 32), (1, 1, 1), None), Lists((), ()), Folder(out))

    write({"liver": 1})
    weights = published_weights(out, Model.SEGMENTATION)
    weights.parent.mkdir()
    weights.write_bytes(b"liver")
    write({"liver": 1})
    assert weights.exists()
    write({"spleen": 1})
    assert not weights.exists()
    assert [path.read_bytes() for path in out.glob("model-until-*/*.pt")] == [b"liver"]


@pytest.mark.parametrize("model", list(Model))
def test_the_check_of_a_model_has_the_settings_of_its_hand_off(src, model):
    diagnosis = check(pairs(src), modality="ct")._diagnosis
    pipeline = handoff_pipeline(diagnosis, Folder(src), 0, model)
    tried = (own and tuple(own) for own in (pipeline.patch, pipeline.spacing, pipeline.window))
    assert Fit(*tried) == fitted(src, model, modality="ct")
    assert pipeline.batch_size == 1


def test_the_check_of_a_model_refuses_what_its_hand_off_would(src):
    with pytest.raises(DatasetDoctorError, match="does not fit the segmentation network"):
        train_check(pairs(src), model="segmentation", patch=12)
    with pytest.raises(DatasetDoctorError, match="does not go with nnunet"):
        train_check(src, model="deepedit", trainer="nnunet")
