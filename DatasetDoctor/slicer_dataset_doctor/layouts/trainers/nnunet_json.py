"""What nnU-Net needs of the values in dataset.json. Its keys and counts are for the rules about datalists."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...model.dataset import Case
from ...model.finding import Severity
from ...model.labels import BACKGROUND
from ...model.trainer_view import Concern, Objection
from ...model.wording import counted
from ...tables.text import whole_number
from ..inventory.tree import natural_order
from .strict import ids

DATASET_JSON = "dataset.json"
_READER = "overwrite_image_reader_writer"
_READ_UNASKED = (".nii.gz", ".nii", ".nrrd", ".mha")
_NIFTI_READERS = ("NibabelIO", "NibabelIOWithReorient")
_ITK_READERS = ("SimpleITKIO", "SimpleITKIOWithReorient")
_NOT_NIBABEL = (".nrrd", ".nhdr", ".mha", ".mhd")
_PICTURE_READERS = ("NaturalImage2DIO", "Tiff3DIO")
_SCHEMES = ("ct", "nonorm", "zscore", "rescale_to_0_1", "rgb_to_0_1")  # channel names that choose a normalisation

_objection = partial(Objection, file=DATASET_JSON)
_STOPS = "nnU-Net stops with an error that does not name the key."


def objections(document: dict[str, Any], cases: list[Case]) -> Iterator[Objection]:
    count = document.get("numTraining", 0)
    if type(count) is not int and (count is None or whole_number(count) is not None):
        yield _objection(Concern.SETTINGS, "count", '"numTraining" is not written as a plain integer.', _STOPS)
    listing = document.get("dataset", {})
    if not isinstance(listing, dict):
        message = 'nnU-Net takes "dataset" for the list of the cases, and here it is something else.'
        yield _objection(Concern.SETTINGS, "dataset-key", message, _STOPS)
    elif odd := [name for name, files in listing.items() if not {"images", "label"} <= files.keys()]:
        message = 'Under "dataset", the keys of {} are not exactly "images" and "label".'
        yield _objection(Concern.SETTINGS, "entry-keys", message, _STOPS, names=tuple(odd))
    yield from _channels(document.get("channel_names", {}))
    yield from _labels(document.get("labels", {}))
    yield from _reader(document.get(_READER, "None"), document.get("file_ending"), cases)


def denies_ct(document: dict[str, Any]) -> bool:
    """Whether the first channel gets z-scores without having asked for them."""
    names = document.get("channel_names")
    first = names[min(names, key=natural_order)] if names and isinstance(names, dict) else None
    return isinstance(first, str) and first.casefold() not in _SCHEMES


def uses_nibabel(document: dict[str, Any]) -> bool:
    reader = document.get(_READER)
    return reader in _NIFTI_READERS or (reader not in _ITK_READERS and document.get("file_ending") == ".nii")


def _channels(names: Any) -> Iterator[Objection]:
    if not (isinstance(names, dict) and all(isinstance(name, str) for name in names.values())):
        message = '"channel_names" is not of the form {"0": "CT"}.'
        yield _objection(Concern.SETTINGS, "channel-names", message, _STOPS)
        return
    schemes = {key: name.casefold() if name.casefold() in _SCHEMES else "zscore" for key, name in names.items()}
    if all(map(str.isdigit, schemes)) and [*schemes.values()] != [
        schemes[n] for n in sorted(schemes, key=natural_order)
    ]:
        yield _objection(
            Concern.CHANNELS,
            "order",
            '"channel_names" is not written in the order of its numbers, and nnU-Net ignores the numbers.',
            "One channel is normalised as another, without a word.",
        )


def _labels(labels: Any) -> Iterator[Objection]:
    objection = partial(_objection, Concern.LABELS)
    if not isinstance(labels, dict):
        yield objection("not-a-map", '"labels" is not of the form {"background": 0, "liver": 1}.', _STOPS)
        return
    if isinstance(labels.get(BACKGROUND), list):
        yield objection("background", '"background" is a list.', 'nnU-Net stops with "Background label must be 0".')
    ignore = labels.get("ignore")
    if ignore is not None and type(ignore) is not int:
        consequence = 'nnU-Net stops with "Ignore label has to be an integer".'
        yield objection("ignore-type", '"ignore" is not written as a plain integer.', consequence)
    elif ignore == 0:
        consequence = 'nnU-Net stops with "it must have the highest label value".'
        yield objection("ignore-zero", '"ignore" is 0, as the background is.', consequence)
    if spelt := [name for name in labels if name != "ignore" and name.strip().lower() == "ignore"]:
        yield objection(
            "ignore-spelling",
            'The label {} is not spelt exactly "ignore".',
            "nnU-Net learns the undrawn voxels as a structure.",
            'Spell it "ignore", or give the structure another name.',
            names=tuple(f'"{name}"' for name in spelt),
            severity=Severity.WARNING,
        )


def _reader(reader: Any, ending: Any, cases: list[Case]) -> Iterator[Objection]:
    objection = partial(_objection, Concern.READER)
    if reader in _PICTURE_READERS:
        message = f'"{_READER}" names a reader of pictures.'
        yield objection("pictures", message, "It cannot open these volumes.", "Remove the key.")
    elif reader in _NIFTI_READERS:
        if others := [case for case in cases if any(path.lower().endswith(_NOT_NIBABEL) for path in case.files)]:
            message = f'"{_READER}" names nibabel, which cannot open the files of {counted(len(others), "case")}.'
            yield objection("nifti-only", message, 'nnU-Net stops with "Cannot work out file type".', cases=ids(others))
    elif reader not in _ITK_READERS:
        if reader != "None":
            yield objection(
                "unknown",
                f'"{_READER}" is {{}}, which is none of nnU-Net\'s own readers.',
                "Unless you have added it to nnU-Net, the usual reader is taken, which does not reorient.",
                f"Write one of {', '.join(_ITK_READERS + _NIFTI_READERS)}, or remove the key.",
                names=(f'"{reader}"',),
                severity=Severity.WARNING,
            )
        unread = isinstance(ending, str) and ending.lower() not in _READ_UNASKED
        if unread and (own := [case for case in cases if case.images[0].endswith(ending)]):
            message = f'"file_ending" is {{}}, and nnU-Net picks a reader only for {", ".join(_READ_UNASKED)}.'
            consequence = 'It stops with "Unable to determine a reader".'
            yield objection("ending", message, consequence, cases=ids(own), names=(f'"{ending}"',))
