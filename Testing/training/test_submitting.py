"""What becomes of a label that is submitted to the server, and of the folder afterwards."""

import itertools
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import AFFINE, ball, load, organs, pairs, save, save_json, save_segmentation, scan, shifted
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.api.submitting import judge
from slicer_dataset_doctor.model.wording import duration
from slicer_dataset_doctor.training.child.submission import Submission

CLASSES = {"kidney": 1, "tumor": 2, "cyst": 3}
SHAPES = {"kidney": organs(1, 0) > 0, "tumor": organs(0, 1) > 0, "cyst": ball((24, 8, 7), 3)}


def submitted(label, segments=(), *, from_slicer=True):
    """The judgement, and the voxels that would train."""
    image = save(label.with_name("scan.nrrd"), scan())
    work = tempfile.mkdtemp(dir=label.parent.parent)
    judgement = judge(Submission(str(image), str(label), list(segments), from_slicer, CLASSES, [1, 1, 2], work))
    return judgement, None if judgement.faults else load(judgement.repaired or label)[0]


@settings(max_examples=15)
@given(
    order=st.permutations(list(CLASSES)),
    left=st.integers(1, 3),
    drawn=st.sets(st.sampled_from(list(CLASSES))),
    skipped=st.integers(0, 2),
)
def test_segments_in_any_order_train_as_the_classes_of_their_names(tmp_path_factory, order, left, drawn, skipped):
    names = order[:left]
    exported, wanted = np.zeros((2, *organs().shape), np.uint8)
    for value, name in enumerate(names, start=1):
        if name in drawn:
            exported[SHAPES[name]], wanted[SHAPES[name]] = value, CLASSES[name]
    label = save(tmp_path_factory.mktemp("submitted") / "label.nii.gz", exported)
    judgement, trained = submitted(label, zip(names, itertools.count(1 + skipped)))  # it counts "background" too
    assert (trained == wanted).all()
    assert (judgement.empty, bool(judgement.repaired)) == (not wanted.any(), bool((exported != wanted).any()))


def test_a_viewer_that_stores_its_own_numbers_is_believed(tmp_path):
    judgement, trained = submitted(
        save(tmp_path / "a.nii.gz", organs(1, 3)), [("kidney", 1), ("cyst", 3)], from_slicer=False
    )
    assert (judgement.repaired, judgement.faults, np.unique(trained).tolist()) == (None, [], [0, 1, 3])


def test_numbers_of_an_unknown_viewer_that_allow_two_readings_are_refused(tmp_path):
    label = save(tmp_path / "a.nii.gz", organs(2, 0))
    assert "unclear" in submitted(label, [("tumor", 2), ("kidney", 3)], from_slicer=False)[0].faults[0]


def test_a_cropped_segmentation_with_layers_is_put_on_the_scans_grid(tmp_path):
    segments = [(name, 1, SHAPES[name][4:, 5:, 2:], layer) for layer, name in enumerate(["tumor", "kidney"])]
    judgement, trained = submitted(save_segmentation(tmp_path / "a.nrrd", segments, shifted(AFFINE, [4, 5, 2])))
    assert (trained == organs()).all()
    assert judgement.remarks[0].startswith("Repaired: ")


@pytest.mark.parametrize(
    ("values", "segments", "fault"),
    [
        ((1, 9), [], "9"),
        ((1, 2), [("kidney", 1), ("Segment_2", 2)], 'no class "Segment_2"'),
        ((1, 2), [("kidney", 1), ("Kidney", 2)], "the same name"),
    ],
)
def test_what_has_no_one_right_answer_is_refused(tmp_path, values, segments, fault):
    judgement, _ = submitted(save(tmp_path / "a.nii.gz", organs(*values)), segments)
    assert fault in " ".join(judgement.faults)


def test_an_overlap_is_refused(tmp_path):
    segments = [("kidney", 1, SHAPES["kidney"]), ("tumor", 1, ball(radius=2), 1)]
    assert "in more than one segment" in " ".join(submitted(save_segmentation(tmp_path / "a.nrrd", segments))[0].faults)


@pytest.mark.parametrize("listed", [True, False])
def test_the_index_says_which_of_two_labels_is_current(src, out, tmp_path, listed):
    clean(pairs(src), out, file_format="nrrd")
    if not listed:
        (out / "datalist.json").unlink()
    save(out / "labels/final/case_1.nii.gz", organs(1, 0))
    assert [own.rule for own in check(out).errors] == ["ambiguous-pairing"]
    objects = {"case_1": {"image": {"ext": ".nrrd"}, "labels": {"final": {"ext": ".nii.gz"}}}}
    save_json(out / "datastore_v2.json", {"name": "", "description": "", "objects": objects})
    report = check(out, trainer="monailabel")
    assert report.ok
    assert "labels/final/case_1.nrrd" in str(report)
    clean(out, tmp_path / "again")
    assert (load(tmp_path / "again/labels/final/case_1.nii.gz")[0] == organs(1, 0)).all()


def test_a_scan_that_was_uploaded_again_takes_the_first_ones_place(src, out):
    clean(pairs(src), out, file_format="nrrd")
    save(out / "case_1.nii.gz", scan(1))
    save(out / "labels/final/case_1.nii.gz", organs(1, 0))
    objects = {"case_1": {"image": {"ext": ".nii.gz"}, "labels": {"final": {"ext": ".nii.gz"}}}}
    save_json(out / "datastore_v2.json", {"name": "", "description": "", "objects": objects})
    report = check(out, trainer="monailabel")
    assert report.ok
    assert report._diagnosis.facts.by_id["case_1"].paths == ("case_1.nii.gz", "labels/final/case_1.nii.gz")


def test_an_update_does_not_bring_back_a_submission_that_was_withdrawn(src, out):
    clean(pairs(src), out, file_format="nrrd")
    save(out / "labels/final/case_1.nii.gz", organs(1, 0))
    objects = {"case_1": {"image": {"ext": ".nrrd"}, "labels": {"final": {"ext": ".nrrd"}}}}
    save_json(out / "datastore_v2.json", {"name": "", "description": "", "objects": objects})
    assert clean(src, out, update=True).ok
    (label,) = out.glob("labels/final/case_1.*")
    assert (load(label)[0] == organs()).all()
    assert [(load(path)[0] == organs(1, 0)).all() for path in out.glob("set-aside/**/case_1*")] == [True]


def test_the_time_left_is_as_rough_as_its_estimate():
    assert list(map(duration, (59, 61, 7100, 7300, 200_000))) == [
        "under a minute",
        "about 1 minute",
        "about 118 minutes",
        "about 2 hours",
        "about 2 days",
    ]
