"""A JSON datalist, as MONAI, Auto3DSeg and the Decathlon's dataset.json have it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..formats.reading import ending_of, stem_of
from ..model.dataset import Case, Datalist, Dataset, FormFault, KeyFault, Listing, PassedOver, Split
from ..model.errors import DatasetDoctorError
from ..model.export_notes import DRAWN_KEY, SOURCE_KEY
from ..model.wording import did_you_mean
from ..model.words import IMAGE_WORDS, LABEL_WORDS
from ..tables.text import Json, folded_key, whole_number
from .inventory.tree import relative
from .lists.columns import Columns
from .lists.entries import Entry, cases_from, data_folder, exists, tidy_path
from .lists.metadata import miscounts, modalities_in, table_in, with_other_keys
from .lists.table import Row, Table
from .pairing.split_names import split_alone, split_named

_SECTIONS = {
    **dict.fromkeys(("training", "train"), Split.TRAINING),
    **dict.fromkeys(("validation", "val", "valid"), Split.VALIDATION),
    **dict.fromkeys(("testing", "test"), Split.TEST),
}
_SYNONYMS = {"image": IMAGE_WORDS, "label": LABEL_WORDS, "fold": frozenset(("folds",))}
_UNDER_OTHER_KEY = 'listed under a key other than "training", "validation" and "testing"'


def sections_of(document: Any) -> dict[str, str]:
    """Each key that holds a list of cases, with the name that it should have."""
    if not isinstance(document, dict):
        return {}
    close = {key: get_close_matches(folded_key(key), _SECTIONS, n=1, cutoff=0.8) for key in document}
    return {key: names[0] for key, names in close.items() if names and isinstance(document[key], list)}


def lists_cases(document: Any) -> bool:
    return bool(document) if isinstance(document, list) else any(document[key] for key in sections_of(document))


def listed_under_splits(document: Any) -> Iterator[tuple[str, str, Split]]:
    """Each entry's place, its id or first file, and its split."""
    for key, name in sections_of(document).items():
        for number, item in enumerate(document[key]):
            listing = Listing(_SECTIONS[name], f"{key}[{number}]")
            for own in [str(item)] if isinstance(item, int) else _entry(item, listing)[0].images[:1]:
                yield listing.where, own, listing.split
    for name, key in _under_other_keys(document, sections_of(document)):
        if split := split_named(key):
            yield key, name, split


def from_datalist(path: Path, parsed: Json, data_root: Path | None, split_column: str | None = None) -> Dataset:
    document = {"training": parsed.value} if isinstance(parsed.value, list) else parsed.value
    sections = sections_of(document)
    key_faults = [KeyFault("the datalist", name, key) for key, name in sections.items() if key != name]
    entries: list[Entry] = []
    entry_faults: list[list[KeyFault]] = []
    rows: list[Row] = []
    for key, name in sections.items():
        for number, item in enumerate(document[key]):
            listing = Listing(_SECTIONS[name], f"{key}[{number}]", stated=document is parsed.value)
            entry, faults = _entry(item, listing)
            if entry.images or entry.labels:
                entries.append(entry)
                entry_faults.append(faults)
                rows.append(_other_fields(item, entry))
            else:
                key_faults += faults[:1]
    if not entries:
        keys = document if isinstance(document, dict) else ()
        hint = next(filter(None, (did_you_mean(key, ["training"]) for key in keys if key not in sections)), "")
        raise DatasetDoctorError(f'{path}: it lists no case under "training", "validation" or "testing".{hint}')
    listed = [entry.listing.split for entry in entries]
    columns = Columns(
        Table(path, list(dict.fromkeys(key for row in rows for key in row.cells)), rows), (), split_column, "key"
    )
    entries = [
        replace(entry, listing=_held_out(entry.listing, listing), group=patient)
        for entry, listing, patient in zip(entries, columns.splits.listings, columns.patients)
    ]
    if not any(entry.rivals for entry in entries):  # then a key that is spelt otherwise is no other kind of label
        entries = [
            replace(entry, columns=(*entry.columns[: len(entry.images)], *["label"] * len(entry.labels)))
            for entry in entries
        ]
    root = data_folder(entries, path, data_root)
    with_channels = [_with_channel_files(entry, root) for entry in entries]
    first_version = with_channels != entries
    if first_version:
        missing = (key for key in ("channel_names", "file_ending") if key not in document)
        key_faults += [KeyFault("this nnU-Net v1 file", key, derived=True) for key in missing]
    cases, ids = cases_from(with_channels, root)
    key_faults += [replace(fault, case=id) for id, faults in zip(ids, entry_faults) for fault in faults]
    name = relative(path, root)
    elsewhere = tuple(
        (relative(root / own, root) if ending_of(own) else own, key)
        for own, key in _under_other_keys(document, sections)
    )
    cases = _with_other_listings(cases, elsewhere)
    used = {path for case in cases for path in case.files}
    unread = tuple(dict.fromkeys(own for own, _ in elsewhere if ending_of(own) and own not in used))
    dataset = Dataset(
        root,
        "nnU-Net v1 raw" if first_version else "Decathlon" if path.name.lower() == "dataset.json" else "datalist",
        cases,
        table=table_in(document, path),
        modalities=modalities_in(document),
        datalist=Datalist(
            name,
            tuple(key_faults),
            miscounts(document, {split: listed.count(split) for split in Split}),
            tuple(map(FormFault, parsed.faults)),
            elsewhere=elsewhere,
        ),
        side_files=(name,),
        passed_over=(PassedOver(_UNDER_OTHER_KEY, unread),) if unread else (),
        assumptions=parsed.assumptions,
    )
    return with_other_keys(columns.noted_in(dataset, [[id] for id in ids]), document, path, sections)


