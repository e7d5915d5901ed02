"""The pictures of the README and the walk-through, taken while the demo is worked through."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from . import looking
from .user import User
from .window import MODULE_FOLDER

FOLDER = MODULE_FOLDER.parent / "Resources" / "Screenshots"


def take_screenshots(window):
    FOLDER.mkdir(parents=True, exist_ok=True)
    window.load_module()
    user = User(window)

    def section(name, file):
        QTest.qWait(50)
        window.scroll.ensureWidgetVisible(user.find(f"{name}Section"), 0, 0)
        window.screenshot(FOLDER / file, user.find(f"{name}Section"))

    def hide_path(name, text):
        user.find(name).setText(text)  # in place of a temporary folder

    def hide_path_in_lists(folder):
        for box in window.scroll.findChildren(QComboBox):
            box.setItemText(box.currentIndex(), box.currentText().replace(f"{folder}/", ""))

    user.click("demo")
    demo = user.panel.folder
    user.select("case_04", "same voxels")
    hide_path("path", "demo")
    window.screenshot(FOLDER / "overlap.png")
    user.select("case_02")
    user.click("next")
    hide_path("path", "demo")
    window.screenshot(FOLDER / "one-voxel.png")
    user.select("case_05", "grid")
    hide_path("path", "demo")
    window.screenshot(FOLDER / "grids.png")
    section("classes", "classes.png")

    user.click("fixAll")
    user.click("allow-segments-overlap")
    user.type("out", window.home / "cleaned")
    user.will_answer(True)
    user.click("export")
    hide_path("out", "cleaned")
    section("export", "export.png")
    hide_path_in_lists(window.home)
    section("training", "training.png")

    window.close_scene()
    for case in ("case_01", "case_03"):
        looking.load_volume(demo / f"images/{case}.nii.gz")
        looking.load_segmentation(demo / f"labels/{case}.seg.nrrd", name=f"{case} segmentation")
    user.wait()
    user.click("expectations")
    section("choose", "choose.png")
    window.unload_module()
