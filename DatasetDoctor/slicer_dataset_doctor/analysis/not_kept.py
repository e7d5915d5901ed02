"""What --keep turns into background, though it may be a wanted structure under another name."""

from collections.abc import Mapping, Sequence
from functools import cache

from ..model.facts import CaseFacts
from ..model.labels import LabelClass, LabelTable, Match, SegmentKey, name_for_value
from .similar_names import one_typo_apart, words_of


def missed_by_keep(
    cases: Sequence[CaseFacts],
    matches: Mapping[SegmentKey, Match],
    classes: Sequence[LabelClass],
    table: LabelTable | None,
) -> dict[SegmentKey, str]:
    """Only a case that lacks the class is in doubt, and only for a name that no case has beside the class."""
    dropped = [[own for label in case.label_maps for own in label.not_kept if own.count] for case in cases]
    if not any(dropped):
        return {}
    held = [{matches[own.key].target for _, own in case.segments() if own.key in matches} for case in cases]
    beside = {
        (own.name or own.value, name) for segments, names in zip(dropped, held) for own in segments for name in names
    }
    declared = {own for entry in table.classes for own in (entry.stored, entry.name)} if table else set()

    @cache
    def may_be(called: str | int, name: str) -> bool:
        if called in declared or (called, name) in beside:
            return False
        return not isinstance(called, str) or may_be_one(called, name)

    return {
        own.key: entry.name
        for segments, names in zip(dropped, held)
        for entry in reversed(classes)
        if entry.name not in names and not entry.ignore and entry.name != name_for_value(entry.stored)
        for own in segments
        if may_be(own.name or own.value, entry.name)
    }


def may_be_one(first: str, second: str) -> bool:
    one, other = words_of(first), words_of(second)
    if not one.may_join(other) or one.numbers != other.numbers:
        return False
    shorter, longer = sorted((set(one.rest), set(other.rest)), key=len)
    return one.resembles(other) or one_typo_apart(first, second) or bool(shorter and shorter <= longer)
