from collections.abc import Iterator

import numpy as np

from ...model.alignment import SAME_WITHIN, Alignment, looks_blank
from ...model.edits import Place, Resample, SetGrid
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, FileFacts, LabelFacts, Placement
from ...model.finding import Finding, Fix, Severity, lossy, manual, safe
from ...model.grid import Grid, Index
from ...model.mark import Mark, Marked
from ...model.options import Trainer
from ...model.wording import commas, counted, sized
from .. import needs
from ..registry import rule
from .extra_dimension import channels_first

_CONSEQUENCE = "Trainers pair voxels by index, so they stop, or silently learn from a shifted label."
_PADDED = "Padded or cut to the image's grid."
_NNUNET_SPACING_TOLERANCE = 1e-5
_NETWORK_SIZES = (64, 96, 128, 160, 192, 224, 256, 320, 384, 448, 512)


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
      neighbour (lossy).
    - `lost-header`: the arrays may match but one header is blank or wrong. Resampling would destroy the
      label, so look at the overlay, then set `"apply": true` for this fix in a saved plan (manual).
    - `copied-header`: the array was resized or transposed, and saved under the image's header. It passes
      for a crop or a shift, but padding or resampling would misplace it (manual). It is told from a crop by its
      size: halved, doubled, or one that networks take. Any other size is taken for a crop from voxel 0,0,0.
    - `elsewhere`: nothing of it lies in the image, so it is probably another case's (manual).
    """
    if not case.images or any(file.placement is Placement.UNDECIDED for file in case.files):
        return
    image = case.images[0]
    for file in case.files[1:]:
        kind = _kind(file, image, expected)
        if kind is None or min(file.header.dimensions, image.header.dimensions) < 3:
            continue
        if channels_first(file, image) or channels_first(image, file):
            continue
        if false := _copied_header(file, image) or _blank_header(file, image):
            yield false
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
        return Alignment.ROUNDING if matters else None
    all_outside = isinstance(file, LabelFacts) and file.outside and file.outside.count == file.foreground
    return Alignment.ELSEWHERE if all_outside and file.alignment is not Alignment.LOST_HEADER else file.alignment


def _copied_header(file: FileFacts, image: FileFacts) -> Finding | None:
    own, target = file.grid, image.grid
    if file.header.from_slicer or own.shape == target.shape or own.displacement(target) > SAME_WITHIN:
        return None
    if sorted(own.shape) == sorted(target.shape):
        change, fix = "transposed", manual("Save it again with its axes in the image's order.")
    elif _looks_resized(own.shape, target.shape):
        cure = "Save it again at the image's size. Only if the overlay fits is it a crop, to pad or cut."
        change, fix = "resized", manual(cure, Place(file.path, _PADDED))
    else:
        return None
    return Finding(
        f"It has the image's origin and spacing, but {sized(own.shape)} voxels against {sized(target.shape)}: "
        f"it looks {change} under a copy of the image's header.",
        fix,
        _CONSEQUENCE,
        file=file.path,
        kind="copied-header",
        about=(image.path, sized(target.shape)),
    )


def _blank_header(file: FileFacts, image: FileFacts) -> Finding | None:
    """A blank header lies on the lattice of any 1 mm image with a whole-numbered origin."""
    coincides = file.alignment in (Alignment.CROP, Alignment.AXIS_ORDER) and file.grid.voxels != image.grid.voxels
    if not coincides or file.header.from_slicer or not looks_blank(file.grid) or not any(image.grid.origin):
        return None
    cure = "Export it again with its geometry. Only if the overlay fits is it a crop, to pad."
    return Finding(
        f"A header looks lost: it has {_summary(file.grid)}, the image {_summary(image.grid)}.",
        manual(cure, Place(file.path, _PADDED)),
        _CONSEQUENCE,
        file=file.path,
        kind=Alignment.LOST_HEADER.value,
        about=(image.path, sized(image.grid.shape)),
    )


def _looks_resized(shape: Index, target: Index) -> bool:
    """The slices, or the whole, are halved or doubled, or the slices have a size that networks take."""
    ratios = np.log2(np.divide(shape, target))
    if len(set(ratios)) == 1:
        return bool(ratios[0] == round(ratios[0]))
    if ratios[0] != ratios[1] or not ratios[0]:
        return False
    return bool((ratios[0] == round(ratios[0]) and not ratios[2]) or shape[0] in _NETWORK_SIZES)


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
    both = f"it has {_summary(own)}, the image {_summary(target)}"
    if kind is Alignment.ROUNDING:
        message = f"{subject} differs from the image by rounding: {own.displacement(target):.2g} voxel at most."
        return message, safe(Place(file.path, "Given the image's geometry."), "Give it the image's geometry.")
    if kind is Alignment.CROP:
        message = f"{subject} is a crop on the image's lattice: {sized(own.shape)} against {sized(target.shape)}."
        return message, _exact_fix("Pad it to the image's grid", _PADDED, file, image)
    if kind is Alignment.AXIS_ORDER:
        message = f"{subject} is stored in another axis order: {own.axis_codes} against {target.axis_codes}."
        return message, _exact_fix("Reorder its axes to the image's", "Axes put in the image's order.", file, image)
    if kind is Alignment.LOST_HEADER:
        return (
            f"A header looks lost: {subject.lower()} has {_summary(own)}, the image {_summary(target)}.",
            _copy_header(file, image),
        )
    if kind is Alignment.ELSEWHERE:
        return f"{subject} lies outside the image: {both}.", manual("Check that the two belong together.")
    resample = lossy(
        Resample(file.path),
        "Resample it to the image's grid, after checking the overlay in Slicer.",
        label.foreground if label else own.voxels,
    )
    if kind is Alignment.SHIFT:
        return f"{subject} is shifted or turned against the image's voxels: {both}.", resample
    return f"{subject} has another resolution: {both}.", resample


def _summary(grid: Grid) -> str:
    origin = commas(round(x, 2) + 0.0 for x in grid.origin)
    return f"{sized(grid.shape)} voxels of {sized(grid.spacing)} mm ({grid.axis_codes} from {origin})"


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
        return manual("Export it again with its geometry; the arrays differ too, so no header can be copied.")
    lost, sound = (image, file) if looks_blank(image.grid) else (file, image)
    return manual(
        f"If the arrays match in an overlay, copy the geometry of {sound.path}. Do not resample.",
        SetGrid({lost.path: sound.grid}, f"Geometry of {sound.path} copied to {lost.path}."),
    )
