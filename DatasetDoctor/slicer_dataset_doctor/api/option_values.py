"""Reads an option's value, whether it was typed as text or given in Python. Each raises ValueError."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import isfinite
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ..model import limits
from ..model.errors import DatasetDoctorError
from ..model.grid import Index, Point, as_index, as_point
from ..model.labels import BACKGROUND, LabelTable, side_of, tidy_name
from ..model.message import LABELS, setting
from ..model.options import Word
from ..model.same_names import SameName, name_key
from ..model.shell import pasted_path
from ..model.wording import did_you_mean, listed
from ..rules.registry import rule_named
from ..tables.label_tables import read_label_table, sole_reading, table_from_json, table_from_words
from ..tables.text import whole_number
from .option import Option

_Word = TypeVar("_Word", bound=Word)
_NOT_PAIRS = "should look like liver=Leber,spleen=Milz: each class, with another name for it"
_TABLE_ENDINGS = (".json", ".csv", ".tsv", ".txt", ".ctbl", ".label")


def text(value: Any) -> str:
    if not isinstance(value, str | PathLike) or not fspath(value) or "\0" in fspath(value):
        raise ValueError("should be text")
    return str(fspath(value))


def path(value: Any) -> Path:
    return pasted_path(text(value))


def as_path(given: str | PathLike[str]) -> Path:
    """For an argument that is no option."""
    if not str(given) or "\0" in str(given):
        raise DatasetDoctorError(f"{str(given)!r} is not a path.")
    return pasted_path(fspath(given))


def page(value: Any) -> Path:
    if path(value).suffix.lower() not in (".html", ".htm") or path(value).is_dir():
        raise ValueError("should be the name of an .html file")
    return path(value)


def switch(value: Any) -> bool:
    if str(value).strip().lower() not in ("true", "false", "yes", "no", "1", "0"):
        raise ValueError("should be true or false")
    return str(value).strip().lower() in ("true", "yes", "1")


def integer(least: int, most: int = 2**31) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        number = whole_number(str(value))
        if number is None or not least <= number <= most:
            raise ValueError(f"should be a whole number from {least}" + (f" to {most:,}" if most < 2**31 else ""))
        return number

    return read


def number(value: Any) -> float:
    try:
        result = float(str(value).replace("\u2212", "-"))
    except ValueError:
        result = float("nan")
    if not isfinite(result):
        raise ValueError("should be a number")
    return result


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return re.split(r"[\s,;x\u00d7]+", value.strip(" ()[]"))
    return list(value) if isinstance(value, Iterable) else [value]


def _numbers(value: Any, counts: tuple[int, ...], example: str) -> tuple[float, ...]:
    try:
        numbers = tuple(map(number, _items(value)))
    except ValueError:
        numbers = ()
    if len(numbers) not in counts:
        raise ValueError(f"should look like {example}")
    return numbers * (counts[-1] // len(numbers))


def patch(value: Any) -> Index:
    sizes = _numbers(value, (1, 3), "96,96,64")
    if not all(1 <= size < 2**31 and size == int(size) for size in sizes):
        raise ValueError("should be three whole numbers above 0")
    return as_index(sizes)


def spacing(value: Any) -> Point:
    sizes = _numbers(value, (1, 3), "1.5,1.5,2")
    if min(sizes) < 1e-6:
        raise ValueError("should be three numbers above 0")
    return as_point(sizes)


def window(value: Any) -> tuple[float, ...]:
    return _numbers(value, (2,), "-175,250")


def choice(kind: type[_Word], help: str, **synonyms: str) -> Option[_Word, _Word]:
    def read(value: Any) -> _Word:
        spellings = {re.sub(r"\W", "", option): option.value for option in kind} | synonyms
        word = re.sub(r"[\W_]", "", str(value)).lower()
        if word not in spellings:
            hint = did_you_mean(word, map(str, kind))
            raise ValueError(f"should be {listed(kind, last='or')}.{hint}".removesuffix("."))
        return kind(spellings[word])

    return Option(read, "|".join(kind), help)


def device(value: Any) -> str:
    name = str(value).strip().lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", name):
        raise ValueError("should be auto, cpu, cuda, cuda:N or mps")
    return name


def server_url(value: Any) -> str:
    address = str(value).strip()
    parts = urlsplit(address if "://" in address else f"http://{address}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or "@" in address:
        raise ValueError("should look like http://127.0.0.1:8000")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"


def origins(value: Any) -> tuple[str, ...]:
    """As a browser sends them."""
    found = []
    for address in names(value):
        parts = urlsplit(address.lower())
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[a-z0-9.:_-]+", parts.hostname or ""):
            raise ValueError("should look like https://viewer.example.org")
        usual = 80 if parts.scheme == "http" else 443
        host = parts.netloc.rpartition("@")[2]
        found.append(f"{parts.scheme}://{host.rpartition(':')[0] if parts.port == usual else host}")
    return tuple(found)


def names(value: Any) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    return tuple(name.strip() for item in items for name in str(item).split(",") if name.strip())


def patterns(value: Any) -> tuple[str, ...]:
    """Unlike names, not cut at commas, which a path may have."""
    return tuple(map(text, [value] if isinstance(value, str) or not isinstance(value, Iterable) else value))


def named_patterns(value: Any) -> dict[str, str]:
    pairs = list(value.items()) if isinstance(value, Mapping) else [own.partition("=")[::2] for own in patterns(value)]
    named = {str(name).strip(): own and text(own).strip() for name, own in pairs}
    if not all([*named, *named.values()]):
        raise ValueError("should look like NAME=GLOB")
    if len(named) < len(pairs):
        raise ValueError("has one name twice")
    return named


def rules(value: Any) -> tuple[str, ...]:
    return tuple(rule_named(name.lower().replace("_", "-")).id for name in names(value))


def pattern(value: Any) -> re.Pattern[str]:
    try:
        return re.compile(value if isinstance(value, re.Pattern) else text(value))
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression ({error})") from error


def names_a_file(value: Any) -> bool:
    if isinstance(value, PathLike):
        return True
    file = value.strip("\"'") if isinstance(value, str) else ""
    return file.lower().endswith(_TABLE_ENDINGS) or os.path.isfile(file)  # noqa: PTH113


def labels(value: Any, option: str = LABELS) -> LabelTable:
    if isinstance(value, LabelTable):
        return value
    if names_a_file(value):
        return read_label_table(path(value))
    if isinstance(value, str) and "=" not in value and re.search(r"[/\\]", value) and "," not in value:
        raise ValueError("names no file")
    table = table_from_words(value, option) if isinstance(value, str) else table_from_json(value, option)
    if not table.classes:
        raise ValueError("names no class besides the background")
    return table


def out_labels(value: Any) -> LabelTable:
    table = sole_reading(labels(value, setting("out_labels")))
    if table.zero:
        raise ValueError(f'would erase "{table.zero}", since 0 is the background. Drop a class in a saved plan')
    if table.regions:
        raise ValueError("should give each class one value")
    return table


def same(value: Any) -> tuple[SameName, ...]:
    pairs = [SameName(tidy_name(name), tidy_name(other), typed=True) for name, other in _name_pairs(value)]
    if len(pairs) > limits.SEGMENTS:
        raise ValueError(f"has more than {limits.SEGMENTS:,} names")
    classes: dict[str, str] = {}
    for name, other, _ in pairs:
        if not name or not other:
            raise ValueError(_NOT_PAIRS)
        if {name_key(name), name_key(other)} & {BACKGROUND, name_key("0")}:
            raise ValueError("cannot join a class with the background. Drop a class in a saved plan")
        if name_key(classes.setdefault(name_key(other), name)) != name_key(name):
            raise ValueError(f'gives "{other}" to two classes, "{classes[name_key(other)]}" and "{name}"')
        if (one := side_of(name)) and (two := side_of(other)) and one[0] != two[0]:
            raise ValueError(
                "would call one side by the name of the other. To make one class of both, give it a name "
                "without a side, as in kidney=kidney_left,kidney=kidney_right"
            )
    return tuple(pairs)


def _name_pairs(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        value = [
            (name, other) for name, own in value.items() for other in (own if isinstance(own, list | tuple) else [own])
        ]
    for item in value if isinstance(value, Iterable) and not isinstance(value, str) else [value]:
        if isinstance(item, str):  # the names of one pair alone may hold commas
            texts = [item.strip(" ,;")] if item.count("=") == 1 else re.split("[,;]", item)
            pairs = [text.split("=") for text in texts if text.strip()]
        else:
            pairs = [item[:2] if isinstance(item, SameName) else item]
        for pair in pairs:
            if not (isinstance(pair, list | tuple) and len(pair) == 2 and all(isinstance(n, str | int) for n in pair)):
                raise ValueError(_NOT_PAIRS)
            yield str(pair[0]).encode(errors="replace").decode(), str(pair[1]).encode(errors="replace").decode()


def minutes(given: Any) -> float:
    if not 0 < (value := number(given)) <= 7 * 24 * 60:
        raise ValueError("should be above 0, and at most a week")
    return value
