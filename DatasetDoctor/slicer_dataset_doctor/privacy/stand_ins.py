"""--hide-names: stand-ins for every id, path and free text, put in place before any message is made."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain, count
from typing import TypeVar

from msgspec import field

from ..analysis.modality import modality_named
from ..model.assumption import Assumption
from ..model.dataset import Case, Datalist, Dataset, KeyFault, Listing
from ..model.expectations import Expectations
from ..model.export_notes import NNUNET_READER, NNUNET_READERS, ExportSettings
from ..model.facts import CaseFacts, DatasetFacts, FileFacts
from ..model.labels import BACKGROUND, LabelClass, folded_name, side_of
from ..model.message import LABELS
from ..model.plan import Plan
from ..model.record import Record
from ..model.same_names import SameName
from ..model.words import contrast_in

KEY_VERSION = 2
_RUNNING_NUMBERS = 1  # the version that numbered files and classes as they came; its keys and plans go on so
_File = TypeVar("_File", bound=FileFacts)
_ENDING = re.compile(r"(\.seg)?\.(nii\.gz|nii|nrrd|nhdr|mha|mhd|mgz|mgh|hdr|dcm|json|csv|tsv|ya?ml|mrml|mrb)$", re.I)


class NameKey(Record):
    """From each real name to its stand-in."""

    version: int = KEY_VERSION
    cases: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    patients: dict[str, str] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    settings: ExportSettings | None = None  # of the output beside it; they may hold names


def _stand_in(known: dict[str, str], name: str, pattern: str) -> str:
    return known.setdefault(name, pattern.format(len(known) + 1))


def new_key(saved: Plan | None) -> NameKey:
    """A saved plan has no key: its stand-ins are made again, as they were then."""
    return NameKey(_RUNNING_NUMBERS if saved and saved.version == 1 else KEY_VERSION)


def _number_files(dataset: Dataset, key: NameKey) -> None:
    """Each after its case: case_003 has image_003 and label_003, and then label_003_2."""
    taken = {stand_in.partition(".")[0] for stand_in in key.files.values()}
    for case in dataset.cases:
        for role, paths in (("image", case.images), ("label", case.labels)):
            first = key.cases[case.id].replace("case", role)
            free = (stem for stem in chain([first], (f"{first}_{n}" for n in count(2))) if stem not in taken)
            for path in (path for path in paths if path not in key.files):
                key.files[path] = next(free) + _ending(path)


def _number_classes(classes: Iterable[LabelClass], key: NameKey) -> None:
    """Each after the value that it is stored as. Two sides share the number of the first."""
    taken = set(key.classes.values())
    for entry in classes:
        side, stand_in = side_of(entry.name), f"class_{entry.stored}"
        if stand_in not in taken:
            taken.add(key.classes.setdefault(f"either {side[1]}" if side else entry.name, stand_in))


def _ending(path: str) -> str:
    ending = _ENDING.search(path)
    return ending[0].lower() if ending else ""


def stand_in_of(name: str, key: NameKey) -> str:
    """For a class that the user calls by its real name."""
    alike = (hidden for real, hidden in key.classes.items() if folded_name(real) == folded_name(name))
    return key.classes.get(name) or next(alike, name)


def hide_paths(dataset: Dataset, key: NameKey) -> Dataset:
    """Ids, paths and what the datalist says. Class names stay until they have been matched."""

    contrasts: dict[str, str] = {}

    def id(real: str) -> str:
        return _stand_in(key.cases, real, "case_{:03}")

    def file(real: str, role: str) -> str:
        return _stand_in(key.files, real, f"{role}_{{:03}}{_ending(real)}")

    def patient(real: str | None) -> str | None:
        return real and _stand_in(key.patients, real, "patient_{:03}")

    def contrast(real: str) -> str:
        return real if contrast_in([real]) == real else _stand_in(contrasts, real, "channel_{}")

    def case(real: Case) -> Case:
        return replace(
            real,
            id=id(real.id),
            images=tuple(file(path, "image") for path in real.images),
            labels=tuple(file(path, "label") for path in real.labels),
            listings=tuple(map(_hidden_listing, real.listings)),
            group=patient(real.group),
            likely_group=patient(real.likely_group),
            label_of=real.label_of and id(real.label_of),
            misnamed=real.misnamed and file(real.misnamed, "file"),
            contrasts=tuple(map(contrast, real.contrasts)),
            columns=(),
        )

    def datalist(real: Datalist) -> Datalist:
        return Datalist(
            file(real.path, "datalist"),
            tuple(replace(_hidden_fault(fault), case=fault.case and id(fault.case)) for fault in real.key_faults),
            tuple(replace(count, stated=_number_only(count.stated)) for count in real.miscounts),
            tuple(replace(fault, cases=tuple(map(id, fault.cases)), names=()) for fault in real.form_faults),
            tuple(map(id, real.unlisted)),
        )

    def assumed(real: Assumption) -> Assumption:
        return replace(real, cases=tuple(map(id, real.cases)), file=real.file and file(real.file, "file"), names=())

    texts = tuple(name for name, value in dataset.kept_keys if not (name == NNUNET_READER and value in NNUNET_READERS))
    dropped = Assumption(
        "unused", "The licence and other text of dataset.json may hold names, and go into no copy.", names=texts
    )
    for real in dataset.cases:  # numbered in their own order, whichever mentions another
        id(real.id)
    if key.version > _RUNNING_NUMBERS:
        _number_files(dataset, key)
    cases = list(map(case, dataset.cases))
    return replace(
        dataset,
        cases=tuple(replace(own, possible_match=key.files.get(own.possible_match or "")) for own in cases),
        modalities=tuple(modality_named(name).upper() for name in dataset.modalities),
        datalist=datalist(dataset.datalist) if dataset.datalist else None,
        side_files=tuple(file(path, "datalist") for path in dataset.side_files),
        tables=tuple(replace(table, source=file(table.source, "datalist")) for table in dataset.tables),
        region_masks=tuple(file(path, "label") for path in dataset.region_masks),
        overlooked=tuple(map(id, dataset.overlooked)),
        passed_over=tuple(
            replace(own, paths=tuple(file(path, "file") for path in own.paths)) for own in dataset.passed_over
        ),
        assumptions=tuple(map(assumed, (*dataset.assumptions, *([dropped] if dropped.names else [])))),
        questions=tuple(map(assumed, dataset.questions)),
        split_columns=(),
        kept_keys=tuple(own for own in dataset.kept_keys if own[0] not in dropped.names),
        hidden=True,
    )


def _number_only(text: str) -> str:
    return text if re.fullmatch(r'"?-?[0-9.]{1,6}"?', text) else "something else"


def _hidden_place(where: str) -> str:
    match = re.fullmatch(
        r"(training|train|validation|val|valid|testing|test|splits_final\.json)\[\d+\]|line \d+", where, re.I
    )
    return where if match else "the dataset"


def _hidden_listing(listing: Listing) -> Listing:
    return replace(
        listing, where=_hidden_place(listing.where), odd_fold=listing.odd_fold and _number_only(listing.odd_fold)
    )


def _hidden_fault(fault: KeyFault) -> KeyFault:
    harmless = fault.spelt is None or get_close_matches(fault.spelt.lower(), [fault.key.lower()], cutoff=0.75)
    return replace(fault, where=_hidden_place(fault.where), spelt=fault.spelt if harmless else "another word")


def hide_text(facts: DatasetFacts, expected: Expectations, key: NameKey) -> tuple[DatasetFacts, Expectations]:
    """Segment and class names, and what headers say. Classes that the user typed keep their names."""
    typed = expected.labels is not None and expected.labels.source == LABELS
    kept = {BACKGROUND, *(entry.name for entry in expected.classes.classes if typed or entry.ignore)}

    def harmless(real: str) -> bool:
        return real in kept or bool(re.fullmatch(r"label_\d+", real))

    pattern = "class_{}"
    if key.version > _RUNNING_NUMBERS:
        # The dataset's own table first, so that advice to leave out --labels means the same classes without it.
        entries = (*expected.classes.overruled, *expected.classes.classes)
        _number_classes((entry for entry in entries if not harmless(entry.name)), key)
        pattern = "structure_{}"  # for the names of no class

    def name(real: str) -> str:
        if harmless(real):
            return real
        side = side_of(real)
        if side is None:
            return _stand_in(key.classes, real, pattern)
        # Partners stay partners, so that sides can still be compared.
        return _stand_in(key.classes, real, f"{_stand_in(key.classes, f'either {side[1]}', pattern)}_{side[0]}")

    def file(real: _File) -> _File:
        segments = tuple(replace(s, name=name(s.name), terminology=None) for s in real.header.segments)
        # Without its standard format a file is never copied, so no header text gets into a cleaned folder.
        return replace(real, header=replace(real.header, segments=segments, standard_format=None))

    def case(real: CaseFacts) -> CaseFacts:
        labels = (
            replace(
                file(label),
                segments=tuple(replace(p, name=p.name and name(p.name), terminology=None) for p in label.segments),
            )
            for label in real.labels
        )
        return replace(
            real,
            entry=replace(real.entry, mask_names=tuple(map(name, real.entry.mask_names))),
            images=tuple(map(file, real.images)),
            labels=tuple(labels),
            failed=tuple(
                replace(own, reason=re.sub(r' "(.|\n)*"| \((?!0 bytes|SIG)(.|\n)*\)', "", own.reason))
                for own in real.failed
            ),
        )

    real = expected.classes
    classes = replace(real.renamed(name), source="a label table" if real.declared and not typed else real.source)
    cases = tuple(map(case, facts.cases))
    of_table = expected.labels.assumptions if expected.labels else ()
    dataset = facts.dataset.assuming(*(replace(own, file="the label table", names=()) for own in of_table if own.file))
    tables = tuple(table.renamed(name) for table in dataset.tables)
    dataset = replace(dataset, table=None, tables=tables, cases=tuple(own.entry for own in cases))
    return DatasetFacts(dataset, cases), replace(expected, labels=None, same=(), priority=(), classes=classes)


def with_real_names(pairs: tuple[SameName, ...], key: NameKey) -> tuple[SameName, ...]:
    """A finding suggests --same with stand-ins, and an earlier output keeps it with them."""
    real = {hidden: name for name, hidden in key.classes.items() if hidden not in key.classes}
    return tuple(own._replace(name=real.get(own.name, own.name), other=real.get(own.other, own.other)) for own in pairs)
