"""The voxels as the witness, on real anatomy."""

import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    found,
    load,
    load_json,
    only,
    organs,
    pairs,
    save,
    save_json,
    scan,
    shifted,
)
from slicer_dataset_doctor import check, clean

LABEL = "labels/a.nii.gz"


@pytest.fixture
def abdomen(real_data, src):
    """A CT in `src`, with the liver and the spleen that belong to it, and their affine."""
    image, affine = load(real_data / "totalsegmentator/example_ct_sm.nii.gz")
    label = load(real_data / "totalsegmentator/example_seg.nii.gz")[0]
    save(src / "images/a.nii.gz", image, affine)
    return np.select([label == 5, label == 1], [1, 2]).astype(np.uint8), affine


def hippocampi(real_data, src, change=lambda label: label, count=12):
    truths = {}
    for image in sorted((real_data / "hippocampus/images").glob("h*"))[:count]:
        truths[image.name], affine = load(real_data / "hippocampus/labels" / image.name)
        save(src / "labels" / image.name, change(truths[image.name]), affine)
        (src / "images").mkdir(exist_ok=True)
        shutil.copy(image, src / "images")
    return truths


def test_a_crop_under_the_images_header_is_laid_where_it_fits(abdomen, src, out):
    label, affine = abdomen
    label[:, :, :4] = label[:, :, -2:] = 0
    save(src / LABEL, label[:, :, 4:-2], affine)
    assert "crop from voxel 0,0,4" in only(check(src), "grid-mismatch").message
    assert clean(src, out).ok and np.array_equal(cleaned_label(out, "a"), label)


@pytest.mark.parametrize("origin", [(-2, -3, -1), (3, 4, 2), (1, 3, 2), (2 / 3, 1, 1 / 3)])
def test_a_crop_with_a_wrong_origin_is_laid_where_it_fits_or_left_out(abdomen, src, out, origin):
    label, affine = abdomen
    label[:, :, 0] = label[:, :, -1] = 0
    save(src / LABEL, label[2:-2, 3:-2, 1:-1], shifted(affine, origin))
    assert "crop from voxel 2,3,1" in only(check(src), "grid-mismatch").message
    assert clean(src, out).left_out == ("a",) or np.array_equal(cleaned_label(out, "a"), label)


@pytest.mark.parametrize(("origin", "grade"), [((2, 3, 2), "safe"), ((-2, -3, -2), "manual"), ((3, 4, 3), "manual")])
def test_a_wrong_origin_that_every_faint_crop_shares_is_not_believed(real_data, src, origin, grade):
    for name, truth in hippocampi(real_data, src, count=4).items():
        save(src / "labels" / name, truth[2:, 3:, 2:], shifted(load(src / "images" / name)[1], origin))
    assert [own.fix.grade for own in found(check(src), "grid-mismatch")] == [grade] * 4


@pytest.mark.parametrize("planned", [False, True])
def test_a_box_that_truly_starts_outside_the_image_stands(abdomen, src, out, planned):
    label, affine = abdomen
    label = ball((80, 55, 18), 9, label.shape).astype(np.uint8) if planned else label
    save(src / LABEL, np.pad(label, ((3, 0), (0, 0), (0, 0)))[:-8], shifted(affine, [-3, 0, 0]))
    assert "reaches beyond" in only(check(src), "grid-mismatch").message
    assert clean(src, out).ok and np.array_equal(cleaned_label(out, "a"), label)


def test_a_resized_label_is_resampled_only_when_allowed_and_says_its_change_of_volume(abdomen, src, out):
    label, affine = abdomen
    rows, columns = (((np.arange(size) + 0.5) * old / size).astype(int) for old, size in zip(label.shape, (71, 59)))
    save(src / LABEL, label[rows][:, columns], affine)
    finding = only(check(src), "grid-mismatch")
    assert finding.fix.grade == "lossy" and " mL" in finding.fix.summary
    assert clean(src, out, dry_run=True).left_out == ("a",)
    clean(src, out, allow_lossy="grid-mismatch")
    assert (cleaned_label(out, "a") == label)[label > 0].mean() > 0.95


