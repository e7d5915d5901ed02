"""Writes a dataset from a line of names, and reads back what its copy would teach."""

import re
import zlib

import numpy as np

from builders import AFFINE, ball, load, load_json, organs, save, scan, shifted


def expand(pattern):
    """`{a,b}` gives both, `#` the numbers 1 to 3, and `@` the name of the file's folder."""
    if "#" in pattern:
        return [path for n in "123" for path in expand(pattern.replace("#", n))]
    if choice := re.search(r"\{(.*?)\}", pattern):
        rest = (pattern[: choice.start()] + option + pattern[choice.end() :] for option in choice[1].split(","))
        return [path for own in rest for path in expand(own)]
    return [pattern.replace("@", pattern.split("/")[-2]) if "@" in pattern else pattern]


def voxels(kind, path):
    seed = zlib.crc32(path.encode())
    made = {
        "mr": lambda: scan(seed),
        "off-grid": lambda: scan(seed)[:20],
        "ct": lambda: np.concatenate([np.full((4, 32, 16), -1000, np.int16), scan(seed)[4:]]),
        "map": organs,
        "large": lambda: organs(1, 0),
        "small": lambda: organs(0, 1),
        "core": lambda: ball(radius=2).astype(np.uint8),
        "rater": lambda: organs(1, 0) * np.roll(organs(1, 0), 1 - 2 * (seed % 2), seed % 3),
    }
    return made[kind]()


def write(root, files):
    """`files` is such as "mr:images/p# map:labels/p#"."""
    for kind, pattern in (item.split(":") for item in files.split()):
        for path in expand(pattern):
            affine = shifted(AFFINE, [0.3, 0.2, 0]) if kind == "off-grid" else AFFINE
            save(root / f"{path}.nii.gz", voxels(kind, path), affine)
    return root


def table(path, *rows):
    """A cell with a slash names a file."""
    path.write_text("\n".join(re.sub(r"(/[^,]*)(?=,|$)", r"\1.nii.gz", own) for row in rows for own in expand(row)))
    return path


def assumed(report, about):
    return [own for own in report.to_dict()["assumptions"] if own["about"] == about]


def rules(report):
    return sorted({finding.rule for finding in report.findings})


def sides(out):
    """The fold of each case, or "test"."""
    datalist = load_json(out / "datalist.json")
    ids = {case["image"]: case["id"] for case in datalist["datasetdoctor"]["cases"]}
    listed = datalist["training"] + datalist["testing"]
    return {ids[np.ravel(entry["image"])[0]]: entry.get("fold", "test") for entry in listed}


def taught(out):
    """The channels and the label of each training case."""
    return [
        ([load(out / path)[0] for path in np.ravel(entry["image"])], load(out / entry["label"])[0])
        for entry in load_json(out / "datalist.json")["training"]
    ]
