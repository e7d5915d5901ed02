from collections.abc import Iterator

from ...analysis.pair_evidence import labels_on_other_scans, unbacked_offsets
from ...analysis.split_groups import scan_key
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.wording import counted, listed
from ..registry import rule


@rule("label-mispaired", Severity.ERROR, waivable=True)
def label_mispaired(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A list gives an image the label of another of its images.

    A script that zips two sorted file lists does this to every case after a missing file. Where the
    scans have one size, nothing else shows it. Each mask and each further channel is held against its
    case in this way, whatever the folders and suffixes are called. A copy of a scan may share its label.
    Where the names say nothing, labels that have each other's scans' grids show it.
    Scans numbered from 0 and labels from 1 leave a scan alone at one end and a label at the other. The
    pairs between are then reported, unless their grids or their fit back them.

    Example: `{"image": "images/case_7.nii.gz", "label": "labels/case_8.nii.gz"}`.

    Fix: correct the entry. `clean` leaves the case out; if the pair is meant, `--ignore` keeps it.
    """
    by_id = {case.id: case for case in dataset.cases}
    cure = manual("Correct the entry or, if the pair is meant, use " + setting("ignore", "label-mispaired") + ".")
    by_grid = labels_on_other_scans(dataset)
    for cases in unbacked_offsets(dataset):
        yield _offset(cases)
    for case in dataset.cases:
        owner = by_id.get(case.entry.label_of or "")
        path = case.entry.misnamed
        if path and not case.swapped and not (owner and scan_key(owner) == scan_key(case)):
            role = "label" if path in case.label_paths else "channel"
            yield Finding(
                f"In {listed(listing.where for listing in case.entry.listings) or 'the list'}, {case.image_paths[0]} "
                f"has the {role} that is named after {owner.image_paths[0] if owner else 'a scan that is not listed'}.",
                cure,
                f"The model learns from another patient's {'drawing' if role == 'label' else 'scan'}.",
                file=path,
                cases=(case.id,),
            )
        elif (owner := by_grid.get(case.id)) and (dataset.dataset.datalist or case.entry.pairing_guessed):
            yield Finding(
                f"It is given to {case.image_paths[0]}, but has the grid of {owner.image_paths[0]}, whose own label "
                "has another.",
                cure,
                "The model learns from another patient's drawing.",
                file=case.label_paths[0],
                cases=(case.id,),
                kind="by-grid",
            )


def _offset(cases: list[CaseFacts]) -> Finding:
    first, offset = cases[0], cases[0].numbers_offset
    return Finding(
        f"The labels' numbers run {abs(offset):,} {'ahead of' if offset > 0 else 'behind'} the scans', which leaves "
        f"files alone at both ends. The voxels do not back the {counted(len(cases), 'pair')} between, such as "
        f"{first.image_paths[0]} with {first.label_paths[0]}: each label may be another scan's.",
        manual(
            "Number scans and labels alike or, if the pairs are meant, use "
            + setting("ignore", "label-mispaired")
            + "."
        ),
        "The model learns from another patient's drawing.",
        cases=tuple(case.id for case in cases),
        kind="offset",
    )
