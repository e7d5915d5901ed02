"""Names, folders and columns in many forms: each case is written rightly or not at all.

Every file has a mark of its case in its voxels, so the copy shows what went with what.
"""

import itertools
import random

import numpy as np
import pytest

from builders import save, save_json
from named_files import sides, table, taught
from slicer_dataset_doctor import DatasetDoctorError, clean

IDS = ("p{}", "case_{:03}", "Sub-{:02}", "{}", "AB{}X", "liver_{}")
FOLDERS = (
    ("images/{id}{channel}", "labels/{id}{rater}"),
    ("{id}{channel}", "{id}_seg{rater}"),
    ("{id}/{id}{channel}", "{id}/{id}_gt{rater}"),
    ("{id}/scan{channel}", "{id}/mask{rater}"),
    ("{id}/N4{channel}", "{id}/GOLD_N4{rater}"),
    ("raw/{id}{channel}", "drawn/{id}{rater}"),
    ("img/{id}/{id}{channel}", "Ground Truth/{id}{rater}"),
)
CHANNELS = (("",), ("_ct",), ("_t1", "_flair"), ("_0000", "_0001"), ("_T2w", "_adc"))
SPELLINGS = {"_flair": "_t2_flair", "_t1": "_T1w", "_T2w": "_t2"}
RIVALS = ("_auto", "_2", "_anna", "_v2")
TROUBLES = ("none", "none", "spelling", "missing", "other scan", "rival", "shift", "order")
SHAPE = (12, 12, 6)


def marked_scan(case, channel):
    array = np.random.default_rng([case, channel]).integers(100, 900, SHAPE, np.int16)
    array[0, 0, :2] = case, channel
    return array


def marked_label(case, *, rival=False):
    array = np.zeros(SHAPE, np.uint8)
    array[2:9, 2 : 8 + rival, 1:5] = 1
    array[9, 2 : 2 + case, 2] = 1
    return array


def garbled(root, chance):
    """The path to clean, the trouble, and the number of test cases, which are the last."""
    name, (image, label), channels = (chance.choice(own) for own in (IDS, FOLDERS, CHANNELS))
    trouble, form = chance.choice(TROUBLES), chance.choice(["folder", "manifest", "datalist"])
    odd, rival, rows = chance.randint(1, 5), chance.choice(RIVALS), []
    for case in range(1, 6):
        id, strikes = name.format(case), case == odd
        own = [SPELLINGS.get(word, word) if strikes and trouble == "spelling" else word for word in channels]
        files = {image.format(id=id, channel=word): marked_scan(case, n) for n, word in enumerate(own)}
        if strikes and trouble == "other scan":
            files[label.format(id=id, rater="_followup")] = marked_label(6)
        elif not (strikes and trouble == "missing"):
            files[label.format(id=id, rater="")] = marked_label(case)
        if trouble == "rival":
            files[label.format(id=id, rater=rival)] = marked_label(case, rival=True)
        for path, array in files.items():
            save(root / f"{path}.nii.gz", array)
        paths = [f"./{path}" for path in files]
        images = paths[: len(own)][:: -1 if strikes and trouble == "order" else 1]
        rows.append([images, [] if strikes and trouble == "other scan" else paths[len(own) :]])
    if trouble == "shift":
        for row, labels in zip(rows[odd % 4 :], [own[1] for own in rows[odd % 4 + 1 :]] + [rows[odd % 4][1]]):
            row[1] = labels
    if form == "folder":
        return root, trouble, 0
    key, values = chance.choice([("split", ("train", "test")), ("Use", ("Training", "holdout")), ("is_test", "01")])
    if form == "datalist":
        entries = [
            {
                "image": [f"{own}.nii.gz" for own in images],
                "label": [f"{own}.nii.gz" for own in labels],
                key: values[n == 4],
            }
            for n, (images, labels) in enumerate(rows)
        ]
        return save_json(root / "list.json", {"training": entries}), trouble, 1
    heads = chance.choice(
        [("image", "image2", "label", "second"), ("a", "b", "c", "d"), ("CT", "other", "reference", "auto_seg")]
    )
    width = 1 + (trouble == "rival")
    lines = [[*heads[: len(channels)], *heads[2 : 2 + width], key]]
    lines += [[*images, *(labels or [""]), values[n == 4]] for n, (images, labels) in enumerate(rows)]
    order = list(range(len(lines[0])))
    order.insert(chance.randrange(len(order)), order.pop(len(channels)))  # the label's column may stand anywhere
    return table(root / "m.csv", *(",".join(line[n] for n in order) for line in lines)), trouble, 1


@pytest.mark.parametrize("seed", range(6))
def test_each_case_ends_right_or_refused(tmp_path, seed):
    for number in range(20):
        root, out = tmp_path / f"{number}", tmp_path / f"{number}-out"
        path, trouble, tested = garbled(root, random.Random(f"{seed} {number}"))
        try:
            result = clean(path, out, to="nnunet", allow_lossy="segments-overlap", jobs=1, no_cache=True)
        except DatasetDoctorError:
            result = None
        said = f"{path} {trouble}\n{result}"
        cases = taught(out) if result and result.written else []
        for channels, label in cases:
            case = channels[0][0, 0, 0]
            assert np.array_equal(label, marked_label(case)), said
            assert all(own[0, 0, 0] == case and own.max() > 99 for own in channels) and case <= 5 - tested, said
        for (first, _), (second, _) in itertools.pairwise(cases):
            assert [own[0, 0, 1] for own in first] == [own[0, 0, 1] for own in second], said
        if trouble == "none":  # or refusing would be a way out
            assert result and result.ok and len(sides(out)) == len(cases) + tested == 5, said
