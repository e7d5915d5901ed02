from collections.abc import Iterator

from ...analysis.scaled_classes import surely_scaled
from ...analysis.scaled_masks import is_scale
from ...model.edits import Round
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts, LabelFacts
from ...model.finding import Finding, Fix, Severity, lossy, manual, safe
from ...model.labels import ClassMap
from ...model.mark import Mark, Marked
from ...model.message import setting
from ...model.wording import commas, counted, listed
from .. import needs
from ..registry import in_each_case, rule


@rule("label-not-integer", Severity.ERROR, needs.labels)
def label_not_integer(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label holds values that are not whole numbers.

    Trainers cut the fraction off, so 0.99 becomes background without a word. A float label that holds
    only whole numbers is fine and is not reported.

    Examples: 0.9882 and 2.0235 from a scaled NIfTI; edges blended by linear resampling.

    Fix: a few values, each close to an integer, are rounded (safe). A soft mask is cut at 0.5, and a
    blended voxel takes the closest of the classes that are really next to it, since rounding would
    invent a 2 between 1 and 3 (lossy). Exporting again with nearest-neighbour resampling is better.
    A mask with one value, such as 14.25, is the dataset's class if there is only one (safe), and otherwise manual.
    Fractions that fill regions of their own, such as 0.5 and 1, are scaled classes. They are scaled back
    if one factor gives exactly the dataset's classes (safe), and are otherwise manual.
    A label of which nothing would be left is manual. So is one of several classes that overshoots below 0,
    as cubic resampling does: its classes can no longer be told from the ripples.
    """
    certain = surely_scaled(dataset, expected.classes)
    return in_each_case(lambda case, _: _in_case(case, expected.classes, certain), dataset, expected)


def _in_case(case: CaseFacts, classes: ClassMap, certain: set[str]) -> Iterator[Finding]:
    for label in case.label_maps:
        if fractions := label.fractions:
            if scaled := _scaled_classes(label, certain) or _scaled(label, classes):
                fix = scaled
            elif fractions.near_whole:
                fix = safe(
                    Round(label.path, "Rounded to whole numbers."),
                    "Round each value to the nearest whole number.",
                    fractions.changed,
                )
            elif fractions.rings:
                fix = manual(
                    "It was resampled like a scan, which blurs the classes. Do that again by nearest neighbour."
                )
            elif not label.foreground:
                fix = manual("No voxel would be left. If the values were scaled, as by 1/255, undo that.")
            else:
                edit = Round(label.path, "Each blended voxel given a class that is next to it.")
                fix = lossy(edit, "Give each blended voxel a class that is next to it.", fractions.changed)
            yield Finding.at(
                label,
                fractions.spot,
                f"{counted(fractions.spot.count, 'voxel holds', 'voxels hold')} fractions such as "
                f"{listed(f'{value:.7g}' for value in fractions.examples)}, first at {commas(fractions.spot.voxel)}."
                + ("" if scaled or fractions.near_whole or not label.foreground else " The label looks interpolated."),
                fix,
                mark=Mark(Marked.FRACTIONS),
                consequence="Trainers cut the fraction off, which moves these voxels to another class.",
            )


def _scaled_classes(label: LabelFacts, certain: set[str]) -> Fix | None:
    if not (label.fractions and label.fractions.levels):
        return None
    if label.path not in certain:
        return manual(
            "Its values fill whole regions, as classes do that were scaled, and do not tell which classes they are. "
            "Undo the scaling or, if it is a soft mask, cut it at a threshold."
        )
    factor = f"{label.fractions.scale:.4g}"
    edit = Round(label.path, f"Values multiplied by {factor}.")
    return safe(edit, f"Multiply its values by {factor}, which gives the dataset's classes.", label.fractions.changed)


def _scaled(label: LabelFacts, classes: ClassMap) -> Fix | None:
    """For a mask whose one value is no class's number."""
    segment = next((own for own in label.segments if own.count), None)
    match = classes.matches.get(segment.key) if segment else None
    if not (segment and match and is_scale(label, segment, match)):
        return None
    if segment.name:
        return safe(Round(label.path), f"Take its one value for {segment.title}.", segment.count)
    if match.target and len(classes.classes) == 1:
        edit = Round(label.path, "Its one value replaced by that of the class.", (segment.key,))
        return safe(edit, f'Take its one value for the dataset\'s one class, "{match.target}".', segment.count)
    cure = "It was scaled, so its one value does not tell which class it is. Undo the scaling or, if all labels "
    return manual(cure + "show one structure, name that with " + setting("labels", "NAME=1") + ".")
