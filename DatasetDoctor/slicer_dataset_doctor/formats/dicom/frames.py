"""Where the frames of a multi-frame file lie, as its functional groups say."""

from typing import Any, NamedTuple

from ...model import limits
from ...model.errors import TooLargeError, UnreadableError
from .elements import Elements, axes_of, first, number, numbers

SHARED_GROUPS, _PER_FRAME_GROUPS = 0x52009229, 0x52009230


class Frame(NamedTuple):
    axes: tuple[float, ...]  # the steps along a row and down a column, in LPS
    position: tuple[float, ...]
    thickness: float = 1.0
    spacing: float = 0.0  # between slices, if stated
    rescale: tuple[float, float] | None = None  # slope and intercept
    segment: int = 1


def read_frames(elements: Elements) -> tuple[Any, list[Frame]]:
    """With the tags that stand before them."""
    tags = elements.read(_PER_FRAME_GROUPS)
    count, shared = int(number(tags, "NumberOfFrames", 1)), first(tags, "SharedFunctionalGroupsSequence")
    if count > limits.DICOM_FRAMES:
        raise TooLargeError(f"It claims {count:,} frames; the limit is {limits.DICOM_FRAMES:,}.")
    frames = [_frame(own, shared) for own in elements.items(_PER_FRAME_GROUPS)]
    if len(frames) != count:
        raise EOFError
    return tags, frames


def _frame(own: Any, shared: Any) -> Frame:
    def group(name: str) -> Any:
        return first(own, name) or first(shared, name)

    place, plane, measures = map(group, ("PlanePositionSequence", "PlaneOrientationSequence", "PixelMeasuresSequence"))
    if not (place and plane and measures):
        raise UnreadableError("It does not say where in the patient its frames lie, which is not supported.")
    scale, segment = group("PixelValueTransformationSequence"), group("SegmentIdentificationSequence")
    return Frame(
        axes_of(plane, measures),
        tuple(numbers(place, "ImagePositionPatient").reshape(3).tolist()),
        number(measures, "SliceThickness", 1) or 1,
        abs(number(measures, "SpacingBetweenSlices", 0)),
        rescale_of(scale) if scale else None,
        int(segment.ReferencedSegmentNumber) if segment else 1,
    )


def rescale_of(tags: Any) -> tuple[float, float]:
    return number(tags, "RescaleSlope", 1) or 1, number(tags, "RescaleIntercept", 0)
