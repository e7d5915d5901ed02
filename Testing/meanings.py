"""Datasets whose names and values are in doubt, and a way to do as a finding says."""

import re
import shlex

import numpy as np

from builders import ball, cleaned_label, load_json, pairs, save, save_segmentation

PLACES = [ball(), ball((23, 20, 8), 3), ball((6, 25, 8), 3), ball((25, 7, 7), 3)]
LARGE, SMALL, THIRD, FOURTH = PLACES


def painted(*values, dtype=np.int16):
    """A label with these values in the first places."""
    return sum(place * value for place, value in zip(PLACES, values)).astype(dtype)


def drawn(src, *cases):
    """A case for each list of segments, or plain array."""
    pairs(src, len(cases), mask=None)
    for n, case in enumerate(cases):
        if isinstance(case, list):
            save_segmentation(src / f"labels/case_{n}.seg.nrrd", case)
        else:
            save(src / f"labels/case_{n}.nii.gz", case)
    return src


def names(out):
    return list(load_json(out / "datalist.json")["labels"].values())[1:]


def assert_holds(out, id, **masks):
    """The copy of the case has exactly these structures, under these names."""
    label = cleaned_label(out, id)
    held = {names(out)[value - 1]: label == value for value in np.unique(label) if value}
    assert held.keys() == masks.keys()
    assert all((held[name] == masks[name]).all() for name in masks)


def suggested(text, flag):
    """Each value that the text gives the flag, as a shell would read it."""
    found = re.findall(rf"{flag} ('.*?'(?=[ .]|$)|\S+=[^\s]*[^\s.,])", str(text))
    return [shlex.split(value)[0] for value in found]


def assumed(report, about):
    return [own for own in report.to_dict()["assumptions"] if own["about"] == about]
