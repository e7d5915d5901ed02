"""The split and the fold of each row of a table. A column of splits is known by its values, whatever its head."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ...model.assumption import Assumption
from ...model.dataset import Listing, Split
from ...model.message import setting
from ...model.wording import did_you_mean
from ...model.words import SPLIT_WORDS, words_of
from ...tables.text import folded_key, whole_number
from ..pairing.split_names import SPLIT_NAMES, split_named, split_words
from .table import Row, Table

_YES = frozenset("true yes y x ja oui wahr vrai".split())
_NO = frozenset("false no n nein non falsch faux".split())
_FLAG_WORDS = frozenset("is in for use used set case data only split".split())
_ONLY_SPLITS = ("split", "set", "subset", "partition")  # "phase" may as well be arterial
_NONE = "none"


@dataclass(frozen=True)
class SplitColumns:
    listings: list[Listing]  # one for each row
    heads: tuple[str, ...] = ()  # the columns that were used
    assumed: tuple[Assumption, ...] = ()
    questions: tuple[tuple[Assumption, frozenset[int]], ...] = ()  # each with the rows that have two readings, or none
    blank: frozenset[int] = frozenset()  # the rows without a split, where others are marked for training


def split_columns(table: Table, asked: str | None, taken: set[str]) -> SplitColumns:
    """`taken` are the columns that mean something else."""
    free = [head for head in table.heads if head not in taken and not _holds_folds(table, head)]
    heads = _split_heads(table, asked, free)
    folds = _fold_head(table, taken.union(heads))
    unread = bool(asked and is_no_column(asked))
    asks = {head: _flag(table, head) for head in heads}
    readings = [[_read(table, head, row, asks[head]) for head in heads] for row in table.rows]
    flags = all(asks.values())
    as_folds = len(heads) > 1 and not flags and all(_one_of_folds(own) for own in readings)
    listings, unclear = [], set()
    for number, (row, own) in enumerate(zip(table.rows, readings)):
        if as_folds and Split.VALIDATION in own:
            listings.append(Listing(Split.TRAINING, row.where, own.index(Split.VALIDATION)))
            continue
        # Of columns such as "is_test" and "is_val", one says yes and the others nothing.
        splits = (set(own) - {Split.TRAINING} if flags else set(own)) or {Split.TRAINING}
        if len(splits) > 1 or None in splits:
            unclear.add(number)
        split = next((split for split in (Split.TEST, Split.VALIDATION) if split in splits), Split.TRAINING)
        listing = _listing(row, split, row.cells.get(folds or "", ""), splits_too=not unread)
        listings.append(replace(listing, stated=any(head in row.cells for head in (*heads, folds))))
    used = (*heads, *([folds] if folds else []))
    inferred = tuple(head for head in used if head != asked and folded_key(head) not in (*_ONLY_SPLITS, "fold"))
    override = "If not, name the column with " + setting("split_column", "NAME") + f', or "{_NONE}" for no column.'
    message = "By their values, these columns hold the splits or folds."
    assumed = (Assumption("splits", message, (), override, table.path.name, inferred),) if inferred else ()
    marked = any(
        split is Split.TRAINING and head in row.cells and asks[head] in (None, Split.TRAINING)
        for row, own in zip(table.rows, readings)
        for head, split in zip(heads, own)
    )
    blank = frozenset(number for number, listing in enumerate(listings) if marked and not listing.stated)
    questions = [_question(table, heads, unclear)] if unclear else []
    if folds and not unread and (odd := _odd_folds(listings)):
        questions.append(_question(table, (folds,), odd))
    return SplitColumns(listings, used, () if unclear else assumed, tuple(questions), blank)


def _odd_folds(listings: list[Listing]) -> set[int]:
    """Among numbered folds, "external" or -1 may well mean that a case is in none."""
    numbered = {number for number, own in enumerate(listings) if own.fold is not None and own.fold >= 0}
    given = {number for number, own in enumerate(listings) if own.fold is not None or own.odd_fold}
    return given - numbered if numbered else set()


def _question(table: Table, heads: tuple[str, ...], rows: set[int]) -> tuple[Assumption, frozenset[int]]:
    cause = "These columns give them different splits." if len(heads) > 1 else "This column of splits has another word."
    cure = (
        "Correct the table, or name the column that is meant with "
        + setting("split_column", "NAME")
        + f' ("{_NONE}" for no column).'
    )
    message = f"They may be for training, or held out from it. {cause}"
    return Assumption("splits", message, (), cure, table.path.name, heads), frozenset(rows)


def is_no_column(name: str) -> bool:
    return folded_key(name) == _NONE


def _split_heads(table: Table, asked: str | None, heads: list[str]) -> tuple[str, ...]:
    if asked:
        return tuple(head for head in heads if folded_key(head) == folded_key(asked))[:1]
    stated = [head for name in _ONLY_SPLITS for head in heads if folded_key(head) == name]
    return tuple(stated[:1] or (head for head in heads if _flag(table, head) or _holds_splits(table, head)))


def _holds_splits(table: Table, head: str) -> bool:
    values = table.values(head)
    distinct = set(values)
    if len(distinct) > 12:  # such as ids that start with "train"
        return False
    named = {value: split for value in distinct if (split := split_named(value))}
    spelt_out = any(len(value) > 2 for value in named) or len(set(named.values())) > 1  # "TS" may be someone's initials
    if len(named) == len(distinct):
        return spelt_out and (len(distinct) < len(values) or not any(re.search("[0-9]", value) for value in values))
    # "train" may be in another language, and "test" not.
    if spelt_out and (
        any(word in SPLIT_NAMES or word == "split" for word in split_words(head))
        or (len(distinct) == 2 and "test" in map(str.lower, named))
    ):
        return True
    return spelt_out and Split.TRAINING in named.values() and 2 * sum(value in named for value in values) >= len(values)


def _flag(table: Table, head: str) -> Split | None:
    """The split that a column of yes and no, such as "is_test", asks about."""
    split = _asked_by(head)
    about_split = set(split_words(head)) - _FLAG_WORDS <= {*SPLIT_NAMES, "external"}
    if not (split and about_split) or folded_key(head) == "valid":  # which says that a scan is usable
        return None
    answers = list(map(_answer, table.values(head)))
    return split if 2 * answers.count(None) < len(answers) else None


def _asked_by(head: str) -> Split | None:
    return split_named("_".join(word for word in words_of(head) if word not in _FLAG_WORDS))


def _answer(written: str) -> bool | None:
    if written.lower() in _YES | _NO:
        return written.lower() in _YES
    return bool(number) if (number := whole_number(written)) in (0, 1) else None


def _read(table: Table, head: str, row: Row, flag: Split | None) -> Split | None:
    written = row.cells.get(head, "")
    if flag and (not written or _answer(written) is not None):
        if _answer(written):
            return flag
        return Split.TEST if flag is Split.TRAINING and written else Split.TRAINING
    split = split_named(written or "train")
    if split is None and folded_key(head) in _ONLY_SPLITS:
        hint = (
            did_you_mean(written, SPLIT_WORDS)
            or " To leave the column unread, give " + setting("split_column", _NONE) + "."
        )
        raise table.refusal(f'{row.where} has the split "{written}", not train, validation or test.' + hint)
    return split


def _one_of_folds(splits: list[Split | None]) -> bool:
    """A column for each fold has a case in validation once, and a test case in all of them."""
    if Split.TEST in splits or None in splits:
        return set(splits) == {Split.TEST}
    return splits.count(Split.VALIDATION) == 1


def _fold_head(table: Table, taken: set[str]) -> str | None:
    if (stated := table.headed("fold")) and stated not in taken:
        return stated
    heads = [head for head in table.heads if head not in taken and _holds_folds(table, head)]
    return heads[0] if len(heads) == 1 else None


def _holds_folds(table: Table, head: str) -> bool:
    """Numbers, and perhaps "test" for the cases that are in no fold."""
    if table.words(head).isdisjoint(("fold", "folds", "kfold", "cv")) or _flag(table, head):
        return False
    values = set(table.values(head))
    words = {value for value in values if _fold_number(value) is None}
    return words != values and all(map(split_named, words))


def _fold_number(written: str) -> int | None:
    return whole_number(re.sub(r"(?i)^fold[ _-]?", "", written))


def _listing(row: Row, split: Split, fold: str, *, splits_too: bool) -> Listing:
    if split is Split.TRAINING and (named := split_named(fold)):
        return Listing(named if splits_too else split, row.where)
    if not fold or split is not Split.TRAINING:
        return Listing(split, row.where)
    number = _fold_number(fold)
    return Listing(split, row.where, number, None if number is not None else fold[:20])
