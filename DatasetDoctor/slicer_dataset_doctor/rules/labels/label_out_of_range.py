from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, LabelFacts, Part, Spot
from ...model.finding import Action, Finding, Fix, Mark, Marked, Severity, lossy, manual, safe
from ...model.labels import ClassMap, Doubt, Match
from ...model.wording import commas, counted, listed
from .. import needs
from ..class_map import doubted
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
    consequence = _SILENT if expected.trainer == "monailabel" else _CONSEQUENCE
    blended = doubted(case, classes, Doubt.BLENDED)
    for label in case.label_maps:
        if greys := [part for own, part, _ in blended if own is label]:
            yield _grey_edges(label, greys, consequence)
    for label, part in case.parts():
        match = classes.matches.get(label.key(part))
        if label.header.holds_volumes or (match and match.doubt is Doubt.BLENDED):
            continue
        if match and part.voxel and (verdict := _verdict(part, match, expected)):
            reason, fix = verdict
            subject = f"Value {part.value}" if not part.declared and not part.name else f"Segment {part.title}"
            yield Finding.at(
                label,
                part.spot,
                f"{subject} ({counted(part.count, 'voxel')}, first at {commas(part.voxel)}) {reason}.",
                fix,
                mark=Mark(Marked.PARTS, (label.key(part),)),
                consequence=consequence,
                about=(part.title,),
                of_setting=fix.action is None,
            )


def _grey_edges(label: LabelFacts, greys: list[Part], consequence: str) -> Finding:
    spot = Spot(sum(part.count for part in greys), greys[0].voxel or (0, 0, 0))
    return Finding.at(
        label,
        spot,
        f"{counted(spot.count, 'voxel')} round the mask hold {len(greys):,} grey values, such as {greys[0].value} "
        f"at {commas(spot.voxel)}. The mask looks interpolated.",
        lossy(Action.RELABEL, "Cut the mask at half its value.", spot.count),
        mark=Mark(Marked.PARTS, tuple(map(label.key, greys))),
        consequence=consequence,
        kind=Doubt.BLENDED.value,
    )


def _verdict(part: Part, match: Match, expected: Expectations) -> tuple[str, Fix] | None:
    classes = expected.classes
    drop = lossy(Action.RELABEL, "Declare it with --labels, or make it background.", part.count)
    if match.doubt is Doubt.FULL_SCALE:
        return "stands where the dataset's one class has 1", safe(Action.RELABEL, "Make it 1.", part.count)
    if match.doubt is Doubt.NO_SEGMENT:
        return "belongs to no segment, so Slicer hides it", lossy(Action.RELABEL, "Make it background.", part.count)
    if match.doubt is Doubt.STRAY and part.value > 0:
        return f"looks stray: the other cases have {_known(classes)}", drop
    if match.doubt in (Doubt.UNDECLARED, Doubt.STRAY):
        names = listed(f'"{entry.name}"' for entry in classes.classes)
        return f"is not among {f'the classes {names}' if part.name else _known(classes)}", drop
    count = expected.num_classes
    entry = classes.named(match.target) if count else None
    if not (count and entry) or entry.ignore:
        return None
    if entry.value >= count:
        needed = sum(not other.ignore for other in classes.classes) + 1
        return f"does not fit in {count} classes", manual(f"Train with {needed} classes; the background counts.")
    if part.value >= count and match.doubt in (None, Doubt.OTHER_VALUE):
        renumber = safe(Action.RELABEL, f"Renumber it to {entry.value}, as in every case.", part.count)
        return f"is not among the {count} classes 0..{count - 1}", renumber
    return None


def _known(classes: ClassMap) -> str:
    values = [0, *sorted(entry.stored for entry in classes.classes)]
    if values[-1] == len(values) - 1:
        return f"the {len(values)} classes 0..{values[-1]}"
    return f"the classes {listed(values, most=10)}"
