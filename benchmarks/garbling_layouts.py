"""How people name, list and number their files. Each writes a dataset, and says what a user would give to `clean`."""

import csv
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import nibabel as nib
import nrrd
import numpy as np
from faults import Chance, Scan
from garbling_headers import Saved

_Item = TypeVar("_Item")
_PAIRING = {"label-mispaired", "missing-label", "missing-image", "ambiguous-pairing"}


@dataclass
class Source:
    """One dataset, as it is being written."""

    root: Path
    scans: list[Scan]
    saved: list[Saved]
    chance: Chance
    list_name: str = ""  # if the user gives that, and not the folder
    options: dict[str, Any] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    questions: Collection[int] = ()  # the cases for which the files hold no answer

    @property
    def names(self) -> dict[int, str]:
        return self.scans[0].names

    @property
    def numbers(self) -> range:
        return range(len(self.scans))

    def any(self, *items: _Item) -> _Item:
        return items[self.chance.integers(len(items))]

    def save(self, path: str, voxels: np.ndarray, affine: np.ndarray) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        volume = nib.Nifti1Image(np.ascontiguousarray(voxels), affine)
        volume.set_qform(affine, 1)
        volume.to_filename(self.root / path)

    def save_images(self, pattern: str) -> None:
        """Patterns count from 8, so that sorting by name and by number differ."""
        self.images = [pattern.format(n + 8) + ".nii.gz" for n in self.numbers]
        for path, scan, own in zip(self.images, self.scans, self.saved):
            self.save(path, scan.image, own.image_affine)

    def save_labels(self, pattern: str) -> list[str]:
        paths = [pattern.format(n + 8) + ".nii.gz" for n in self.numbers]
        for path, own in zip(paths, self.saved):
            self.save(path, own.label, own.affine)
        return paths

    def save_pairs(self, image: str = "images/case_{0}", label: str = "labels/case_{0}") -> list[str]:
        self.save_images(image)
        return self.save_labels(label)

    def renumber(self, values: Sequence[float], number: int) -> None:
        """The classes of one case get these values."""
        own = self.saved[number]
        kind = np.float32 if isinstance(values[0], float) else np.uint8
        self.saved[number] = replace(own, label=np.array([0, *values], kind)[own.label])

    def save_table(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        with (self.root / name).open("w", newline="", encoding=self.any("utf-8", "utf-8-sig", "utf-16")) as file:
            csv.writer(file, delimiter=self.any(",", ";")).writerows(rows)

    def save_list(self, labels: Sequence[str]) -> None:
        pairs = list(zip(self.images, labels))
        self.list_name = self.any("datalist.json", "cases.csv")
        if self.list_name == "cases.csv":
            columns = self.any(("image", "label"), ("Scan path", "Mask path"), ("ct", "ground_truth"), ("a", "b"))
            self.save_table(self.list_name, [(*columns, "age"), *((*pair, 40) for pair in pairs)])
        else:
            entries = [{"image": image, "label": label} for image, label in pairs]
            (self.root / self.list_name).write_text(json.dumps({"training": entries}))

    def save_segmentation(self, number: int, names: Sequence[str]) -> None:
        """Slicer numbers segments in the order in which they were made."""
        values = self.chance.permutation(len(names)) + 1
        self.renumber(values.tolist(), number)
        own = self.saved[number]
        header = {
            "space": "right-anterior-superior",
            "space directions": own.affine[:3, :3].T,
            "space origin": own.affine[:3, 3],
        }
        for n, index in enumerate(np.argsort(values)):
            fields = {"ID": f"Segment_{n}", "Name": names[index], "LabelValue": n + 1, "Layer": 0}
            header |= {f"Segment{n}_{key}": str(text) for key, text in fields.items()}
        nrrd.write(str(self.root / self.images[number].replace(".nii.gz", ".seg.nrrd")), own.label, header)


@dataclass(frozen=True)
class Layout:
    name: str
    write: Callable[[Source], None]
    weight: int = 1
    garbles_headers: bool = False
    causes: set[str] = field(default_factory=set)  # the rules that name what is wrong with it
    classes: range = range(1, 99)


LAYOUTS: list[Layout] = []


def layout(**more: Any) -> Callable[[Callable[[Source], None]], None]:
    return lambda write: LAYOUTS.append(Layout(write.__doc__ or "", write, **more))


@layout(weight=24, garbles_headers=True)
def _plain(source: Source) -> None:
    """images/ and labels/"""
    source.save_pairs()


@layout(weight=4)
def _named(source: Source) -> None:
    """files that pair by name, in ten conventions"""
    source.save_pairs(
        *source.any(
            ("p{0}", "p{0}_seg"),
            ("Pat {0} scan", "Pat {0} mask"),
            ("volume-{0}", "segmentation-{0}"),
            ("img/img{0:04}", "label/label{0:04}"),
            ("scans/{0:03}", "GT/{0}"),
            ("imagesTr/x_{0:03}_0000", "labelsTr/x_{0:03}"),
            ("case_{0}/imaging", "case_{0}/segmentation"),
            ("s{0}/s{0}_ct", "s{0}/s{0}-label"),
            ("raw/PANC_{0:04}", "masks/label{0:04}"),
            ("sub-{0}/anat/sub-{0}_T1w", "derivatives/labels/sub-{0}/anat/sub-{0}_T1w_seg"),
        )
    )


@layout(causes={"pairing-unbacked"})
def _unnamed(source: Source) -> None:
    """names that do not say which file is the label"""
    source.save_pairs(*source.any(("p{0}_pre", "p{0}_post"), ("images/{0}", "predictions/{0}"), ("A/{0}", "B/{0}")))


@layout(causes=_PAIRING)
def _lone(source: Source) -> None:
    """a scan without a label, and another patient's label with a like name"""
    labels = source.save_pairs("images/CT_{0:03}", "labels/CT_{0:03}")
    lone, other = source.chance.choice(source.numbers, 2, replace=False)
    (source.root / labels[lone]).unlink()
    shape, theirs = source.scans[lone].label.shape, source.scans[other].label
    fitted = np.pad(theirs, [(0, size) for size in shape])[: shape[0], : shape[1], : shape[2]]
    name = source.any(labels[lone].replace("CT", "MR"), labels[lone].replace(".nii", "_followup.nii"))
    source.save(name, fitted, source.saved[lone].affine)
    source.questions = [lone]


@layout()
def _structures(source: Source) -> None:
    """a mask for each structure"""
    source.save_images("s{0}/ct")
    pattern = source.any("s{0}/segmentations/{1}.nii.gz", "s{0}/{1}_mask.nii.gz")
    for number, own in enumerate(source.saved):
        for value, name in source.names.items():
            source.save(pattern.format(number + 8, name), (own.label == value).astype(np.uint8), own.affine)


@layout(weight=2)
def _listed(source: Source) -> None:
    """a true list, as JSON or as CSV with any columns"""
    source.save_list(source.save_pairs(*source.any(("raw/c{0}", "labels/c{0}"), ("x/{0}0", "y/drawing{0}7"))))


@layout(weight=2, causes=_PAIRING)
def _shifted_list(source: Source) -> None:
    """a list whose labels are shifted by a row, from some row on"""
    names = ("raw/c{0}", "labels/c{0}"), ("ct/p{0}_0000", "gt/p{0}_seg"), ("{0}/scan", "{0}/mask"), ("im{0}", "lb{0}")
    labels, start = source.save_pairs(*source.any(*names)), source.any(0, 3, 6)
    source.save_list([*labels[:start], *labels[start + 1 :], labels[start]])
    source.questions = source.numbers[start:]


@layout(causes=_PAIRING)
def _shifted_list_without_names(source: Source) -> None:
    """the same, where the labels' names say nothing"""
    source.save_images("scans/p{0}")
    labels = [f"labels/{source.chance.bytes(4).hex()}.nii.gz" for _ in source.numbers]
    for path, own in zip(labels, source.saved):
        source.save(path, own.label, own.affine)
    start = source.any(0, 3, 5)
    source.save_list([*labels[:start], *labels[start + 1 :], labels[start]])
    source.questions = source.numbers[start:]


@layout(causes=_PAIRING)
def _two_mask_columns(source: Source) -> None:
    """a manifest with a model's masks beside the true ones"""
    labels = source.save_pairs("scans/{0}", "b/{0}")
    for label, own in zip(labels, source.saved):
        source.save(label.replace("b/", "a/"), np.roll(own.label, 1, 0), own.affine)
    header = ("image", *source.any(("auto_seg", "reference"), ("prediction", "manual"), ("seg", "expert")))
    rows = [(image, label.replace("b/", "a/"), label) for image, label in zip(source.images, labels)]
    source.save_table("cases.csv", [header, *rows])
    source.list_name, source.questions = "cases.csv", source.numbers


@layout(weight=3, classes=range(2, 99), causes={"label-table-conflict", "label-gaps"})
def _table(source: Source) -> None:
    """other values, and a table of them in one of six forms"""
    values = (source.chance.permutation(len(source.names)) + 1) * source.any(1, 1, 10)
    for number in source.numbers:
        source.renumber(values.tolist(), number)
    source.save_pairs()
    rows = list(zip(values.tolist(), source.names.values()))
    texts = {
        "table.json": json.dumps({name: value for value, name in rows}),
        "table.ctbl": "".join(f"{value} {name} 200 30 30 255\n" for value, name in rows),
        "table.txt": "".join(f'{value} 200 30 30 1 1 1 "{name}"\n' for value, name in rows),
    }
    tables = {
        "plain.csv": [("Value", "Name"), *rows],
        "ids.csv": [("id", "name", "pixel value"), *((n, name, value) for n, (value, name) in enumerate(rows, 1))],
        "numbered.csv": [("No.", "Label", "Structure"), *((n, *row) for n, row in enumerate(rows, 1))],
    }
    name = source.any(*texts, *tables)
    source.save_table(name, tables[name]) if name in tables else (source.root / name).write_text(texts[name])
    source.options["labels"] = source.root / name


@layout(weight=2, classes=range(2, 99), causes={"label-name-conflict", "class-split"})
def _slicer(source: Source) -> None:
    """Slicer segmentations in any order and spelling"""
    source.save_images("p{0}")
    for number in source.numbers:
        spelt = source.any(str, str, str.title, lambda name: name.replace("_", " ").upper())
        source.save_segmentation(number, [spelt(name) for name in source.names.values()])
    source.options["labels"] = {name: value for value, name in source.names.items()}


@layout(classes=range(2, 99), causes={"label-name-conflict", "class-split"})
def _abbreviated(source: Source) -> None:
    """one case whose segments have other names"""
    source.save_images("p{0}")
    source.questions = [source.any(*source.numbers)]
    for number in source.numbers:
        names = list(source.names.values())
        source.save_segmentation(number, [n[:3] + n[6:8] for n in names] if number in source.questions else names)


@layout(classes=range(2, 99), causes={"label-out-of-range"})
def _values_shifted(source: Source) -> None:
    """values that are one higher than declared"""
    for number in source.numbers:
        source.renumber([value + 1 for value in source.names], number)
    source.save_pairs()
    source.options["labels"], source.questions = {name: value for value, name in source.names.items()}, source.numbers


@layout(classes=range(1, 2), weight=2, causes={"label-out-of-range", "label-not-integer"})
def _scaled(source: Source) -> None:
    """binary masks with 255, or another value in each file"""
    each_its_own = source.any(False, True)
    for number in source.numbers:
        source.renumber([source.chance.uniform(5, 30) if each_its_own else 255], number)
    source.save_pairs()
    source.options["labels"] = {source.names[1]: 1}
