"""For each program a sound dataset, and the changes to it that the program refuses or misreads."""

import codecs
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import nibabel as nib
import numpy as np
import yaml

from builders import AFFINE, SHAPE, entries, load, load_json, organs, pairs, save, save_json, scan, shifted

ALL = tuple(f"case_{n}" for n in range(5))
LABELS = {"background": 0, "liver": 1, "spleen": 2}
LITTER = b"\0\5\26\7\0\2\0\0Mac OS X"
GONE = object()


def sound_nnunet(home):
    folder = pairs(home / "nnUNet_raw/Dataset001_Organs", 5, image="imagesTr/case_{}_0000", mask="labelsTr/case_{}")
    document = {"channel_names": {"0": "T1"}, "labels": LABELS, "numTraining": 5, "file_ending": ".nii.gz"}
    save_json(folder / "dataset.json", document)
    return folder


def sound_auto3dseg(home):
    datalist = save_json(pairs(home / "data", 5) / "datalist.json", {"training": entries(5, [0, 1, 0, 1, 0])})
    task = {"modality": "MRI", "dataroot": str(home / "data"), "datalist": str(datalist)}
    (home / "data/task.yaml").write_text(yaml.safe_dump(task))
    return home / "data"


def sound_monailabel(home):
    return pairs(home / "studies", 5, image="case_{}", mask="labels/final/case_{}")


def sound_torchio(home):
    return save_json(pairs(home / "data", 5) / "datalist.json", {"training": entries(5)}).parent


SOUND = {"nnunet": sound_nnunet, "auto3dseg": sound_auto3dseg, "monailabel": sound_monailabel, "torchio": sound_torchio}
STARTS_FROM = {"auto3dseg": "task.yaml", "torchio": "datalist.json"}


@dataclass(frozen=True)
class Variant:
    program: str
    changes: tuple[Callable[[Path], object], ...] = ()
    options: dict = field(default_factory=dict)

    def build(self, home):
        folder = SOUND[self.program](home)
        for change in self.changes:
            moved = change(folder)
            folder = moved if isinstance(moved, Path) and moved.is_dir() else folder
        return folder


@dataclass(frozen=True, kw_only=True)
class Fault(Variant):
    rule: str
    cases: tuple[str, ...]
    misread: Callable[[dict], bool] | None  # None if the program stops
    logged: bool  # whether its log shows anything


def changed(name, /, **changes):
    """A change to the top of a JSON or YAML file."""

    def change(folder):
        path = folder / name
        document = yaml.safe_load(path.read_text()) | changes
        save_json(path, {key: value for key, value in document.items() if value is not GONE})

    return change


def described(**changes):
    return changed("dataset.json", **changes)


def task(**changes):
    return changed("task.yaml", **changes)


def listing(**changes):
    return changed("datalist.json", **changes)


def entry(number, **changes):
    def change(folder):
        document = load_json(folder / "datalist.json")
        document["training"][number] |= changes
        save_json(folder / "datalist.json", document)

    return change


def written(name, content):
    def change(folder):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return (folder / name).write_bytes(content) if isinstance(content, bytes) else save_json(folder / name, content)

    return change


def splits(*folds, name="splits_final.json"):
    return written(name, [{"train": list(train), "val": list(val)} for train, val in folds])


def saved(name, array, affine=AFFINE):
    """With {} in the name, for every case."""
    return lambda folder: [save(folder / name.format(n), array(n), affine) for n in range(5 if "{}" in name else 1)]


def moved(old, new):
    def change(folder):
        for n in range(5 if "{}" in old else 1):
            (folder / new.format(n)).parent.mkdir(parents=True, exist_ok=True)
            (folder / old.format(n)).rename(folder / new.format(n))

    return change


def removed(pattern):
    return lambda folder: [path.unlink() for path in list(folder.rglob(pattern))]


def renamed(name):
    return lambda folder: folder.rename(folder.with_name(name))


def converted(ending):
    def change(folder):
        for path in list(folder.rglob("*.nii.gz")):
            save(path.with_name(path.name.replace(".nii.gz", ending)), *load(path))
            path.unlink()

    return change


