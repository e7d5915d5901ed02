"""Every option, and which job takes it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..model import limits
from ..model.grid import Index, Point
from ..model.labels import LabelTable
from ..model.options import (
    FailOn,
    FileFormat,
    LabelFormat,
    Modality,
    Model,
    OutputLayout,
    ReportFormat,
    Trainer,
    Undrawn,
)
from ..model.progress import Progress
from ..model.same_names import SameName
from . import option_values as values
from .option import Option

PathArgument = str | PathLike[str]
Sizes = int | Sequence[int]
Names = Iterable[str]
Patterns = Mapping[str, str] | Iterable[str]


@dataclass(kw_only=True)
class ExpectationOptions:
    labels: Option[Mapping[Any, Any] | Sequence[str] | PathLike[str], LabelTable] = Option(
        values.labels, "TABLE", "The classes: liver=1,spleen=2, or a JSON, CSV or colour table file."
    )
    same: Option[Mapping[str, str | Sequence[str]] | Names, tuple[SameName, ...]] = Option(
        values.same, "NAME=OTHER,...", "OTHER is another name for the class NAME. May repeat."
    )
    keep: Option[Names, tuple[str, ...]] = Option(
        values.names, "NAMES", "Take only these structures. The rest are background."
    )
    num_classes: Option[int, int] = Option(
        values.integer(2, limits.SEGMENTS), "N", "The network's outputs, background included."
    )
    patch: Option[Sizes, Index] = Option(values.patch, "R,A,S", "The training patch in voxels, such as 96,96,64.")
    spacing: Option[float | Sequence[float], Point] = Option(
        values.spacing, "R,A,S", "The spacing that training resamples to, in mm."
    )
    stride: Option[Sizes, Index] = Option(
        values.patch, "R,A,S", "What the network needs each size to be a multiple of, such as 16."
    )
    batch_size: Option[int, int] = Option(values.integer(1), "N", "Samples in one batch.")
    window: Option[Sequence[float], tuple[float, ...]] = Option(values.window, "MIN,MAX", "The intensity window.")
    modality: Option[Modality, Modality] = values.choice(Modality, "Default: as stated, else inferred.", mri="mr")
    trainer: Option[Trainer, Trainer] = values.choice(Trainer, "Judge by what this trainer does.")


@dataclass(kw_only=True)
class LayoutOptions:
    images: Option[str, str] = Option(values.text, "GLOB", "The images, for a layout that is not recognised.")
    masks: Option[str, str] = Option(values.text, "GLOB", "The labels, likewise.")
    channel: Option[Patterns, dict[str, str]] = Option(
        values.named_patterns, "NAME=GLOB", "The files, or the column, of one channel. Repeat it, in their order."
    )
    structure: Option[Patterns, dict[str, str]] = Option(
        values.named_patterns, "NAME=GLOB", "The masks, or the column, of one structure. Repeat it for each."
    )
    prefer: Option[Names, tuple[str, ...]] = Option(
        values.patterns, "GLOB", "Of a case's rival files, take these, or this column. May repeat, best first."
    )
    split_column: Option[str, str] = Option(
        values.text, "NAME", 'The column of a table that has the splits, or "none".'
    )
    data_root: Option[PathLike[str], Path] = Option(
        values.path, "DIR", "The folder that a datalist's paths start from."
    )
    group_by: Option[re.Pattern[str], re.Pattern[str]] = Option(
        values.pattern, "REGEX", "The part of a case id that names its patient."
    )


@dataclass(kw_only=True)
class RunOptions:
    progress: Progress | None = None  # called with the stage, the cases done and the cases in all
    format: Option[ReportFormat, ReportFormat] = values.choice(ReportFormat, "The form of the result.")
    select: Option[Names, tuple[str, ...]] = Option(values.rules, "RULES", "Report only these rules.")
    ignore: Option[Names, tuple[str, ...]] = Option(values.rules, "RULES", "Do not report these rules.")
    fail_on: Option[FailOn, FailOn] = values.choice(FailOn, "The mildest finding that gives status 1. Default: error.")
    review: Option[PathLike[str], Path] = Option(
        values.path, "DIR", "The review's folder. Default: review-of-NAME, beside the dataset.", in_settings=False
    )
    no_review: Option[bool, bool] = Option(values.switch, None, "Take the files as they are.", in_settings=False)
    hide_names: Option[bool, bool] = Option(values.switch, None, "Replace ids, paths and free text, for sharing.")
    jobs: Option[int, int] = Option(values.integer(1, 1024), "N", "Cases to work on at once.")
    no_cache: Option[bool, bool] = Option(values.switch, None, "Read every file, and remember nothing.")
    scheduler: Option[str, str] = Option(
        values.text, "ADDRESS", "Run on this dask.distributed cluster.", in_settings=False
    )


@dataclass(kw_only=True)
class ReadingOptions(ExpectationOptions, LayoutOptions, RunOptions):
    """Those of every job that reads a dataset."""


@dataclass(kw_only=True)
class CheckOptions(ReadingOptions):
    report: Option[PathLike[str], Path] = Option(
        values.page, "FILE.html", "Also save a page with pictures.", in_settings=False
    )
    table: Option[PathLike[str], Path] = Option(
        values.path, "FILE.csv", "Also save a table with a row for each case.", in_settings=False
    )


@dataclass(kw_only=True)
class CleaningOptions(ReadingOptions):
    to: Option[OutputLayout, OutputLayout] = values.choice(OutputLayout, "The layout to write. Default: monailabel.")
    file_format: Option[FileFormat, FileFormat] = values.choice(FileFormat, "Default: nii.gz.", nifti="nii.gz")
    out_labels: Option[Mapping[Any, Any] | Sequence[str] | PathLike[str], LabelTable] = Option(
        values.out_labels, "TABLE", "The values wanted in the copy, by name: liver=1,spleen=2, or a table file."
    )
    allow_lossy: Option[Names, tuple[str, ...]] = Option(
        values.rules, "RULES", "Apply the lossy fixes of these rules.", in_settings=False
    )
    priority: Option[Names, tuple[str, ...]] = Option(
        values.names, "NAMES", "The classes that win an overlap, first to last."
    )
    regions: Option[bool, bool] = Option(values.switch, None, "Write nested structures as nnU-Net's regions.")
    undrawn: Option[Undrawn, Undrawn] = values.choice(Undrawn, "What nobody drew. Default for clean: background.")
    fill: Option[float, float] = Option(values.number, "VALUE", "What NaN and inf become in an image.")
    folds: Option[int, int] = Option(values.integer(2), "N", "Draw this many new folds.")
    seed: Option[int, int] = Option(values.integer(0, 2**63), "N", "The seed for new folds. Default: 0.")
    like: Option[PathLike[str], Path] = Option(values.path, "EARLIER_OUT", "Keep an earlier output's values and folds.")
    update: Option[bool, bool] = Option(
        values.switch, None, "Bring an earlier OUT up to date, and keep what was corrected there.", in_settings=False
    )
    take_source: Option[Names, tuple[str, ...]] = Option(
        values.names, "CASES", "In an update, take these cases' labels from the source.", in_settings=False
    )
    take_copy: Option[Names, tuple[str, ...]] = Option(
        values.names, "CASES", "In an update, keep these cases' labels as corrected in OUT.", in_settings=False
    )
    dry_run: Option[bool, bool] = Option(values.switch, None, "Show the plan, and write no dataset.", in_settings=False)
    save_plan: Option[PathLike[str], Path] = Option(
        values.path, "FILE", "Save the plan, to edit it and apply it later.", in_settings=False
    )
    plan: Option[PathLike[str], Path] = Option(values.path, "FILE", "Apply a saved plan.", in_settings=False)


@dataclass(kw_only=True)
class ReviewOptions(ReadingOptions):
    good: Option[Names, tuple[str, ...]] = Option(values.patterns, "CASE", "It is fit to train on. May repeat.")
    needs_work: Option[Names, tuple[str, ...]] = Option(values.patterns, "CASE", "Someone has to correct it.")
    exclude: Option[Names, tuple[str, ...]] = Option(values.patterns, "CASE", "Leave it out of checks and copies.")
    accept: Option[Names, tuple[str, ...]] = Option(values.names, "FINDING_ID", "It is all right as it is.")
    reopen: Option[Names, tuple[str, ...]] = Option(
        values.patterns, "CASE|FINDING_ID", "Take back a case's status, or an acceptance."
    )
    keep_edit: Option[Names, tuple[str, ...]] = Option(values.patterns, "CASE", "In a conflict, use the correction.")
    drop_edit: Option[Names, tuple[str, ...]] = Option(
        values.patterns, "CASE", "Use the source, or in a conflict the other version."
    )
    note: Option[str, str] = Option(values.text, "TEXT", "Kept with each case and finding that is named.")


@dataclass(kw_only=True)
class SecondOpinionOptions(CheckOptions):
    against: Option[PathLike[str], Path] = Option(
        values.path, "PATH", "Take the other opinion from these labels, and train nothing.", in_settings=False
    )
    minutes: Option[float, float] = Option(values.minutes, "N", "The time for the whole run. Default: 10.")
    seed: Option[int, int] = Option(values.integer(0, 2**63), "N", "The seed for training. Default: 0.")
    device: Option[str, str] = Option(
        values.device, "auto|cpu|cuda|cuda:N|mps", "Default: a GPU if there is one.", in_settings=False
    )
    python: Option[PathLike[str], str] = Option(
        values.text, "EXE", "The Python that has torch and MONAI.", in_settings=False
    )


@dataclass(kw_only=True)
class TrainingOptions(ReadingOptions):
    """None of these and the following can stand in a dataset's settings file."""

    python: Option[PathLike[str], str] = Option(values.text, "EXE", "The Python that has torch and MONAI.")
    refit: Option[bool, bool] = Option(values.switch, None, "Fit the model's settings afresh, even if it is trained.")


