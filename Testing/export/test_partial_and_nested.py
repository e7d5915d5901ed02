"""What nobody drew, and structures within structures."""

import numpy as np
import pytest

from builders import (
    ball,
    entries,
    found,
    load,
    load_json,
    noise,
    only,
    organs,
    pairs,
    save,
    save_json,
    save_segmentation,
    scan,
)
from slicer_dataset_doctor import DatasetDoctorError, check, clean, map_back, merge, review

LIVER, SPLEEN = organs() == 1, organs() == 2
ORGAN, TUMOR, CORE = ball(radius=7), ball(radius=4), ball(radius=2)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "Dataset001_Organs"


def masks(src, cases):
    for id, own in cases.items():
        save(src / id / "ct.nii.gz", noise(ord(id)))
        for name, mask in own.items():
            save(src / id / f"segmentations/{name}.nii.gz", mask.astype(np.uint8))
    return src


def test_a_missing_mask_is_undrawn_and_an_empty_one_is_absent(src, out, tmp_path):
    masks(
        src,
        {
            "a": {"liver": LIVER, "spleen": SPLEEN},
            "b": {"liver": LIVER, "spleen": SPLEEN & False},
            "c": {"liver": LIVER},
        },
    )
    finding = only(report := check(src), "class-undrawn")
    assert (finding.cases, [case["undrawn"] for case in report.to_dict()["cases"]]) == (("c",), [[], [], ["spleen"]])
    assert only(clean(src, tmp_path / "plain").report, "class-undrawn").severity == "warning"
    assert clean(src, out, undrawn="ignore", to="nnunet").ok
    assert load_json(out / "dataset.json")["labels"] == {"background": 0, "liver": 1, "spleen": 2, "ignore": 3}
    assert np.array_equal(load(out / "labelsTr/b.nii.gz")[0], LIVER)
    assert np.array_equal(load(out / "labelsTr/c.nii.gz")[0], np.where(LIVER, 1, 3))
    with pytest.raises(DatasetDoctorError, match="Auto3DSeg cannot"):
        clean(src, tmp_path / "other", undrawn="ignore", to="decathlon")
    review(src, accept=finding.id)
    assert clean(src, tmp_path / "accepted", undrawn="leave-out").left_out == ()


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("cropped", [False, True])
def test_skipped_slices_are_ignored_and_drawn_ones_kept(src, out, axis, cropped):
    shape, numbers = (32, 32, 32), np.arange(32).reshape([-1 if n == axis else 1 for n in range(3)])
    drawn = ball((16, 16, 16), 11, shape) & (numbers % 4 == 0)
    save(src / "a.nii.gz", noise(shape=shape), np.eye(4))
    start = 3 * cropped
    save_segmentation(
        src / "a.seg.nrrd",
        [("liver", 1, drawn[start:, start:, start:])],
        np.eye(4) + np.outer([start] * 3 + [0], [0, 0, 0, 1]),
    )
    assert found(check(src), "slices-skipped")
    assert clean(src, out, undrawn="ignore", to="nnunet").ok
    unseen = (numbers % 4 != 0) & (numbers > 4) & (numbers < 28)
    assert np.array_equal(load(out / "labelsTr/a.nii.gz")[0], np.where(unseen, 2, drawn))


def test_nested_structures_become_regions_and_come_back_whole(src, out, tmp_path):
    drawn = {"core": CORE, "liver": ORGAN, "spleen": SPLEEN & ~ORGAN, "tumor": TUMOR}
    result = clean(masks(src, dict.fromkeys("ab", drawn)), out, regions=True, priority="liver", out_labels="liver=4")
    assert (result.ok, result.report.findings) == (True, ()), str(result)
    document, label = load_json(out / "dataset.json"), load(out / "labelsTr/a.nii.gz")[0]
    regions = {name: np.isin(label, values) for name, values in document["labels"].items() if values}
    assert all(np.array_equal(regions[name], mask) for name, mask in drawn.items())
    painted = np.zeros_like(label)
    for region, value in zip(regions.values(), document["regions_class_order"]):  # as nnU-Net does
        painted[region] = value
    assert np.array_equal(painted, label)
    map_back(out / "labelsTr", out, tmp_path / "back")
    assert all(np.array_equal(load(tmp_path / f"back/a/{name}.nii.gz")[0], mask) for name, mask in drawn.items())
    map_back(out / "labelsTr", out, tmp_path / "layers", file_format="seg.nrrd")
    assert [int((layer > 0).sum()) for layer in load(tmp_path / "layers/a.seg.nrrd")[0]] == [
        (ORGAN | SPLEEN).sum(),
        TUMOR.sum(),
        CORE.sum(),
    ]
    with pytest.raises(DatasetDoctorError, match="only nnU-Net"):
        clean(src, tmp_path / "other", regions=True, to="monailabel")


