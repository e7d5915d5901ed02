"""cleanlab's score for segmentation, on the predictions that `second-opinion` has stored."""

from __future__ import annotations

import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from slicer_dataset_doctor.api.consulting import Wishes, ask_networks
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.model.progress import silent
from slicer_dataset_doctor.opinion.samples import scan_key
from slicer_dataset_doctor.opinion.store import read_prediction


def cleanlab_scores(folder: Path, labels: str) -> Iterator[tuple[str, dict[str, float]]]:
    """With its defaults. It takes pictures, so the slices are laid end to end; its score is blind to the layout."""
    if not find_spec("cleanlab"):
        print("cleanlab is not installed, so it is left out.")
        return
    from cleanlab.segmentation.rank import get_label_quality_scores

    session = Session.checked(folder, ReadingOptions(labels=labels))
    consultation, scores = ask_networks(session, Wishes(time.time()), folder, silent), {}
    networks = consultation.other
    for id, pairer in consultation._docket(session).pairers.items():
        drawn = pairer.pair(session.source).drawn[0].reshape(1, 1, -1)
        rivals, chances = (
            own.reshape(len(own), -1) for own in read_prediction(networks.store, scan_key(pairer.subject))
        )
        classes = networks.manifest.recipe.classes
        # Only the three likeliest classes are stored. Any others share what those leave.
        rest = (1 - chances.sum(axis=0, dtype=np.float32)).clip(0) / max(1, classes - len(rivals))
        full = np.tile(rest, (classes, 1))
        for own, chance in zip(rivals[::-1], chances[::-1]):
            full[own, np.arange(len(own))] = chance
        quality, _ = get_label_quality_scores(drawn.astype(int), full[None, :, None], verbose=False)
        scores[id] = -float(quality[0])
    yield "cleanlab", scores
