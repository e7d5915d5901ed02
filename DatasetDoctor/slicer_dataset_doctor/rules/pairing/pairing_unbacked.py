from collections.abc import Iterator

from ...analysis.pair_evidence import unbacked_guesses
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.wording import counted
from ..registry import rule

_FEWEST_THAT_FIT = 3
_CONSEQUENCE = "If the guess is wrong, the model learns from another scan's drawing."
_CURE = "Look at the overlay. If the pair is meant, give the files one name or list them; or use "


@rule("pairing-unbacked", Severity.WARNING, waivable=True, yields_to=("label-mispaired", "grid-mismatch"))
def pairing_unbacked(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A scan and a label were paired by a guess, and nothing shows that they belong together.

    Their names differ, other scans have the same grid, and the label does not follow the scan's edges.
    It is an error where the dataset's other labels do follow theirs and this one fits no better than
    by chance. Planning volumes follow no edge, so for them it stays a warning.

    Example: `scan_7.nii.gz` and `drawing_7.nii.gz`, numbered by two different people.

    Fix: look at the overlay, and rename or list the files. `--ignore` keeps a case in spite of the error.
    """
    fits = [case.fit for case in dataset.labelled if case.fit]
    others_fit = sum(fit.backed for fit in fits) >= max(_FEWEST_THAT_FIT, len(fits) / 2)
    cure, doubted = manual(_CURE + setting("ignore", "pairing-unbacked") + "."), []
    for case in unbacked_guesses(dataset):
        if others_fit and case.fit and case.fit.by_chance:
            message = (
                f"It was paired with {case.image_paths[0]} by a guess, and unlike the others follows no edge there."
            )
            yield Finding(message, cure, _CONSEQUENCE, case.label_paths[0], cases=(case.id,), severity=Severity.ERROR)
        elif not (others_fit and case.fit):
            doubted.append(case)
    if doubted:
        first = doubted[0]
        yield Finding(
            f"Neither names, grids nor voxels prove {counted(len(doubted), 'pair')}, such as {first.image_paths[0]} "
            f"with {first.label_paths[0]}.",
            cure,
            _CONSEQUENCE,
            cases=tuple(case.id for case in doubted),
        )
