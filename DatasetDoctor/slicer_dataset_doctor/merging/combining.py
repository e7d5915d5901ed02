"""One diagnosis from those of the parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.class_assumptions import of_regions, of_unused_names
from ..analysis.nesting import parents_in, with_regions
from ..layouts.lists.metadata import is_credit
from ..layouts.pairing.patients import OTHER_PATIENTS
from ..model.assumption import Assumption
from ..model.dataset import Case, Dataset, Listing, Split
from ..model.diagnosis import Diagnosis
from ..model.dicom import DicomLinks
from ..model.edits import Remap
from ..model.expectations import Expectations
from ..model.facts import DatasetFacts
from ..model.finding import Finding
from ..model.options import Modality
from ..model.review import Decisions
from ..model.same_names import SameName
from ..model.wording import listed
from ..rules.across_sources import findings_across, is_judged_across
from .channels import channel_orders
from .classes import MergedClasses, merge_classes
from .part import Part


def combine(parts: Sequence[Part], expected: Expectations) -> tuple[Diagnosis, MergedClasses]:
    """`expected` has what was given for the merge as a whole."""
    measured = tuple(case for part in parts for case in part.diagnosis.facts.cases)
    same = expected.same
    merged = merge_classes(parts, measured, same)
    orders = channel_orders(parts, mixed=expected.modality is Modality.OTHER)
    namesakes = _namesakes(parts)
    entries = [
        replace(own, group=namesakes.get(own.id, own.group))
        for number, part in enumerate(parts)
        for own in _cases(part, merged, number, orders[number])
    ]
    facts = DatasetFacts(
        _dataset(parts, entries), tuple(replace(case, entry=own) for case, own in zip(measured, entries))
    )
    classes = merged.classes
    if expected.regions and not classes.regions:
        classes = with_regions(classes, parents_in(facts.labelled, classes))
    modalities = {part.diagnosis.expected.modality for part in parts}
    modality = modalities.pop() if len(modalities) == 1 else Modality.OTHER
    expected = replace(
        expected, labels=None, same=(), classes=classes, modality=modality, modality_source="of the sources"
    )
    assumed = [own for part in parts for own in _assumptions(part, same)]
    if namesakes:
        message = "Patients of one name in several sources are one person, and the folds keep them together."
        assumed.append(Assumption("patients", message, tuple(namesakes), OTHER_PATIENTS))
    classes = replace(classes, assumptions=(*assumed, *classes.assumptions, *of_regions(expected)))
    expected = replace(expected, classes=classes)
    own_findings = [own for part, names in zip(parts, merged.names) for own in _findings(part, names)]
    findings = findings_across(facts, expected, own_findings)
    skipped = Counter(own for part in parts for own in part.diagnosis.not_checked if not is_judged_across(own.rule))
    return Diagnosis(facts, expected, findings, tuple(skipped)), merged


def _namesakes(parts: Sequence[Part]) -> dict[str, str]:
    """The patient of each case, if another source has one of that name. It may be a hospital's number, or just "p1"."""
    named = [
        {own.id: own.group for own in part.diagnosis.facts.dataset.cases if own.group and own.id not in part.patients}
        for part in parts
    ]
    sources = Counter(name for own in named for name in set(own.values()))
    return {id: name for own in named for id, name in own.items() if sources[name] > 1}


def _cases(part: Part, merged: MergedClasses, number: int, order: tuple[int, ...]) -> Iterator[Case]:
    names, planned = merged.names[number], {case.id: case for case in part.plan.cases}
    elsewhere = {entry.name for entry in merged.classes.trained} - merged.annotated[number]
    for case in part.diagnosis.facts.dataset.cases:
        undrawn = elsewhere | {name for key in planned[case.id].undrawn if (name := names.get(key))}
        # The sources' folds and validation sets give way to folds that have some of each source.
        splits = (Split.TRAINING if own.split is Split.VALIDATION else own.split for own in case.listings)
        yield replace(
            case,
            listings=tuple(Listing(split, part.name) for split in dict.fromkeys(splits)),
            group=part.patients.get(case.id) or f"{part.name}/{case.group or case.likely_group or case.id}",
            likely_group=None,
            contrasts=(),
            table=None,
            undrawn=tuple(sorted(undrawn)),
            source=part.name,
            channel_order=order,
        )


def _dataset(parts: Sequence[Part], cases: list[Case]) -> Dataset:
    datasets = [part.diagnosis.facts.dataset for part in parts]
    reviews = [own.review for own in datasets if own.review and (own.review.cases or own.review.class_table)]
    review = Decisions(
        listed(own.name for own in reviews),
        {id: case for own in reviews for id, case in own.cases.items()},
        class_table=any(own.class_table for own in reviews),
    )
    kept = ((key, [dict(own.kept_keys).get(key) for own in datasets]) for own in datasets for key, _ in own.kept_keys)
    return Dataset(
        Path(" + ".join(part.name for part in parts)),
        listed((f"{part.name} ({own.layout})" for part, own in zip(parts, datasets)), most=12),
        tuple(cases),
        modalities=parts[0].channels if len({own.diagnosis.expected.modality for own in parts}) == 1 else (),
        side_files=tuple(path for own in datasets for path in own.side_files),
        passed_over=tuple(files for own in datasets for files in own.passed_over),
        kept_keys=tuple({key: _joined(key, values, parts) for key, values in kept if _is_shared(key, values)}.items()),
        hidden=datasets[0].hidden,
        review=review if reviews else None,
        dicom=DicomLinks({path: files for own in datasets for path, files in own.dicom.series.items()}),
    )


def _is_shared(key: str, values: list[object]) -> bool:
    return is_credit(key) or all(own == values[0] for own in values)


def _joined(key: str, values: list[object], parts: Sequence[Part]) -> object:
    """Each source's licence and credits go with the merge."""
    if all(own == values[0] for own in values):
        return values[0]
    return [f"{part.name}: {own}" for part, own in zip(parts, values) if own is not None]


def _assumptions(part: Part, same: Sequence[SameName]) -> Iterator[Assumption]:
    """A name that was given for the whole merge need not be in each source."""
    classes, for_all = part.diagnosis.expected.classes, {pair.other for pair in same}
    lacking = replace(classes, unused=tuple(own for own in classes.unused if own[0] not in for_all))
    outdated = tuple(of_unused_names(classes))
    kept = (own for own in classes.assumptions if own.about != "regions" and own not in outdated)
    own = (*part.diagnosis.facts.dataset.assumptions, *kept, *of_unused_names(lacking))
    return (replace(each, file=each.file or part.name) for each in own)


def _findings(part: Part, names: dict[str, str | None]) -> Iterator[Finding]:
    """What is about the source's settings as a whole is for the check of the copy to say."""
    for finding in part.diagnosis.findings:
        if is_judged_across(finding.rule) or (finding.of_setting and not finding.cases):
            continue
        if finding.fix and isinstance(edit := finding.edit, Remap) and edit.remap:
            remap = tuple((key, names.get(name) or name) for key, name in edit.remap)
            finding = replace(finding, fix=replace(finding.fix, edit=replace(edit, remap=remap)))
        yield finding if finding.file or finding.cases else replace(finding, file=part.name)
