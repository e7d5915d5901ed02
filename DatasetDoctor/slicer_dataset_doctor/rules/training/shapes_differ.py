from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...analysis.split_groups import grouped
from ...model.dataset import Split
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, LabelFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.wording import listed, sized
from ..registry import rule

_CONSEQUENCE = 'A batch fails with "storage that is not resizable" or "stack expects each tensor to be equal size".'


def _batch_size(dataset: DatasetFacts, expected: Expectations) -> str | None:
    known = expected.batch_size or expected.patch or expected.trainer or dataset.dataset.region_masks
    return None if known else "No batch size was given."


@rule("shapes-differ", Severity.ERROR, _batch_size)
def shapes_differ(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Samples of unequal shape would meet in one batch.

    Whole volumes differ in shape as a rule, and equal ones differ once they are resampled from unequal
    spacings. That matters only with a batch size above 1 and no patch. In a ClinicaDL CAPS folder the
    samples are the boxes round the region masks, and these must be equal too.

    Example: "Trying to resize storage that is not resizable".

    Fix: use batch size 1, crop patches, or pad to one shape. The files stay as they are.
    """
    if expected.batch_size == 1:
        return
    if dataset.dataset.region_masks:
        yield from _region_boxes(dataset)
    elif not (expected.patch or expected.trainer):
        yield from _whole_volumes(dataset, expected)


def _whole_volumes(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    by_shape = defaultdict(list)
    for case in dataset.labelled or dataset.cases:
        if case.grid and case.split is not Split.TEST:
            by_shape[case.grid.training_shape(expected.spacing)].append(case.id)
    if len(by_shape) < 2:
        return
    shapes = sorted(by_shape, key=lambda shape: -len(by_shape[shape]))
    has_majority = len(by_shape[shapes[0]]) * 2 > sum(map(len, by_shape.values()))
    largest = tuple(map(max, zip(*shapes)))
    resampled = f" at {sized(expected.spacing)} mm" if expected.spacing else ""
    examples = listed((f"{sized(shape)} ({listed(by_shape[shape], most=2)})" for shape in shapes), most=4)
    yield Finding(
        f"The batch size is {expected.batch_size}, but the cases have {len(shapes)} shapes{resampled}: {examples}.",
        manual(
            "Use batch size 1, crop patches (" + setting("patch") + f"), or have training pad all to {sized(largest)}."
        ),
        _CONSEQUENCE,
        cases=tuple(id for shape in shapes[has_majority:] for id in by_shape[shape]),
        kind="volumes",
        of_setting=True,
    )


def _region_boxes(dataset: DatasetFacts) -> Iterator[Finding]:
    for cases in grouped(dataset.cases, lambda case: case.label_paths):
        boxes = {label.path: _box(label) for label in cases[0].labels if label.foreground}
        if len(set(boxes.values())) > 1:
            sizes = listed(f"{sized(box)} for {path.rpartition('/')[2]}" for path, box in boxes.items())
            largest = sized(map(max, zip(*boxes.values())))
            yield Finding(
                f"The boxes round the region masks differ in size: {sizes}.",
                manual(
                    "Extract with ClinicaDL's --roi_uncrop_output, use batch size 1, "
                    f"or draw every mask with a {largest} box."
                ),
                _CONSEQUENCE,
                file=min(boxes, key=lambda path: boxes[path]),
                cases=tuple(case.id for case in cases),
                kind="region-boxes",
                of_setting=True,
            )


def _box(label: LabelFacts) -> tuple[int, ...]:
    corners = np.array([corner for segment in label.segments for corner in segment.box or ()])
    return tuple(int(size) + 1 for size in np.ptp(corners, axis=0))