@dataclass(kw_only=True)
class TrainCheckOptions(TrainingOptions):
    device: Option[str, str] = Option(values.device, "auto|cpu|cuda|cuda:N|mps", "Default: a GPU if there is one.")
    workers: Option[int, int] = Option(values.integer(0, 256), "N", "The data loader's processes. Default: 0.")
    max_cases: Option[int, int] = Option(values.integer(1), "N", "Try only this many cases, the riskiest first.")
    find_batch_size: Option[bool, bool] = Option(values.switch, None, "Find the largest batch that fits the GPU.")
    model: Option[Model, Model] = values.choice(Model, "Use the settings that handoff would give this model.")


@dataclass(kw_only=True)
class MapBackOptions:
    progress: Progress | None = None
    format: Option[ReportFormat, ReportFormat] = values.choice(ReportFormat, "The form of the result.")
    file_format: Option[LabelFormat, LabelFormat] = values.choice(
        LabelFormat, "Default: like the source's label. seg.nrrd has names and colours.", nifti="nii.gz"
    )
    source: Option[PathLike[str], Path] = Option(values.path, "DIR", "Where the source is now, if it has moved.")
    jobs: Option[int, int] = Option(values.integer(1, 1024), "N", "Cases to work on at once.")


@dataclass(kw_only=True)
class HandoffOptions(TrainingOptions):
    model: Option[Model, Model] = values.choice(Model, "Default: segmentation.")
    port: Option[int, int] = Option(
        values.integer(1, 65535), "N", "For the server on 127.0.0.1. Default: 8000, or a free one."
    )
    app: Option[PathLike[str], Path] = Option(
        values.path, "DIR", "Where the app and its weights go. Default: beside PATH."
    )
    server: Option[str, str] = Option(values.server_url, "URL", "Upload to this server, and start none.")
    overwrite: Option[bool, bool] = Option(values.switch, None, "Replace labels that differ on that server.")
    train: Option[bool, bool] = Option(values.switch, None, "Train from nothing, and follow it.")
    resume: Option[bool, bool] = Option(values.switch, None, "Train on from the model's weights, and follow it.")
    epochs: Option[int, int] = Option(values.integer(1, 100_000), "N", "Default: 50.")
    allow_origin: Option[Names, tuple[str, ...]] = Option(
        values.origins, "URL", "Let this web page use the server. May repeat."
    )
