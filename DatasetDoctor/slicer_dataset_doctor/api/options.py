"""Every option that a dataset can be read or cleaned with. Flags, keywords and settings all come from here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..formats.writing import FILE_FORMATS
from ..model import limits
from ..model.errors import DatasetDoctorError
from ..model.expectations import MODALITIES, TRAINERS
from ..model.plan import TARGETS
from ..model.wording import did_you_mean
from . import option_values as values


@dataclass(frozen=True)
class Option:
    name: str
    read: Callable[[Any], Any]
    placeholder: str | None  # None for a switch
    help: str
    in_settings: bool = True  # false for what a file from someone else must not choose

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


EXPECTATIONS = (
    Option("labels", values.labels, "TABLE", "The classes: liver=1,spleen=2, or a JSON, CSV or colour table file."),
    Option("num_classes", values.integer(2, limits.SEGMENTS), "N", "The network's outputs, background included."),
    Option("patch", values.patch, "R,A,S", "The training patch in voxels, such as 96,96,64."),
    Option("spacing", values.spacing, "R,A,S", "The spacing that training resamples to, in mm."),
    Option("stride", values.patch, "R,A,S", "What the network needs each size to be a multiple of, such as 16."),
    Option("batch_size", values.integer(1), "N", "Samples in one batch."),
    Option("window", values.window, "MIN,MAX", "The intensity window."),
    Option(
        "modality", values.choice(*MODALITIES, mri="mr"), "|".join(MODALITIES), "Default: as stated, else inferred."
    ),
    Option("trainer", values.choice(*TRAINERS), "|".join(TRAINERS), "Judge by what this trainer does."),
)
LAYOUT = (
    Option("images", values.text, "GLOB", "The images, for a layout that is not recognised."),
    Option("masks", values.text, "GLOB", "The labels, likewise."),
    Option("data_root", values.path, "DIR", "The folder that a datalist's paths start from."),
    Option("group_by", values.pattern, "REGEX", "The part of a case id that names its patient."),
)
RUN = (
    Option("format", values.choice("text", "json", "csv"), "text|json|csv", "The form of the result."),
    Option("select", values.rules, "RULES", "Report only these rules."),
    Option("ignore", values.rules, "RULES", "Do not report these rules."),
    Option("hide_names", values.switch, None, "Replace ids, paths and free text, for sharing."),
    Option("jobs", values.integer(1, 1024), "N", "Cases to work on at once."),
    Option("no_cache", values.switch, None, "Read every file, and remember nothing."),
    Option("scheduler", values.text, "ADDRESS", "Run on this dask.distributed cluster.", in_settings=False),
)
READING = (*EXPECTATIONS, *LAYOUT, *RUN)
CHECKING = (Option("report", values.path, "FILE.html", "Also save a page with pictures.", in_settings=False),)
CLEANING = (
    Option("to", values.choice(*TARGETS), "|".join(TARGETS), "The layout to write. Default: monailabel."),
    Option("file_format", values.choice(*FILE_FORMATS, nifti="nii.gz"), "|".join(FILE_FORMATS), "Default: nii.gz."),
    Option("allow_lossy", values.rules, "RULES", "Apply the lossy fixes of these rules.", in_settings=False),
    Option("priority", values.names, "NAMES", "The classes that win an overlap, first to last."),
    Option("fill", values.number, "VALUE", "What NaN and inf become in an image."),
    Option("folds", values.integer(2), "N", "Draw this many new folds."),
    Option("seed", values.integer(0, 2**63), "N", "The seed for new folds. Default: 0."),
    Option("like", values.path, "EARLIER_OUT", "Keep an earlier output's values and folds."),
    Option("dry_run", values.switch, None, "Show the plan, and write no dataset.", in_settings=False),
    Option("save_plan", values.path, "FILE", "Save the plan, to edit it and apply it later.", in_settings=False),
    Option("plan", values.path, "FILE", "Apply a saved plan.", in_settings=False),
)

Values = dict[str, Any]


def read_options(given: Mapping[str, Any], known: tuple[Option, ...], origin: str | None = None) -> Values:
    """The options that have a value, read and checked. `origin` names the file that they come from."""
    by_name = {option.name: option for option in known}
    read = {}
    for name, value in given.items():
        if name not in by_name:
            raise DatasetDoctorError(
                f'{f"{origin}: t" if origin else "T"}here is no option "{name}".{did_you_mean(name, by_name)}'
            )
        try:
            if value is not None:
                read[name] = by_name[name].read(value)
        except ValueError as error:
            where = f"{origin}: {name}" if origin else by_name[name].flag
            raise DatasetDoctorError(f'{where} "{value}" {error}{"" if str(error).endswith("?") else "."}') from error
    return read
