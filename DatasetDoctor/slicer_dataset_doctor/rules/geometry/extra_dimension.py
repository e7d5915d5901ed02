from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ...model.edits import Rewrite
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, FileFacts, ImageFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.message import setting
from ...model.options import Trainer
from ...model.wording import counted, sized
from ..registry import rule


@rule("extra-dimension", Severity.ERROR)
def extra_dimension(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A file does not have three axes.

    A further axis of length 1 is harmless to drop. A label with several volumes is no label map. Images
    with several volumes are channels if every case has as many, and are only noted (an error for MONAI
    Label and nnU-Net, which need 3-D files). 1-D and 2-D files are not supported.

    Example: a label of size 128x128x34x1.

    Fix: `clean` drops axes of length 1, writes each channel to its own file, and merges a one-hot label,
    with or without a volume for the background (safe). Other 4-D labels, and those whose volumes
    differ from the rest in number or background, have to be merged by hand.
    """
    usual = Counter(case.channels for case in dataset.cases if case.images).most_common(1)
    holders: dict[str, tuple[FileFacts, list[str]]] = {}
    stacked = []
    for case in dataset.cases:
        for file in case.files:
            if any(channels_first(file, other) for other in case.files):
                yield _channels_first(file, case.id)
            elif isinstance(file, ImageFacts) and file.header.channels > 1 and file.header.dimensions > 3:
                if case.channels == usual[0][0]:  # an odd one out is for channels-differ
                    stacked.append((case, file))
            elif file.header.dimensions != 3 and not file.header.from_slicer:
                holders.setdefault(file.path, (file, []))[1].append(case.id)
    forms = Counter(_form(file) for file, _ in holders.values() if file.header.one_hot)
    for file, ids in holders.values():
        doubt = file.header.one_hot and _masks_in_doubt(file, forms, expected)
        yield replace(doubt or _odd_file(file, region=file.path in dataset.dataset.region_masks), cases=tuple(ids))
    if stacked and (
        expected.trainer in (Trainer.MONAI_LABEL, Trainer.NNUNET) or len(dataset.dataset.modalities) != usual[0][0]
    ):
        first, layouts = stacked[0][1], setting("to", "decathlon") + " or " + setting("to", "nnunet")
        yield Finding(
            f"{counted(len(stacked), 'image has', 'images have')} a fourth axis, as in {sized(first.header.axes)}, "
            f"which is taken for {first.header.channels} channels.",
            safe(
                Rewrite(None, "Each channel written to its own file."),
                "Write each channel to its own file, with " + layouts + ".",
            ),
            "MONAI and Auto3DSeg read them as channels; MONAI Label and nnU-Net need 3-D files.",
            file=first.path if len(stacked) == 1 else None,
            cases=tuple(dict.fromkeys(case.id for case, _ in stacked)),
            kind="channels",
            severity=None if expected.trainer in (Trainer.MONAI_LABEL, Trainer.NNUNET) else Severity.INFO,
        )


def _form(file: FileFacts) -> tuple[int, tuple[int, ...]]:
    """Its volumes, and those of them that are no background."""
    return file.header.channels, tuple(own.layer for own in file.header.segments)


def _masks_in_doubt(
    file: FileFacts, forms: Counter[tuple[int, tuple[int, ...]]], expected: Expectations
) -> Finding | None:
    """Only its place says which class a volume is."""
    volumes, masks = form = _form(file)
    told = (
        f"The label holds {volumes} volumes, and {'one' if len(masks) < volumes else 'none'} seems to be the background"
    )
    if 2 * forms[form] <= forms.total():
        told += ". Other labels differ in that"
    elif expected.classes.declared and len(masks) < volumes == len(expected.classes.trained):
        told += f", yet there are {volumes} classes"
    else:
        return None
    return Finding(
        told + ", so it is open which class each volume is.",
        manual("Save it as one label map, or each volume as a mask with its structure's name."),
        "Merged in their order, its masks may get the wrong classes.",
        file=file.path,
        kind="several-volumes",
    )


def channels_first(file: FileFacts, partner: FileFacts) -> bool:
    """Whether it is its partner's shape behind a further axis, which readers take for a spatial one."""
    axes = file.header.axes
    return len(axes) == 4 and axes[1:] == partner.header.axes and file.grid.shape != partner.grid.shape


def _channels_first(file: FileFacts, id: str) -> Finding:
    return Finding(
        f"It seems to be saved with its {file.header.axes[0]} channels first ({sized(file.header.axes)}).",
        manual("Save it again with the channels last or, for a label, as one label map."),
        "Readers take the first three axes for space, and the slices for channels.",
        file=file.path,
        cases=(id,),
        kind="channels-first",
    )


def _odd_file(file: FileFacts, *, region: bool) -> Finding:
    header = file.header
    if header.dimensions < 3:
        return Finding(
            f"It is {header.dimensions}-D ({sized(header.axes)}), which is not supported.",
            manual("Stack the slices into one volume, for instance by loading them together in Slicer and saving."),
            "A 3-D network cannot train on it.",
            file=file.path,
            kind="too-few",
        )
    if header.one_hot:
        return Finding(
            f"The label holds a mask in each of its {header.channels} volumes ({sized(header.axes)}).",
            safe(Rewrite(file.path, "Masks merged into one label map."), "Merge the masks into one label map."),
            'MONAI stops with "labels should have a channel with length equal to one".',
            file=file.path,
            kind="several-volumes",
        )
    if header.channels > 1:
        return Finding(
            f"The label holds {header.channels} volumes ({sized(header.axes)}).",
            manual("Merge the volumes into one label map, or save each as a mask of its own."),
            'MONAI stops with "labels should have a channel with length equal to one".',
            file=file.path,
            kind="several-volumes",
        )
    return Finding(
        f"It has an extra axis of length 1 ({sized(header.axes)}).",
        safe(Rewrite(file.path, "Extra axis dropped."), "Drop that axis."),
        "Some readers keep it, and then see another shape than for the other files.",
        file=file.path,
        kind="length-1",
        severity=Severity.INFO if region else Severity.WARNING,
    )