def marked(name):
    return lambda folder: (folder / name).write_bytes(codecs.BOM_UTF8 + (folder / name).read_bytes())


def laid_out_as(program):
    def change(folder):
        shutil.rmtree(folder)
        SOUND[program](folder.parent / "other").rename(folder)
        shutil.rmtree(folder.parent / "other")

    return change


def as_mgz(folder):
    nib.save(nib.MGHImage(scan(2), AFFINE), folder / "images/case_2.mgz")
    (folder / "images/case_2.nii.gz").unlink()


def ct(n):
    return scan(n) - 1100 * (np.indices(SHAPE)[0] < 4).astype(np.int16)


def elsewhere(images="images", start=""):
    files = {id: {images: [f"{start}imagesTr/{id}_0000.nii.gz"], "label": f"{start}labelsTr/{id}.nii.gz"} for id in ALL}
    return described(dataset=files)


def sixth(id, folders="Tr"):
    def change(folder):
        save(folder / f"images{folders}/{id}_0000.nii.gz", scan(7))
        save(folder / f"labels{folders}/{id}.nii.gz", organs())
        described(numTraining=5 + (folders == "Tr"))(folder)

    return change


def lacks(id):
    return lambda made: not any(id in side for fold in made["folds"] for side in fold)


def parts(*ids):
    return lambda made: any(len(set(ids) & set(validation)) == 1 for _, validation in made["folds"])


def untrained(id):
    return lambda made: id not in made["trained"]


def faults_of(program):
    def fault(rule, cases, *changes, misread=None, logged=False, **options):
        return Fault(program, changes, options, rule=rule, cases=cases, misread=misread, logged=logged or not misread)

    return fault


TWO, ONE_PATIENT = ("case_2",), {"group_by": r"case_(?=[01])|case_\d"}
HALVES = (ALL[:3], ALL[3:]), (ALL[3:], ALL[:3])
SECOND_CHANNEL = saved("imagesTr/case_{}_0001.nii.gz", lambda n: scan(n + 9))
TWO_NAMES = described(channel_names={"0": "T1", "1": "T2"})
WITH_NAN = np.where(organs() == 2, np.nan, scan(2)).astype(np.float32)
WIDER = AFFINE @ np.diag([1.0001, 1, 1, 1])

