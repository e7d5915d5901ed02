from collections.abc import Iterator

import numpy as np

from ...model.alignment import (
    EXACT,
    ROUNDING_WITHIN,
    Alignment,
    align,
    looks_blank,
    says_nothing,
    voxel_map,
)
from ...model.edits import Place, Relocate, Resample, SetGrid
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, FileFacts, LabelFacts, Placement, Reading
from ...model.finding import Finding, Fix, Grade, Severity, lossy, manual, safe
from ...model.fit import Move
from ...model.grid import Grid
from ...model.mark import Mark, Marked
from ...model.options import Trainer
from ...model.wording import commas, counted, sized
from .. import needs
from ..directions import directions
from ..registry import rule
from .extra_dimension import channels_first

_CONSEQUENCE = "Trainers pair voxels by their order in the file, so they stop, or silently learn from a shifted label."
_PADDED = "Padded or cut to the image's grid."
_NNUNET_SPACING_TOLERANCE = 1e-5


@rule("grid-mismatch", Severity.ERROR, needs.images, needs.labels)
def grid_mismatch(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A label, or a further channel, is not on the grid of the case's image.

    Slicer shows the two in the right place, but trainers pair voxels by index. Grids are compared by
    how far their corners move; under 0.01 voxel they are the same. The finding's `kind` says how they
    differ, because each kind has its own cure.

    Fix, by kind:

    - `rounding`: under 0.1 voxel apart (a warning). The image's geometry is copied (safe). With
      `--spacing` it is an error where MONAI's resampling would widen it, as it can for an oblique grid.
    - `crop`: another box of the same voxels, as Slicer saves. It is padded (safe); cutting off
      foreground that lies outside the image is lossy.
    - `axis-order`: the same voxels with axes flipped or exchanged. They are reordered (safe).
    - `resolution`, `shift`: other voxels in the same place. They are resampled, labels by nearest
      neighbour (lossy), unless that would move no voxel (safe).
    - `lost-header`, `copied-header`: one header is blank or wrong, or the label has the image's though it
      was cropped, resized or transposed. Such a header does not say where the label lies, so it is tried
      at every place and in every axis order. If one of them clearly follows the image's edges, the label
      is laid there (safe, or lossy if it was resized). If not, look at the overlay (manual).
    - `elsewhere`: nothing of it lies in the image, so it is probably another case's (manual).

    Any other header stands, since a planning volume follows no edge, unless the label clearly fits
    elsewhere. A crop is also tried where it would lie after a usual mistake in its origin, such as a wrong
    sign or counting from 1. The cure is then that for a lost one. Where a manual fix is proposed, set `"apply": true`
    for it in a saved plan, or press Fix in Slicer.
    """
    if not case.images or any(file.placement is Placement.UNDECIDED for file in case.files):
        return
    image = case.images[0]
    for file in case.files[1:]:
        kind = _kind(file, image, expected)
        if (kind is None and file.reading is Reading.AS_STATED) or min(
            file.header.dimensions, image.header.dimensions
        ) < 3:
            continue
        if channels_first(file, image) or channels_first(image, file):
            continue
        if kind is None or file.reading is not Reading.AS_STATED:
            yield _of_several_readings(file, image)
            continue
        message, fix = _describe(kind, file, image)
        outside = file.outside if isinstance(file, LabelFacts) and isinstance(fix.edit, Place | Resample) else None
        if outside:
            message += f" {counted(outside.count, 'labelled voxel lies', 'labelled voxels lie')} outside the image."
        drift = _drift(file, image, expected) if kind is Alignment.ROUNDING else 0
        if drift:
            message += f" MONAI's resampling widens that to {drift:.2g} voxel."
        harmless = kind is Alignment.ROUNDING and expected.trainer is not Trainer.NNUNET and not drift
        yield Finding.at(
            file,
            outside,
            message,
            fix,
            mark=Mark(Marked.OUTSIDE) if outside else None,
            consequence="Strict readers, such as nnU-Net's, may refuse the pair."
            if kind is Alignment.ROUNDING
            else _CONSEQUENCE,
            kind=kind.value,
            severity=Severity.WARNING if harmless else None,
            about=(image.path, sized(image.grid.shape), commas(round(x, 2) for x in image.grid.rows)),
        )


def _kind(file: FileFacts, image: FileFacts, expected: Expectations) -> Alignment | None:
    if file.alignment is Alignment.SAME:
        exact = np.allclose(file.grid.spacing, image.grid.spacing, rtol=_NNUNET_SPACING_TOLERANCE)
        matters = (expected.trainer is Trainer.NNUNET and not exact) or _drift(file, image, expected)
        matters = matters or (expected.exact_grids and not _within_a_millionth(file, image))
        return Alignment.ROUNDING if matters else None
    all_outside = isinstance(file, LabelFacts) and file.outside and file.outside.count == file.foreground
    return Alignment.ELSEWHERE if all_outside and file.alignment is not Alignment.LOST_HEADER else file.alignment


def _within_a_millionth(file: FileFacts, image: FileFacts) -> bool:
    """As TorchIO compares."""
    return np.allclose(file.grid.rows, image.grid.rows, rtol=1e-6, atol=1e-6)


def _of_several_readings(file: FileFacts, image: FileFacts) -> Finding:
    own, target = file.stated_grid, image.stated_grid
    label = file if isinstance(file, LabelFacts) else None
    subject, stated, silent = "label" if label else "channel", align(own, target), says_nothing(own, target)
    kind, about = stated.value, [image.path, sized(target.shape), commas(round(x, 2) for x in target.rows)]
    lost = "lost" if silent else "wrong"
    message = f"A header looks {lost}: the {subject} has {_summary(own, target)}, the image {_summary(target, own)}."
    if own.shape != target.shape and own.displacement(target) <= ROUNDING_WITHIN:
        kind, about = "copied-header", about[:2]
        message = f"The {subject} has the image's origin and spacing, but {sized(own.shape)} voxels against {about[1]}."
    elif silent and stated is not Alignment.LOST_HEADER:  # it lies on the image's grid by chance
        kind, about = Alignment.LOST_HEADER.value, about[:2]
    if label and label.reading is Reading.BY_VOXELS:
        how, fix = _how_it_lies(label.grid, image.grid), _settled_fix(label, image)
        message += f" It clearly follows the image's edges {how}."
    elif label and label.likely_grid:
        how = _how_it_lies(label.likely_grid, image.grid)
        message += f" It follows the image's edges best {how}, but not beyond doubt."
        edit = Relocate({label.path: label.likely_grid}, f"Laid on the image {how}.")
        fix = manual("Export it again with its geometry or, if it fits in an overlay, lay it there.", edit)
    else:
        message += " The voxels do not tell where it lies."
        fix = _copy_header(file, image)
    outside = label.outside if label and fix.grade is Grade.LOSSY else None
    mark = Mark(Marked.OUTSIDE) if outside else None
    return Finding.at(file, outside, message, fix, consequence=_CONSEQUENCE, kind=kind, about=tuple(about), mark=mark)


def _how_it_lies(label: Grid, image: Grid) -> str:
    exact = voxel_map(label, image)
    if exact is None:
        return "once it is resized to the whole image"
    mirrored = exact.signs[0] < 0, exact.signs[1] < 0, exact.signs[2] < 0
    turn = Move(exact.axes, mirrored).in_words(image)
    corner = np.rint(label.to_voxels_of(image) @ label.corners)[:3].min(axis=1).astype(int).tolist()
    place = (
        f"as a crop from voxel {commas(corner)}" if label.voxels != image.voxels or any(corner) else "voxel for voxel"
    )
    return f"{place}, once it is {turn}" if turn else place


def _settled_fix(label: LabelFacts, image: FileFacts) -> Fix:
    if image.reading is Reading.BY_VOXELS:
        edit = Relocate({image.path: image.grid, label.path: label.grid}, "The image given the label's geometry.")
        return safe(edit, "Give the image the label's geometry.")
    edit = Relocate({label.path: label.grid}, f"Laid on the image {_how_it_lies(label.grid, image.grid)}.")
    if label.resampled:
        return lossy(edit, f"Resample it so.{_volume_change(label, image)}", label.resampled.changed)
    if label.outside:
        return lossy(edit, "Lay it there, and cut off what lies outside.", label.outside.count)
    return safe(edit, "Lay it there.")


def _volume_change(label: LabelFacts, image: FileFacts) -> str:
    assert label.resampled
    before = label.foreground * label.grid.voxel_volume / 1000
    after = label.resampled.foreground * image.grid.voxel_volume / 1000
    return f" Its volume of {before:.4g} mL changes by {after - before:+.2g} mL."


def _drift(file: FileFacts, image: FileFacts, expected: Expectations) -> float:
    """MONAI aligns an oblique grid by its corner or by its centre, and mere rounding can tip the choice."""
    if not expected.spacing or file.grid == image.grid or not (file.grid.usable and image.grid.usable):
        return 0
    apart = file.grid.resampled(expected.spacing).displacement(image.grid.resampled(expected.spacing))
    return apart if apart >= 0.05 else 0


def _describe(kind: Alignment, file: FileFacts, image: FileFacts) -> tuple[str, Fix]:
    own, target = file.grid, image.grid
    label = file if isinstance(file, LabelFacts) else None
    subject = "The label" if label else "This channel"
    both = f"it has {_summary(own, target)}, the image {_summary(target, own)}"
    if kind is Alignment.ROUNDING:
        message = f"{subject} differs from the image by rounding: {own.displacement(target):.2g} voxel at most."
        return message, safe(Place(file.path, "Given the image's geometry."), "Give it the image's geometry.")
    if kind is Alignment.CROP:
        what = "reaches beyond" if _overhangs(own, target) else "is a crop of"
        message = f"{subject} {what} the image's grid: {sized(own.shape)} against {sized(target.shape)}."
        return message, _exact_fix("Pad it to the image's grid", _PADDED, file, image)
    if kind is Alignment.AXIS_ORDER:
        message = f"{subject} is stored {directions(own, target)}, but the image {directions(target, own)}."
        return message, _exact_fix("Store it in the image's order", "Axes put in the image's order.", file, image)
    if kind is Alignment.LOST_HEADER:
        return (
            f"A header looks lost: {subject.lower()} has {_summary(own, target)}, the image {_summary(target, own)}.",
            _copy_header(file, image),
        )
    if kind is Alignment.ELSEWHERE:
        return f"{subject} lies outside the image: {both}.", manual("Check that the two belong together.")
    summary, changed = "Resample it to the image's grid, after checking the overlay in Slicer.", own.voxels
    if label and label.resampled:
        summary, changed = summary + _volume_change(label, image), label.resampled.changed
    fix = lossy(Resample(file.path), summary, changed)
    if own.shape == target.shape and not (changed or (label and label.outside)):
        fix = safe(
            SetGrid({file.path: target}, "Given the image's geometry."), "Give it the image's geometry. No voxel moves."
        )
    if kind is Alignment.SHIFT:
        apart = f"by up to {own.displacement(target):.2g} voxel"
        return f"{subject} is shifted or turned against the image's voxels, {apart}: {both}.", fix
    return f"{subject} has another resolution: {both}.", fix


def _overhangs(grid: Grid, image: Grid) -> bool:
    corners = np.rint(grid.to_voxels_of(image) @ grid.corners)[:3].T
    return bool(((corners < 0) | (corners >= image.shape)).any())


def _summary(grid: Grid, other: Grid) -> str:
    origin = commas(round(x, 2) + 0.0 for x in grid.origin)
    order = f", stored {words}" if (words := directions(grid, other)) else ""
    return f"{sized(grid.shape)} voxels of {sized(grid.spacing)} mm (starting at {origin}{order})"


def _exact_fix(step: str, done: str, file: FileFacts, image: FileFacts) -> Fix:
    cut = Place(file.path, f"{done} What lay outside the image cut off.")
    if isinstance(file, LabelFacts):
        if file.outside:
            return lossy(cut, f"{step}, and cut off what lies outside.", file.outside.count)
    elif file.alignment is Alignment.CROP or file.grid.voxels != image.grid.voxels:
        return lossy(cut, f"{step}, or cut it to size.", abs(file.grid.voxels - image.grid.voxels))
    return safe(Place(file.path, done), f"{step}.")


def _copy_header(file: FileFacts, image: FileFacts) -> Fix:
    if file.grid.shape != image.grid.shape:
        cure = "Export it again with its geometry."
        if file.alignment in EXACT:
            return manual(f"{cure} Only if the overlay fits is it a crop, to pad or cut.", Place(file.path, _PADDED))
        return manual(cure)
    lost, sound = (image, file) if looks_blank(image.grid) else (file, image)
    return manual(
        f"If the arrays match in an overlay, copy the geometry of {sound.path}. Do not resample.",
        SetGrid({lost.path: sound.grid}, f"Geometry of {sound.path} copied to {lost.path}."),
    )