def test_what_regions_cannot_keep_is_lossy(src, out):
    bulging, beside = ball((12, 18, 7), 4), ball((19, 14, 7), 3)
    cases = {
        "a": {"tumor": TUMOR, "rib": beside & ~ORGAN},
        "b": {"tumor": bulging, "rib": beside & ~ORGAN},
        "c": {"tumor": CORE, "rib": beside},
    }
    result = clean(masks(src, {id: own | {"liver": ORGAN} for id, own in cases.items()}), out, regions=True)
    lossy = {own.cases: (own.rule, own.fix.voxels) for own in result.source.errors if own.fix.grade == "lossy"}
    assert lossy == {
        ("b",): ("region-not-nested", (bulging & ~ORGAN).sum()),
        ("c",): ("segments-overlap", (beside & ORGAN).sum()),
    }
    assert result.left_out == ("b", "c")


def test_an_undrawn_tumor_can_only_be_in_its_organ(src, out):
    masks(src, {"a": {"liver": ORGAN, "tumor": TUMOR}, "b": {"liver": ORGAN}})
    assert clean(src, out, regions=True, undrawn="ignore").ok
    assert np.array_equal(load(out / "labelsTr/b.nii.gz")[0], 3 * ORGAN)


@pytest.mark.parametrize("background", ["first", "last", None])
@pytest.mark.parametrize(("dtype", "full"), [(np.uint8, 1), (np.float32, 1), (np.uint8, 255)])
def test_a_one_hot_label_is_a_mask_for_each_structure(src, out, background, dtype, full):
    order = {"first": (0, 1, 2, 3), "last": (1, 2, 3, 0), None: (1, 2, 3)}[background]
    for n, label in enumerate((organs(1, 3), organs(2, 3))):
        save(src / f"images/case_{n}.nii.gz", scan(n))
        save(src / f"labels/case_{n}.nii.gz", (np.stack([label == value for value in order], -1) * full).astype(dtype))
    assert {(own.rule, own.fix.grade) for own in check(src).findings} == {("extra-dimension", "safe")}
    assert clean(src, out, labels="liver=1,lung=2,spleen=3").ok
    assert np.array_equal(load(out / "labels/final/case_1.nii.gz")[0], organs(2, 3))


def test_overlapping_one_hot_masks_are_overlaps(src, out):
    pairs(src, 2, np.stack([ORGAN, TUMOR], -1).astype(np.uint8))
    assert clean(src, out).left_out == ("case_0", "case_1")
    assert clean(src, out, regions=True).ok
    assert np.array_equal(load(out / "labelsTr/case_0.nii.gz")[0], 1 * ORGAN + TUMOR)


def stating(src, drawn):
    pairs(src)
    save(src / "labels/case_0.nii.gz", LIVER.astype(np.uint8))
    first, *others = entries()
    save_json(
        src / "datalist.json",
        {"labels": {"1": "liver", "2": "spleen"}, "training": [first | {"drawn": drawn}, *others]},
    )
    return src


@pytest.mark.parametrize("labels", [None, "liver=1,Milz=2"])
@pytest.mark.parametrize("drawn", [{"Spleen": False}, {"spleen": "false"}, {"spleen": 0}, {"2": False}, ["liver"]])
def test_what_a_list_calls_undrawn_is_ignored_under_any_name(src, out, drawn, labels):
    clean(stating(src, drawn), out, to="nnunet", undrawn="ignore", labels=labels)
    assert np.array_equal(load(out / "labelsTr/case_0.nii.gz")[0], np.where(LIVER, 1, 3))


def test_a_misspelt_undrawn_class_is_an_error(src):
    finding = only(check(stating(src, {"splen": False})), "class-undrawn")
    assert (finding.severity, finding.cases) == ("error", ("case_0",))
    assert 'Did you mean "spleen"' in finding.message


