import json

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reviewers
from builders import (
    AFFINE,
    ball,
    cleaned_label,
    found,
    load,
    load_json,
    organs,
    run,
    save,
    save_json,
    save_segmentation,
    scan,
    snapshot,
)
from dicom_builders import Scan, sphere
from slicer_dataset_doctor import DatasetDoctorError, check, clean, map_back, merge, review

LIVER, SPLEEN = organs() == 1, organs() == 2


def decathlon(folder, seeds, labels=None, test=()):
    """Its values are those of `labels`."""
    labels = labels or {"liver": 1, "spleen": 2}
    entries = {"training": [], "test": []}
    for n, seed in enumerate(seeds):
        entry = {"image": f"imagesTr/case_{n}.nii.gz", "label": f"labelsTr/case_{n}.nii.gz"}
        save(folder / entry["image"], scan(seed))
        save(folder / entry["label"], organs(labels.get("liver", 0), labels.get("spleen", 0)))
        entries["test" if n in test else "training"].append(entry)
    table = {"0": "background"} | {str(value): name for name, value in labels.items()}
    save_json(folder / "dataset.json", {"labels": table, "licence": f"of {folder.name}", **entries})
    return folder


def masks(folder, seeds, names=None):
    for n, seed in enumerate(seeds):
        save(folder / f"s{n}/ct.nii.gz", scan(seed))
        for name, mask in (names or {"liver": LIVER, "spleen": SPLEEN}).items():
            save(folder / f"s{n}/segmentations/{name}.nii.gz", mask.astype(np.uint8))
    return folder


def plain(folder, seeds, label=None):
    for n, seed in enumerate(seeds):
        save(folder / f"images/{folder.name}{n}.nii.gz", scan(seed))
        save(folder / f"labels/{folder.name}{n}.nii.gz", organs() if label is None else label)
    return folder


def entries_in(out):
    return {entry["image"].removesuffix(".nii.gz"): entry for entry in load_json(out / "datalist.json")["training"]}


def test_classes_go_by_name_and_come_back_in_each_sources_values(tmp_path, out):
    sources = [decathlon(tmp_path / "a", range(5)), decathlon(tmp_path / "b", range(5, 10), {"spleen": 1, "liver": 7})]
    sources.append(masks(tmp_path / "c", range(10, 15), {"Leber": LIVER, "Spleen": SPLEEN}))
    before = list(map(snapshot, sources))
    result = run(
        "merge", *sources, out, "--same", "liver=Leber", "--out-labels", "spleen=1,liver=2", "--format", "json"
    )
    assert (result.exit_code, json.loads(result.stdout)["findings"]) == (0, []), result.output
    assert "misspelt" not in result.stdout  # though two of the sources have no Leber
    entries = entries_in(out)
    assert set(entries) == {f"{start}{n}" for start in ("a_case_", "b_case_", "s") for n in range(5)}
    assert all(np.array_equal(cleaned_label(out, id), organs(2, 1)) for id in entries)
    assert sorted((own["fold"], own["source"]) for own in entries.values()) == [
        (n, name) for n in range(5) for name in "abc"
    ]
    assert load_json(out / "datalist.json")["licence"] == ["a: of a", "b: of b"]
    assert [own["name"] for own in json.loads(result.stdout)["sources"]] == ["a", "b", "c"]
    assert list(map(snapshot, sources)) == before
    map_back(out / "labels/final", out, back := tmp_path / "back")
    assert np.array_equal(load(back / "a/case_0.nii.gz")[0], organs(1, 2))
    assert np.array_equal(load(back / "b/case_0.nii.gz")[0], organs(7, 1))
    assert np.array_equal(load(back / "c/s0/Leber.nii.gz")[0], LIVER)


