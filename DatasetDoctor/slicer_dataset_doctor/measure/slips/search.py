"""Looks at every structure of a case, once all its labels are read: a hole in one may be another's place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...model.facts import LabelFacts, Segment
from ...model.runs import Runs
from ...model.sections import LabelLayers, Sections
from ...model.slip import Slip
from ..segments import RunsBySegment
from .boxes import find_box
from .large_pieces import large_pieces
from .outlines import find_outlines
from .skipped import find_skipped

_FEWEST_VOXELS = 40


def with_slips(
    labels: Sequence[LabelFacts], layers: Mapping[str, Sequence[Runs]], structures: Mapping[str, RunsBySegment]
) -> list[LabelFacts]:
    everything = {label.path: (label.header.grid, layers[label.path]) for label in labels}
    return [
        replace(
            label,
            slips=tuple(
                slip
                for segment in label.segments
                if segment.count >= _FEWEST_VOXELS and not (label.header.holds_volumes or label.fractions)
                for slip in _slips(segment, structures[label.path][segment.layer, segment.value], everything)
            ),
        )
        for label in labels
    ]


def _slips(segment: Segment, runs: Runs, labels: LabelLayers) -> list[Slip]:
    sections = Sections(segment.key, labels, runs, segment.box)
    pieces = large_pieces(segment, runs)
    found = find_skipped(sections, pieces), find_outlines(sections), find_box(sections, pieces)
    return [slip for slip in found if slip]