fault = faults_of("nnunet")
NNUNET = {
    "another layout": fault("trainer-layout", ALL, laid_out_as("monailabel")),
    "the Decathlon's layout": fault(
        "trainer-layout",
        ALL,
        moved("imagesTr/case_{}_0000.nii.gz", "imagesTr/case_{}.nii.gz"),
        written(
            "dataset.json",
            {"training": [{"image": f"imagesTr/{id}.nii.gz", "label": f"labelsTr/{id}.nii.gz"} for id in ALL]},
        ),
    ),
    "a validation folder": fault("trainer-layout", ("b",), sixth("b", "Val"), misread=lacks("b")),
    "a case named like a label": fault("trainer-layout", ("b_seg",), sixth("b_seg"), misread=lacks("b_seg")),
    "no labelsTr": fault("trainer-layout", ALL, lambda folder: shutil.rmtree(folder / "labelsTr")),
    "a label is missing": fault("missing-label", TWO, removed("case_2.nii.gz")),
    "no channel suffix": fault(
        "datalist-malformed", ALL, moved("imagesTr/case_{}_0000.nii.gz", "imagesTr/case_{}.nii.gz")
    ),
    "another ending": fault("datalist-malformed", ALL, described(file_ending=".nrrd")),
    "litter": fault("trainer-stray-file", (), written("imagesTr/._case_2_0000.nii.gz", LITTER)),
    "no number": fault("trainer-dataset-name", (), renamed("Organs")),
    "a short number": fault("trainer-dataset-name", (), renamed("Dataset1_Organs")),
    "a shared number": fault("trainer-dataset-name", (), written("../Dataset001_Old/dataset.json", {})),
    "an old run's number": fault("trainer-dataset-name", (), written("../../nnUNet_results/Dataset001_Old/a", b"")),
    "a byte order mark": fault("trainer-settings", (), marked("dataset.json")),
    "a key is missing": fault("datalist-missing-key", (), described(file_ending=GONE)),
    "a wrong count": fault("datalist-wrong-count", (), described(numTraining=6)),
    "a count in quotes": fault("trainer-settings", (), described(numTraining="5")),
    "a count with a point": fault("trainer-settings", (), described(numTraining=5.0)),
    "a title under dataset": fault("trainer-settings", (), described(dataset="Organs")),
    "misspelt keys under dataset": fault("trainer-settings", (), elsewhere("Images")),
    "a listed file is missing": fault("datalist-missing-file", TWO, elsewhere(), removed("case_2.nii.gz")),
    "channels as a list": fault("trainer-settings", (), described(channel_names=["T1"])),
    "a channel without a name": fault("trainer-settings", (), described(channel_names={"0": 0})),
    "a channel is missing": fault("channels-differ", TWO, SECOND_CHANNEL, TWO_NAMES, removed("case_2_0001*")),
    "channels on two grids": fault(
        "grid-mismatch", TWO, SECOND_CHANNEL, TWO_NAMES, saved("imagesTr/case_2_0001.nii.gz", scan, WIDER)
    ),
    "channels out of order": fault(
        "trainer-channels",
        (),
        saved("imagesTr/case_{}_0000.nii.gz", ct),
        SECOND_CHANNEL,
        described(channel_names={"1": "PET", "0": "CT"}),
        misread=lambda made: made["schemes"] == ["ZScoreNormalization", "CTNormalization"],
    ),
    "CT under another name": fault(
        "trainer-channels",
        (),
        saved("imagesTr/case_{}_0000.nii.gz", ct),
        described(channel_names={"0": "CT_portal"}),
        misread=lambda made: made["schemes"] == ["ZScoreNormalization"],
    ),
    "labels as a list": fault("trainer-labels", (), described(labels=list(LABELS))),
    "no background": fault("datalist-malformed", (), described(labels={"liver": 1, "spleen": 2})),
    "background as a list": fault("trainer-labels", (), described(labels=LABELS | {"background": [0]})),
    "ignore among the classes": fault(
        "trainer-labels",
        TWO,
        saved("labelsTr/case_{}.nii.gz", lambda n: organs(2, n == 2)),
        described(labels={"background": 0, "ignore": 1, "liver": 2}),
    ),
    "ignore as 255": fault(
        "label-gaps",
        TWO,
        saved("labelsTr/case_2.nii.gz", lambda _: organs(1, 255)),
        described(labels=LABELS | {"ignore": 255}),
    ),
    "ignore as 0": fault("trainer-labels", (), described(labels=LABELS | {"ignore": 0})),
    "ignore in quotes": fault("trainer-labels", (), described(labels=LABELS | {"ignore": "3"})),
    "ignore in capitals": fault(
        "trainer-labels", (), described(labels=LABELS | {"Ignore": 3}), misread=lambda made: made["outputs"] == 4
    ),
    "regions without an order": fault(
        "datalist-malformed", (), described(labels={"background": 0, "both": [1, 2], "spleen": 2})
    ),
    "regions with a short order": fault(
        "datalist-malformed",
        (),
        described(labels={"background": 0, "both": [1, 2], "spleen": 2}, regions_class_order=[1]),
    ),
    "an undeclared value": fault("label-out-of-range", TWO, saved("labelsTr/case_2.nii.gz", lambda _: organs(1, 7))),
    "no foreground": fault("trainer-labels", ALL, saved("labelsTr/case_{}.nii.gz", lambda _: organs(0, 0))),
    "NaN": fault(
        "image-not-finite",
        TWO,
        saved("imagesTr/case_2_0000.nii.gz", lambda _: WITH_NAN),
        described(overwrite_image_reader_writer="NibabelIO"),
    ),
    "an ending without a reader": fault("trainer-reader", ALL, converted(".mhd"), described(file_ending=".mhd")),
    "nibabel for NRRD": fault(
        "trainer-reader",
        ALL,
        converted(".nrrd"),
        described(file_ending=".nrrd", overwrite_image_reader_writer="NibabelIO"),
    ),
    "nibabel for four axes": fault(
        "trainer-reader",
        TWO,
        saved("labelsTr/case_2.nii.gz", lambda _: organs()[..., None]),
        converted(".nii"),
        described(file_ending=".nii"),
    ),
    "a reader of pictures": fault("trainer-reader", (), described(overwrite_image_reader_writer="Tiff3DIO")),
    "a misspelt reader": fault(
        "trainer-reader",
        (),
        described(overwrite_image_reader_writer="NibabelIOWithReorientation"),
        misread=lambda made: made["reader"] == "SimpleITKIO",
        logged=True,
    ),
    "four cases": fault("trainer-folds", ALL[:4], removed("case_4*"), described(numTraining=4)),
    "a patient in two folds": fault("trainer-folds", ALL[:2], misread=parts(*ALL[:2]), **ONE_PATIENT),
    "misspelt sides": fault("trainer-folds", (), written("splits_final.json", [{"Train": ALL[:3], "Val": ALL[3:]}])),
    "nothing to validate on": fault("trainer-folds", (), splits((ALL, ()))),
    "a case on both sides": fault(
        "split-leak",
        TWO,
        splits((ALL[:3], ALL[2:])),
        misread=lambda made: all("case_2" in side for side in made["folds"][0]),
        logged=True,
    ),
    "a case in no fold": fault("trainer-folds", ALL[4:], splits((ALL[:3], ALL[3:4])), misread=lacks("case_4")),
    "an unknown case in a fold": fault("datalist-malformed", (), splits((ALL[:3], (*ALL[3:], "b")))),
    "a test case in a fold": fault("trainer-folds", ("b",), sixth("b", "Ts"), splits((ALL[:3], (*ALL[3:], "b")))),
    "splits of an earlier run": fault(
        "trainer-folds",
        (),
        splits(*HALVES),
        splits(*HALVES[::-1], name="../../nnUNet_preprocessed/Dataset001_Organs/splits_final.json"),
    ),
}

