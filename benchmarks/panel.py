"""Times the panel on cases of 512x512x300 with 20 segments, and on a folder of 10,000 small ones.

Run `python benchmarks/panel.py`. It needs what `pytest -m slicer` needs.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "Testing"))

import slicer_host
from builders import pairs, save, save_segmentation

SHAPE, SEGMENTS, ROUNDS, MANY = (512, 512, 300), 20, 3, 10_000
AFFINE = np.diag([-0.8, -0.8, 1.5, 1])
seconds = defaultdict(list)


def write_case(folder):
    """A noisy body with 19 organs, and a 20th segment of scattered dots that is not one of the classes."""
    chance = np.random.default_rng(0)
    k, j, i = np.ogrid[: SHAPE[2], : SHAPE[1], : SHAPE[0]]
    label = np.zeros(SHAPE[::-1], np.uint8)
    for value in range(1, SEGMENTS):
        x, y, z = chance.uniform((130, 150, 40), (380, 360, 260))
        label[((i - x) ** 2 + (j - y) ** 2).astype(np.int32) < chance.uniform(25, 60) ** 2 - 4 * (k - z) ** 2] = value
    label[tuple(chance.integers(20, np.array(label.shape) - 20, (30, 3)).T)] = SEGMENTS
    image = np.where((i - 256) ** 2 + 1.5 * (j - 256) ** 2 < 230**2, 0, -1000).astype(np.int16) + label * np.int16(9)
    for plane in image:
        plane += chance.normal(0, 12, plane.shape).astype(np.int16)
    segments = [(f"organ_{value}", value, value == label.T) for value in range(1, SEGMENTS + 1)]
    return save(folder / "ct.nii.gz", image.T, AFFINE), save_segmentation(folder / "ct.seg.nrrd", segments, AFFINE)


@contextmanager
def timed(name):
    wall, processor = time.perf_counter(), time.process_time()
    yield
    seconds[name].append((time.perf_counter() - wall, time.process_time() - processor))


def one_round(window, image, label):
    from slicer_host import looking
    from slicer_host.user import User

    window.close_scene()
    window.load_module()
    user = User(window)
    user.type("labels", ",".join(f"organ_{value}={value}" for value in range(1, SEGMENTS)))
    with timed("Slicer loads the case"):
        looking.load_volume(image)
        node = looking.load_segmentation(label)
    with timed("Check"):
        user.click("check")
    with timed("Select a finding, drawn"):
        user.select("ct", "not one of")
        window.main.repaint()
    for _ in range(10):
        with timed("Next spot, drawn"):
            user.click("next")
            window.main.repaint()
    window.select_module("SegmentEditor")
    node.GetSegmentation().RemoveSegment(node.GetSegmentation().GetNthSegmentID(SEGMENTS - 1))
    with timed("Check again after an edit"):
        window.select_module("DatasetDoctor")
        user.wait()
    assert "label-out-of-range" not in user.rules()
    user.leave()


def step_through(window, folder, image, label):
    """As a person does, who looks at a case for a while before going on."""
    from slicer_host.user import User

    folder.mkdir()
    for number in range(2 * ROUNDS + 1):
        shutil.copy(image, folder / f"ct{number}.nii.gz")
        shutil.copy(label, folder / f"ct{number}.seg.nrrd")
    window.close_scene()
    window.load_module()
    user = User(window)
    user.check_folder(folder)
    user.select_case("ct0")
    for number in range(1, 2 * ROUNDS + 1):
        ahead = user.panel.work.workspace.ahead
        user.wait(partial(ahead.source_of, f"ct{number}.nii.gz", 0))
        if edited := number > ROUNDS:
            user.panel.work.viewer.label.GetSegmentation().GetNthSegment(0).SetName("renamed")
        with timed("Next case, after an edit" if edited else "Next case"):
            user.click("nextCase")
            window.main.repaint()
        assert user.text("caseTitle").startswith(f"ct{number}")
    user.leave()


def many_cases(window, folder):
    from slicer_host.user import User

    window.close_scene()
    window.load_module()
    user = User(window)
    user.check_folder(pairs(folder, MANY))
    user.cases()
    for _ in range(ROUNDS):
        with timed("10,000 cases: mark, go on"):
            user.click("good")
        with timed("10,000 cases: sort"):
            user.find("cases").horizontalHeader().sectionClicked.emit(1)
        with timed("10,000 cases: filter"):
            user.type("caseFilter", "case")
        with timed("10,000 cases: exclude"):
            user.click("excluded")
    user.leave()


def main():
    window = slicer_host.start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DATASETDOCTOR_CACHE"] = str(Path(folder, "cache"))
        files = write_case(Path(folder))
        for _ in range(ROUNDS):
            one_round(window, *files)
        step_through(window, Path(folder, "large"), *files)
        many_cases(window, Path(folder, "many"))
        window.unload_module()
    medians = {name: [statistics.median(times) for times in zip(*pairs)] for name, pairs in seconds.items()}
    load_wall, load_processor = medians["Slicer loads the case"]
    print(f"{'Median':<28}{'wall s':>8}{'of load':>9}{'CPU s':>8}{'of load':>9}")
    for name, (wall, processor) in medians.items():
        print(f"{name:<28}{wall:>8.2f}{wall / load_wall:>9.2f}{processor:>8.2f}{processor / load_processor:>9.2f}")


if __name__ == "__main__":
    main()
