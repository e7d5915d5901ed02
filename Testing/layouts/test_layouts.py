"""Folders as people have them, each with the trap that it sets for pairing."""

import zipfile

import numpy as np
import pytest

from builders import (
    AFFINE,
    cleaned_label,
    entries,
    found,
    load,
    load_json,
    only,
    organs,
    pairs,
    save,
    save_json,
    save_segmentation,
    scan,
    shifted,
)
from slicer_dataset_doctor import check, clean

SEGMENTS = [("liver", 1, organs(1, 0)), ("spleen", 2, organs(0, 1))]


def build(src, cases):
    """`cases` maps each id to its images and its labels. Returns the report, having checked the pairing."""
    for n, (images, labels) in enumerate(cases.values()):
        for channel, path in enumerate(images):
            save(src / path, scan(10 * n + channel))
        for path in labels:
            if ".seg." in path:
                save_segmentation(src / path, SEGMENTS)
            else:
                save(src / path, organs() if len(labels) == 1 else organs(*np.eye(2, dtype=int)[labels.index(path)]))
    report = check(src)
    assert {case.id: (list(case.images), list(case.labels)) for case in report.cases} == cases
    return report


@pytest.mark.parametrize(
    ("layout", "id", "images", "labels"),
    [
        ("parallel folders", "p{}", "images/p{}.nii.gz", "labels/p{}.nrrd"),
        ("parallel folders", "P{}", "Scans/P{}.NII.GZ", "Ground Truth/p{}.nii"),
        ("parallel folders", "img000{}", "img/img000{}.nii.gz", "label/label000{}.nii.gz"),
        ("parallel folders", "p{}", "ct_scans/p{}.nii.gz", "lung_masks/p{}.nii.gz"),
        ("parallel folders", "p{}", "first/p{}.nii.gz", "second/p{}.nii.gz"),
        ("parallel folders", "liver_{}", "images/liver_{}.nii.gz", "masks/lesion_0{}.nii.gz"),
        ("parallel folders", "seg_{}", "images/seg_{}.mha", "labels/seg_{}.mha"),
        ("parallel folders", "v1.{}", "train_images/v1.{}.nii", "train_labels/v1.{}.nii"),
        ("flat folder", "p{}", "p{}.nii.gz", "p{}_seg.nii.gz"),
        ("flat folder", "p{}", "p{}.nii.gz", "p{}-mask.nii"),
        ("flat folder", "p{}", "p{}.nrrd", "p{}.seg.nrrd"),
        ("flat folder", "p{}", "p{}.nii.gz", "p{}_gt.nii.gz"),
        ("flat folder", "p{}", "p{}.nii.gz", "p{}_drawn.nii.gz"),
        ("flat folder", "p{}_ct", "p{}_ct.nii.gz", "p{}_label.nii.gz"),
        ("flat folder", "seg_{}", "seg_{}.nii.gz", "seg_{}_mask.nii.gz"),
        ("flat folder", "volume-{}", "volume-{}.nii", "segmentation-{}.nii"),
        ("Decathlon", "liver_{}", "imagesTr/liver_{}.nii.gz", "labelsTr/liver_{}.nii.gz"),
        ("Decathlon", "c{}", "imagesTr/c{}_0000.nii.gz imagesTr/c{}_0001.nii.gz", "labelsTr/c{}.nii.gz"),
        ("MONAI Label datastore", "ct{}", "ct{}.nrrd", "labels/final/ct{}.nii.gz"),
        ("a folder for each case", "case_{}", "case_{}/imaging.nii.gz", "case_{}/segmentation.nii.gz"),
        ("a folder for each case", "p{}", "p{}/3_Axial_T2.nrrd", "p{}/Segmentation.seg.nrrd"),
        (
            "a folder for each case",
            "B_{}",
            "B_{}/B_{}_flair.nii B_{}/B_{}_t1.nii B_{}/B_{}_t1ce.nii",
            "B_{}/B_{}_seg.nii",
        ),
        (
            "a folder for each case",
            "B-{}",
            "B-{}/B-{}-t1c.nii B-{}/B-{}-t1n.nii B-{}/B-{}-t2f.nii",
            "B-{}/B-{}-seg.nii",
        ),
        (
            "one mask for each structure",
            "s{}",
            "s{}/ct.nii.gz",
            "s{}/segmentations/liver.nii.gz|s{}/segmentations/spleen.nii.gz",
        ),
        ("one mask for each structure", "s{}", "s{}/ct.nii.gz", "s{}/liver.nii.gz|s{}/spleen.nii.gz"),
        ("one mask for each structure", "p{}", "p{}.nii.gz", "p{}_liver_mask.nii.gz|p{}_spleen_mask.nii.gz"),
        (
            "BIDS",
            "sub-{}_T2w",
            "sub-{}/anat/sub-{}_T2w.nii.gz",
            "derivatives/labels/sub-{}/anat/sub-{}_T2w_dseg.nii.gz",
        ),
    ],
)
def test_a_layout_is_recognised_and_cleans(src, out, layout, id, images, labels):
    def filled(text, n):
        return text.replace("{}", str(n))

    report = build(src, {filled(id, n): (filled(images, n).split(), filled(labels, n).split("|")) for n in (1, 10, 2)})
    assert (report.layout, report.findings) == (layout, ())
    assert clean(src, out, to="decathlon").ok
    assert (load(out / f"labelsTr/{filled(id, 10)}.nii.gz")[0] == organs()).all()


