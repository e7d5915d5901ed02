import shlex

import numpy as np
import pytest

from builders import cleaned_label, load, load_json, organs, run, save, scan
from slicer_dataset_doctor import check, clean


def odd_names(src):
    for n, (id, tail) in enumerate((("Anna", "_2019_v2"), ("Bert", "-final"), ("Carl", "x7"))):
        save(src / id / f"FLAIR{tail}.nii.gz", scan(n))
        save(src / id / f"MPRAGE{n}.nii.gz", scan(n + 9))
        save(src / id / f"GOLD_{'abc'[n]}{n * 7}.nii.gz", (organs() == 1).astype(np.uint8))
        save(src / id / f"OEDEM{n}q.nii.gz", (organs() == 2).astype(np.uint8))
    return src


def test_patterns_pair_on_the_folder_whatever_follows(src, out):
    assert clean(odd_names(src), out, channel="flair=*/FLAIR*", structure="lesion=*/GOLD*").ok
    assert np.array_equal(load(out / "Bert.nii.gz")[0], scan(1))
    assert np.array_equal(cleaned_label(out, "Bert"), organs() == 1)


@pytest.mark.parametrize("job", ["check", "clean"])
def test_an_unclear_layout_gets_flags_that_work(src, out, job):
    output = run(job, odd_names(src), *[out.with_name("first")] * (job == "clean")).output
    [line] = [own for own in output.splitlines() if "--channel" in own and "FLAIR=" in own]
    flags = shlex.split(line[line.index("--channel") :])
    assert run("clean", src, out, *flags, "--to", "decathlon").exit_code == 0
    assert np.array_equal(load(out / "labelsTr/Carl.nii.gz")[0], organs())
    assert np.array_equal(load(out / "imagesTr/Carl_0001.nii.gz")[0], scan(11))


def test_in_bids_each_label_suffix_is_a_structure(src, out):
    for n in range(3):
        save(src / f"sub-0{n}/anat/sub-0{n}_T2w.nii.gz", scan(n))
        for suffix, value in (("seg-manual", 1), ("lesion-manual", 2))[: 2 if n else 1]:
            save(
                src / f"derivatives/labels/sub-0{n}/anat/sub-0{n}_T2w_{suffix}.nii.gz",
                (organs() == value).astype(np.uint8),
            )
    assert [(own.rule, own.about) for own in check(src).findings] == [("class-undrawn", ("lesion",))]
    assert clean(src, out, out_labels="seg=1,lesion=2").ok
    assert np.array_equal(cleaned_label(out, "sub-01_T2w"), organs())
    assert load_json(out / "datalist.json")["training"][0]["drawn"] == {"seg": True, "lesion": False}


def test_one_case_that_pairs_by_chance_does_not_keep_the_patterns_from_the_others(src):
    for n in range(4):
        save(src / f"P{n}/FLAIR_x{n * 7}.nii.gz", scan(n))
        save(src / f"P{n}/GOLD_r{n * 3}.nii.gz", (organs() == 1).astype(np.uint8))
    cases = check(src, channel="flair=*/FLAIR*", structure="lesion=*/GOLD*").to_dict()["cases"]
    assert [case["labels"] for case in cases] == [[f"P{n}/GOLD_r{n * 3}.nii.gz"] for n in range(4)]
