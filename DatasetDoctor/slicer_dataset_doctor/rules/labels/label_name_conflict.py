from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from ...analysis.class_map import classes_in, mismatched
from ...model.edits import Remap
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, LabelFacts, Segment, Spot
from ...model.finding import Finding, Severity, lossy, manual, safe
from ...model.labels import ClassMap, Match, Mismatch
from ...model.mark import Mark, Marked
from ...model.message import FILE_PATTERNS, LABELS
from ...model.same_names import same_setting
from ...model.wording import listed
from .. import needs
from ..registry import rule


@rule("label-name-conflict", Severity.ERROR, needs.labels)
def label_name_conflict(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Names and values of segments do not agree across the dataset.

    Slicer numbers segments in the order in which they were added, and trainers see only the numbers.
    Training then runs without complaint and learns a mixture of two structures.

    Examples: liver is 1 in most cases and 2 in one; "Liver" or "livre" beside "liver"; one name for two
    segments of a file; files without names (`Segment_1` is none) among files with names; one case
    has "Leber" and "Milz" with the size and place that "liver" and "spleen" have in the others.

    Fix: `clean` matches segments by name and gives each class one value (safe). Merging similar or
    repeated names is lossy; to keep similar names apart, declare both with `--labels`. Unnamed
    structures are matched by value if all named files agree on it (a warning), and otherwise need
    `--labels` or names. Names that stand in for the usual ones are a question (manual): `--same` joins
    them, and `--labels` keeps them apart.
    """
    classes = expected.classes
    if others := mismatched(case, classes, Mismatch.OTHER_NAME):
        yield _other_names(case, others, classes)
    for label in case.label_maps:
        by_mismatch = defaultdict(list)
        for segment in label.segments:
            if (match := classes.matches.get(segment.key)) and match.mismatch:
                by_mismatch[match.mismatch].append((segment, match))
        if found := by_mismatch[Mismatch.OTHER_VALUE]:
            yield _other_values(label, found, classes)
        for segment, match in by_mismatch[Mismatch.SIMILAR_NAME] + by_mismatch[Mismatch.REPEATED_NAME]:
            yield _merge(label, segment, match, mask=bool(case.entry.mask_names))
        for mismatch in (Mismatch.UNNAMED, Mismatch.UNNAMED_UNKNOWN):
            if by_mismatch[mismatch] and not case.ambiguous:  # it may be no label of this dataset
                yield _unnamed(label, by_mismatch[mismatch], known=mismatch is Mismatch.UNNAMED)


def _other_names(case: CaseFacts, found: list[tuple[LabelFacts, Segment, Match]], classes: ClassMap) -> Finding:
    label, first, _ = found[0]
    keys = tuple(segment.key for _, segment, _ in found)
    pairs = tuple(dict.fromkeys((match.target, own.name) for _, own, match in found if match.target and own.name))
    titles, sided = listed(dict.fromkeys(own.title for _, own, _ in found)), any(not own[2].target for own in found)
    held, others = classes_in(case, classes), classes.trained if sided else []
    lacking = chain(dict(pairs), (entry.name for entry in others if entry.name not in held))
    usual = listed(f'"{name}"' for name in islice(lacking, 6))
    cure = "If they are the same, give " + same_setting(pairs or [("NAME", "OTHER")]) + "."
    if sided:
        cure += " Where only one of two names says left or right, look at the case, and add that pair yourself."
    return Finding.at(
        label,
        first.spot,
        f"It has {titles}, but not the usual {usual}. "
        "These may be other names for the same structures, or other structures.",
        manual(cure + " If not, list all classes by name with " + LABELS + ".", None if sided else Remap(keys)),
        mark=Mark(Marked.SEGMENTS, keys),
        consequence="One structure under two names is learnt as two classes, each missing where the other is.",
        kind=Mismatch.OTHER_NAME.value,
        about=tuple(segment.title for _, segment, _ in found),
        same=pairs,
    )


def _other_values(label: LabelFacts, found: list[tuple[Segment, Match]], classes: ClassMap) -> Finding:
    def usual(match: Match) -> int:
        entry = classes.named(match.target)
        return entry.stored if entry else 0

    def title(segment: Segment, match: Match) -> str:
        return segment.title if segment.name else f'"{match.target}"'

    differences = (f"{title(own, match)} is {own.value} instead of {usual(match)}" for own, match in found)
    count, keys = sum(segment.count for segment, _ in found), tuple(segment.key for segment, _ in found)
    return Finding.at(
        label,
        Spot(count, found[0][0].voxel or (0, 0, 0)),
        f"Values differ from the dataset's: {listed(differences, most=4)}.",
        safe(Remap(keys), "Match the segments by name, and give each the dataset's value.", count),
        mark=Mark(Marked.SEGMENTS, keys),
        consequence="Trainers see only the numbers, so they would learn a mixture of structures.",
        kind=Mismatch.OTHER_VALUE.value,
        about=tuple(segment.title for segment, _ in found),
    )


def _merge(label: LabelFacts, segment: Segment, match: Match, *, mask: bool) -> Finding:
    repeated = match.mismatch is Mismatch.REPEATED_NAME
    cure = f'Rename the segment, or merge it into "{match.target}".'
    pairs = () if repeated else ((str(match.target), str(segment.name)),)
    if not repeated:
        message = f'Segment {segment.title} is spelt "{match.target}" elsewhere.'
        cure = "If they are the same, give " + same_setting(pairs) + f', or merge it into "{match.target}".'
    elif mask:
        message = f"By its name, it is a mask of {segment.title} alone, but it holds a further value, {segment.value}."
        cure = "If it is a label map, choose it with " + FILE_PATTERNS + ". Otherwise merge its values."
    else:
        message = f"The name {segment.title} is used again, for value {segment.value}."
    return Finding.at(
        label,
        segment.spot,
        message,
        lossy(Remap((segment.key,)), cure, segment.count),
        mark=Mark(Marked.SEGMENTS, (segment.key,)),
        consequence="They may be one structure or two, and only their numbers reach the trainer.",
        kind=(Mismatch.REPEATED_NAME if repeated else Mismatch.SIMILAR_NAME).value,
        about=(segment.title, str(segment.layer), str(segment.value)),
        same=pairs,
    )


def _unnamed(label: LabelFacts, found: list[tuple[Segment, Match]], *, known: bool) -> Finding:
    titles = listed(segment.title for segment, _ in found)
    guesses = listed(f'{segment.title} for "{match.target}"' for segment, match in found)
    keys = tuple(segment.key for segment, _ in found)
    cure = "Name the segments in Slicer, or say what the values mean with " + LABELS + "."
    return Finding.at(
        label,
        Spot(sum(segment.count for segment, _ in found), found[0][0].voxel or (0, 0, 0)),
        f"Other segments have names, but there is none for {titles}"
        + ("." if known else ", and the named ones do not settle what each value means."),
        safe(Remap(keys), f"Take {guesses}. If that is wrong, use " + LABELS + ".")
        if known
        else manual(cure, Remap(keys)),
        mark=Mark(Marked.SEGMENTS, keys),
        consequence="Slicer's export numbers segments by their order, so a value may mean another structure here.",
        kind=(Mismatch.UNNAMED if known else Mismatch.UNNAMED_UNKNOWN).value,
        severity=Severity.WARNING if known else None,
        about=tuple(segment.title for segment, _ in found),
    )
