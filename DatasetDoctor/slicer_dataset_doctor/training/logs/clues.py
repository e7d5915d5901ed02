"""What a log gives away about the training run: its settings, and the files that it names."""

import re
from collections import Counter
from typing import Any

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.grid import Index, as_index
from ...model.options import Trainer
from .reading import Reading

_SIZES = r"(\d{1,6}),\s*(\d{1,6}),\s*(\d{1,6})"
_CLASSES = re.compile(r"out\s+of\s+bounds\s+for\s+dimension\s+[01]\s+with\s+size\s+(\d{1,5})\b")
_STACKED = re.compile(rf"{_SIZES}\]\s+at\s+entry\s+\d+\s+and\s+\[[\d,\s]*?\b{_SIZES}\]")
_CROP = re.compile(rf"got\s+ROI\s+size\s+[(\[]{_SIZES}")
_TORCHIO_PATCH = re.compile(r"Patch\s+size\s+[(\[]([^\n]{5,80}?)[)\]]\s*(?:cannot\s+be\s+)?larger\s+than")
_TRAINERS = {"nnU-Net": Trainer.NNUNET, "Auto3DSeg": Trainer.AUTO3DSEG, "MONAI Label": Trainer.MONAI_LABEL}
_WINDOW = re.compile(r"a_min\s*=\s*(-?\d+(?:\.\d+)?)\s*,\s*a_max\s*=\s*(-?\d+(?:\.\d+)?)")


def missing_settings(expected: Expectations, log: str, reading: Reading, facts: DatasetFacts) -> dict[str, Any]:
    """Those that the log shows and the user has not given."""
    signature = reading.signature
    needed = {name for cause in signature.causes for name in cause.settings} if signature else set()
    classes, window = _CLASSES.search(log), _WINDOW.search(log)
    shown = {
        "num_classes": int(classes[1]) if classes and int(classes[1]) > 1 else None,
        "patch": _patch(log, expected, facts) if "patch" in needed and not facts.dataset.region_masks else None,
        "batch_size": 2 if "batch_size" in needed else None,
        "window": (float(window[1]), float(window[2])) if window else None,
        "trainer": _trainer(log, reading, facts),
    }
    return {name: value for name, value in shown.items() if value and not getattr(expected, name)}


def _trainer(log: str, reading: Reading, facts: DatasetFacts) -> Trainer | None:
    """That of the message or its traceback, where a cause can be found only with one."""
    known = reading.signature
    if known is None or not (known.origin == "nnU-Net" or any("trainer" in cause.settings for cause in known.causes)):
        return None
    named = (trainer for origin, trainer in _TRAINERS.items() if origin == known.origin)
    traced = (trainer for trainer in Trainer if re.search(rf"{trainer}(v2)?[/\\]", log))
    return next(named, None) or next(traced, None) or facts.dataset.trainer


def _patch(log: str, expected: Expectations, facts: DatasetFacts) -> Index | None:
    if crop := _CROP.search(log):
        return as_index(crop.groups())
    if (patch := _TORCHIO_PATCH.search(log)) and len(sizes := re.findall(r"\b[1-9]\d{0,4}\b", patch[1])) == 3:
        return as_index(sizes)
    stacked = _STACKED.search(log)
    if stacked is None:
        return None
    first, second = as_index(stacked.groups()[:3]), as_index(stacked.groups()[3:])
    grids = [case.grid for case in facts.cases if case.grid and case.grid.usable]
    whole = {grid.shape for grid in grids} | {grid.training_shape(expected.spacing) for grid in grids}
    larger = as_index(map(max, first, second))
    # A patch is the larger of the two along every axis. Two whole volumes mean that nothing was cropped.
    return larger if first != second and larger in (first, second) and not {first, second} <= whole else None


def cases_named(log: str, facts: DatasetFacts, real_names: dict[str, str]) -> tuple[str, ...]:
    """The cases whose files the text mentions. `real_names` leads from a case's path to its path on disk."""
    text = log.replace("\\\\", "/").replace("\\", "/")
    names = Counter(name.rpartition("/")[2] for name in real_names.values())
    found = []
    for case in facts.cases:
        for segments in (real_names[path].split("/") for path in case.paths):
            # Where every case has a "ct.nii.gz", the folder tells them apart.
            ending = "/".join(segments[-2:] if names[segments[-1]] > len(case.paths) else segments[-1:])
            if ending in text and re.search(rf"(?<![\w.-]){re.escape(ending)}", text):
                found.append(case.id)
    return tuple(dict.fromkeys(found))
