from collections import defaultdict
from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, LabelFacts, Part, Spot
from ...model.finding import Action, Finding, Mark, Marked, Severity, lossy, manual, safe
from ...model.labels import ClassMap, Doubt, Match
from ...model.wording import listed
from .. import needs
from ..registry import rule


@rule("label-name-conflict", Severity.ERROR, needs.labels)
def label_name_conflict(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Names and values of segments do not agree across the dataset.

    Slicer numbers segments in the order in which they were added, and trainers see only the numbers.
    Training then runs without complaint and learns a mixture of two structures.

    Examples: liver is 1 in most cases and 2 in one; "Liver" or "livre" beside "liver"; one name for two
    segments of a file; files without names (`Segment_1` is none) among files with names.

    Fix: `clean` matches segments by name and gives each class one value (safe). Merging similar or
    repeated names is lossy; to keep similar names apart, declare both with `--labels`. Unnamed
    structures are matched by value if all named files agree on it (a warning), and otherwise need
    `--labels` or names.
    """
    classes = expected.classes
    for label in case.label_maps:
        by_doubt = defaultdict(list)
        for part in label.parts:
            if (match := classes.matches.get(label.key(part))) and match.doubt:
                by_doubt[match.doubt].append((part, match))
        if found := by_doubt[Doubt.OTHER_VALUE]:
            yield _other_values(label, found, classes)
        for part, match in by_doubt[Doubt.SIMILAR_NAME] + by_doubt[Doubt.REPEATED_NAME]:
            yield _merge(label, part, match, mask=bool(case.case.mask_names))
        for doubt in (Doubt.UNNAMED, Doubt.UNNAMED_UNKNOWN):
            if by_doubt[doubt] and not case.case.ambiguous:  # it may be no label of this dataset
                yield _unnamed(label, by_doubt[doubt], known=doubt is Doubt.UNNAMED)


def _other_values(label: LabelFacts, found: list[tuple[Part, Match]], classes: ClassMap) -> Finding:
    def usual(match: Match) -> int:
        entry = classes.named(match.target)
        return entry.stored if entry else 0

    differences = (f"{part.title} is {part.value} instead of {usual(match)}" for part, match in found)
    count = sum(part.count for part, _ in found)
    return Finding.at(
        label,
        Spot(count, found[0][0].voxel or (0, 0, 0)),
        f"Values differ from the dataset's: {listed(differences, most=4)}.",
        safe(Action.RELABEL, "Match the segments by name, and give each the dataset's value.", count),
        mark=Mark(Marked.PARTS, tuple(label.key(part) for part, _ in found)),
        consequence="Trainers see only the numbers, so they would learn a mixture of structures.",
        kind=Doubt.OTHER_VALUE.value,
        about=tuple(part.title for part, _ in found),
    )


def _merge(label: LabelFacts, part: Part, match: Match, *, mask: bool) -> Finding:
    repeated = match.doubt is Doubt.REPEATED_NAME
    cure = f'Rename the segment, or merge it into "{match.target}".'
    if not repeated:
        message = f'Segment {part.title} is spelt "{match.target}" elsewhere.'
    elif mask:
        message = f"By its name, it is a mask of {part.title} alone, but it holds a further value, {part.value}."
        cure = "If it is a label map, choose it with --images and --masks. Otherwise merge its values."
    else:
        message = f"The name {part.title} is used again, for value {part.value}."
    return Finding.at(
        label,
        part.spot,
        message,
        lossy(Action.RELABEL, cure, part.count),
        mark=Mark(Marked.PARTS, (label.key(part),)),
        consequence="They may be one structure or two, and only their numbers reach the trainer.",
        kind=(Doubt.REPEATED_NAME if repeated else Doubt.SIMILAR_NAME).value,
        about=(part.title, str(part.layer), str(part.value)),
    )


def _unnamed(label: LabelFacts, found: list[tuple[Part, Match]], *, known: bool) -> Finding:
    titles = listed(part.title for part, _ in found)
    guesses = listed(f'{part.title} for "{match.target}"' for part, match in found)
    cure = "Name the segments in Slicer, or say what the values mean with --labels."
    return Finding.at(
        label,
        Spot(sum(part.count for part, _ in found), found[0][0].voxel or (0, 0, 0)),
        f"Other segments have names, but there is none for {titles}"
        + ("." if known else ", and the named ones do not settle what each value means."),
        safe(Action.RELABEL, f"Take {guesses}. If that is wrong, use --labels.")
        if known
        else manual(cure, Action.RELABEL),
        mark=Mark(Marked.PARTS, tuple(label.key(part) for part, _ in found)),
        consequence="Slicer's export numbers segments by their order, so a value may mean another structure here.",
        kind=(Doubt.UNNAMED if known else Doubt.UNNAMED_UNKNOWN).value,
        severity=Severity.WARNING if known else None,
        about=tuple(part.title for part, _ in found),
    )
