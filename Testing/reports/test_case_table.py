"""The table of cases, in JSON, CSV and Python."""

import csv
import json

import nibabel as nib
import numpy as np
import pytest

from builders import AFFINE, ball, entries, organs, pairs, run, save, save_json, save_segmentation, scan, snapshot
from slicer_dataset_doctor import DatasetDoctorError, check, review
from slicer_dataset_doctor.api.case_tables import save_table
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import Session

TURNED = AFFINE @ np.diag([-1, -1, 2, 1])


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def millilitres(mask, affine=AFFINE):
    return pytest.approx(mask.sum() * abs(np.linalg.det(affine)) / 1000)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    src = pairs(tmp_path_factory.mktemp("table") / "source", 4)
    save(src / "images/case_1.nii.gz", scan(1), TURNED)
    save(src / "labels/case_1.nii.gz", organs(1, 0), TURNED)
    (src / "labels/case_2.nii.gz").write_bytes(b"broken")
    save(src / "images/held.nii.gz", scan(7))
    listed = {"training": entries(4, [0, 1, 0, 1]), "testing": [{"image": "images/held.nii.gz"}]}
    path = save_json(src / "list.json", {"labels": {"1": "liver", "2": "spleen"}, **listed})
    review(path, good="case_0", exclude="case_3")
    return path


def test_each_row_says_what_nibabel_finds(mixed):
    sound, turned, broken, held, excluded = check(mixed).table
    assert (sound["status"], sound["split"], sound["fold"], sound["errors"]) == ("good", "training", 0, 0)
    assert [turned[f"shape_{axis}"] for axis in "ijk"] == [32, 32, 16]
    assert [turned[f"spacing_{axis}"] for axis in "ijk"] == [0.9, 1.1, 5]
    assert turned["orientation"] == "".join(nib.aff2axcodes(TURNED))
    assert (turned["intensity_min"], turned["intensity_max"]) == (scan(1).min(), scan(1).max())
    assert turned["intensity_median"] == pytest.approx(np.median(scan(1)), abs=2)
    assert (turned["volume_ml_liver"], turned["volume_ml_spleen"]) == (millilitres(ball(), TURNED), 0)
    assert (broken["errors"], broken["volume_ml_liver"]) == (1, None)
    assert (held["split"], held["status"], held["volume_ml_liver"]) == ("test", "not-seen", None)
    assert {key: cell for key, cell in excluded.items() if cell} == {"case": "case_3", "status": "excluded"}


@pytest.mark.trainers
def test_pandas_takes_all_three_forms_alike(mixed, tmp_path):
    import pandas as pd

    result = run("check", mixed, "--format", "json", "--table", tmp_path / "cases.csv")
    frame = pd.DataFrame(check(mixed).table)
    assert frame["volume_ml_liver"].dtype == frame["spacing_k"].dtype == float
    pd.testing.assert_frame_equal(frame, pd.DataFrame(json.loads(result.stdout)["table"]))
    pd.testing.assert_frame_equal(
        *(own.drop(columns="patient") for own in (frame, pd.read_csv(tmp_path / "cases.csv")))
    )


def test_each_channel_has_its_intensities(src):
    for channel in range(2):
        save(src / f"imagesTr/a_{channel:04}.nii.gz", scan(channel) * (1 + channel))
    save(src / "labelsTr/a.nii.gz", organs())
    (row,) = check(src).table
    assert (row["channels"], row["intensity_max"], row["intensity_max_1"]) == (2, scan(0).max(), 2 * scan(1).max())


def test_names_stay_text_or_are_hidden(src, tmp_path):
    save(src / "=Müller.nrrd", scan() - 1000)
    save_segmentation(src / "=Müller.seg.nrrd", [('=Läsion, "1"', 1, ball())])
    table = tmp_path / "cases.csv"
    report = check(src, table=table)
    (row,) = rows_in(table)
    assert (row["case"], float(row['volume_ml_=Läsion, "1"'])) == ("'=Müller", millilitres(ball()))
    assert row["intensity_min"] == str(float(scan().min() - 1000))
    assert "--table" not in str(report)
    hidden = check(src, table=table, hide_names=True)
    assert list(rows_in(table)[0].items())[::20] == [("case", "case_001"), ("volume_ml_class_1", row[list(row)[-1]])]
    assert "Müller" not in hidden.to_json() and "Läsion" not in hidden.to_json()


@pytest.mark.posix
@pytest.mark.parametrize("hide_names", [False, True])
def test_no_file_of_the_dataset_is_written_over(tmp_path, hide_names):
    src = pairs(tmp_path / "data/source", 2)
    listed, names = tmp_path / "list.csv", tmp_path / "names.csv"
    listed.write_text("image,label\n" + "data/source/images/case_0.nii.gz,data/source/labels/case_0.nii.gz\n")
    names.write_text("value,name\n1,liver\n2,spleen\n")
    (src / "notes.csv").write_text("ours")
    (tmp_path / "link.csv").symlink_to(src / "images/case_0.nii.gz")
    before = snapshot(tmp_path)
    for path, table in [
        (listed, listed),
        (listed, names),
        (listed, tmp_path / "link.csv"),
        (src, src / "notes.csv"),
        (src, src / "new.csv"),
        (src, tmp_path / "scan.nii.gz"),
    ]:
        with pytest.raises(DatasetDoctorError, match=table.name):
            check(path, table=table, labels=names, hide_names=hide_names)
    assert snapshot(tmp_path) == before


def test_a_viewer_saves_the_same_table(mixed, tmp_path):
    check(mixed, table=tmp_path / "command.csv")
    saved = save_table(Session.checked(mixed, ReadingOptions()), tmp_path / "new/viewer.csv")
    assert saved.read_bytes() == (tmp_path / "command.csv").read_bytes()


def test_a_check_that_does_not_ask_does_not_make_it(mixed, monkeypatch):
    monkeypatch.delattr("slicer_dataset_doctor.reports.case_table.case_table")
    assert "case_2" in run("check", mixed).stdout
