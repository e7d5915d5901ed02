from collections.abc import Iterator

from ...analysis.class_map import mismatched
from ...analysis.grey_edges import FULL_SCALE
from ...analysis.scaled_masks import is_scale
from ...model.edits import Remap, Renumber
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment, Spot
from ...model.finding import Finding, Fix, Severity, lossy, manual, safe
from ...model.labels import BACKGROUND, ClassMap, Match, Mismatch, name_for_value, table_setting
from ...model.mark import Mark, Marked
from ...model.message import LABELS, setting
from ...model.options import Trainer
from ...model.same_names import same_setting
from ...model.wording import commas, counted, listed
from .. import needs
from ..registry import in_each_case, rule

_CONSEQUENCE = 'On a GPU this stops training with "index out of bounds" or a cuDNN error.'
_SILENT = "MONAI Label takes it for background without a word."
_SHIFT_CONSEQUENCE = "If they are shifted, dropping the undeclared value leaves structures under each other's names."
_AS_DECLARED = " If the declared values are right, add the others to " + LABELS + "."
_TOLD_ELSEWHERE = (Mismatch.BLENDED, Mismatch.SHIFTED, Mismatch.OTHER_NAME)


@rule("label-out-of-range", Severity.ERROR, needs.labels)
def label_out_of_range(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label holds a value, or a segment, that is not one of the classes.

    One-hot encoding stops at it with "index out of bounds", which a GPU follows with a cuDNN error.
    Where no classes are declared, a value is reported if it looks stray: negative, a few voxels in a
    few cases, or 255 where the others have 1.

    Example: value 12 in one case of a dataset with the classes 0 to 3.

    Fix: declare the class with `--labels`, or drop its voxels (lossy). In a dataset of one class, 255
    becomes that class, unless some label holds it beside another value; so does any one value of binary
    masks where no label has the declared one (safe). Under `--num-classes`, values that are merely
    numbered too high are renumbered (safe), and if most labels hold more classes, the network needs more
    outputs (manual). Where the labels hold as many values as there are declared classes, but other
    ones, renumbering is proposed (manual). A mask of 255 with grey edges is cut at half (lossy).
    """
    if expected.classes.shift:
        yield _all_shifted(dataset, expected.classes)
    yield from in_each_case(_in_case, dataset, expected)


def _all_shifted(dataset: DatasetFacts, classes: ClassMap) -> Finding:
    shift = classes.shift
    structures = [(name, value) for value, name in shift.items() if name != BACKGROUND]
    cure = "If the values are in the order of the classes, give " + table_setting("labels", structures)
    cure += ", and they are renumbered."
    if len(structures) < len(shift):
        cure += f" Value {min(shift)} then has to be made background."
    # Only an export can renumber all cases at once, and only to classes that there are.
    edit = Renumber() if all(classes.named(name) for name, _ in structures) else None
    return Finding(
        f"The labels hold {_both_readings(shift, classes)}",
        manual(cure + _AS_DECLARED, edit),
        _SHIFT_CONSEQUENCE,
        cases=tuple(case.id for case in dataset.labelled if mismatched(case, classes, Mismatch.SHIFTED)),
        kind=Mismatch.SHIFTED.value,
        about=tuple(map(str, shift)),
    )


def _one_shifted(label: LabelFacts, found: list[tuple[Segment, Match]], classes: ClassMap) -> Finding:
    keys = tuple(segment.key for segment, _ in found)
    return Finding.at(
        label,
        Spot(sum(segment.count for segment, _ in found), found[0][0].voxel or (0, 0, 0)),
        f"This label holds {_both_readings({own.value: str(match.target) for own, match in found}, classes)}",
        manual("If the viewer confirms the shift, renumber this label." + _AS_DECLARED, Remap(keys)),
        mark=Mark(Marked.SEGMENTS, keys),
        consequence=_SHIFT_CONSEQUENCE,
        kind=Mismatch.SHIFTED.value,
    )


def _both_readings(shift: dict[int, str], classes: ClassMap) -> str:
    declared = {entry.stored: entry.name for entry in classes.trained}
    extra, absent = sorted(shift.keys() - declared), [name for value, name in declared.items() if value not in shift]
    return (
        f"the values {listed(sorted(shift), most=8)}, but the classes are {listed(sorted(declared), most=8)}. "
        f"Either the numbers are shifted ({listed((f'{value} is {name}' for value, name in shift.items()), most=5)}), "
        f"or there is no class for {listed(extra)}" + (f" and nothing is drawn of {listed(absent)}." if absent else ".")
    )


def _in_case(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    classes = expected.classes
    consequence = _SILENT if expected.trainer is Trainer.MONAI_LABEL else _CONSEQUENCE
    blended = mismatched(case, classes, Mismatch.BLENDED)
    shifted = [] if classes.shift else mismatched(case, classes, Mismatch.SHIFTED)
    for label in case.label_maps:
        if greys := [segment for own, segment, _ in blended if own is label]:
            yield _grey_edges(label, greys, consequence)
        if found := [(segment, match) for own, segment, match in shifted if own is label]:
            yield _one_shifted(label, found, classes)
    for label, segment in case.segments():
        match = classes.matches.get(segment.key)
        if label.header.holds_volumes or (match and match.mismatch in _TOLD_ELSEWHERE):
            continue
        if match and is_scale(label, segment, match):  # that is label-not-integer
            continue
        if match and segment.voxel and (verdict := _verdict(label, segment, match, expected)):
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


def _verdict(label: LabelFacts, segment: Segment, match: Match, expected: Expectations) -> tuple[str, Fix] | None:
    if match.mismatch is None and not expected.num_classes:
        return None
    classes, remap = expected.classes, Remap((segment.key,))
    drop = lossy(remap, "Declare it with " + LABELS + ", or make it background.", segment.count)
    if segment.name:
        cure: str = "Declare it with " + LABELS + ", join it with a class with " + setting("same")
        drop = lossy(remap, cure + ", or make it background.", segment.count)
    if match.mismatch is Mismatch.FULL_SCALE:
        value = classes.classes[0].stored
        return f"stands where the dataset's one class has {value}", safe(remap, f"Make it {value}.", segment.count)
    if match.mismatch is Mismatch.NO_SEGMENT:
        return "belongs to no segment, so Slicer hides it", lossy(remap, "Make it background.", segment.count)
    if not match.target and not segment.name and len(classes.classes) == 1 and segment.count == label.foreground:
        drop = lossy(remap, _for_lone_value(segment.value, classes.classes[0].name), segment.count)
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
        cure = f"Train with {needed} classes, as the background counts: the network needs {needed} outputs ("
        return f"does not fit in {count} classes", manual(cure + setting("num_classes", needed) + ").")
    if segment.value >= count and match.mismatch in (None, Mismatch.OTHER_VALUE):
        edit = remap if match.mismatch else Renumber()
        renumber = safe(edit, f"Renumber it to {entry.value}, as in every case.", segment.count)
        return f"is not among the {count} classes 0..{count - 1}", renumber
    return None


def _for_lone_value(value: int, name: str) -> str:
    cure = LABELS + ", or make it background, which leaves this label empty."
    if value in FULL_SCALE:
        return f'It is not "{name}", since it means something else in other labels. Declare it with ' + cure
    same = same_setting([(name, name_for_value(value))])
    return f'If it is "{name}" wherever it occurs, give ' + same + ". If not, declare it with " + cure


def _known(classes: ClassMap) -> str:
    values = classes.stored_values
    if values[-1] == len(values) - 1:
        return f"the {len(values)} classes 0..{values[-1]}"
    return f"the classes {listed(values, most=10)}"
