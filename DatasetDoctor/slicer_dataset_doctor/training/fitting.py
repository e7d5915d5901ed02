"""A patch, a spacing and an intensity window that suit the data, where the user has given none."""

from dataclasses import dataclass, replace

import numpy as np

from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.facts import CaseFacts
from ..model.finding import Severity
from ..model.grid import Array, Grid, Index, Point, as_index, as_point
from ..model.message import setting
from ..model.options import Modality, Model
from ..model.volume import Source
from ..model.wording import commas

_LONGEST_AXIS = 256  # voxels; finer scans are coarsened, so that a patch sees some anatomy
_WINDOW_CASES = 8
_NARROWEST_WINDOW = 400  # HU: a soft-tissue window


@dataclass(frozen=True)
class Fit:
    patch: Index  # for deepedit, the size that the whole scan is resized to
    spacing: Point | None  # deepedit does not resample
    window: tuple[float, float] | None  # None: each scan is scaled by its own values


def trained_cases(diagnosis: Diagnosis) -> list[CaseFacts]:
    return [
        case for case in diagnosis.facts.cases if case.paired and case.split is not Split.TEST and not case.ambiguous
    ]


def fit(diagnosis: Diagnosis, source: Source, model: Model = Model.SEGMENTATION, kept: Fit | None = None) -> Fit:
    expected = diagnosis.expected
    if kept:
        given = {name: getattr(expected, name) or value for name, value in vars(kept).items()}
        expected = replace(expected, **given, modality=None)  # without a modality, no window is fitted
    grids = [case.grid for case in trained_cases(diagnosis) if case.grid and case.grid.usable]
    window = expected.window or (_ct_window(diagnosis, source) if expected.modality is Modality.CT else None)
    if model is Model.DEEPEDIT:
        patch = expected.patch or as_index(np.clip(np.ceil(_usual_shape(grids, None) / 32) * 32, 32, 128))
        return Fit(_divisible(patch, (32, 32, 16), 32, model), None, window)
    spacing = expected.spacing or _usual_spacing(grids)
    patch = expected.patch or as_index(np.clip(np.round(_usual_shape(grids, spacing) / 16) * 16, 16, 96))
    return Fit(patch, spacing, window)


def fit_for_handoff(diagnosis: Diagnosis, source: Source, model: Model, kept: Fit | None) -> Fit:
    """The hand-off and its training check both get their settings here. Only the user's own win over those `kept`."""
    fitted = fit(diagnosis, source, model, kept)
    if model is Model.SEGMENTATION:
        _divisible(fitted.patch, (8, 8, 8), 16, model)
    return fitted


def labels_of(diagnosis: Diagnosis) -> dict[str, int]:
    """In the order of their values, which Slicer's plug-in takes for granted."""
    return {own.name: own.stored for own in sorted(diagnosis.expected.classes.classes, key=lambda own: own.stored)}


def refuse_unfit_for_monai_label(diagnosis: Diagnosis) -> None:
    root, classes, cases = diagnosis.facts.dataset.root, diagnosis.expected.classes, trained_cases(diagnosis)
    if not cases or not classes.classes:
        raise DatasetDoctorError(f"{root}: no case has a structure to train on.")
    if any(case.channels > 1 for case in cases):
        raise DatasetDoctorError(f"{root}: its cases have several channels, and MONAI Label takes one.")
    if classes.regions or any(entry.ignore for entry in classes.classes):
        raise DatasetDoctorError(f"{root}: it has regions or an ignore label, which only nnU-Net understands.")


def _divisible(patch: Index, strides: Index, least: int, model: Model) -> Index:
    nearest = as_index(max(least, -(-size // stride) * stride) for size, stride in zip(patch, strides))
    if nearest != patch:
        raise DatasetDoctorError(
            setting("patch", commas(patch)) + f" does not fit the {model} network, which takes multiples of "
            f"{commas(strides)} from {least} up. Use {commas(nearest)}."
        )
    return patch


def _usual_spacing(grids: list[Grid]) -> Point:
    if not grids:
        return 1.0, 1.0, 1.0
    spacings = np.array([np.array(grid.spacing)[list(grid.ras_order())] for grid in grids])
    extents = spacings * [grid.training_shape(None) for grid in grids]
    usual = np.maximum(np.median(spacings, axis=0), np.median(extents, axis=0) / _LONGEST_AXIS)
    return as_point(float(f"{size:.3g}") for size in usual)


def _usual_shape(grids: list[Grid], spacing: Point | None) -> np.ndarray:
    return np.median([grid.training_shape(spacing) for grid in grids] or [(0, 0, 0)], axis=0)


def _ct_window(diagnosis: Diagnosis, source: Source) -> tuple[float, float] | None:
    """Covers every structure's values, with room for what surrounds it."""
    faulty = {id for f in diagnosis.findings if f.severity is Severity.ERROR and not f.of_setting for id in f.cases}
    sound = [case for case in trained_cases(diagnosis) if case.id not in faulty and len(case.labels) == 1]
    sound.sort(key=lambda case: -sum(segment.count > 0 for _, segment in case.segments()))
    ranges = [span for case in sound[:_WINDOW_CASES] for span in _structure_ranges(case, source)]
    if not ranges:
        return None
    low, high = min(span[0] for span in ranges), max(span[1] for span in ranges)
    margin = max((high - low) / 10, (_NARROWEST_WINDOW - (high - low)) / 2)
    return float(round(low - margin)), float(round(high + margin))


def _structure_ranges(case: CaseFacts, source: Source) -> list[tuple[float, float]]:
    image, label = (_voxels(source, paths[0]) for paths in (case.image_paths, case.label_paths))
    if image.shape != label.shape:
        return []
    inside = label != 0
    values, classes = image[inside], label[inside]
    spans = (np.percentile(values[classes == value], (0.5, 99.5)) for value in np.unique(classes))
    return [(float(low), float(high)) for low, high in spans if np.isfinite(low + high)]


def _voxels(source: Source, path: str) -> Array:
    try:
        with source.open(path) as volume:
            return volume.load()[0]
    except UnreadableError as error:  # it has changed since it was checked
        raise DatasetDoctorError(f"{path}: {error}") from error