@pytest.mark.parametrize(
    ("image", "label"),
    [("images/p{}", "labels/p{}"), ("p{}", "p{}_seg"), ("volume-{}", "segmentation-{}"), ("c{}/image", "c{}/mask")],
)
def test_one_missing_file_shifts_no_other_pair(src, image, label):
    pairs(src, 4, image=image, mask=label)
    (src / f"{image.format(0)}.nii.gz").unlink()
    (src / f"{label.format(2)}.nii.gz").unlink()
    report = check(src)
    assert [(finding.rule, finding.file) for finding in report.findings] == [
        ("missing-image", f"{label.format(0)}.nii.gz"),
        ("missing-label", f"{image.format(2)}.nii.gz"),
    ]
    assert [case.labels for case in report.cases if case.images == (f"{image.format(3)}.nii.gz",)] == [
        (f"{label.format(3)}.nii.gz",)
    ]


def test_unrelated_names_are_not_paired_by_order(src):
    build(src, {"anna": (["images/anna.nii"], []), "ben": (["images/ben.nii"], []), "x": ([], ["labels/x.nii"])})


def test_litter_is_no_case(src, out):
    pairs(src)
    for name in ("images/._case_1.nii.gz", "images/.DS_Store", "__MACOSX/images/case_1.nii.gz", "README.md"):
        (src / name).parent.mkdir(parents=True, exist_ok=True)
        (src / name).write_bytes(bytes(200))
    assert (check(src).findings, len(clean(src, out).report.cases)) == ((), 3)


@pytest.mark.parametrize("rival", ["p0.nii", "p0_mask.nii.gz", "p0_seg_old.nii.gz", "p0.seg.nrrd"])
def test_rivals_are_named_with_the_option_that_settles_it(src, rival):
    pairs(src, image="p{}", mask="p{}_seg")
    save(src / rival, scan() if rival == "p0.nii" else organs())
    finding = only(check(src), "ambiguous-pairing")
    assert (rival in finding.message, "--masks" in finding.fix.summary) == (True, True)
    assert check(src, images="p?.nii.gz", masks="p?_seg.nii.gz").findings == ()


def test_globs_pair_by_what_their_wildcards_stand_for(src):
    pairs(src, image="x/scan-{}-final", mask="y/z/drawn{}by_me")
    report = check(src, images="x/scan-*-final.nii.gz", masks="y/z/drawn*by_me.nii.gz")
    assert [(case.images[0][7], case.labels[0][9]) for case in report.cases] == [("0", "0"), ("1", "1"), ("2", "2")]


