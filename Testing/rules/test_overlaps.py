"""An overlap names a file that has it, and flattening never erases a whole structure."""

import numpy as np
import pytest

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    found,
    load,
    load_json,
    noise,
    save,
    save_json,
    save_segmentation,
    scan,
    shifted,
)
from slicer_dataset_doctor import check, clean

LIVER, CORE, DOT = ball(radius=5), ball(radius=2), ball((4, 27, 3), 1)
LOSSY = {"allow_lossy": "segments-overlap"}


def layered(src, *cases):
    for n, case in enumerate(cases):
        save(src / f"c{n}.nrrd", scan(n))
        save_segmentation(src / f"c{n}.seg.nrrd", [(name, 1, case[name], at) for at, name in enumerate(case)])
    return src


@pytest.mark.parametrize(
    "second",
    [
        {"tumor": CORE, "cyst": CORE},
        {"tumor": CORE, "cyst": ball(radius=1)},  # the tumour is the smaller class overall
        {
            "tumor": CORE & (np.indices(CORE.shape)[0] < 12),
            "clip": CORE & (np.indices(CORE.shape)[0] >= 12),
            "cyst": CORE,
        },
    ],
)
def test_a_structure_that_would_vanish_is_for_a_person(src, out, second):
    layered(src, {"tumor": CORE, "cyst": LIVER}, second)
    first, other = found(check(src), "segments-overlap")
    assert (first.fix.grade, other.fix.grade) == ("lossy", "manual")
    assert 'erase all of "cyst"' in other.fix.summary
    assert clean(src, out, **LOSSY).left_out == ("c1",)


def test_the_priority_in_force_decides(src, out):
    layered(src, {"tumor": CORE, "cyst": LIVER}, {"tumor": CORE, "cyst": ball(radius=1)})
    assert clean(src, out, priority="cyst", **LOSSY).left_out == ("c0",)
    assert len(np.unique(cleaned_label(out, "c1"))) == 3
    (src / "datasetdoctor.toml").write_text('priority = "cyst"')
    assert [finding.fix.grade for finding in found(check(src), "segments-overlap")] == ["manual", "lossy"]


def test_an_edited_plan_is_held_to_it_too(src, out, tmp_path):
    layered(src, {"tumor": CORE, "liver": LIVER}, {"tumor": CORE | DOT, "liver": LIVER})
    clean(src, out, dry_run=True, save_plan=tmp_path / "plan.json", **LOSSY)
    plan = load_json(tmp_path / "plan.json")
    plan["priority"].reverse()
    assert clean(src, out, plan=save_json(tmp_path / "plan.json", plan)).left_out == ("c0",)


def test_a_person_may_still_erase_it(src, out, tmp_path):
    clean(layered(src, {"tumor": CORE, "cyst": CORE}), out, save_plan=tmp_path / "plan.json")
    plan = load_json(tmp_path / "plan.json")
    for fix in plan["cases"][0]["fixes"]:
        fix["apply"] = True
    assert clean(src, out, plan=save_json(tmp_path / "plan.json", plan)).left_out == ()


@pytest.mark.parametrize("cut", [0, 3])
def test_among_mask_files_it_names_one_that_overlaps(src, out, tmp_path, cut):
    save(src / "p1/ct.nii.gz", scan())
    for name, mask in {"aorta": DOT, "liver": LIVER, "tumor": CORE}.items():
        by = cut * (name == "liver")
        save(src / f"p1/segmentations/{name}.nii.gz", mask[by:].astype(np.uint8), shifted(AFFINE, (by, 0, 0)))
    [finding] = found(check(src), "segments-overlap")
    assert (finding.file, finding.count) == ("p1/segmentations/liver.nii.gz", CORE.sum())
    assert load(src / finding.file)[0][finding.voxel] and CORE[cut:][finding.voxel]
    clean(src, out, dry_run=True, save_plan=tmp_path / "plan.json", **LOSSY)
    assert clean(src, out, plan=tmp_path / "plan.json").ok
    assert (cleaned_label(out, "p1") == np.select([CORE, LIVER, DOT], [3, 2, 1])).all()


def test_a_finer_mask_inside_a_winner_would_vanish_too(src):
    save(src / "p1/ct.nii.gz", noise())
    save(src / "p1/segmentations/liver.nii.gz", LIVER.astype(np.uint8))
    fine = shifted(AFFINE, (-0.25, 0, 0)) @ np.diag([0.5, 1, 1, 1])
    save(src / "p1/segmentations/tumor.nii.gz", CORE.repeat(2, axis=0).astype(np.uint8), fine)
    assert found(check(src), "segments-overlap")[0].fix.grade == "lossy"
    (src / "datasetdoctor.toml").write_text('priority = "liver"')
    assert found(check(src), "segments-overlap")[0].fix.grade == "manual"
