from collections import Counter

import pytest

from builders import cleaned_label, entries, load_json, organs, pairs, save, save_json, save_segmentation, scan
from slicer_dataset_doctor import DatasetDoctorError, clean


def folds(result):
    training = load_json(result.out / "datalist.json")["training"]
    return {entry["image"].removesuffix(".nii.gz"): entry["fold"] for entry in training}


def test_new_folds_are_seeded_and_level(src, tmp_path):
    pairs(src, 12)
    first, same, other = (folds(clean(src, tmp_path / name, seed=seed)) for name, seed in zip("abc", (1, 1, 2)))
    assert first == same != other
    assert sorted(Counter(first.values()).values()) == [2, 2, 2, 3, 3]


@pytest.mark.parametrize(("cases", "asked", "drawn"), [(3, None, 3), (2, 5, 2), (1, None, 1), (6, 3, 3)])
def test_there_are_fewer_folds_for_few_cases(src, out, cases, asked, drawn):
    result = clean(pairs(src, cases), out, folds=asked)
    assert (set(folds(result).values()), result.ok) == (set(range(drawn)), True)


@pytest.mark.parametrize("seed", range(3))
def test_rare_classes_are_spread_and_patients_kept_together(src, out, seed):
    for n in range(18):
        save(src / f"p{n // 2}-{n % 2}.nii.gz", scan(n))
        save(src / f"p{n // 2}-{n % 2}_seg.nii.gz", organs(1, {0: 2, 6: 2, 10: 2, 3: 3, 13: 3, 16: 3}.get(n, 0)))
    drawn = folds(clean(src, out, folds=3, seed=seed, group_by=r"p\d+"))
    assert all(drawn[f"p{n}-0"] == drawn[f"p{n}-1"] for n in range(9))
    assert {drawn[id] for id in ("p0-0", "p3-0", "p5-0")} == {drawn[id] for id in ("p1-1", "p6-1", "p8-0")} == {0, 1, 2}
    assert set(Counter(drawn.values()).values()) == {6}


def test_valid_folds_are_kept_unless_new_ones_are_asked_for(src, tmp_path):
    save_json(pairs(src, 6) / "datalist.json", {"training": entries(6, [1, 1, 1, 1, 0, 1])})
    assert list(folds(clean(src, tmp_path / "kept")).values()) == [1, 1, 1, 1, 0, 1]
    assert Counter(folds(clean(src, tmp_path / "new", folds=3)).values()) == {0: 2, 1: 2, 2: 2}


def test_a_validation_list_becomes_fold_0(src, out):
    save_json(pairs(src, 6) / "datalist.json", {"training": entries(4), "validation": entries(6)[4:]})
    assert [id for id, fold in folds(clean(src, out)).items() if fold == 0] == ["case_4", "case_5"]


def test_like_keeps_values_and_folds_and_puts_new_classes_last(src, tmp_path):
    def add(n, *segments):
        save(src / f"c{n}.nrrd", scan(n))
        save_segmentation(src / f"c{n}.seg.nrrd", segments)

    for n in range(6):
        add(n, ("liver", 1, organs(1, 0)), ("spleen", 2, organs(0, 1)))
    earlier = clean(src, tmp_path / "earlier", folds=3, seed=7)
    for n in range(6, 15):
        add(n, ("aorta", 1, organs(1, 0)), ("liver", 2, organs(0, 1)))
    later = clean(src, tmp_path / "later", like=earlier.out)
    assert list(load_json(later.out / "datalist.json")["labels"].values()) == ["background", "liver", "spleen", "aorta"]
    assert (cleaned_label(later.out, "c9") == organs(3, 1)).all()
    assert folds(earlier).items() <= folds(later).items()
    assert Counter(folds(later).values()) == {0: 5, 1: 5, 2: 5}


def test_like_keeps_the_values_of_unnamed_classes(src, tmp_path):
    earlier = clean(pairs(src, 2, organs(5, 9)), tmp_path / "earlier", labels="liver=5,tumor=9")
    save(src / "images/new.nii.gz", scan(8))
    save(src / "labels/new.nii.gz", organs(2, 9))
    later = clean(src, tmp_path / "later", like=earlier.out)
    assert list(load_json(later.out / "datalist.json")["labels"].values()) == [
        "background",
        "liver",
        "tumor",
        "label_2",
    ]
    with pytest.raises(DatasetDoctorError, match="not a folder that clean wrote"):
        clean(src, tmp_path / "never", like=src)


def test_like_knows_a_case_again_whose_id_has_changed(src, out, tmp_path):
    clean(pairs(src / "a", 6).parent, out)
    save(src / "b/images/case_0.nii.gz", scan(9))
    save(src / "b/labels/case_0.nii.gz", organs())
    clean(src, tmp_path / "later", like=out, seed=5)
    earlier, later = (load_json(folder / "datalist.json")["training"] for folder in (out, tmp_path / "later"))
    folds = {entry["image"]: entry["fold"] for entry in later}
    assert folds["a_case_0.nii.gz"] == earlier[0]["fold"]
    assert [folds[entry["image"]] for entry in earlier[1:]] == [entry["fold"] for entry in earlier[1:]]


def test_like_never_trains_on_an_earlier_test_case(src, out, tmp_path):
    datalist = save_json(pairs(src, 4) / "list.json", {"training": entries(3), "testing": entries(4)[3:]})
    clean(datalist, out)
    datalist.unlink()
    clean(src, tmp_path / "later", like=out)
    assert load_json(tmp_path / "later/datalist.json")["testing"] == load_json(out / "datalist.json")["testing"]