fault = faults_of("auto3dseg")
NO_FOLDS = listing(training=entries(5))
MASKS = [f"labels/case_{{}}_{name}.nii.gz" for name in ("liver", "spleen")]
AUTO3DSEG = {
    "no datalist": fault("trainer-layout", ALL, removed("datalist.json"), moved("task.yaml", "../task.yaml")),
    "a bare list": fault("trainer-settings", (), written("datalist.json", entries(5))),
    "train for training": fault("trainer-settings", (), listing(train=entries(5), training=GONE)),
    "a byte order mark": fault("trainer-settings", (), marked("datalist.json")),
    "a list of numbers": fault("trainer-settings", TWO, entry(2, spacing=[0.9, 1.1, 2.5])),
    "a space after a path": fault("trainer-settings", TWO, entry(2, label="labels/case_2.nii.gz ")),
    "a bare path to predict": fault(
        "trainer-settings", ("b",), saved("test/b.nii.gz", lambda _: scan(7)), listing(testing=["test/b.nii.gz"])
    ),
    "a task without a modality": fault("trainer-settings", (), task(modality=GONE)),
    "a datalist that moved": fault("trainer-settings", (), task(datalist="/moved/datalist.json")),
    "a dataroot that moved": fault("trainer-settings", (), task(dataroot="/moved")),
    "a format without a reader": fault("trainer-reader", TWO, as_mgz, entry(2, image="images/case_2.mgz")),
    "a label of another size": fault(
        "grid-mismatch", TWO, saved("labels/case_2.nii.gz", lambda _: organs()[:, :, :-6])
    ),
    "a mask for each structure": fault(
        "trainer-labels",
        ALL,
        removed("labels/*"),
        saved(MASKS[0], lambda _: organs(1, 0)),
        saved(MASKS[1], lambda _: organs(0, 1)),
        *(entry(n, label=[mask.format(n) for mask in MASKS]) for n in range(5)),
        misread=lambda made: made["values"] == [0, 1],
    ),
    "a second image key": fault(
        "trainer-channels",
        ALL,
        saved("t2/case_{}.nii.gz", lambda n: scan(n + 9)),
        *(entry(n, image2=f"t2/case_{n}.nii.gz") for n in range(5)),
        misread=lambda made: made["channels"] == 1,
    ),
    "four cases": fault("trainer-folds", ALL[:4], removed("case_4*"), listing(training=entries(4))),
    "one fold to draw": fault("trainer-folds", (), NO_FOLDS, task(num_fold=1)),
    "more folds than there are": fault("trainer-folds", (), task(num_fold=5)),
    "no fold at all": fault("trainer-folds", (), task(num_fold=0)),
    "null for a fold": fault("trainer-folds", TWO, entry(2, fold=None)),
    "a gap in the folds": fault("datalist-bad-folds", (), entry(2, fold=3)),
    "validation beside folds": fault(
        "trainer-folds",
        ALL[4:],
        listing(training=entries(4, [0, 1, 0, 1]), validation=entries(5)[4:]),
        misread=lacks("case_4"),
    ),
    "val for validation": fault(
        "trainer-folds",
        ALL[4:],
        listing(training=entries(4), val=entries(5)[4:]),
        task(num_fold=2),
        misread=lacks("case_4"),
    ),
    "a patient in two folds": fault("trainer-folds", ALL[:2], NO_FOLDS, misread=parts(*ALL[:2]), **ONE_PATIENT),
}