@pytest.mark.parametrize("array_too", [False, True])
def test_a_flipped_header_is_believed_only_if_the_array_is_flipped_too(abdomen, src, out, array_too):
    label, affine = abdomen
    flipped = shifted(affine, [label.shape[0] - 1, 0, 0]) * [-1, 1, 1, 1]
    save(src / LABEL, label[::-1] if array_too else label, flipped)
    assert clean(src, out).ok and np.array_equal(cleaned_label(out, "a"), label)


def test_a_planning_volume_follows_no_edge_and_its_header_stands(abdomen, src, out):
    label, affine = abdomen
    volume = ball((80, 55, 18), 9, label.shape).astype(np.uint8)
    save(src / LABEL, volume, affine)
    assert check(src).findings == ()
    save(src / LABEL, volume[::-1], shifted(affine, [label.shape[0] - 1, 0, 0]) * [-1, 1, 1, 1])
    assert clean(src, out).ok and np.array_equal(cleaned_label(out, "a"), volume)


def test_a_turn_that_moves_no_voxel_is_safe(abdomen, src, out):
    label, affine = abdomen
    save(src / LABEL, label, affine @ nib.affines.from_matvec(nib.eulerangles.euler2mat(np.radians(0.1))))
    assert only(check(src), "grid-mismatch").fix.grade == "safe"
    assert clean(src, out).ok and np.array_equal(cleaned_label(out, "a"), label)


@pytest.mark.parametrize(
    ("change", "move"),
    [
        (lambda label: label[:, ::-1], "mirrored front to back"),
        (lambda label: np.roll(label, 3, axis=2), "moved 3 voxels (3 mm) footwards"),
    ],
)
def test_a_displacement_that_every_case_shares_is_one_warning_with_the_move(real_data, src, out, change, move):
    truths = hippocampi(real_data, src, change)
    [finding] = found(check(src), "label-displaced")
    assert (finding.severity, len(finding.cases)) == ("warning", 12) and finding.message.endswith(f"{move}.")
    clean(src, out, dry_run=True, save_plan=(plan := out.with_name("plan.json")))
    document = load_json(plan)
    for fix in (fix for case in document["cases"] for fix in case["fixes"] if fix["rule"] == "label-displaced"):
        fix["apply"] = True
    clean(src, out, plan=save_json(plan, document))
    for name, truth in truths.items():
        assert np.array_equal(load(out / "labels/final" / name)[0], truth)


def test_sound_labels_are_not_displaced(real_data):
    for folder in ("hippocampus", "ibsi/nifti"):
        assert not found(check(real_data / folder), "label-displaced")


@settings(max_examples=15)
@given(st.permutations(range(3)), st.tuples(*[st.booleans()] * 3), st.floats(0.01, 1000), st.booleans())
def test_a_lost_header_ends_right_or_left_out_in_any_axis_order(tmp_path_factory, axes, flips, scale, cropped):
    src, out = (tmp_path_factory.mktemp("lost") / name for name in ("source", "out"))
    label = organs()[3:29, 5:30, 1:] if cropped else organs()
    save(src / "images/a.nii.gz", scan(dtype=np.float32) * np.float32(scale), AFFINE)
    save(src / LABEL, np.flip(label, np.flatnonzero(flips)).transpose(axes), np.eye(4))
    if clean(src, out, dry_run=True).left_out:
        assert cropped
    else:
        assert clean(src, out).ok and np.array_equal(cleaned_label(out, "a"), organs())