def test_monai_label_datastore(src, out):
    pairs(src, image="ct{}", mask="labels/final/ct{}")
    save(src / "new.nii.gz", scan(7))
    save(src / "labels/original/new.nii.gz", organs(5, 6))
    assert check(src).findings == ()
    (src / "labels/final/ct1.nii.gz").rename(src / "labels/final/ct1_seg.nii.gz")
    assert only(check(src), "missing-image").kind == "other-name"
    assert clean(src, out).ok


def test_what_came_into_a_cleaned_folder_later_is_checked_too(src, out):
    save(pairs(src) / "images/new.nii.gz", scan(7))
    clean(src, out)
    save(out / "labels/final/new.nii.gz", organs(1, 9))
    save(out / "newer.nii.gz", scan(8))
    report = check(out)
    assert [(finding.rule, finding.cases) for finding in report.findings] == [
        ("label-out-of-range", ("new",)),
        ("datalist-wrong-count", ("new", "newer")),
    ]


NNUNET = {
    "channel_names": {"0": "MR"},
    "labels": {"background": 0, "a": 1, "b": 2},
    "numTraining": 3,
    "file_ending": ".nii.gz",
}


def test_nnunet_ids_may_end_in_four_digits(src, out):
    pairs(src, image="imagesTr/word_000{}_0000", mask="labelsTr/word_000{}")
    save(src / "imagesTs/word_0009_0000.nii.gz", scan(9))
    save_json(src / "dataset.json", NNUNET)
    ids = ["word_0000", "word_0001", "word_0002"]
    save_json(src / "splits_final.json", [{"train": ids[:2], "val": ids[2:]}, {"train": ids[2:], "val": ids[:2]}])
    report = check(src)
    assert (report.layout, [case.id for case in report.cases], report.findings) == (
        "nnU-Net raw",
        [*ids, "word_0009"],
        (),
    )
    clean(src, out)
    assert [entry["fold"] for entry in load_json(out / "datalist.json")["training"]] == [1, 1, 0]


@pytest.mark.parametrize(
    ("image", "change", "rule", "words"),
    [
        ("word_000{}", {}, "datalist-malformed", "3 cases lack the channel suffix"),
        ("word_000{}_0000", {"labels": {"0": "background", "1": "a", "2": "b"}}, "datalist-malformed", "name to value"),
        ("word_000{}_0000", {"file_ending": ".nrrd"}, "datalist-malformed", "file_ending"),
        ("word_000{}_0000", {"numTraining": 4}, "datalist-wrong-count", "says 4"),
        ("word_000{}_0000", {"channel_names": None, "modality": {"0": "MR"}}, "datalist-missing-key", "channel_names"),
    ],
)
def test_what_nnunet_would_refuse_is_cured(src, out, image, change, rule, words):
    pairs(src, image=f"imagesTr/{image}", mask="labelsTr/word_000{}")
    save_json(src / "dataset.json", {key: value for key, value in {**NNUNET, **change}.items() if value})
    finding = only(check(src), rule)
    assert (words in finding.message, finding.severity, finding.fix.grade) == (True, "error", "safe")
    assert clean(src, out, to="nnunet").ok
    assert load_json(out / "dataset.json") == NNUNET
    assert (out / "imagesTr/word_0001_0000.nii.gz").exists()


def test_nnunet_v1_lists_paths_that_do_not_exist_as_written(src, out):
    pairs(src, image="imagesTr/c{}_0000", mask="labelsTr/c{}")
    training = [{"image": f"./imagesTr/c{n}.nii.gz", "label": f"./labelsTr/c{n}.nii.gz"} for n in range(3)]
    save_json(
        src / "dataset.json",
        {"modality": {"0": "MR"}, "labels": {"0": "background", "1": "a", "2": "b"}, "training": training},
    )
    assert [(finding.rule, finding.about[0]) for finding in check(src).findings] == [
        ("datalist-missing-key", "channel_names"),
        ("datalist-missing-key", "file_ending"),
    ]
    assert clean(src, out, to="nnunet").ok
    assert load_json(out / "dataset.json") == NNUNET


