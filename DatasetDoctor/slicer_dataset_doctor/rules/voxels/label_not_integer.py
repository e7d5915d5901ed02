from collections.abc import Iterator

from ...analysis.scaled_masks import is_scale
from ...model.edits import Round
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, LabelFacts
from ...model.finding import Finding, Fix, Severity, lossy, manual, safe
from ...model.labels import ClassMap
from ...model.mark import Mark, Marked
from ...model.message import setting
from ...model.wording import commas, counted, listed
from .. import needs
from ..registry import rule


@rule("label-not-integer", Severity.ERROR, needs.labels)
def label_not_integer(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A label holds values that are not whole numbers.

    Trainers cut the fraction off, so 0.99 becomes background without a word. A float label that holds
    only whole numbers is fine and is not reported.

    Examples: 0.9882 and 2.0235 from a scaled NIfTI; edges blended by linear resampling.

    Fix: a few values, each close to an integer, are rounded (safe). A soft mask is cut at 0.5, and a
    blended voxel takes the closest of the classes that are really next to it, since rounding would
    invent a 2 between 1 and 3 (lossy). Exporting again with nearest-neighbour resampling is better.
    A mask with one value, such as 14.25, is the dataset's class if there is only one (safe), and otherwise manual.
    A label of which nothing would be left is manual. So is one of several classes that overshoots below 0,
    as cubic resampling does: its classes can no longer be told from the ripples.
    """
    for label in case.label_maps:
        if fractions := label.fractions:
            if scaled := _scaled(label, expected.classes):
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