def _other_fields(item: Any, entry: Entry) -> Row:
    fields = item if isinstance(item, dict) else {}
    read = {*entry.columns, _key_for("fold", fields), *([DRAWN_KEY, SOURCE_KEY] if DRAWN_KEY in fields else ())}
    return Row(
        entry.listing.where,
        {key: str(value) for key, value in fields.items() if key not in read and value not in (None, "")},
    )


def _held_out(listed: Listing, by_key: Listing) -> Listing:
    """An entry among the training cases may have a key such as "split" that takes it out."""
    if listed.split is not Split.TRAINING:
        return listed
    own = by_key if by_key.split is not Split.TRAINING or (listed.fold is None and not listed.odd_fold) else listed
    return replace(own, stated=listed.stated or by_key.stated or listed.fold is not None)


def _under_other_keys(document: Any, sections: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each file with its key. Under a key that is only a split there may be bare ids too, or a list for each site."""
    for key, value in document.items() if isinstance(document, dict) else ():
        of_split, nested = split_alone(key) is not None, isinstance(value, dict)
        lists = value.values() if of_split and nested else [value]
        for item in (item for own in lists if key not in sections and isinstance(own, list) for item in own):
            entry = _entry(str(item) if isinstance(item, int) else item, Listing(Split.TEST, ""))[0]
            for name in entry.images + entry.labels:
                # In a file of settings, "test": {"patch": [96, 96]} names no case.
                if ending_of(name) or (of_split and not (nested and name.isdigit())):
                    yield tidy_path(name), key


def _with_other_listings(cases: tuple[Case, ...], elsewhere: tuple[tuple[str, str], ...]) -> tuple[Case, ...]:
    """A training case that is under "holdout" too is on both sides."""
    held = {name: Listing(Split.TEST, key) for name, key in elsewhere if split_named(key) is Split.TEST}
    listings = (held.get(case.id) or held.get(case.files[0]) for case in cases)
    return tuple(replace(case, listings=(*case.listings, own)) if own else case for case, own in zip(cases, listings))


def _entry(item: Any, listing: Listing) -> tuple[Entry, list[KeyFault]]:
    fields = item if isinstance(item, dict) else {"image": item}
    keys = {name: _key_for(name, fields) for name in _SYNONYMS}
    if keys["image"] is None:  # under whatever name, one other file can only be the image
        others = [key for key in fields if key != keys["label"] and any(map(ending_of, _paths(fields[key])))]
        keys["image"] = others[0] if len(others) == 1 else None
    images, labels = (_paths(fields.get(keys[name])) for name in ("image", "label"))
    further = sorted(
        (key for key in fields if re.fullmatch(r"image_?\d{1,3}", key) and key != keys["image"]),
        key=lambda key: (len(key), key),
    )
    images += tuple(path for key in further for path in _paths(fields[key]))
    # Without a plain "label", each key that could stand for it is as likely as the next.
    rivals = [
        key
        for key in fields
        if labels
        and "label" not in fields
        and key not in (keys["label"], keys["image"])
        and _key_for("label", {key: fields[key]})
    ]
    labels += tuple(path for key in rivals for path in _paths(fields[key]))
    columns = tuple(
        key for key in (keys["image"], *further, keys["label"], *rivals) if key for _ in _paths(fields[key])
    )
    faults = [KeyFault(listing.where, name, key) for name, key in keys.items() if key not in (name, None)]
    if not images:
        faults.insert(0, KeyFault(listing.where, "image"))
    if not labels and listing.split is not Split.TEST:
        faults.append(KeyFault(listing.where, "label"))
    fold = fields.get(keys["fold"]) if listing.split is Split.TRAINING else None
    if isinstance(fold, str) and (split := split_named(fold)) in (Split.TEST, Split.VALIDATION):
        listing = Listing(split, listing.where)
    elif fold is not None:
        listing = replace(
            listing,
            fold=whole_number(fold),
            odd_fold=None if type(fold) is int and abs(fold) < 1e18 else json.dumps(fold)[:20],
        )
    return Entry(images, labels, listing, columns=columns, rivals=bool(rivals)), faults


def _key_for(name: str, fields: dict[str, Any]) -> str | None:
    if name in fields:
        return name
    for key in fields:
        folded = re.sub(r"(path|file|filename)s?$", "", folded_key(key))
        similar = folded in _SYNONYMS[name] or get_close_matches(folded, [name], cutoff=0.75)
        if similar and (whole_number(fields[key]) is not None if name == "fold" else _paths(fields[key])):
            return key
    return None


def _paths(value: Any) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(path for path in values if isinstance(path, str) and path.strip())


def _with_channel_files(entry: Entry, root: Path) -> Entry:
    """nnU-Net v1 lists each image without the _0000 that its file has."""
    if len(entry.images) != 1 or not (ending := ending_of(entry.images[0])):
        return entry
    written = tidy_path(entry.images[0])
    channels: list[str] = []
    while exists(root / (channel := f"{written.removesuffix(ending)}_{len(channels):04}{ending}")):
        channels.append(channel)
    if not channels or exists(root / written):
        return entry
    return replace(entry, images=tuple(channels), id=stem_of(written), columns=())