@pytest.mark.parametrize("drawn", [{"spleen": "perhaps"}, "liver", ["livre"], None])
def test_a_statement_of_what_is_drawn_that_cannot_be_read_is_refused(src, drawn):
    with pytest.raises(DatasetDoctorError, match=r'datalist.json: "drawn" of labels/case_0.nii.gz must have'):
        check(stating(src, drawn))


@pytest.mark.parametrize("hide_names", [False, True])
def test_a_missing_part_of_a_joined_class_is_undrawn_in_the_copy_too(src, out, hide_names):
    both = {"left": LIVER, "right": SPLEEN}
    masks(src, {"a": both, "b": both, "c": {"left": LIVER}, "d": {"kidney": LIVER | SPLEEN}})
    same = ["kidney=left", "kidney=right"]
    result = clean(src, out, same=same, to="nnunet", undrawn="ignore", hide_names=hide_names)
    ignored = [path for path in sorted((out / "labelsTr").iterdir()) if load(path)[0].all()]
    assert [np.array_equal(load(path)[0], np.where(LIVER, 1, 2)) for path in ignored] == [True]
    assert len(only(result.report, "class-undrawn").cases) == 1


def test_a_second_lesion_in_a_few_cases_is_not_missing_in_the_others(src):
    masks(src, {"a": {"one": LIVER, "two": SPLEEN}, "b": {"one": LIVER}, "c": {"one": LIVER}})
    assert not found(check(src, same=["lesion=one", "lesion=two"]), "class-undrawn")


def test_an_empty_outer_mask_is_not_filled_in_silence(src, out):
    nested = {"liver": ORGAN, "tumor": TUMOR}
    masks(src, {"a": nested, "b": nested, "c": {"liver": ORGAN & False, "tumor": TUMOR}})
    clean(src, out, regions=True)
    assert sorted(path.name for path in (out / "labelsTr").iterdir()) == ["a.nii.gz", "b.nii.gz"]


def test_a_label_map_is_nested_as_the_masks_that_it_is_merged_with(src, out, tmp_path):
    masks(src, {id: {"liver": ORGAN, "tumor": TUMOR} for id in "ab"})
    save(tmp_path / "maps/images/q.nii.gz", scan())
    save(tmp_path / "maps/labels/q.nii.gz", label := ORGAN.astype(np.uint8) + TUMOR)
    merge([src, tmp_path / "maps"], out, regions=True, labels="liver=1,tumor=2")
    assert np.array_equal(load(out / "labelsTr/q.nii.gz")[0], label)


@pytest.mark.parametrize("ours", [True, False])
def test_datasets_with_the_same_regions_are_merged(tmp_path, out, ours):
    copies = [tmp_path / "Dataset002_A", tmp_path / "Dataset003_B"]
    for copy, ids in zip(copies, ("ab", "cd")):
        clean(masks(tmp_path / ids, {id: {"liver": ORGAN, "tumor": TUMOR} for id in ids}), copy, regions=True)
        if not ours:
            (copy / "datalist.json").unlink()
    assert merge(copies, out, to="nnunet").ok
    assert load_json(out / "dataset.json")["labels"] == {"background": 0, "liver": [1, 2], "tumor": 2}
    assert load_json(out / "datalist.json")["labels"]["1"] == ("liver" if ours else "label_1")


BODY = ~SPLEEN & (np.arange(32) > 1)[:, None, None]


@pytest.mark.parametrize(
    ("usual", "odd", "labels", "doubted"),
    [
        ([LIVER, SPLEEN, ball((6, 24, 8), 4)], [LIVER, ball((6, 24, 8), 4)], None, 1),
        ([BODY, SPLEEN], [~SPLEEN, SPLEEN], None, 1),
        ([~SPLEEN, SPLEEN], [~SPLEEN, SPLEEN], "body=1,spleen=2", 3),
    ],
)
def test_a_one_hot_label_whose_classes_are_open_is_not_merged(src, usual, odd, labels, doubted):
    for number, volumes in enumerate([odd, usual, usual]):
        save(src / f"images/c{number}.nii.gz", scan(number))
        save(src / f"labels/c{number}.nii.gz", np.stack(volumes, -1).astype(np.uint8))
    grades = {own.cases[0]: own.fix.grade for own in found(check(src, labels=labels), "extra-dimension")}
    assert [grades[f"c{number}"] for number in range(3)] == ["manual"] * doubted + ["safe"] * (3 - doubted)
