from collections.abc import Iterator

from ...analysis.likeness import look_alikes
from ...analysis.split_groups import grouped, scan_key
from ...model.dataset import Listing, Split
from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.message import setting
from ...model.wording import listed
from ..registry import rule

_IF_ONE_PATIENT = (
    "If they are, say so with "
    + setting("group_by")
    + ", or draw new folds with "
    + setting("folds", "N", of="clean")
    + "."
)
_CONSEQUENCE = "The model is scored on what it was trained on, so the score is too good."


@rule("split-leak", Severity.ERROR)
def split_leak(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """One scan, or one patient, is on both sides of a split.

    It is an error for a repeated path or identical voxels. It is a warning for different scans of one
    patient, as told by `--group-by` or by the layout's subject folders, for ids such as `0998a` and
    `0998b`, and for scans that look alike.

    Example: `case_00004` is listed under both `training` and `testing`.

    Fix: `clean` moves the copies into one fold, or out of training if one is a test case (safe). A
    patient with scans in both training and test is left for you to decide.
    """
    reported = set()
    for copies in grouped(dataset.cases, scan_key):
        if len(sides := _sides(copies)) > 1:
            reported.add(_ids(copies))
            subject = copies[0].id if len(copies) == 1 else f"The same scan, as {listed(_ids(copies))},"
            fix = safe(Relist("Put in one fold."), "Put it in one fold.")
            if "the test set" in sides:
                fix = safe(Relist("Kept for testing only."), "Keep it for testing only.")
            yield Finding(
                f"{subject} is in {listed(sides)}.",
                fix,
                _CONSEQUENCE,
                file=copies[0].image_paths[0],
                cases=_ids(copies),
                kind="same-scan",
            )
    for scans in grouped(dataset.cases, lambda case: case.entry.group):
        if len(scans) > 1 and len(sides := _sides(scans)) > 1 and _ids(scans) not in reported:
            tested = "the test set" in sides
            yield Finding(
                f"{listed(_ids(scans))} are of one patient, {scans[0].entry.group}, but in {listed(sides)}.",
                manual("Move them to one side.")
                if tested
                else safe(Relist("Put in one fold."), "Put them in one fold."),
                _CONSEQUENCE,
                cases=_ids(scans),
                kind="same-patient",
                severity=Severity.WARNING,
            )
    guesses = [
        (scans, "are probably one patient") for scans in grouped(dataset.cases, lambda case: case.entry.likely_group)
    ]
    if any(case.entry.listings for case in dataset.cases):
        guesses += [(list(pair), "look like one scan") for pair in look_alikes(dataset.cases)]
    for scans, guess in guesses:
        if len(scans) > 1 and len(sides := _sides(scans)) > 1 and _ids(scans) not in reported:
            yield Finding(
                f"{listed(_ids(scans))} {guess}, but are in {listed(sides)}.",
                manual(_IF_ONE_PATIENT),
                _CONSEQUENCE,
                cases=_ids(scans),
                kind="likely",
                severity=Severity.WARNING,
            )


def _ids(cases: list[CaseFacts]) -> tuple[str, ...]:
    return tuple(case.id for case in cases)


def _sides(cases: list[CaseFacts]) -> list[str]:
    sides = {}
    for case in cases:
        for listing in case.entry.listings or [Listing(Split.TRAINING if case.label_paths else Split.UNLABELLED, "")]:
            if listing.split is Split.TRAINING and listing.fold is not None:
                sides[f"training fold {listing.fold}"] = True
            elif listing.split is not Split.UNLABELLED:
                sides[f"the {listing.split.value} set"] = True
    if any(side.startswith("training fold") for side in sides):
        sides.pop("the training set", None)  # a case that has no fold yet contradicts none
    return list(sides)
