from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import FILE_PATTERNS
from ...model.wording import listed
from ..registry import rule


@rule("ambiguous-pairing", Severity.ERROR)
def ambiguous_pairing(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Several files could be a case's image, or its label.

    Trainers pick one without saying which: asked for `x.nii.gz`, ITK reads an `x.nii` that lies beside
    it. DatasetDoctor does not guess. Each candidate still gets the rules that need no partner.

    Example: one CT with `Segmentation.seg.nrrd` and `SegmentationOverlapping.seg.nrrd`.

    Fix: remove the files that are not meant, or name the right ones with `--images` and `--masks`.
    """
    if case.ambiguous:
        choices = [
            f"the {role} could be {listed(files, last='or')}"
            for role, files in (("image", case.image_paths), ("label", case.label_paths))
            if len(files) > 1
        ]
        yield Finding(
            f"It is unclear which files make the case: {', and '.join(choices)}.",
            manual("Name the right files with " + FILE_PATTERNS + ", or remove the others."),
            "A trainer would pick one without saying which.",
            file=(case.label_paths if len(case.label_paths) > 1 else case.image_paths)[0],
        )