@settings(max_examples=8)
@given(st.lists(st.permutations([1, 2, 5]), min_size=2, max_size=3), st.integers(1, 4), st.booleans())
def test_whatever_the_values_each_structure_keeps_its_name(tmp_path_factory, values, count, hidden):
    root = tmp_path_factory.mktemp("merge")
    sources = [
        decathlon(root / f"Klinik{n}", range(n * 9, n * 9 + count), dict(zip(("liver", "spleen"), own)))
        for n, own in enumerate(values)
    ]
    assert merge(sources, root / "out", out_labels="liver=1,spleen=2", hide_names=hidden, jobs=1).ok
    labels = [load(file)[0] for file in (root / "out").glob("labels/final/*")]
    assert [np.array_equal(own, organs()) for own in labels] == [True] * count * len(values)
    assert hidden is not any(word in b"".join(snapshot(root / "out").values()) for word in (b"Klinik", b"liver"))
    map_back(root / "out/labels/final", root / "out", root / "back", jobs=1)
    assert np.array_equal(load(root / "back/Klinik1/case_0.nii.gz")[0], organs(*values[1][:2]))


def test_values_without_names_are_not_taken_for_one_class(tmp_path, out):
    sources = [plain(tmp_path / "a", range(2)), plain(tmp_path / "b", range(2, 4), organs(2, 1))]
    with pytest.raises(DatasetDoctorError, match="a does not draw b_label_1.*--undrawn ignore.*--labels"):
        merge(sources, out)
    assert not out.exists()
    assert merge(sources, out, same="liver=a_label_1,liver=b_label_2,spleen=a_label_2,spleen=b_label_1").ok
    assert np.array_equal(cleaned_label(out, "b0"), organs())
    named = decathlon(tmp_path / "c", [9], {"spleen": 1, "liver": 2})
    out = tmp_path / "labelled"
    assert merge([sources[0], named], out, labels="liver=1,spleen=2").ok
    assert np.array_equal(cleaned_label(out, "a0"), cleaned_label(out, "case_0"))


def test_shared_scans_patients_and_test_cases(tmp_path, out):
    sources = [decathlon(tmp_path / "a", range(7), test=[6]), masks(tmp_path / "b", [0, 6, *range(10, 15)])]
    result = merge(sources, out)
    assert result.ok and len(found(result.source, "duplicate-case")) == 2
    entries, tests = entries_in(out), load_json(out / "datalist.json")["testing"]
    assert entries["case_0"]["fold"] == entries["s0"]["fold"]
    assert sorted(own["image"] for own in tests) == ["test/images/case_6.nii.gz", "test/images/s1.nii.gz"]
    merge(sources, out := tmp_path / "grouped", group_by=r"([2-5])$")
    assert all(entries_in(out)[f"case_{n}"]["fold"] == entries_in(out)[f"s{n}"]["fold"] for n in range(2, 6))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_dicom_patient_is_known_in_two_sources(tmp_path, out):
    for source in "ab":
        for patient in "12345":
            own = Scan(source + patient, patient, voxels=scan(ord(source) * 9 + int(patient)))
            own.save(tmp_path / source)
            own.save_contours(tmp_path / source / f"RS{patient}", {"liver": sphere()})
    assert merge([tmp_path / "a", tmp_path / "b"], out).ok
    folds = {id: own["fold"] for id, own in entries_in(out).items()}
    cases = load_json(out / "changes.json")["cases"]
    assert len({(case["files"][-1]["sources"][0][-1], folds[case["id"]]) for case in cases}) == 5


