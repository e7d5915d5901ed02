from collections.abc import Hashable, Iterator
from itertools import combinations

from ...model.dataset import Case, Dataset
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.file_patterns import pattern_for
from ...model.finding import Finding, Severity, manual
from ...model.grouping import group_by
from ...model.labels import ClassMap
from ...model.message import FILE_PATTERNS, setting
from ...model.wording import listed
from ..registry import rule

_OFFERED = 3  # patterns


@rule("ambiguous-pairing", Severity.ERROR)
def ambiguous_pairing(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Several files could be a case's image, or its label.

    Trainers pick one without saying which: asked for `x.nii.gz`, ITK reads an `x.nii` that lies beside
    it. DatasetDoctor does not guess. Each candidate still gets the rules that need no partner. Masks
    that mostly cover the same voxels are rivals too, and not classes.

    Examples: one CT with `Segmentation.seg.nrrd` and `SegmentationOverlapping.seg.nrrd`; three raters'
    `task01_seg01` to `_seg03`; a manifest with the columns `auto_seg` and `reference`.

    Fix: choose with `--prefer`, name them as `--structure` or `--channel`, or remove those that are not meant.
    """
    yield from filter(None, (_rival_parts(case, expected.classes) for case in dataset.cases))
    ambiguous = (case for case in dataset.dataset.cases if case.ambiguous)
    for cases in group_by(ambiguous, _cause).values():
        case = max(cases, key=lambda case: len(case.labels))
        scans = case.images if len(case.images) > 1 and not case.channels_known else ()
        labels = case.labels if (len(case.labels) > 1 and not case.mask_names) or not scans else ()
        choices = [
            f"the {role} could be {listed((_called(case, path) for path in files), last='or')}"
            for role, files in (("image", scans), ("label", labels))
            if files
        ]
        message = f"It is unclear which files make the case: {', and '.join(choices)}."
        if case.agreement is not None:
            message += (
                f" Some cover much the same voxels ({case.agreement:.0%} overlap), like drawings of one structure."
            )
        yield Finding(
            message,
            manual(_cure(case, scans, labels, dataset.dataset)),
            "A trainer would pick one without saying which.",
            file=(case.labels if len(case.labels) > 1 or not scans else case.images)[0],
            cases=tuple(case.id for case in cases),
            asks_for_a_file=True,
        )


def _rival_parts(case: CaseFacts, classes: ClassMap) -> Finding | None:
    """SEG files were taken for parts by their names, which --same may since have made one."""
    sizes = {own.key: own.count for _, own in case.segments()} if case.entry.dicom_labels and not case.ambiguous else {}
    for overlap in case.overlaps:
        keys = [key for key in overlap.segments if key in sizes and key in classes.matches]
        for one, other in combinations(keys, 2):
            same = one[0] != other[0] and classes.matches[one].target == classes.matches[other].target
            if same and 2 * overlap.spot.count >= min(sizes[one], sizes[other]):
                cure = manual("Choose the label with " + setting("prefer", "GLOB") + ".")
                message = f"{one[0]} and {other[0]} are two drawings of one structure."
                return Finding(message, cure, "Their union is what nobody drew.", one[0], cases=(case.id,))
    return None


def _cause(case: Case) -> Hashable:
    """Rival columns and rival raters are one fault of the whole dataset."""
    return (case.agreement is None, bool(case.columns)) if case.agreement is not None or case.columns else case.id


def _called(case: Case, path: str) -> str:
    return f'{path} (column "{column}")' if (column := case.column_of(path)) else path


def _cure(case: Case, scans: tuple[str, ...], labels: tuple[str, ...], dataset: Dataset) -> str:
    cure = ""
    for role, files, option in (("scan", scans, "channel"), ("label", labels, "structure")):
        if not files:
            continue
        patterns = ["GLOB"] if dataset.hidden else [f'"{pattern_for(case, path)}"' for path in files[:_OFFERED]]
        cure += f"Choose the {role} with " + setting("prefer", patterns[0])
        for pattern in patterns[1:]:
            cure += " or " + setting("prefer", pattern)
        cure += f". If each is a {option} of its own, give " + setting(option, "NAME=GLOB") + " for each. "
    if case.columns:
        return cure + "A column's head may stand for the GLOB."
    return cure + "Or name the right files with " + FILE_PATTERNS + ", or remove the others."
