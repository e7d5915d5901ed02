"""Scans that are the same but for their intensity scale, their axis order or rounding."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from ..model.facts import CaseFacts
from ..model.grid import Array
from ..model.grouping import group_by
from .anatomy import thumbnails

_ALIKE = 0.99  # the correlation of ranks; noise alone keeps two scans of one patient well below it
_BANDS, _BITS = 24, 14
_CROWD = 50  # a bucket this full holds what is common to the dataset, not copies
_FEWEST_SHADES = 20


def look_alikes(cases: Iterable[CaseFacts]) -> list[tuple[CaseFacts, CaseFacts]]:
    """Pairs whose voxels are not identical."""
    distinct = {case.images[0].digest: case for case in cases if _comparable(case)}
    scans = list(distinct.values())
    if len(scans) < 2:
        return []
    images = thumbnails(scans)
    candidates = combinations(range(len(scans)), 2) if len(scans) <= _CROWD else sorted(_candidates(images))
    pairs = [(scans[a], scans[b]) for a, b in candidates if images[a] @ images[b] > _ALIKE]
    # Where most scans are alike, as phantoms are, likeness means nothing.
    return pairs if len(pairs) <= max(1, len(scans) // 2) else []


def _candidates(images: Array) -> set[tuple[int, int]]:
    """Random projections find the likely pairs without comparing all with all."""
    planes = np.random.default_rng(0).standard_normal((images.shape[1], _BANDS * _BITS), np.float32)
    projected = images @ planes
    projected -= projected.mean(axis=0)  # or what scans of one region share would put them all in one bucket
    keys = (projected > 0).reshape(len(images), _BANDS, _BITS) @ (1 << np.arange(_BITS))
    candidates: set[tuple[int, int]] = set()
    for band in keys.T.tolist():
        buckets = group_by(range(len(band)), band.__getitem__).values()
        candidates.update(pair for rows in buckets if len(rows) <= _CROWD for pair in combinations(rows, 2))
    return candidates


def _comparable(case: CaseFacts) -> bool:
    sound = case.images and not (case.ambiguous or case.swapped)
    return bool(sound) and len(set(case.images[0].thumbnail)) >= _FEWEST_SHADES
