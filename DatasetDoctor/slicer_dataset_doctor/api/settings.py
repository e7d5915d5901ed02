"""Settles the options: first those given, then a saved plan's, the review's, the file's and an earlier output's."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..layouts.inventory.tree import relative
from ..model.assumption import Assumption
from ..model.errors import DatasetDoctorError
from ..model.export_notes import ExportSettings
from ..model.labels import ClassMap, LabelTable
from ..model.message import LABELS, setting
from ..model.plan import Plan
from ..repair.earlier import earlier_names, earlier_settings
from ..reviews.open_review import OpenReview
from ..tables.decoding import open_text
from ..tables.text import whole_number
from . import option_values
from .option import options_of, refuse_unknown
from .options import CleaningOptions, ExpectationOptions, LayoutOptions, ReadingOptions

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SETTINGS_FILE = "datasetdoctor.toml"
SETTINGS_VERSION = 1


class SettledOptions(CleaningOptions):
    assumptions: tuple[Assumption, ...] = ()  # made in reading the settings file
    earlier: ExportSettings | None = None  # what shaped the output that --like names
    carried: tuple[str, ...] = ()  # the options that come from there
    given: frozenset[str] = frozenset()  # those that win over the review
    reviewed: tuple[str, ...] = ()  # and those that it sets


def settled_options(
    given: ReadingOptions, folder: Path | None, saved: Plan | None, review: OpenReview | None = None
) -> SettledOptions:
    options, below = SettledOptions(), {}
    if folder and (folder / SETTINGS_FILE).exists():
        with open_text(folder / SETTINGS_FILE) as (text, options.assumptions):
            below = _from_settings_file(folder / SETTINGS_FILE, text)
    options.given = frozenset(values_of(CleaningOptions, given))
    if review and (reviewed := _from_review(review)):
        options.reviewed = tuple(name for name in reviewed if name == "same" or name not in options.given)
        below |= reviewed | {"same": (*below.get("same", ()), *reviewed.get("same", ()))}
    if saved:
        name = str(vars(given)["plan"])
        readings = (given.labels, *given.labels.rivals) if given.labels else ()
        if readings and saved.settings.get("labels") not in [_plain_table(own) for own in readings]:
            raise DatasetDoctorError(f"{name}: it was saved with other --labels. Edit its classes, or save a new plan.")
        planned = _read(saved.settings, name)
        if "data_root" in planned:
            planned["data_root"] = (folder or Path()) / planned["data_root"]
        below = {name: below[name] for name in below.keys() & options_of(ReadingOptions)} | planned
    vars(options).update(below | values_of(CleaningOptions, given))
    if options.like and not saved and (earlier := earlier_settings(options.like)):
        _carry_over(options, earlier)
    # These add up, so that answering one more question does not undo the earlier answers.
    filed = (*below.get("same", ()), *(earlier_names(options.like) if options.like else ()))
    vars(options)["same"] = (*(given.same or ()), *(pair._replace(typed=False) for pair in filed))
    return options


def _carry_over(options: SettledOptions, earlier: ExportSettings) -> None:
    """Only what nothing else has set."""
    taken = set(values_of(CleaningOptions, options))
    for rivals in (("images", "channel"), ("masks", "structure")):
        taken.update(rivals if taken.intersection(rivals) else ())
    carried = _read({name: own for name, own in earlier.options.items() if name not in taken}, str(options.like))
    vars(options).update(carried)
    options.earlier, options.carried = earlier, tuple(carried)


def home_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def values_of(kind: type, options: object) -> dict[str, Any]:
    """Those of one kind that are set."""
    return {name: vars(options)[name] for name in options_of(kind) if name in vars(options)}


def plan_settings(options: ReadingOptions, folder: Path, classes: ClassMap) -> dict[str, Any]:
    """The options that decide what a plan is about, as plain JSON."""
    settings = values_of(ExpectationOptions, options) | values_of(LayoutOptions, options)
    if options.labels:
        chosen = (own for own in options.labels.rivals if own.column == classes.readings[0].column)
        settings["labels"] = _plain_table(next(chosen, options.labels))
    if settings.pop("same", None):  # from the classes, whose names are hidden where they have to be
        settings["same"] = {entry.name: list(entry.other_names) for entry in classes.classes if entry.other_names}
    if options.data_root:
        settings["data_root"] = relative(options.data_root, folder)
    if options.group_by:
        settings["group_by"] = options.group_by.pattern
    return settings


def _plain_table(table: LabelTable) -> dict[str, int]:
    return {entry.name: entry.stored for entry in table.classes}


def _read(given: dict[str, Any], origin: str) -> dict[str, Any]:
    options, known = CleaningOptions(), options_of(CleaningOptions)
    for name in given.keys() & {"python", "server", "report", *(name for name in known if not known[name].in_settings)}:
        raise DatasetDoctorError(
            f"{origin}: {name} cannot be set in this file, since datasets come from other people. "
            f"Remove it, and give {setting(name)} yourself."
        )
    refuse_unknown(given, known, f"{origin}: there")
    for name, value in given.items():
        known[name].take(options, value, f"{origin}: {name}")
    return values_of(CleaningOptions, options)


def _from_settings_file(path: Path, text: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(text.replace("\xa0", " "))  # no-break spaces come from web pages
    except (ValueError, RecursionError) as error:
        raise DatasetDoctorError(f"{path}: it is not valid TOML: {error}.") from error
    given = {key.strip().lower().lstrip("-").replace("-", "_"): value for key, value in document.items()}
    if (whole_number(given.pop("version", 1)) or 1) > SETTINGS_VERSION:
        raise DatasetDoctorError(f"{path}: it was written for a newer DatasetDoctor; update this one.")
    read = _read({name: _from_folder(path.parent, name, value) for name, value in given.items()}, str(path))
    if "labels" in read and read["labels"].source == LABELS:
        read["labels"] = replace(read["labels"], source=SETTINGS_FILE)
    return read


def _from_review(review: OpenReview) -> dict[str, Any]:
    read = _read(review.stored.settings, str(review.folder.file))
    if "labels" in read and read["labels"].source == LABELS:
        read["labels"] = replace(read["labels"], source="the review")
    return read


def _from_folder(folder: Path, name: str, value: Any) -> Any:
    """Paths in the file start at the file, not at the working directory."""
    if not isinstance(value, str) or "\0" in value:
        return value
    path = folder / value.replace("\\", "/")
    names_a_file = name in ("labels", "out_labels") and option_values.names_a_file(str(path))
    return path if names_a_file or name in ("data_root", "like") else value
