from collections.abc import Iterator

from ...analysis.class_map import mismatched
from ...model.edits import Remap, Renumber
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, LabelFacts, Segment, Spot
from ...model.finding import Finding, Fix, Severity, lossy, manual, safe
from ...model.labels import ClassMap, Match, Mismatch
from ...model.mark import Mark, Marked
from ...model.message import LABELS
from ...model.options import Trainer
from ...model.wording import commas, counted, listed
from .. import needs
from ..registry import rule

_CONSEQUENCE = 'On a GPU this stops training with "index out of bounds" or a cuDNN error.'
_SILENT = "MONAI Label takes it for background without a word."


@rule("label-out-of-range", Severity.ERROR, needs.labels)
def label_out_of_range(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A label holds a value, or a segment, that is not one of the classes.

    One-hot encoding stops at it with "index out of bounds", which a GPU follows with a cuDNN error.
    Where no classes are declared, a value is reported if it looks stray: negative, a few voxels in a
    few cases, or 255 where the others have 1.

    Example: value 12 in one case of a dataset with the classes 0 to 3.

    Fix: declare the class with `--labels`, or drop its voxels (lossy). 255 in a dataset of one class
    becomes that class, and values that are merely numbered too high are renumbered (both safe). A mask
    of 255 with grey edges from interpolation is cut at half (lossy).
    """
    classes = expected.classes
    consequence = _SILENT if expected.trainer is Trainer.MONAI_LABEL else _CONSEQUENCE
    blended = mismatched(case, classes, Mismatch.BLENDED)
    for label in case.label_maps:
        if greys := [segment for own, segment, _ in blended if own is label]:
            yield _grey_edges(label, greys, consequence)
    for label, segment in case.segments():
        match = classes.matches.get(segment.key)
        if label.header.holds_volumes or (match and match.mismatch is Mismatch.BLENDED):
            continue
        if match and segment.voxel and (verdict := _verdict(segment, match, expected)):
            reason, fix = verdict
            subject = f"Segment {segment.title}" if segment.declared or segment.name else f"Value {segment.value}"
            yield Finding.at(
                label,
                segment.spot,
                f"{subject} ({counted(segment.count, 'voxel')}, first at {commas(segment.voxel)}) {reason}.",
                fix,
                mark=Mark(Marked.SEGMENTS, (segment.key,)),
                consequence=consequence,
                about=(segment.title,),
                of_setting=fix.edit is None,
            )


def _grey_edges(label: LabelFacts, greys: list[Segment], consequence: str) -> Finding:
    keys = tuple(grey.key for grey in greys)
    spot = Spot(sum(segment.count for segment in greys), greys[0].voxel or (0, 0, 0))
    return Finding.at(
        label,
        spot,
        f"{counted(spot.count, 'voxel')} round the mask hold {len(greys):,} grey values, such as {greys[0].value} "
        f"at {commas(spot.voxel)}. The mask looks interpolated.",
        lossy(Remap(keys), "Cut the mask at half its value.", spot.count),
        mark=Mark(Marked.SEGMENTS, keys),
        consequence=consequence,
        kind=Mismatch.BLENDED.value,
    )


def _verdict(segment: Segment, match: Match, expected: Expectations) -> tuple[str, Fix] | None:
    if match.mismatch is None and not expected.num_classes:
        return None
    classes, remap = expected.classes, Remap((segment.key,))
    drop = lossy(remap, "Declare it with " + LABELS + ", or make it background.", segment.count)
    if match.mismatch is Mismatch.FULL_SCALE:
        return "stands where the dataset's one class has 1", safe(remap, "Make it 1.", segment.count)
    if match.mismatch is Mismatch.NO_SEGMENT:
        return "belongs to no segment, so Slicer hides it", lossy(remap, "Make it background.", segment.count)
    if match.mismatch is Mismatch.STRAY and segment.value > 0:
        return f"looks stray: the other cases have {_known(classes)}", drop
    if match.mismatch in (Mismatch.UNDECLARED, Mismatch.STRAY):
        names = listed(classes.quoted_names)
        return f"is not among {f'the classes {names}' if segment.name else _known(classes)}", drop
    count = expected.num_classes
    entry = classes.named(match.target) if count else None
    if not (count and entry) or entry.ignore:
        return None
    if entry.value >= count:
        needed = len(classes.trained) + 1
        return f"does not fit in {count} classes", manual(f"Train with {needed} classes; the background counts.")
    if segment.value >= count and match.mismatch in (None, Mismatch.OTHER_VALUE):
        edit = remap if match.mismatch else Renumber()
        renumber = safe(edit, f"Renumber it to {entry.value}, as in every case.", segment.count)
        return f"is not among the {count} classes 0..{count - 1}", renumber
    return None


def _known(classes: ClassMap) -> str:
    values = classes.stored_values
    if values[-1] == len(values) - 1:
        return f"the {len(values)} classes 0..{values[-1]}"
    return f"the classes {listed(values, most=10)}"
