"""The `clean` job: check, plan, write, and check the copy."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..export.change_log import CHANGE_LOG, ids_by_checksum
from ..export.dataset_writer import write_dataset
from ..export.side_files import DATALIST
from ..export.staging import StagingFolder, refuse_unfit_output
from ..export.targets import refuse_inexpressible
from ..formats.reading import Folder
from ..layouts.discover import LayoutOptions, discover
from ..layouts.inventory.tree import relative
from ..layouts.lists.cleaned import notes_in
from ..model.dataset import Dataset, Split
from ..model.errors import DatasetDoctorError
from ..model.export_notes import ExportNotes
from ..model.plan import Plan
from ..model.progress import Progress
from ..model.volume import Source
from ..privacy.key_file import key_beside, load_key, save_key
from ..privacy.stand_ins import NameKey, stand_in_of
from ..repair.choices import Choices, Earlier, apply_choices
from ..repair.drafting import draft_plan
from ..repair.plan_file import load_plan, source_checksums, verify_plan
from ..reports.clean_result import CleanResult
from ..reports.report import Report
from ..tables.stored import write_json
from ..tables.text import read_json
from .examining import PathArgument, Run, as_path, explained_system_errors
from .options import CLEANING, EXPECTATIONS, LAYOUT, READING, Values, read_options


def clean(path: PathArgument, out: PathArgument, *, progress: Progress | None = None, **options: Any) -> CleanResult:
    """Write a repaired copy of a dataset to the new folder `out`, and check the copy.

    The options are the command's flags, as in `clean("data", "out", allow_lossy=["segments-overlap"])`.
    The source is never written to, and the scans are not de-identified.
    Raises DatasetDoctorError if it cannot run.
    """
    path, out = as_path(path), as_path(out)
    with explained_system_errors():
        run = Run.of(path, options, READING + CLEANING, progress)
        home = path if path.is_dir() else path.parent
        saved = None
        if plan_file := run.values.get("plan"):
            saved = load_plan(plan_file)
            run = _with_settings_of(saved, run, options, home)
        if "like" in run.values:
            run = _with_earlier_key(run, run.values["like"])
        dataset, source = run.find(path)
        folder = path if path.is_dir() else _common_folder(dataset, source)
        refuse_unfit_output(out, folder)
        _refuse_unfit_plan_file(run.values, folder, out)
        choices = choices_of(run)
        checked = run.examine(dataset, source)
        if run.key:
            choices = replace(choices, priority=tuple(stand_in_of(name, run.key) for name in choices.priority))
        plan = saved or new_plan(run, checked, source)
        if saved:
            facts = checked._diagnosis.facts
            verify_plan(saved, facts, source_checksums(facts, source), str(plan_file))
        else:
            plan.settings = _settings(run.values, home)
        apply_choices(plan, choices, checked._diagnosis.facts)
        return carry_out(run, plan, checked, source, out)


def new_plan(run: Run, checked: Report, source: Source) -> Plan:
    diagnosis = checked._diagnosis
    return draft_plan(diagnosis, source_checksums(diagnosis.facts, source), run.switched_off)


def choices_of(run: Run) -> Choices:
    chosen = {name: run.values[name] for name in Choices.__dataclass_fields__ if name in run.values}
    return Choices(**{**chosen, "like": _earlier(chosen["like"]) if "like" in chosen else None})


def carry_out(run: Run, plan: Plan, checked: Report, source: Source, out: Path) -> CleanResult:
    """Write a plan whose choices have been applied, and check the copy."""
    diagnosis = checked._diagnosis
    if not any(case.paired for case in diagnosis.facts.cases):
        raise DatasetDoctorError(
            f"{diagnosis.facts.dataset.root}: no image has a label, so there is nothing to train on. "
            "Put both in one folder, or name them with --images and --masks."
        )
    kept = {case.id for case in plan.cases if case.kept}
    refuse_inexpressible(plan, [case for case in diagnosis.facts.cases if case.id in kept])
    plan.hidden = bool(run.key)
    if plan_file := run.values.get("save_plan"):
        write_json(plan_file, plan)
    dry_run = run.values.get("dry_run", False)
    if dry_run or not any(case.trained for case in plan.cases):
        return CleanResult(out, checked, None, plan, dry_run)
    with StagingFolder(out).opened() as stage:
        known = write_dataset(plan, diagnosis, source, stage, run.workers_for(source), run.progress)
        # The copy names its own classes under their new values, and has nothing left to hide.
        again = replace(run, values={**run.values, "labels": None}, key=None)
        copy = again.examine(discover(stage.folder, LayoutOptions()), Folder(stage.folder), known)._diagnosis
        if run.key:
            checked = replace(checked, key_file=key_beside(out))
            save_key(run.key, key_beside(out))
        stage.publish()
    moved = replace(copy.facts, dataset=replace(copy.facts.dataset, root=stage.out))
    return CleanResult(out, checked, again.report(replace(copy, facts=moved), Folder(stage.out)), plan)


def _common_folder(dataset: Dataset, source: Source) -> Path:
    """The folder that a datalist's volumes share."""
    folders = {file.parent for case in dataset.cases for file in map(source.file, case.files) if file}
    try:
        common = Path(os.path.commonpath(list(folders)))
    except ValueError:  # several drives
        return dataset.root
    return dataset.root if dataset.root.is_relative_to(common) else common


