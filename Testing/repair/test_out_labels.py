"""--out-labels renumbers by name."""

import pytest

from builders import cleaned_label, load_json, run, snapshot
from meanings import drawn, names, painted
from slicer_dataset_doctor import DatasetDoctorError, clean

LABELS = "liver=1,spleen=2,tumor=5"


@pytest.fixture(autouse=True)
def _source(src):
    (drawn(src, painted(1, 2, 5), painted(1, 2)) / "datasetdoctor.toml").write_text(f'labels = "{LABELS}"\n')


@pytest.mark.parametrize(
    "wanted", ["tumor=1,liver=2,spleen=3", "Tumor,liver,spleen", {"tumor": 1}, "background=0,spleen=3,liver=2"]
)
def test_the_copy_has_the_values_wanted(src, out, wanted):
    assert clean(src, out, out_labels=wanted).ok
    assert names(out) == ["tumor", "liver", "spleen"]
    assert (cleaned_label(out, "case_0") == painted(2, 3, 1)).all()
    assert [(own["old"], own["new"]) for own in load_json(out / "changes.json")["classes"]] == [(5, 1), (1, 2), (2, 3)]


def test_flag_settings_file_and_plan_agree(src, out, tmp_path):
    assert run("clean", src, out, "--out-labels", "tumor=1", "--save-plan", tmp_path / "plan.json").exit_code == 0
    assert snapshot(clean(src, tmp_path / "planned", plan=tmp_path / "plan.json").out) == snapshot(out)
    assert names(clean(src, tmp_path / "other", plan=tmp_path / "plan.json", out_labels="spleen=1").out)[0] == "spleen"
    (src / "wanted.csv").write_text("1,tumor\n")
    (src / "datasetdoctor.toml").write_text(f'labels = "{LABELS}"\nout-labels = "wanted.csv"\n')
    assert names(clean(src, tmp_path / "settings").out) == names(out)


def test_it_takes_real_names_under_hidden_ones(src, out):
    result = clean(src, out, out_labels="tumor=1", hide_names=True)
    assert (cleaned_label(out, "case_001") == painted(2, 3, 1)).all()
    assert "tumor" not in str(result) and not any(b"tumor" in data for data in snapshot(out).values())


def test_it_must_agree_with_an_earlier_output(src, out, tmp_path):
    clean(src, out, out_labels="tumor=1")
    assert names(clean(src, tmp_path / "later", like=out, out_labels="tumor=1").out) == names(out)
    with pytest.raises(DatasetDoctorError, match="--out-labels.*--like keeps it at 1"):
        clean(src, tmp_path / "other", like=out, out_labels="liver=1")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"out_labels": "livre=1"}, 'Did you mean "liver"'),
        ({"out_labels": "liver=7"}, "1 to 3 without gaps"),
        ({"out_labels": "liver=1,spleen=1"}, "both have the value 1"),
        ({"out_labels": "liver=0,spleen=1"}, 'would erase "liver"'),
        ({"out_labels": "liver=x"}, "name=value"),
        ({"out_labels": "liver=3", "labels": "liver=1,spleen=2,ignore=5", "to": "nnunet"}, "highest value"),
    ],
)
def test_what_it_refuses(src, out, options, words):
    with pytest.raises(DatasetDoctorError, match=f"--out-labels.*{words}"):
        clean(src, out, **options)
    assert not out.exists()
