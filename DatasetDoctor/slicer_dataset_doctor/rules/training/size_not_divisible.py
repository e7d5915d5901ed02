from collections.abc import Iterator

from ...model.dataset import Split
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grid import Index, as_index
from ...model.wording import commas, counted, listed, sized
from ..registry import rule

_CONSEQUENCE = 'A U-Net stops with "Sizes of tensors must match except in dimension 1".'


@rule("size-not-divisible", Severity.ERROR)
def size_not_divisible(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A sample's size is no multiple of the stride that `--stride` gives.

    A U-Net halves its input several times and doubles it again, and the two must meet. The stride is
    the product of those steps: 16 for four halvings. The sample is the patch or, without one, the
    whole volume once it is resampled. Without `--stride`, the network is taken to accept any size.

    Example: whole volumes of 32x32x30 for a network of stride 4.

    Fix: put `DivisiblePadd` in the pipeline, or choose another patch. The files stay as they are.
    """
    stride, patch = expected.stride, expected.patch
    if stride is None:
        return
    if patch:
        if (valid := _next_valid(patch, stride)) != patch:
            message = f"The patch {sized(patch)} is no multiple of the stride {sized(stride)}."
            yield Finding(
                message, manual(f"Use a patch of {commas(valid)}."), _CONSEQUENCE, kind="patch", of_setting=True
            )
        return
    shapes = {
        case.id: case.grid.training_shape(expected.spacing)
        for case in dataset.labelled or dataset.cases
        if case.grid and case.split is not Split.TEST and not expected.trainer  # each of them cuts patches
    }
    if odd := {id: shape for id, shape in shapes.items() if _next_valid(shape, stride) != shape}:
        sizes = (f"{sized(shape)} needs {sized(_next_valid(shape, stride))}" for shape in dict.fromkeys(odd.values()))
        yield Finding(
            f"The size of {counted(len(odd), 'case')} is no multiple of the stride {sized(stride)}: "
            f"{listed(sizes, most=3)}.",
            manual(f"Have training pad each case to a multiple of {sized(stride)}."),
            _CONSEQUENCE,
            cases=tuple(odd),
            kind="volumes",
            of_setting=True,
        )


def _next_valid(shape: Index, stride: Index) -> Index:
    return as_index(size + -size % step for size, step in zip(shape, stride))
