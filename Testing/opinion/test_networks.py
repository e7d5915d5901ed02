"""Real networks, trained for a fixed number of steps in far more time than they need."""

import html
import json
import shutil

import numpy as np
import psutil
import pytest
from scipy import ndimage

import opinions
from builders import ball, run, running, snapshot
from opinions import NAMES, anatomy, disputed, piece, unchecked, with_slips, write_case
from slicer_dataset_doctor import DatasetDoctorError, review, second_opinion

pytestmark = pytest.mark.trainers


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("opinion")
    with pytest.MonkeyPatch.context() as patch:
        opinions.few_steps(patch)
        patch.setenv("DATASETDOCTOR_CACHE", str(home / "work/cache"))
        src = with_slips(home / "work/source")
        for number in range(12):  # a class that no scan shows, in another place each time
            label = opinions.nib_label(src, number)
            label[ball((3 + number % 4 * 5, 21, 2 + number // 4 * 5), 1, opinions.SHAPE) & (label == 0)] = 3
            label[ndimage.binary_erosion(label == 1) & (number == 9)] = 3  # which is no fault of the liver
            write_case(src, number, label)
        before, stages = snapshot(src), []
        report = second_opinion(src, labels=NAMES + ",marker=3", seed=4, progress=lambda *call: stages.append(call[0]))
    assert snapshot(src) == before
    shutil.copytree(home / "work", home / "kept")
    return home, report, stages


@pytest.fixture
def trained(first_run, monkeypatch):
    """The dataset and the cache as the first run left them."""
    home = first_run[0]
    shutil.rmtree(home / "work")
    shutil.copytree(home / "kept", home / "work")
    opinions.few_steps(monkeypatch)
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(home / "work/cache"))
    return home / "work/source"


def again(src, **options):
    """Without a Python that could train."""
    return second_opinion(src, **{"labels": NAMES + ",marker=3", "python": "no-such-python", **options})


def stored(src, pattern):
    return sorted((src.parent / "cache/opinions").glob(f"*/*/{pattern}"))


def test_slips_come_first_and_are_named_and_found(first_run):
    _, report, stages = first_run
    found = disputed(report)
    assert {own.case for own in report.opinion[:2]} == found.keys() == {"case_3", "case_6"}
    assert (found["case_3"].kind, found["case_6"].kind) == ("missing-piece", "undrawn")
    assert piece(3)[found["case_3"].voxel] and anatomy(6)[found["case_6"].voxel] == 2
    assert np.allclose(found["case_3"].ras, (opinions.TURNED @ (*found["case_3"].voxel, 1))[:3])
    assert 'did not learn "marker"' in unchecked(report) and "liver" not in unchecked(report)
    assert len(report.opinion) == 12 and report.opinion[-1].classes["liver"].dice > 0.9
    assert {"Checking", "Starting MONAI", "Preparing", "Comparing"} <= set(stages)


def test_an_edit_is_judged_again_without_torch(trained, first_run):
    assert again(trained).opinion == first_run[1].opinion
    write_case(trained, 3)
    write_case(trained, 5, anatomy(5) + (ball((8, 17, 8), 4, opinions.SHAPE) & (anatomy(5) == 0)))
    found = disputed(again(trained))
    assert {id: own.kind for id, own in found.items()} == {"case_5": "leak", "case_6": "undrawn"}


def test_the_review_counts(trained):
    review(trained, labels=NAMES + ",marker=3", good="case_3", exclude="case_0")
    report = again(trained)
    assert disputed(report).keys() == {"case_6"}
    assert "case_0" not in [own.case for own in report.opinion]


def test_no_name_is_stored_or_shown_when_hidden(trained, tmp_path):
    (trained / "datasetdoctor.toml").write_text(f'labels = "{NAMES},marker=3"')
    page = tmp_path / "page.html"
    result = run("second-opinion", trained, "--hide-names", "--python", "none", "--format", "json", "--report", page)
    assert {own["case"] for own in json.loads(result.stdout)["opinion"][:2]} == {"case_004", "case_007"}
    kept = b"".join(path.read_bytes() for path in stored(trained, "*.json")).decode()
    for text in (result.stdout, page.read_text("utf-8"), kept):
        assert not any(name in text for name in ("liver", "spleen", "case_3"))


def test_one_seed_gives_one_result(trained, first_run):
    report = second_opinion(trained, labels=NAMES + ",marker=3", seed=4, no_cache=True)
    assert report.opinion == first_run[1].opinion


def test_the_page_and_the_text_say_what_is_doubted(trained):
    review(trained, labels=NAMES + ",marker=3", good="case_3")
    report = again(trained, select="label-disputed")
    page = html.unescape(report.to_html())
    assert "2 networks, trained on" in page and all(own.message in page for own in report.opinion if own.message)
    assert "case_3 (marked good)" in report.to_text() and "Only label-disputed ran" in report.to_text()


def test_a_new_scan_goes_to_the_network_that_never_saw_its_patient(trained):
    from slicer_dataset_doctor.opinion.subjects import digest

    [manifest] = stored(trained, "networks.json")
    before = manifest.read_bytes()
    folds = {
        n: own["fold"]
        for own in json.loads(before)["cases"]
        for n in range(12)
        if digest("case", f"case_{n}") in own["marks"]
    }
    patient = next(number for number, fold in folds.items() if fold == 1)
    write_case(trained, 40, anatomy(40) == 1, id=f"case_{patient}_later")
    # Network 0 learned from this patient. It is now whole as a file, and useless.
    np.savez(manifest.with_name("network_0.npz"), nothing=np.zeros(1))
    report = again(trained, python=None, group_by=r"case_\d+")
    assert disputed(report)[f"case_{patient}_later"].kind == "undrawn"
    assert manifest.read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 5},
        {"minutes": 11},
        {"group_by": "case"},
        {"no_cache": True},
        {"labels": "spleen=1,liver=2,marker=3"},
        "version",
        "cut",
        "excluded",
    ],
)
def test_networks_that_do_not_fit_are_not_used(trained, change):
    [manifest] = stored(trained, "networks.json")
    if change == "version":
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    elif change == "cut":
        manifest.with_name("network_1.npz").write_bytes(b"PK")
    elif change == "excluded":
        review(trained, labels=NAMES + ",marker=3", exclude=[f"case_{number}" for number in range(5)])
    if change == {"group_by": "case"}:
        report = again(trained, **change)
        assert "at least two patients" in unchecked(report)
        assert "No label was judged. It takes at least two patients" in report.to_text()
        return
    with pytest.raises(DatasetDoctorError, match="no-such-python"):
        again(trained, **change if isinstance(change, dict) else {})