def test_kits_instances_are_no_cases(src):
    pairs(src, image="case_{}/imaging", mask="case_{}/segmentation")
    save(src / "case_0/instances/kidney_instance-1_annotation-1.nii.gz", organs(1, 0))
    (src / "case_2/imaging.nii.gz").unlink()
    assert only(check(src), "missing-image").cases == ("case_2",)


def test_acdc_frames_are_two_cases_of_one_patient(src, out):
    for n in range(4):
        for frame in (1, 12):
            save(src / f"patient00{n}/patient00{n}_frame{frame:02}.nii.gz", scan(n * 20 + frame))
            save(src / f"patient00{n}/patient00{n}_frame{frame:02}_gt.nii.gz", organs())
        save(src / f"patient00{n}/patient00{n}_4d.nii.gz", np.stack([scan(), scan(1)], -1))
    assert only(check(src), "unused-file").count == 4
    clean(src, out)
    folds = [entry["fold"] for entry in load_json(out / "datalist.json")["training"]]
    assert (folds[::2], len(set(folds))) == (folds[1::2], 4)


def test_masks_are_numbered_alike_for_all_cases_and_splits_come_from_meta_csv(src, out):
    for n, names in enumerate([("aorta", "liver"), ("liver",), ("liver", "spleen")]):
        save(src / f"s{n}/ct.nii.gz", scan(n))
        for name in names:
            save(src / f"s{n}/segmentations/{name}.nii.gz", organs(name == "liver", name == "spleen"))
    (src / "meta.csv").write_text("image_id;age;split\ns0;50;test\ns1;60;train\ns2;70;train\n")
    assert clean(src, out).ok
    datalist = load_json(out / "datalist.json")
    assert (list(datalist["labels"].values()), len(datalist["testing"])) == (
        ["background", "aorta", "liver", "spleen"],
        1,
    )
    assert (cleaned_label(out, "s1") == organs(2, 0)).all()
    assert (cleaned_label(out, "s2") == organs(2, 3)).all()


def test_bids_matches_on_entities(src):
    def add(name, derived=None):
        folder = "/".join([*(["derivatives", derived] if derived else []), *name.split("_")[:2], "anat"])
        save(src / folder / f"{name}.nii.gz", organs(1, 0) if derived else scan(len(list(src.rglob("*")))))

    for session in ("sub-01_ses-1", "sub-01_ses-2", "sub-02_ses-1"):
        for scan_name in ("T1w", "run-1_T2w", "run-2_T2w"):
            add(f"{session}_{scan_name}")
        add(f"{session}_run-2_T2w_label-lesion_seg", "labels")
    add("sub-02_ses-1_run-2_T2w_label-lesion_seg", "second-rater")
    report = check(src)
    assert [(case.id, case.group) for case in report.cases] == [
        ("sub-01_ses-1_run-2_T2w", "sub-01"),
        ("sub-01_ses-2_run-2_T2w", "sub-01"),
        ("sub-02_ses-1_run-2_T2w", "sub-02"),
    ]
    assert [(finding.rule, finding.cases) for finding in report.errors] == [
        ("ambiguous-pairing", ("sub-02_ses-1_run-2_T2w",))
    ]


def save_scene(folder, seed, segmentation_references="", volume_references=""):
    save(folder / "Data/3 Axial T2.nrrd", scan(seed))
    save(folder / "Data/4 Axial T1.nrrd", scan(seed + 50))
    save_segmentation(folder / "Data/Segmentation.seg.nrrd", SEGMENTS)
    save(folder / "Data/Segmentation-label.nrrd", organs(1, 0))
    files = ("4%20Axial%20T1.nrrd", "3%20Axial%20T2.nrrd", "Segmentation.seg.nrrd", "Segmentation-label.nrrd")
    (folder / "Scene.png").touch()
    (folder / "Scene.mrml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<MRML version="Slicer 5.10.0">\n'
        + "".join(f' <Storage\n id="store{n}" fileName="Data/{file}" ></Storage>\n' for n, file in enumerate(files))
        + '<LinearTransform id="move" name="Transform"></LinearTransform>'
        '<Volume id="t1" references="display:d;storage:store0;"></Volume>'
        f'<Volume id="t2" references="storage:store1;{volume_references}"></Volume>'
        f'<Segmentation id="s" references="referenceImageGeometryRef:t2;storage:store2;{segmentation_references}"/>'
        '<LabelMapVolume id="l" references="storage:store3;"></LabelMapVolume>\n</MRML>\n'
    )
    return folder