fault = faults_of("monailabel")
IN_DATASTORE = [{"image": f"{id}.nii.gz", "label": f"labels/final/{id}.nii.gz"} for id in ALL]
MONAI_LABEL = {
    "masks beside their scans": fault(
        "trainer-layout",
        ALL,
        moved("labels/final/case_{}.nii.gz", "case_{}_mask.nii.gz"),
        misread=lambda made: "case_2_mask" in made["scans"] and not made["trained"],
    ),
    "another layout": fault("trainer-layout", ALL, laid_out_as("nnunet"), misread=lambda made: not made["scans"]),
    "labels outside final": fault(
        "trainer-layout",
        ALL,
        moved("labels/final/case_{}.nii.gz", "labels/case_{}.nii.gz"),
        misread=untrained("case_2"),
    ),
    "MetaImage": fault("trainer-layout", ALL, converted(".mha"), misread=lambda made: not made["scans"]),
    "an ending in capitals": fault(
        "trainer-layout", TWO, moved("case_2.nii.gz", "case_2.NII.GZ"), misread=untrained("case_2"), logged=True
    ),
    "a label under another name": fault(
        "missing-image",
        TWO,
        moved("labels/final/case_2.nii.gz", "labels/final/case_2_seg.nii.gz"),
        misread=untrained("case_2"),
        logged=True,
    ),
    "a screenshot": fault(
        "trainer-stray-file", (), written("view.png", b"\x89PNG"), misread=lambda made: "view" in made["scans"]
    ),
    "litter": fault(
        "trainer-stray-file", (), written("._case_2.nii.gz", LITTER), written("labels/final/._case_2.nii.gz", LITTER)
    ),
    "an index without a name": fault("trainer-settings", (), written("datastore_v2.json", {"objects": {}})),
    "a test case": fault(
        "trainer-folds",
        ALL[4:],
        written("datalist.json", {"training": IN_DATASTORE[:4], "testing": IN_DATASTORE[4:]}),
        misread=lambda made: "case_4" in made["trained"],
    ),
    "two channels": fault(
        "trainer-channels",
        ALL,
        saved("t2/case_{}.nii.gz", lambda n: scan(n + 9)),
        written(
            "datalist.json",
            {"training": [own | {"image": [own["image"], f"t2/{id}.nii.gz"]} for id, own in zip(ALL, IN_DATASTORE)]},
        ),
        misread=lambda made: made["channels"] == [1],
    ),
    "an ignore label": fault(
        "trainer-labels",
        TWO,
        saved("labels/final/case_2.nii.gz", lambda _: organs(1, 3)),
        misread=lambda made: 3 in made["values"],
        labels="liver=1,spleen=2,ignore=3",
    ),
}

