from collections import Counter
from collections.abc import Iterator

from ...analysis.likeness import look_alikes
from ...analysis.split_groups import grouped, scan_key
from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.wording import counted, listed
from ..registry import rule


@rule("duplicate-case", Severity.WARNING)
def duplicate_case(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The same scan occurs more than once.

    Voxels are compared, not bytes, so a copy with another name, format, type or spacing is found. A
    duplicate weighs double in training and, once a random split parts the copies, inflates the score.
    A rescaled or reoriented copy is reported as `alike`, from a sample of its voxels.

    Example: a datalist whose entries were pasted twice to get "more data".

    Fix: `clean` lists a repeated entry once, and keeps copies under other names in one fold (safe).
    """
    repeated = [
        case
        for case in dataset.cases
        if max(Counter(listing.split for listing in case.entry.listings).values(), default=0) > 1
    ]
    datalist = dataset.dataset.datalist
    if repeated:
        places = listed(listing.where for listing in repeated[0].entry.listings)
        yield Finding(
            f"{counted(len(repeated), 'case is', 'cases are')} listed more than once, "
            f"such as {repeated[0].id} in {places}.",
            safe(Relist("Each listed once."), "List each once."),
            "Repeating entries adds no data, and a random split puts the copies on both sides.",
            file=datalist.path if datalist else None,
            count=len(repeated),
            cases=tuple(case.id for case in repeated),
            kind="repeated-entry",
        )
    for copies in grouped(dataset.cases, scan_key):
        if len(copies) > 1:
            labels = {tuple(label.digest for label in case.labels) for case in copies if case.labels}
            yield Finding(
                f"{listed(case.id for case in copies)} have identical image voxels"
                + (", but different labels." if len(labels) > 1 else "."),
                safe(Relist("Kept in one fold."), "Keep them in one fold. Remove the copies if they are not meant."),
                "The scan weighs double, and inflates the score if a split parts the copies.",
                file=copies[1].image_paths[0],
                cases=tuple(case.id for case in copies),
                kind="same-voxels",
            )
    for first, second in look_alikes(dataset.cases):
        yield Finding(
            f"{first.id} and {second.id} look like one scan, saved with another scale, axis order or rounding.",
            manual("Compare them, and remove one if they are. New folds keep them together."),
            "The scan weighs double, and inflates the score if a split parts the copies.",
            file=second.image_paths[0],
            cases=(first.id, second.id),
            kind="alike",
        )