def _refuse_unfit_plan_file(values: Values, source: Path, out: Path) -> None:
    file = values.get("save_plan")
    if file and values.get("plan"):
        raise DatasetDoctorError("Give --save-plan or --plan, not both.")
    if file and any(file.resolve().is_relative_to(folder.resolve()) for folder in (source, out)):
        raise DatasetDoctorError(f"{file}: save the plan outside both the source and the output folder.")


def _notes_at(datalist: Path) -> ExportNotes | None:
    return notes_in(read_json(datalist).value, datalist) if datalist.is_file() else None


def _earlier(folder: Path) -> Earlier:
    path = folder / DATALIST if folder.is_dir() else folder
    notes = _notes_at(path)
    if notes is None:
        raise DatasetDoctorError(f"--like: {folder} is not a folder that clean wrote.")
    cases = discover(path, LayoutOptions()).cases
    classes = tuple(sorted(notes.classes, key=lambda note: note.value))
    folds = {
        case.id: case.fold for case in cases if case.labels and (case.fold is not None or case.split is Split.TEST)
    }
    return Earlier(classes, folds, ids_by_checksum(path.with_name(CHANGE_LOG)))


def _with_earlier_key(run: Run, earlier: Path) -> Run:
    """Real names and stand-ins never match, so every class would count as new."""
    folder = earlier.parent if earlier.is_file() else earlier
    notes = _notes_at(folder / DATALIST)
    if notes and notes.hidden and not run.key:
        raise DatasetDoctorError(f"--like: {earlier} was written with --hide-names, so give that again.")
    if notes and run.key and not key_beside(folder).is_file():
        cause = f"its key {key_beside(folder).name} is gone" if notes.hidden else "it was written without --hide-names"
        raise DatasetDoctorError(f"--like: {earlier} cannot be matched under hidden names, since {cause}.")
    return replace(run, key=load_key(key_beside(folder))) if run.key else run


def _settings(values: Values, home: Path) -> Values:
    """The options that decide what a plan is about, as plain JSON."""
    settings = {option.name: values[option.name] for option in EXPECTATIONS + LAYOUT if option.name in values}
    if "labels" in settings:
        settings["labels"] = {entry.name: entry.stored for entry in settings["labels"].classes}
    if "data_root" in settings:
        settings["data_root"] = relative(settings["data_root"], home)
    if "group_by" in settings:
        settings["group_by"] = settings["group_by"].pattern
    return settings


def _with_settings_of(plan: Plan, run: Run, given: Values, home: Path) -> Run:
    """Flags win over the plan, and the plan over the dataset's own settings."""
    name = str(run.values["plan"])
    if given.get("labels") is not None and _settings(run.values, home)["labels"] != plan.settings.get("labels"):
        raise DatasetDoctorError(f"{name}: it was saved with other --labels. Edit its classes, or save a new plan.")
    planned = read_options(plan.settings, EXPECTATIONS + LAYOUT, name)
    if "data_root" in planned:
        planned["data_root"] = home / planned["data_root"]
    flags = {key: value for key, value in run.values.items() if given.get(key) is not None}
    reading = {option.name: run.values[option.name] for option in READING if option.name in run.values}
    if run.key and not plan.hidden:
        raise DatasetDoctorError(f"{name}: it was saved without --hide-names. Save a new plan with it.")
    return replace(run, values={**reading, **planned, **flags}, key=NameKey() if plan.hidden else None)
