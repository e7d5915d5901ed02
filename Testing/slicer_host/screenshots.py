"""The pictures of the README and the walk-through. They show TotalSegmentator's example CT, with planted faults."""

import os
import sys

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox
from scipy import ndimage

from builders import save, save_segmentation, shifted

from .user import User
from .window import MODULE_FOLDER

sys.path.append(str(MODULE_FOLDER.parent / "benchmarks"))

from detection import abdomens

FOLDER = MODULE_FOLDER.parent / "Resources" / "Screenshots"
ORGANS = {
    "liver": (0.87, 0.51, 0.4),
    "spleen": (0.62, 0.42, 0.8),
    "stomach": (0.95, 0.84, 0.57),
    "kidney_left": (0.4, 0.75, 0.5),
    "kidney_right": (0.3, 0.65, 0.85),
}


def write_dataset(root):
    for number, scan in enumerate(abdomens(np.random.default_rng(3), 10), start=1):
        values, image, affine = {name: value for value, name in scan.names.items()}, scan.image, scan.affine
        segments = [[name, value, scan.label == values[name], 0] for value, name in enumerate(ORGANS, start=1)]
        if number == 2:
            image = image.astype(np.float32)
            image[tuple(np.argwhere(segments[1][2])[3000])] = np.inf
        elif number == 4:
            segments[4][2:] = ndimage.binary_dilation(segments[4][2], iterations=3), 1
        elif number == 5:
            segments = [[*own[:2], own[2][14:-8, 20:-12], 0] for own in segments]
            affine = shifted(affine, (14, 20, 0))
        elif number == 7:
            segments[1][0] = "splen"
        save(root / f"images/case_{number:02}.nii.gz", image, scan.affine)
        recolour(save_segmentation(root / f"labels/case_{number:02}.seg.nrrd", list(map(tuple, segments)), affine))
    return root


def write_slipped_dataset(root):
    """In the fifth case, the back of the spleen is not drawn."""
    for number, scan in enumerate(abdomens(np.random.default_rng(5), 12), start=1):
        values = {name: value for value, name in scan.names.items()}
        masks = {name: scan.label == values[name] for name in ORGANS}
        if number == 5:
            masks["spleen"][:, : int(np.percentile(np.nonzero(masks["spleen"])[1], 35))] = False
        save(root / f"images/case_{number:02}.nii.gz", scan.image, scan.affine)
        segments = [(name, value, mask) for value, (name, mask) in enumerate(masks.items(), start=1)]
        recolour(save_segmentation(root / f"labels/case_{number:02}.seg.nrrd", segments, scan.affine))
    return root


def recolour(path):
    content = path.read_bytes()
    for place, color in enumerate(ORGANS.values()):
        content = content.replace(f"Color:=0.2 0.4 0.{place}".encode(), f"Color:={' '.join(map(str, color))}".encode())
    path.write_bytes(content)


def take_screenshots(window):
    os.environ.update(LOGNAME="user", DATASETDOCTOR_CACHE=str(window.home / "user"))
    dataset = write_dataset(window.home / "abdomen")
    window.load_module()
    user = User(window)

    def section(name, file):
        user.panel.go_to(name)
        for field in filter(None, (user.find(own, maybe=True) for own in ("path", "out"))):
            field.setText(field.text().replace(f"{window.home}/", ""))
        for box in window.scroll.findChildren(QComboBox):
            box.setItemText(box.currentIndex(), box.currentText().replace(f"{window.home}/", ""))
        QTest.qWait(50)
        window.screenshot(FOLDER / file, user.find(f"{name}Section"))

    section("choose", "choose.png")
    user.will_answer(dataset)
    user.click("browse")
    user.select("case_04", "same voxels")
    window.screenshot(FOLDER / "overlap.png")
    user.select("case_02")
    window.screenshot(FOLDER / "one-voxel.png")
    user.select("case_05", "grid")
    window.screenshot(FOLDER / "grids.png")

    user.select("case_07", "splen")
    user.click("answer0")
    user.click("fixAll")
    user.select_case("case_01")
    user.click("good")
    user.click("good")
    user.type("caseNote", "Breathing artefact")
    user.click("excluded")
    window.screenshot(FOLDER / "cases.png")
    section("classes", "classes.png")

    user.click("allow-segments-overlap")
    with user.agreeing():
        user.export(window.home / "cleaned-abdomen")
    section("export", "export.png")
    section("training", "training.png")

    user.panel.go_to("choose")
    user.will_answer(write_slipped_dataset(window.home / "slipped"))
    user.click("browse")
    user.find("opinionMinutes").setValue(1)
    user.click("secondOpinion")
    user.wait()
    window.screenshot(FOLDER / "second-opinion.png")
    window.unload_module()