fault = faults_of("torchio")
LABEL_2, IMAGE_2 = "labels/case_2.nii.gz", "images/case_2.nii.gz"
TORCHIO = {
    "a cropped label": fault("grid-mismatch", TWO, saved(LABEL_2, lambda _: organs()[:, :, :-3])),
    "a rounded origin": fault("grid-mismatch", TWO, saved(LABEL_2, lambda _: organs(), shifted(AFFINE, [1e-3, 0, 0]))),
    "a rounded spacing": fault("grid-mismatch", TWO, saved(LABEL_2, lambda _: organs(), WIDER)),
    "channels of two sizes": fault(
        "grid-mismatch",
        TWO,
        saved("t2/case_{}.nii.gz", lambda n: scan(n + 9)[:, :, : 13 if n == 2 else 16]),
        *(entry(n, image=[f"images/case_{n}.nii.gz", f"t2/case_{n}.nii.gz"]) for n in range(5)),
    ),
    "a thin case": fault(
        "smaller-than-patch",
        TWO,
        saved(IMAGE_2, lambda _: scan(2)[:, :, 3:13]),
        saved(LABEL_2, lambda _: organs()[:, :, 3:13]),
    ),
    "an empty label": fault("label-empty", TWO, saved(LABEL_2, lambda _: organs(0, 0))),
    "a blank scan": fault("image-constant", TWO, saved(IMAGE_2, lambda _: scan() * 0)),
    "a one-hot label": fault(
        "extra-dimension", TWO, saved(LABEL_2, lambda _: np.stack([organs(1, 0), organs(0, 1)], axis=-1))
    ),
    "a negative value": fault("label-out-of-range", TWO, saved(LABEL_2, lambda _: organs(1, -1, dtype=np.int16))),
    "a file is missing": fault("datalist-missing-file", TWO, removed(LABEL_2)),
    "a file is no volume": fault("unreadable-file", TWO, written(IMAGE_2, b"<html>Not found</html>")),
}
FAULTS = {
    f"{own.program}: {name}": own for table in (NNUNET, AUTO3DSEG, MONAI_LABEL, TORCHIO) for name, own in table.items()
}

# Sound, and much like one of the faults.
TWINS = {
    **{f"{program}: as built": Variant(program) for program in SOUND},
    **{
        f"{program}: {name}": Variant(program, changes)
        for program, name, *changes in (
            ("nnunet", "CT", saved("imagesTr/case_{}_0000.nii.gz", ct), described(channel_names={"0": "ct"})),
            ("nnunet", "like channels out of order", SECOND_CHANNEL, described(channel_names={"1": "T2", "0": "T1"})),
            ("nnunet", "values in quotes", described(labels={name: str(n) for name, n in LABELS.items()})),
            ("nnunet", "ignore last", described(labels=LABELS | {"ignore": 3})),
            ("nnunet", "litter where it does not look", written("labelsTr/._case_2.nii.gz", LITTER)),
            ("nnunet", "a neighbour", written("../Dataset002_Old/dataset.json", {})),
            ("nnunet", "paths from a variable", elsewhere(start="$nnUNet_raw/Dataset001_Organs/")),
            ("nnunet", "_seg in given splits", sixth("b_seg"), splits((ALL, ["b_seg"]))),
            (
                "nnunet",
                "a reader for the ending",
                converted(".mhd"),
                described(file_ending=".mhd", overwrite_image_reader_writer="SimpleITKIO"),
            ),
            (
                "nnunet",
                "four cases with splits among the preprocessed",
                removed("case_4*"),
                described(numTraining=4),
                splits((ALL[:3], ALL[3:4]), name="../../nnUNet_preprocessed/Dataset001_Organs/splits_final.json"),
            ),
            ("auto3dseg", "five cases without folds", NO_FOLDS),
            (
                "auto3dseg",
                "four cases for two folds",
                removed("case_4*"),
                listing(training=entries(4)),
                task(num_fold=2),
            ),
            ("auto3dseg", "a validation list", listing(training=entries(3), validation=entries(5)[3:])),
            ("auto3dseg", "one of two folds", task(num_fold=1), entry(2, age=54, site="north")),
            ("monailabel", "NRRD", converted(".nrrd")),
            ("monailabel", "an unlabelled scan", saved("b.nii.gz", lambda _: scan(7))),
            (
                "monailabel",
                "scans where the index says",
                moved("case_{}.nii.gz", "scans/case_{}.nii.gz"),
                written("datastore_v2.json", {"name": "a", "description": "", "images_dir": "scans"}),
            ),
        )
    },
}