def test_channels_go_by_name(tmp_path, out):
    for n in range(2):
        for name, seed in (("flair", n), ("t1", n + 2)):
            save(tmp_path / f"a/p{n}/p{n}_{name}.nii.gz", scan(seed))
        save_segmentation(tmp_path / f"a/p{n}/p{n}.seg.nrrd", [("liver", 1, LIVER), ("spleen", 2, SPLEEN)])
    stacked = decathlon(tmp_path / "b", [0])
    nib.Nifti1Image(np.stack([scan(5), scan(6)], -1), AFFINE).to_filename(stacked / "imagesTr/case_0.nii.gz")
    document = load_json(stacked / "dataset.json")
    save_json(stacked / "dataset.json", document | {"modality": {"0": "T1w", "1": "FLAIR"}})
    assert merge([tmp_path / "a", stacked], out, to="nnunet").ok
    assert [name.lower() for name in load_json(out / "dataset.json")["channel_names"].values()] == ["flair", "t1"]
    assert [np.array_equal(load(out / f"imagesTr/case_0_000{n}.nii.gz")[0], scan(6 - n)) for n in (0, 1)] == [True] * 2
    save_json(stacked / "dataset.json", document | {"modality": {"0": "T2", "1": "FLAIR"}})
    with pytest.raises(DatasetDoctorError, match="b has 2 channels .T2 and FLAIR"):
        merge([tmp_path / "a", stacked], tmp_path / "other", to="nnunet")


@pytest.mark.parametrize("choice", ["ignore", "leave-out", "background"])
def test_a_source_that_lacks_a_structure(tmp_path, choice):
    sources = [decathlon(tmp_path / "a", range(3)), masks(tmp_path / "b", range(3, 6), {"liver": LIVER})]
    result = merge(sources, out := tmp_path / "Dataset001_Both", to="nnunet", undrawn=choice)
    assert result.ok, str(result)
    assert np.array_equal(load(out / "labelsTr/case_0.nii.gz")[0], organs())
    if choice == "leave-out":
        assert (result.left_out, list(out.glob("labelsTr/s*"))) == (("s0", "s1", "s2"), [])
        return
    assert np.array_equal(load(out / "labelsTr/s0.nii.gz")[0], np.where(LIVER, 1, 3 if choice == "ignore" else 0))
    assert [own.severity for own in result.report.findings] == ["info" if choice == "ignore" else "warning"], str(
        result
    )
    assert entries_in(out)["imagesTr/s0_0000"]["drawn"] == {"liver": True, "spleen": False}
    assert {row["case"]: row["volume_ml_spleen"] for row in result.report.table}["s0"] is None
    map_back(out / "labelsTr", out, tmp_path / "back")
    assert sorted(file.name for file in (tmp_path / "back/b/s0").iterdir()) == ["liver.nii.gz", "spleen.nii.gz"]
    assert np.array_equal(load(tmp_path / "back/b/s0/liver.nii.gz")[0], LIVER)


def test_it_shows_a_class_that_is_drawn_larger(tmp_path, out):
    sources = [
        masks(tmp_path / "a", range(3), {"liver": LIVER}),
        masks(tmp_path / "b", range(3, 6), {"liver": ball(radius=5)}),
    ]
    result = merge(sources, out, dry_run=True)
    assert [own.about for own in found(result.source, "sources-differ")] == [("liver",)]
    volumes = [own["volume_ml"]["liver"] for own in result.to_dict()["sources"]]
    assert np.allclose(volumes, np.array([LIVER.sum(), ball(radius=5).sum()]) * 0.9 * 1.1 * 2.5 / 1000)
    assert "liver in mL" in str(result) and "datasetdoctor merge" in str(result) and not out.exists()


def test_each_sources_review_and_faults_hold(tmp_path, out):
    first, second = decathlon(tmp_path / "a", range(4)), decathlon(tmp_path / "b", range(4, 8))
    review(first, exclude="case_1")
    reviewers.redraw(reviewers.opened(second), organs(1, 0), "case_2", "labelsTr/case_2.nii.gz")
    stray = organs()
    stray[1, 1, 1] = 9
    save(second / "labelsTr/case_3.nii.gz", stray)
    result = merge([first, second], out)
    assert sorted(result.left_out) == ["a_case_1", "b_case_3"]
    assert [own.file for own in result.source.errors] == ["b/labelsTr/case_3.nii.gz"]
    assert np.array_equal(cleaned_label(out, "b_case_2"), LIVER)
    logged = {case["id"]: case for case in load_json(out / "changes.json")["cases"]}
    assert [own["rule"] for own in logged["b_case_2"]["fixes"]] == ["edited-by-hand"]
    folds = {id: own["fold"] for id, own in entries_in(out).items()}
    result = merge([first, second], out, update=True, allow_lossy="label-out-of-range")
    assert (result.ok, result.update.added, result.update.rewritten) == (True, ["b_case_3"], [])
    assert folds.items() < {id: own["fold"] for id, own in entries_in(out).items()}.items()


