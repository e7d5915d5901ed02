"""What must hold for any orientation, format, crop and set of labels."""

import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from builders import assert_same_place, load, load_json, save, save_segmentation, shifted, snapshot
from slicer_dataset_doctor import check, clean

NAMES = ["liver", "left kidney", "Läsion", "腫瘍"]
ENDINGS = [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"]
orientations = st.tuples(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3))


def reoriented(array, affine, orientation):
    change = np.array(orientation).T
    return nib.orientations.apply_orientation(array, change), affine @ nib.orientations.inv_ornt_aff(
        change, array.shape
    )


@st.composite
def datasets(draw):
    """A function that writes the dataset and returns, for each case, its image and the mask of each class."""
    named = draw(st.booleans())
    values = sorted(draw(st.lists(st.integers(1, 250), min_size=1, max_size=4, unique=True)))
    cases = [
        {
            "shape": draw(st.tuples(*[st.integers(8, 14)] * 3)),
            "angles": draw(st.sampled_from([(0, 0, 0), (np.pi, 0, 0), (3.14, 0.002, 0), (0.4, -0.3, 1.1)])),
            "spacing": draw(st.tuples(*[st.sampled_from([0.4, 1.0, 3.3])] * 3)),
            "orientations": (draw(orientations), draw(orientations)),
            "endings": (draw(st.sampled_from(ENDINGS)), draw(st.sampled_from(ENDINGS))),
            "cut": draw(st.tuples(*[st.integers(0, 2)] * 3)),
            "order": draw(st.permutations(values)),
            "layered": draw(st.booleans()),
            "dtype": draw(st.sampled_from(["u1", "i2", "i8", "f4"])),
        }
        for _ in range(draw(st.integers(1, 3)))
    ]
    return lambda root: {f"c{n}": _write_case(root, n, values, named, **case) for n, case in enumerate(cases)}


def _write_case(root, n, values, named, *, shape, angles, spacing, orientations, endings, cut, order, layered, dtype):
    chance = np.random.default_rng(n)
    affine = nib.affines.from_matvec(nib.eulerangles.euler2mat(*angles) * spacing, chance.uniform(-200, 200, 3))
    image = chance.normal(0, 300, shape).astype(np.int16)
    save(root / f"images/c{n}{endings[0]}", *reoriented(image, affine, orientations[0]))
    classes = np.zeros(shape, int)
    inner = classes[2:-2, 2:-2, 2:-2]
    inner[...] = chance.permutation(np.arange(inner.size) % (len(values) + 1)).reshape(inner.shape)
    block = classes[tuple(slice(by, size - by) for by, size in zip(cut, shape))]
    stored, own_affine = reoriented(block, shifted(affine, cut), orientations[1])
    if named:
        segments = [(NAMES[m], 1 if layered else value, stored == m + 1, m * layered) for m, value in enumerate(order)]
        save_segmentation(root / f"labels/c{n}.seg.nrrd", segments, own_affine)
    else:
        save(root / f"labels/c{n}{endings[1]}", np.array([0, *values])[stored].astype(dtype), own_affine)
    keys = NAMES if named else [f"label_{value}" for value in values]
    return image, affine, {keys[m]: classes == m + 1 for m in range(len(values))}


outputs = st.fixed_dictionaries(
    {"to": st.sampled_from(["monailabel", "decathlon", "nnunet"]), "file_format": st.sampled_from(["nii.gz", "nrrd"])}
)


@given(datasets(), outputs)
def test_safe_fixes_move_nothing_in_the_patient(write, options):
    with tempfile.TemporaryDirectory() as folder:
        src, out = Path(folder, "src"), Path(folder, "out")
        truth = write(src)
        result = clean(src, out, **options)
        assert result.ok, str(result)
        datalist = load_json(out / "datalist.json")
        values = {name: int(value) for value, name in datalist["labels"].items()}
        assert sorted(values.values()) == list(range(len(values)))
        for entry, (image, affine, masks) in zip(datalist["training"], truth.values(), strict=True):
            for reader in ("nibabel", "itk"):
                (new_image, image_affine), (label, label_affine) = (
                    load(out / entry[key], reader) for key in ("image", "label")
                )
                assert (image_affine == label_affine).all()
                assert_same_place(image > 0, affine, new_image > 0, image_affine)
                for name, mask in masks.items():
                    assert_same_place(mask, affine, label == values[name], label_affine)
                    assert sorted(image[mask]) == sorted(new_image[label == values[name]])


@given(datasets(), outputs)
def test_cleaning_twice_changes_nothing_more(write, options):
    with tempfile.TemporaryDirectory() as folder:
        src, once, twice = (Path(folder, name) for name in ("src", "once", "twice"))
        write(src)
        clean(src, once, **options)
        assert not any(finding.fix.edit for finding in check(once).findings)
        clean(once, twice, **options)
        first, second = snapshot(once), snapshot(twice)
        assert first.keys() == second.keys()
        assert {name for name in first if first[name] != second[name]} <= {"changes.json", "task.yaml", "datalist.json"}
        lists = [load_json(out / "datalist.json") for out in (once, twice)]
        assert all(lists[0][key] == lists[1][key] for key in ("labels", "training", "testing", "modality"))
        log = load_json(twice / "changes.json")["cases"]
        assert all(file["copied"] for case in log for file in case["files"])
        assert all(case["fixes"] == [] for case in log)


@given(datasets())
def test_the_change_log_inverts_the_remap(write):
    with tempfile.TemporaryDirectory() as folder:
        src, out = Path(folder, "src"), Path(folder, "out")
        write(src)
        clean(src, out)
        for case in load_json(out / "changes.json")["cases"]:
            label, affine = load(out / case["files"][-1]["path"])
            assert {change["new"] for change in case["values"]} == set(np.unique(label)) - {0}
            for change in case["values"]:
                old, old_affine = load(src / change["file"])
                old = old[change["layer"]] if old.ndim == 4 else old
                assert_same_place(label == change["new"], affine, old == change["old"], old_affine)
                assert change["voxels"] == (old == change["old"]).sum()
