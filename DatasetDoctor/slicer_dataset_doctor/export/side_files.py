"""The text files that tell each trainer what a cleaned folder holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model.dataset import Split
from ..model.export_notes import (
    DATALIST,
    DRAWN_KEY,
    EXPORT_VERSION,
    NOTES_KEY,
    SETTINGS_KEY,
    SOURCE_KEY,
    UNDRAWN_KEY,
    CaseNote,
    ClassNote,
    ExportNotes,
)
from ..model.labels import BACKGROUND
from ..model.options import OutputLayout, Undrawn
from ..model.plan import Plan, PlannedCase
from ..repair.undrawn import ignores_undrawn
from ..tables.stored import write_json
from .auto3dseg_task import TASK
from .color_table import COLOR_TABLE, color_table
from .targets import CasePaths


@dataclass(frozen=True)
class ExportedCase:
    planned: PlannedCase
    paths: CasePaths
    group: str | None
    source: str | None = None


def side_file_names(layout: OutputLayout) -> tuple[str, ...]:
    """All that a copy in this layout may have, but for the change log."""
    own = {OutputLayout.DECATHLON: ("dataset.json", TASK), OutputLayout.NNUNET: ("dataset.json", "splits_final.json")}
    return (DATALIST, COLOR_TABLE, *own.get(layout, ()))


def write_side_files(
    folder: Path, plan: Plan, cases: list[ExportedCase], channel_names: list[str], kept: dict[str, object]
) -> None:
    channels = {str(number): name for number, name in enumerate(channel_names)}
    labels = {"0": BACKGROUND, **{str(entry.value): entry.name for entry in plan.output_classes}}
    training = [case for case in cases if case.planned.trained]
    testing = [case for case in cases if not case.planned.trained]
    shared = {"modality": channels, "labels": labels, "numTraining": len(training), "numTest": len(testing)}
    values, trained = plan.values, [entry for entry in plan.output_classes if not entry.ignore]
    undrawn = {case.planned.id: {values.get(key, 0) for key in case.planned.undrawn} - {0} for case in cases}
    partly_drawn = any(undrawn.values())

    def about(case: ExportedCase) -> dict[str, Any]:
        told: dict[str, Any] = {SOURCE_KEY: case.source} if case.source else {}
        if case.paths.label and (partly_drawn or case.source):
            told[DRAWN_KEY] = {entry.name: entry.value not in undrawn[case.planned.id] for entry in trained}
        return told

    documents: dict[str, Any] = {
        DATALIST: {
            **shared,
            "training": [{**_entry(case), "fold": case.planned.fold, **about(case)} for case in training],
            "testing": [_entry(case) | about(case) for case in testing],
            **({UNDRAWN_KEY: Undrawn.IGNORE} if ignores_undrawn(plan) else {}),
            NOTES_KEY: _notes(plan, cases),
            **({SETTINGS_KEY: plan.shaped_by} if plan.shaped_by else {}),
        }
    }
    if plan.to is OutputLayout.DECATHLON:
        documents["dataset.json"] = {
            "tensorImageSize": "3D" if len(channels) == 1 else "4D",
            **shared,
            "training": [_entry(case) for case in training],
            "test": [case.paths.images[0] if len(channels) == 1 else _entry(case) for case in testing],
        }
    elif plan.to is OutputLayout.NNUNET:
        documents["dataset.json"] = _nnunet_dataset(plan, channels, len(training))
        folds = {
            Path(case.paths.label or "").name.removesuffix(f".{plan.file_format}"): case.planned.fold
            for case in training
        }
        if len(set(folds.values())) > 1:
            documents["splits_final.json"] = [
                {"train": [id for id in folds if folds[id] != fold], "val": [id for id in folds if folds[id] == fold]}
                for fold in range(len(set(folds.values())))
            ]
    described = "dataset.json" if "dataset.json" in documents else DATALIST
    documents[described] = kept | documents[described]
    for name, document in documents.items():
        write_json(folder / name, document, ascii_only=True)
    (folder / COLOR_TABLE).write_text(
        color_table(plan.output_classes), encoding="utf-8", errors="replace", newline="\n"
    )


def _entry(case: ExportedCase) -> dict[str, Any]:
    images = case.paths.images
    entry: dict[str, Any] = {"image": images[0] if len(images) == 1 else list(images)}
    return {**entry, "label": case.paths.label} if case.paths.label else entry


def _notes(plan: Plan, cases: list[ExportedCase]) -> ExportNotes:
    return ExportNotes(
        EXPORT_VERSION,
        plan.to,
        [
            ClassNote(c.name, c.value, c.source_value, c.color, c.terminology, c.other_names)
            for c in plan.output_classes
        ],
        [
            CaseNote(
                case.paths.images[0],
                case.planned.id,
                not case.planned.trained and case.planned.split is not Split.TEST,
                case.group,
            )
            for case in cases
        ],
        plan.hidden,
    )


def _nnunet_dataset(plan: Plan, channels: dict[str, str], training: int) -> dict[str, Any]:
    values = plan.values
    labels: dict[str, Any] = {BACKGROUND: 0}
    for region in plan.regions:
        members = sorted({values[key] for key in region.classes} - {0})
        labels[region.name] = members if len(members) != 1 else members[0]
    for entry in plan.output_classes:
        if entry.ignore or not plan.regions:
            labels["ignore" if entry.ignore else entry.name] = entry.value
    order = {"regions_class_order": [values[region.predicted_as] for region in plan.regions]} if plan.regions else {}
    return {
        "channel_names": channels,
        "labels": labels,
        **order,
        "numTraining": training,
        "file_ending": f".{plan.file_format}",
    }
