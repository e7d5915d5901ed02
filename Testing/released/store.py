"""Stores small files with a release, for the tests beside this file to open with today's code.

    git archive COMMIT | tar -x -C RELEASE
    PYTHONPATH=RELEASE/DatasetDoctor:RELEASE/Testing python Testing/released/store.py Testing/released/COMMIT

What a release stored is never changed afterwards.
"""

import inspect
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import quote

import click
import numpy as np

import slicer_dataset_doctor as doctor
import slicer_host
from builders import AFFINE, ball, load_json, run, save, save_json, save_segmentation, shifted
from slicer_dataset_doctor.cli import main

SHAPE = (20, 20, 10)
RIGHT, LEFT, DOT = ball((14, 9, 5), 3, SHAPE), ball((5, 9, 5), 2, SHAPE), ball((18, 18, 1), 0, SHAPE)
TUMOR = ball((14, 9, 5), 1, SHAPE)
BOTH = (RIGHT + 2 * LEFT).astype(np.uint8)
SETTINGS = 'version = 1\nlabels = "lung_right=1,lung_left=2,tumor=5"\npriority = "lung_left"\nbatch-size = 1\n'


def write_source(folder):
    """One case for each kind of fix."""
    names = "sound nan order overlap stray scaled hole island sides crop coarse blank axis unlabelled".split()
    images = {
        name: (np.random.default_rng(n).integers(0, 2, SHAPE) + 9 * BOTH).astype(np.int16)
        for n, name in enumerate(names)
    }
    images["nan"] = np.where(DOT, np.nan, images["nan"]).astype(np.float32)
    for name, image in images.items():
        save(folder / f"images/{name}.nii.gz", image)
    labels = {
        "sound": (BOTH,),
        "nan": (BOTH,),
        "stray": (np.where(DOT, 12, BOTH).astype(np.uint8),),
        "scaled": (BOTH * np.float32(0.99),),
        "hole": (np.where(DOT, np.nan, BOTH).astype(np.float32),),
        "island": (BOTH + 2 * DOT.astype(np.uint8),),
        "sides": ((2 * RIGHT + LEFT).astype(np.uint8),),
        "crop": (BOTH[2:], shifted(AFFINE, (2, 0, 0))),
        "coarse": (BOTH[::2, ::2], AFFINE @ np.diag([2, 2, 1, 1])),
        "blank": (BOTH, np.eye(4)),
        "axis": (BOTH[..., None],),
    }
    for name, label in labels.items():
        save(folder / f"labels/{name}.nii.gz", *label)
    save_segmentation(folder / "labels/order.seg.nrrd", [("lung_left", 1, LEFT), ("lung_right", 2, RIGHT)])
    layered = [("lung_right", 1, RIGHT), ("lung_left", 2, LEFT), ("tumor", 1, TUMOR, 1)]
    save_segmentation(folder / "labels/overlap.seg.nrrd", layered)
    (folder / "datasetdoctor.toml").write_text(SETTINGS)


def store_core(home):
    source = home / "source"
    write_source(source)
    save_json(home / "report.json", doctor.check(source).to_dict())
    doctor.clean(source, home / "unused", dry_run=True, save_plan=home / "plan.json", folds=3)
    plan = load_json(home / "plan.json")
    for fix in (fix for case in plan["cases"] for fix in case["fixes"]):
        fix["apply"] = fix["action"] is not None
    result = doctor.clean(source, home / "copy", plan=save_json(home / "plan.json", plan))
    save_json(home / "clean.json", result.to_dict())
    doctor.clean(source, home / "hidden", hide_names=True, to="nnunet", file_format="nrrd")


def store_surface(home):
    context = click.Context(main)
    commands = {name: main.get_command(context, name) for name in main.list_commands(context)}
    flags = {
        name: sorted(flag for parameter in command.params for flag in parameter.opts if flag.startswith("--"))
        for name, command in commands.items()
    }
    public = {name: getattr(doctor, name) for name in doctor.__all__}
    surface = {
        "flags": flags,
        "rules": [line.split()[0] for line in run("explain").stdout.splitlines()],
        "names": doctor.__all__,
        "parameters": {
            name: [
                own.name
                for own in inspect.signature(value).parameters.values()
                if own.kind is own.POSITIONAL_OR_KEYWORD
            ]
            for name, value in public.items()
            if inspect.isfunction(value)
        },
    }
    save_json(home / "surface.json", surface)


def store_panel(home, scratch):
    """A class table, and a scene with a fix, an accepted finding and that table."""
    window = slicer_host.start()
    import slicer

    from slicer_host.user import User

    source = shutil.copytree(home / "source", scratch / "source")
    window.load_module()
    user = User(window)
    user.check_folder(source)
    user.select("stray", "not one of")
    user.will_answer(True)
    user.click("fix")
    user.select("island")
    user.will_answer("a clip")
    user.click("accept")
    user.edit_class("tumor", "Name", "nodule")
    user.edit_class("nodule", "Overlap rank", 1)
    user.will_answer(home / "classes.json")
    user.click("saveClasses")
    assert slicer.mrmlScene.WriteToMRB(str(scratch / "scene.mrb"))
    with zipfile.ZipFile(scratch / "scene.mrb") as bundle:
        bundle.extractall(home)
    scene = home / "scene/scene.mrml"
    text = scene.read_text(encoding="latin-1").replace(source.as_posix().encode().hex(), "@HEX@")
    scene.write_text(text.replace(quote(source.as_posix()), "@SOURCE@"), encoding="latin-1")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DATASETDOCTOR_CACHE"] = scratch
        home = Path(sys.argv[1]).absolute()
        store_core(home)
        store_surface(home)
        store_panel(home, Path(scratch))