def test_no_garbled_case_ends_wrong(real_data):
    """A quick part of benchmarks/garbling.py."""
    script = Path(__file__).parents[2] / "benchmarks/garbling.py"
    run = subprocess.run([sys.executable, script, "--cases", "200"], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    row = next(line for line in run.stdout.splitlines() if line.startswith("| the files hold the answer"))
    cases, right = map(int, row.split("|")[2:4])
    assert right >= 0.95 * cases > 30


def guessed_pairs(real_data, src, labels):
    """Scans of one grid, paired by their numbers alone."""
    truths = hippocampi(real_data, src.with_name("named"), count=6)
    for number, name in enumerate(truths):
        box = np.s_[:32, :44, :28]
        save(src / f"images/alpha{number}.nii.gz", load(real_data / "hippocampus/images" / name)[0][box])
        save(src / f"labels/omega{number}.nii.gz", labels(number, truths[name][box]))


def test_a_guessed_pair_is_backed_by_its_fit_or_questioned(real_data, src, out):
    guessed_pairs(real_data, src, lambda number, label: label)
    report = check(src)
    assert not found(report, "pairing-unbacked") and "In 6 of 6 such pairs" in str(report)
    elsewhere = ball((16, 22, 14), 7, (32, 44, 28)).astype(np.uint8)
    guessed_pairs(real_data, src, lambda number, label: elsewhere if number == 2 else label)
    assert [(own.severity, own.file) for own in found(check(src), "pairing-unbacked")] == [
        ("error", "labels/omega2.nii.gz")
    ]
    assert len(clean(src, out, dry_run=True).left_out) == 1
    guessed_pairs(real_data, src, lambda number, label: elsewhere)
    [finding] = found(check(src), "pairing-unbacked")
    assert finding.severity == "warning" and len(finding.cases) >= 5


@pytest.mark.parametrize("shift", [0, 1])
def test_grids_show_a_shifted_list_where_names_do_not(real_data, src, shift):
    names = list(hippocampi(real_data, src, count=6))
    opaque = [f"labels/{word}.nii.gz" for word in ("oak", "elm", "ash", "fir", "yew", "box")]
    for name, new in zip(names, opaque):
        (src / "labels" / name).rename(src / new)
    listed = [{"image": f"images/{name}", "label": label} for name, label in zip(names, np.roll(opaque, shift))]
    assert len(found(check(save_json(src / "datalist.json", {"training": listed})), "label-mispaired")) == 6 * shift


def two_masks(src, affine, second, second_affine):
    save(src / "a/ct.nii.gz", scan(), affine)
    save(src / "a/segmentations/large.nii.gz", organs(1, 0), affine)
    save(src / "a/segmentations/small.nii.gz", second.astype(np.uint8), second_affine)


@pytest.mark.parametrize("affine", [AFFINE, np.eye(4)])
def test_a_mask_whose_header_alone_is_flipped_overlaps_no_other(src, out, affine):
    two_masks(src, affine, organs(0, 1), shifted(affine, [31, 31, 0]) * [-1, -1, 1, 1])
    assert only(check(src), "grid-mismatch").fix.grade == "safe" and clean(src, out).ok
    label, written = load(out / "labels/final/a.nii.gz")
    assert np.array_equal(label, organs()) and np.allclose(written, affine)


def test_masks_overlap_only_where_their_places_are_known(src):
    inside = ball(radius=1)[2:30, 2:30]
    two_masks(src, AFFINE, inside, AFFINE)
    assert only(check(src), "grid-mismatch").fix.grade == "manual"
    two_masks(src, AFFINE, inside, shifted(AFFINE, [2, 2, 0]))
    assert found(check(src), "segments-overlap")


def test_one_mask_does_not_give_the_image_a_header_that_another_lacks(src):
    two_masks(src, np.eye(4), organs(0, 1), AFFINE)
    assert only(check(src), "grid-mismatch").fix.grade == "manual"


@pytest.mark.parametrize(("first", "hide_names"), [(3, False), (0, False), (3, True)])
@pytest.mark.parametrize("shifted_too", [False, True])
def test_offset_numbers_are_backed_by_the_fit_or_asked(real_data, src, out, first, hide_names, shifted_too):
    names, box = list(hippocampi(real_data, named := src.with_name("named"), count=11)), np.s_[:30, 4:44, :27]
    for n in range(7):
        save(src / f"images/img{n + 2}.nii.gz", load(named / "images" / names[n + 2])[0][box])
        save(
            src / f"labels/label{n + first}.nii.gz",
            load(named / "labels" / names[n + (2 if shifted_too else first)])[0][box],
        )
    findings = found(check(src, hide_names=hide_names), "label-mispaired")
    assert [(own.severity, len(own.cases)) for own in findings] == [("error", 7 - abs(first - 2))] * shifted_too


def test_files_alone_in_the_middle_put_no_pair_in_doubt(src):
    pairs(src, 6, label=ball((20, 8, 8), 5).astype(np.uint8))
    (src / "images/case_2.nii.gz").unlink()
    (src / "labels/case_0.nii.gz").unlink()
    assert not found(check(src), "label-mispaired")