def test_a_saved_plan_writes_the_same(tmp_path, out):
    sources = [decathlon(tmp_path / "a", range(2)), masks(tmp_path / "b", [3, 4], {"liver_all": LIVER})]
    merge(sources, out, same="liver=liver_all", undrawn="ignore", save_plan=tmp_path / "plan.json")
    merge(sources, tmp_path / "again", plan=tmp_path / "plan.json")
    assert snapshot(out / "labels") == snapshot(tmp_path / "again/labels")
    assert entries_in(out) == entries_in(tmp_path / "again")
    assert clean(out, tmp_path / "cleaned").ok and check(tmp_path / "cleaned").cases[-1].undrawn == ("spleen",)


def test_bad_input_names_its_source_and_writes_nothing(tmp_path, out):
    good = decathlon(tmp_path / "a", range(2))
    save(tmp_path / "scans/one.nii.gz", scan())
    for other, target, options, words in (
        ([], out, {}, "two datasets or more"),
        ([good], out, {}, "a: it is given twice"),
        ([tmp_path / "nowhere"], out, {}, "nowhere: there is no such"),
        ([tmp_path / "scans"], out, {}, "scans: no image has a label"),
        ([masks(tmp_path / "b", [5])], tmp_path / "b/out", {}, "inside the source"),
        ([tmp_path / "b"], out, {"same": "liver=Lebr"}, 'no segment or class is called "Lebr"'),
        ([tmp_path / "b"], out, {"keep": "livre"}, 'no structure is called "livre"'),
    ):
        with pytest.raises(DatasetDoctorError, match=words):
            merge([good, *other], target, **options)
        assert not target.exists()


@pytest.mark.parametrize("hide_names", [False, True])
def test_patients_of_one_name_in_two_sources_share_a_fold_or_are_warned_of(tmp_path, out, hide_names):
    for source, first in (("a", 0), ("b", 20)):
        rows = ["image,label,patient,split"]
        for n in range(6):
            save(tmp_path / source / f"i/{source}{n}.nii.gz", scan(first + n))
            save(tmp_path / source / f"l/{source}{n}.nii.gz", organs())
            rows.append(f"i/{source}{n}.nii.gz,l/{source}{n}.nii.gz,MRN{n},{'train' if first + n else 'test'}")
        (tmp_path / source / "cases.csv").write_text("\n".join(rows))
    result = merge([tmp_path / "a", tmp_path / "b"], out, labels="liver=1,spleen=2", hide_names=hide_names)
    folds = [entry["fold"] for entry in load_json(out / "datalist.json")["training"]]
    assert folds[:5] == folds[6:]
    assert [len(own.cases) for own in found(result.report, "split-leak")] == [2]


def test_map_back_says_which_values_it_gives_the_classes_of_other_sources(tmp_path, out):
    sources = [decathlon(tmp_path / "a", [1, 2]), decathlon(tmp_path / "b", [3, 4], {"liver": 7})]
    merge(sources, out, undrawn="background")
    save(tmp_path / "predicted/b_case_0.nii.gz", organs())
    result = map_back(tmp_path / "predicted", out, tmp_path / "back")
    assert np.array_equal(load(tmp_path / "back/b/case_0.nii.gz")[0], organs(7, 1))
    assert 'gets a free value: "spleen" is 1.' in str(result)
