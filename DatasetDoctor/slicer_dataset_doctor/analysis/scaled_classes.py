"""Labels of several classes whose values were scaled, such as 0, 0.5 and 1 after a division by the maximum."""

from ..model.facts import DatasetFacts, LabelFacts
from ..model.labels import ClassMap


def surely_scaled(dataset: DatasetFacts, classes: ClassMap) -> set[str]:
    """The files that one factor gives every class's value. With fewer, the factor could be another."""
    labels = [label for case in dataset.labelled for label in case.label_maps if label.foreground]
    stored = {entry.stored for entry in classes.classes}
    scaled = {own.path for own in labels if own.fractions and own.fractions.scale and _values(own) == stored}
    whole = [_values(own) for own in labels if not own.has_scaled_classes] if scaled else []
    # If all were divided by their maximum, a label of only 0 and 1 may be of any class.
    return scaled if stored in whole or (classes.declared and not whole) else set()


def _values(label: LabelFacts) -> set[int]:
    return {segment.value for segment in label.segments if segment.count and not segment.name}
