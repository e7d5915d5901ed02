"""What a copy keeps of its source's dataset.json, and what --like keeps of an earlier copy."""

import pytest

from builders import AFFINE, cleaned_label, found, load_json, organs, pairs, save, save_json, scan, snapshot
from named_files import assumed, sides, write
from slicer_dataset_doctor import DatasetDoctorError, check, clean

KEYS = {"overwrite_image_reader_writer": "NibabelIOWithReorient", "licence": "CC-BY by Zwetschge", "citation": ["a"]}


@pytest.fixture
def nnunet(src):
    stated = {"channel_names": {"0": "MR"}, "labels": {"background": 0, "a": 1, "b": 2}, "file_ending": ".nii.gz"}
    save_json(src / "dataset.json", {**stated, "numTraining": 3, "sites": {"c0": "A"}, **KEYS})
    return pairs(src, image="imagesTr/c{}_0000", mask="labelsTr/c{}")


@pytest.mark.parametrize("first", ["nnunet", "monailabel", "decathlon"])
def test_keys_are_kept_through_any_layout_and_the_rest_is_named(nnunet, out, tmp_path, first):
    assert "1 key not used: sites" in str(clean(nnunet, out, to=first))
    assert clean(out, tmp_path / "again", to="nnunet").ok
    assert load_json(tmp_path / "again/dataset.json").items() >= KEYS.items()


def test_hidden_names_keep_only_the_reader(nnunet, out):
    assert "licence" in str(clean(nnunet, out, to="nnunet", hide_names=True))
    assert load_json(out / "dataset.json").keys() & KEYS == {"overwrite_image_reader_writer"}


def test_a_reader_that_cannot_read_the_copy(nnunet, out):
    with pytest.raises(DatasetDoctorError, match="only NIfTI.*--file-format"):
        clean(nnunet, out, to="nnunet", file_format="nrrd")


@pytest.mark.parametrize(("to", "severity"), [("nnunet", "warning"), ("decathlon", "info")])
def test_a_copy_for_nnunet_is_judged_for_it(src, out, to, severity):
    pairs(src, 6)
    flipped = AFFINE * [-1, 1, 1, 1]
    save(src / "images/case_0.nii.gz", scan()[::-1], flipped)
    save(src / "labels/case_0.nii.gz", organs()[::-1], flipped)
    assert found(clean(src, out, to=to).report, "orientation-mixed")[0].severity == severity


@pytest.mark.parametrize("hide_names", [False, True])
@pytest.mark.parametrize("alone", [False, True])
def test_like_keeps_patients_layout_and_format(src, out, tmp_path, hide_names, alone):
    write(src, "mr:images/Zwetschge{1,2,3,4}xq map:labels/Zwetschge{1,2,3,4}xq")
    options = {"group_by": r"Zwetschge\d", "to": "nnunet", "file_format": "nrrd", "hide_names": hide_names}
    clean(src, out, **options)
    grown = write(
        tmp_path / "batch" if alone else src, "mr:images/Zwetschge{1,2,3,4}yq map:labels/Zwetschge{1,2,3,4}yq"
    )
    for earlier, later in ((out, tmp_path / "second"), (tmp_path / "second", tmp_path / "third")):
        result = clean(grown, later, like=earlier, hide_names=hide_names)
        new = [sides(later)[case.id] for case in result.source.cases]
        assert new == [fold for fold in sides(out).values() for _ in range(1 if alone else 2)]
        assert load_json(later / "dataset.json")["file_ending"] == ".nrrd"
        assert "--group-by" in assumed(result, "like")[0]["message"]
        assert not hide_names or not any(b"Zwetschge" in data for data in snapshot(later).values())


def test_like_keeps_the_choice_of_files_unless_it_does_not_fit(src, out, tmp_path):
    clean(write(src, "mr:p#/image rater:p#/seg0{1,2}"), out, prefer="*seg02*")
    assert clean(src, tmp_path / "same", like=out).source.cases[0].labels == ("p1/seg02.nii.gz",)
    assert clean(src, tmp_path / "flag", like=out, prefer="*seg01*").source.cases[0].labels == ("p1/seg01.nii.gz",)
    other = clean(out, tmp_path / "other", like=out)
    assert (other.ok, "do not fit this source, and were not used: --prefer" in str(other).replace("\n ", "")) == (
        True,
        True,
    )


def test_like_keeps_the_labels_but_not_for_the_copy_itself(src, out, tmp_path):
    save(pairs(src, 4, organs(5, 9)) / "labels/case_3.nii.gz", organs(5, 7))
    assert clean(src, out, labels="liver=5,tumor=9").left_out == ("case_3",)
    assert clean(src, tmp_path / "later", like=out).left_out == ("case_3",)
    assert clean(out, tmp_path / "again", like=out).ok
    assert (cleaned_label(tmp_path / "again", "case_0") == organs()).all()


def test_like_keeps_the_priority_but_no_lossy_fix(src, out, tmp_path):
    write(src, "mr:p#/t1 large:p#/liver core:p#/tumor small:p#/spleen")
    clean(src, out, allow_lossy="segments-overlap", priority="spleen")
    refused = clean(src, tmp_path / "later", like=out)
    assert (refused.written, "never carry over: --allow-lossy" in str(refused)) == (False, True)
    clean(src, tmp_path / "later", like=out, allow_lossy="segments-overlap")
    assert load_json(tmp_path / "later/changes.json")["priority"] == ["spleen", "tumor", "liver"]


def test_like_drops_a_class_again(src, out, tmp_path):
    clean(pairs(src), out, dry_run=True, save_plan=tmp_path / "plan.json")
    plan = load_json(tmp_path / "plan.json")
    plan["classes"][1]["value"] = 0
    clean(src, out, plan=save_json(tmp_path / "plan.json", plan))
    assert clean(src, tmp_path / "later", like=out).ok
    assert (cleaned_label(tmp_path / "later", "case_0") == organs(1, 0)).all()


def test_the_settings_file_wins_over_the_earlier_output(src, out, tmp_path):
    (pairs(src) / "datasetdoctor.toml").write_text('to = "nnunet"\nfile_format = "nii.gz"')
    clean(src, out, file_format="nrrd")
    (src / "datasetdoctor.toml").write_text('to = "decathlon"')
    clean(src, tmp_path / "later", like=out)
    assert (tmp_path / "later/imagesTr/case_0.nrrd").exists()


@pytest.mark.parametrize(
    ("stored", "words"),
    [({"version": 1, "options": {"allow_lossy": "segments-overlap"}}, "cannot be set"), ({"version": 2}, "newer")],
)
def test_notes_that_cannot_be_followed(src, out, tmp_path, stored, words):
    clean(pairs(src), out)
    save_json(out / "datalist.json", {**load_json(out / "datalist.json"), "datasetdoctor_settings": stored})
    assert check(out).ok
    with pytest.raises(DatasetDoctorError, match=words):
        clean(src, tmp_path / "later", like=out)