def test_a_short_trial_leaves_the_better_networks(trained, first_run, monkeypatch):
    opinions.few_steps(monkeypatch, 2)
    again(trained, python=None, seed=5, minutes=5)
    assert again(trained).opinion == first_run[1].opinion


def test_undrawn_classes_are_not_taught_and_a_patient_outlasts_their_scans(src, tmp_path, monkeypatch):
    """Few have the spleen drawn. Taught as background in the rest, it would be missed in those too."""
    from slicer_dataset_doctor.opinion.subjects import digest

    opinions.few_steps(monkeypatch)
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(tmp_path / "cache"))

    def listing(visits):
        entries = []
        for patient, visit in visits:
            id, number, whole = f"smith{patient}_v{visit}", 10 * patient + visit, visit == 0
            write_case(src, number, anatomy(number) if whole else anatomy(number) == 1, id)
            entries.append(
                {
                    "image": f"images/{id}.nii.gz",
                    "label": f"labels/{id}.nii.gz",
                    "drawn": {"liver": True, "spleen": whole},
                }
            )
        (src / "list.json").write_text(json.dumps({"labels": {"1": "liver", "2": "spleen"}, "training": entries}))
        return src / "list.json"

    visits = [(patient, visit) for patient in range(4) for visit in range(4)]
    rows = {own.case: own for own in second_opinion(listing(visits)).opinion}
    assert min(rows[f"smith{patient}_v0"].classes["spleen"].dice for patient in range(4)) > 0.7

    [manifest] = tmp_path.glob("cache/opinions/*/*/networks.json")
    held_out = {mark for own in json.loads(manifest.read_text())["cases"] if own["fold"] == 1 for mark in own["marks"]}
    patient = next(own for own in range(4) if digest("case", f"smith{own}_v0") in held_out)
    np.savez(manifest.with_name("network_0.npz"), nothing=np.zeros(1))  # it learned from this patient
    for path in src.glob(f"*/smith{patient}_*"):
        path.unlink()
    report = second_opinion(listing([*(own for own in visits if own[0] != patient), (patient, 7)]))
    assert "earlier run" in report.to_dict()["opinion_from"] and not any(own.not_checked for own in report.opinion)


def test_stored_arrays_cannot_run_code(trained, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    for path in stored(trained, "????????????????.npz"):
        np.savez(path, classes=np.array([Trap()]), chances=np.array([Trap()]))
    stored(trained, "compared.json")[0].unlink()
    assert "stored prediction is gone" in unchecked(again(trained))
    assert not (tmp_path / "ran").exists()


def test_cancelling_leaves_nothing(src, tmp_path, monkeypatch):
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    children = []

    def cancel(stage, done, total):
        if stage.startswith("Training"):
            children.extend(
                own
                for own in psutil.Process().children()
                if "opinion" in " ".join(own.cmdline()[:3]).rpartition(" ")[2]
            )
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        second_opinion(with_slips(src, 4), progress=cancel)
    assert children and not running(children)
    assert not list(tmp_path.glob("cache/opinions/*/*"))


def test_a_small_and_faulty_dataset_is_ranked_but_not_checked(src, monkeypatch):
    opinions.few_steps(monkeypatch, 40)
    with_slips(src, 5)
    (src / "images/case_4.nii.gz").write_bytes(b"broken")
    report = second_opinion(src, labels=NAMES)
    assert not disputed(report) and "only a hint" in unchecked(report)
    assert [own.not_checked for own in report.opinion] == [None] * 4 + ["First put right unreadable-file."]
    assert report.to_dict()["opinion"][-1]["suspicion"] is None


def test_labels_alone_point_to_against(src):
    result = run("second-opinion", opinions.truth(src / "labels").parent)
    assert result.exit_code == 2 and "--against" in result.stderr