def test_a_saved_scene_names_the_source_volume_and_its_transforms(src):
    save_scene(src / "p01", 1)
    save_scene(src / "p02", 2, "transform:move;", "transform:move;")
    save_scene(src / "p03", 3, volume_references="transform:move;")
    report = check(src)
    assert [(case.id, *case.images, *case.labels) for case in report.cases] == [
        (id, f"{id}/Data/3 Axial T2.nrrd", f"{id}/Data/Segmentation.seg.nrrd") for id in ("p01", "p02", "p03")
    ]
    assert [(finding.rule, finding.cases) for finding in report.findings] == [
        ("unhardened-transform", ("p03",)),
        ("unused-file", ()),
    ]


def test_without_its_scene_a_segmentation_goes_with_the_volume_that_it_lies_on(src):
    folder = save_scene(src / "p01", 1)
    (folder / "Scene.mrml").unlink()
    (folder / "Scene.png").unlink()
    assert "3 Axial T2" in found(check(src), "ambiguous-pairing")[0].message
    save(folder / "Data/4 Axial T1.nrrd", scan(), shifted(AFFINE, [0.5, 0, 0]))
    assert [case.images for case in check(src).cases if case.labels] == [("p01/Data/3 Axial T2.nrrd",)]


def save_bundle(path, folder, **more):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        for file in folder.rglob("*.*"):
            bundle.write(file, f"Scene/{file.relative_to(folder)}")
        for name, text in more.items():
            bundle.writestr(name, text)
    return path


def test_bundles_are_read_in_place_and_named_after_their_file(src, out, tmp_path):
    for n in (1, 2, 3):
        save_bundle(src / f"p0{n}.mrb", save_scene(tmp_path / f"scenes/{n}", n), **{"../../escaped.nrrd": "x"})
    (src / "p03.mrb").write_bytes((src / "p03.mrb").read_bytes()[:-200])
    assert [(finding.rule, finding.file) for finding in check(src).errors] == [("unreadable-file", "p03.mrb")]
    assert [case.id for case in check(src / "p01.mrb").cases] == ["p01"]
    assert clean(src, out).left_out == ("p03",)
    assert (cleaned_label(out, "p02") == organs()).all()
    assert (load(out / "p02.nii.gz")[0] == scan(2)).all()
    assert list(tmp_path.parent.rglob("escaped*")) == []


def test_a_bundle_that_would_expand_without_end_is_too_large(src, tmp_path):
    bundle = save_bundle(src / "p.mrb", save_scene(tmp_path / "scene", 1), **{str(n): "" for n in range(20_001)})
    assert only(check(bundle), "too-large").file == "p.mrb"


def test_an_auto3dseg_task(src, tmp_path):
    pairs(src)
    save_json(tmp_path / "task/folds.json", {"training": entries(3, [0, 1, 1])})
    task = tmp_path / "task/input.yaml"
    task.write_text("modality: CT\ndatalist: ./folds.json  # the list\ndataroot: ../source\nclass_names: [no, tumor]\n")
    for path in (task, task.parent):
        report = check(path).to_dict()
        assert (report["modality"], report["classes"][0]["name"], report["findings"]) == ("ct", "no", [])


def test_a_datalist_with_several_images_for_a_case(src, out):
    pairs(src, 2, mask="pet/case_{}", label=scan(50))
    pairs(src, 2)
    training = [{**entry, "image": [entry["image"], f"pet/case_{n}.nii.gz"]} for n, entry in enumerate(entries(2))]
    training[1] = {**entries(2)[1], "image2": "pet/case_1.nii.gz"}
    datalist = save_json(src / "list.json", {"training": training, "test": []})
    assert [(case.id, len(case.images)) for case in check(datalist).cases] == [("case_0", 2), ("case_1", 2)]
    assert clean(datalist, out, to="nnunet").ok
