"""The scenes and class tables that each release saved. Testing/released/store.py made them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from builders import cleaned_label, load_json

RELEASES = sorted(path.parent for path in (Path(__file__).parents[1] / "released").glob("*/surface.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def assert_table_is_the_stored_one(user):
    assert [(row[0], row[4], row[5]) for row in user.classes()] == [
        ("lung_right", "1", "3"),
        ("lung_left", "2", "2"),
        ("nodule", "3", "1"),
    ]


def test_its_class_table_loads(user, stored):
    user.check_folder(stored / "source")
    user.will_answer(stored / "classes.json")
    user.click("loadClasses")
    assert_table_is_the_stored_one(user)


def test_its_scene_has_its_fix_its_note_and_its_table(user, slicer, stored, out):
    scene, source = stored / "scene/scene.mrml", (stored / "source").as_posix()
    text = scene.read_text(encoding="latin-1").replace("@SOURCE@", source).replace("@HEX@", source.encode().hex())
    scene.write_text(text, encoding="latin-1")
    slicer.mrmlScene.SetURL(str(scene))
    assert slicer.mrmlScene.Connect()
    user.wait()
    user.click("check")
    assert "label-out-of-range" not in user.rules()
    user.select("island")
    assert user.text("note") == "Accepted: a clip"
    assert_table_is_the_stored_one(user)
    user.export(out, True)
    assert np.array_equal(cleaned_label(out, "stray"), cleaned_label(stored / "copy", "stray"))
    assert load_json(out / "datalist.json")["labels"]["3"] == "nodule"
